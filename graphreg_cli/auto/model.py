"""Channels, folds and blends, put together."""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.blend import default_blend
from graphreg_cli.auto.channels import CHANNELS, Evidence
from graphreg_cli.auto.committee import Committee, convene
from graphreg_cli.auto.favourite import admissible, favourite
from graphreg_cli.auto.held_out import evidence_of, hold_out
from graphreg_cli.auto.hypotheses import COMMUNITIES
from graphreg_cli.auto.structure import Structure
from graphreg_cli.fitting.problem import Problem, Unseen
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.runtime.memory import require_memory
from graphreg_cli.runtime.threads import in_parallel, row_ranges
from graphreg_cli.solvers.diffusion import MAX_ITER

FEW_SEEDS = 500
"""With more, held-out seeds outweigh any favourite, so none is sought."""
LOOSEST = 0.01
MANY_OF_A_CLASS = 500
"""With so many seeds in each class, little rests on faint scores."""
CHUNK = 1 << 17
"""Scores to blend at a time: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Model:
    structure: Structure
    evidence: Evidence
    """From all the seeds."""
    committee: Committee
    reached: Mask
    unseen: Unseen | None
    """None if the seeds were too few to hold out."""
    reason: str
    """Why the committee's favourite is that."""

    def probabilities(self) -> Floats:
        scores: Floats = np.empty(self.evidence.channels["share"].shape)

        def blend(rows: slice) -> None:
            scores[rows] = self.committee.probabilities(self.evidence.at(rows))

        size, classes = scores.shape
        in_parallel(blend, row_ranges(size, max(1, CHUNK // classes)))
        scores[~self.reached] = 0
        return scores


def train(problem: Problem, parameters: Parameters) -> Model:
    """Every class must have a seed."""
    seeds, random_seed = problem.seeds, parameters.random_seed
    _require_room(problem)
    structure = Structure(
        problem, parameters.tol or _tolerance(problem), parameters.max_iter or MAX_ITER
    )
    held = hold_out(problem, structure, random_seed)
    evidence = evidence_of(problem, structure, seeds.counts)
    reached = problem.seeded(structure.components)

    preferred, reason = COMMUNITIES, "that is the usual case"
    if len(seeds) <= FEW_SEEDS:
        preferred, reason = favourite(structure, evidence, seeds, reached, random_seed)
    if held is None:
        # So few seeds say nothing about the sizes of their classes.
        alone = Committee((default_blend(preferred, balanced=True),), np.ones(1))
        return Model(structure, evidence, alone, reached, None, reason)

    affordable = [
        h for h in admissible(structure, seeds, reached) if h.fewest_seeds <= len(held.seeds)
    ]
    starts = [default_blend(hypothesis, seeds.balanced) for hypothesis in affordable]
    committee, scores = convene(starts, preferred, held)
    unseen = Unseen(held.seeds, scores, held.groups)
    return Model(structure, evidence, committee, reached, unseen, reason)


def _tolerance(problem: Problem) -> float:
    per_class, size = len(problem.seeds) / len(problem.seeds.names), problem.graph.size
    tol = min(LOOSEST, size * 1e-7)  # on a small graph, precision costs nothing
    if per_class < MANY_OF_A_CLASS:
        # A residual spreads over all nodes, as the scores do: sparser seeds need a smaller one.
        tol = min(tol, 0.1 * (per_class / size) ** 0.5)
    return float(f"{tol:.1g}")


def _require_room(problem: Problem) -> None:
    nodes, classes = problem.graph.size, len(problem.seeds.names)
    matrices = 2 * len(CHANNELS)  # the channels, and about as many again to work in
    require_memory(
        matrices * nodes * classes * np.dtype(problem.backend.fast_dtype).itemsize,
        f"--method auto on {nodes:,} nodes in {classes:,} classes",
        "use --method smooth2 with --no-scores, or fewer classes",
    )
