"""Which channels to ask about hidden seeds, and which blends to fit on their answers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels import CHANNELS, FIRST
from graphreg_cli.auto.channels.degree import DEGREES
from graphreg_cli.auto.channels.mixing import MIXES, has_few_classes
from graphreg_cli.auto.evidence import Examples
from graphreg_cli.auto.favourite import mostly_hubs
from graphreg_cli.auto.hidden_seeds import HiddenSeeds
from graphreg_cli.auto.hypotheses import COMMUNITIES, HYPOTHESES
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends import is_large
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.memory import FEWER_SCORES, require_memory
from graphreg_cli.solvers.diffusion import MAX_ITER
from graphreg_cli.validation.folds import ENOUGH_HIDDEN, Fold, has_rare_class, hold_out

LOOSEST_TOL = 0.01
MANY_OF_A_CLASS = 500
"""With so many seeds in each class, little rests on faint scores."""
FEWEST_FOR_ALL_CHANNELS = 100
"""The held-out seeds that it takes to fit a blend of every channel."""
FINE_FOLDS, MOST_ENTRIES_FOR_FINE_FOLDS = 9, 2_000_000
"""With a rare class, which of its seeds are hidden together sways the blend. Smaller folds sway it
less, but each costs a pass over the graph."""
FEWEST_TO_STOP, FEW_ERRORS = 400, 0.003
"""Of the hidden seeds outside the largest class. With so few errors, little is left to gain."""
WORKING_BLOCKS = 12


class Training:
    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        self.problem, self.random_seed = problem, parameters.random_seed
        self.channels = [channel for channel in CHANNELS if channel.applies_to(problem.dataset)]
        self.is_large = is_large(problem.graph.edges, len(problem.seeds.names))
        """If so, work that the hidden seeds show to be needless is left out."""
        if problem.backend.local:
            _require_room(problem)
        tol = parameters.tol or _tolerance(problem)
        self.graph = PreparedGraph(problem, tol, parameters.max_iter or MAX_ITER)

    def folds(self) -> list[Fold]:
        problem, enough = self.problem, ENOUGH_HIDDEN // 2 if self.is_large else ENOUGH_HIDDEN
        fine = has_rare_class(problem.seeds) and problem.graph.entries < MOST_ENTRIES_FOR_FINE_FOLDS
        return hold_out(problem, self.random_seed, FINE_FOLDS if fine else FOLDS, enough=enough)

    def hide(self, folds: Sequence[Fold], others: Ints) -> HiddenSeeds:
        hidden = HiddenSeeds(self.problem, self.graph, folds, others)
        channels = [*self.channels, DEGREES, *[MIXES] * has_few_classes(self.problem.seeds)]
        if self.is_large and all(channel.follows_edges for channel in channels):
            hidden.ask(first := [*FIRST, DEGREES])
            if _leaves_nothing_to_gain(hidden.examples()):
                return hidden
            channels = [channel for channel in channels if channel not in first]
        hidden.ask(channels)
        return hidden

    def starts(self, examples: Examples) -> list[Blend]:
        """Where each blend starts that these examples can test."""
        asked, balanced = self._asked(examples), self.problem.seeds.balanced
        if asked != self.channels:
            return [Blend.assuming(COMMUNITIES, asked, balanced)]
        return [
            start
            for start in (Blend.assuming(h, asked, balanced) for h in HYPOTHESES)
            if start.hypothesis.weights.keys() <= start.weights.keys()
            and not (start.hypothesis.others and len(examples.seeds) < FEWEST_FOR_ALL_CHANNELS)
            and not (any(c.needs_typical_seeds for c in start.channels) and self._mostly_hubs)
        ]

    def _asked(self, examples: Examples) -> list[Channel]:
        return [channel for channel in self.channels if channel.name in examples.evidence.parts]

    @cached_property
    def _mostly_hubs(self) -> bool:
        connected = self.problem.seeded(self.graph.components)
        return mostly_hubs(self.graph, self.problem.seeds, connected)


def steady_rounding(problem: Problem) -> AbstractContextManager[object]:
    """The back end shares out the rows. Dense algebra's own threads would vary the rounding."""
    return threadpool_limits(1) if problem.dataset.attributes else nullcontext()


def _leaves_nothing_to_gain(examples: Examples | None) -> bool:
    if examples is None:
        return False
    logits = Blend.assuming(COMMUNITIES, FIRST, balanced=False).logits(examples.evidence)
    errors = np.count_nonzero(logits.argmax(axis=1) != examples.classes)
    rest = len(examples.classes) - np.bincount(examples.classes).max()
    return bool(rest >= FEWEST_TO_STOP and errors <= FEW_ERRORS * rest)


def _tolerance(problem: Problem) -> float:
    per_class, size = len(problem.seeds) / len(problem.seeds.names), problem.graph.size
    tol = min(LOOSEST_TOL, size * 1e-7)  # on a small graph, precision costs nothing
    if per_class < MANY_OF_A_CLASS:
        # A residual spreads over all nodes, as the scores do: sparser seeds need a smaller one.
        tol = min(tol, 0.1 * (per_class / size) ** 0.5)
    return float(f"{tol:.1g}")


def _require_room(problem: Problem) -> None:
    nodes, classes = problem.graph.size, len(problem.seeds.names)
    require_memory(
        WORKING_BLOCKS * nodes * classes * np.dtype(problem.backend.fast_dtype).itemsize,
        f"--method auto on {nodes:,} nodes in {classes:,} classes",
        FEWER_SCORES,
    )
