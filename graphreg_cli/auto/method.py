"""Channels, folds and blends, put together. docs/auto.md describes the method."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.auto import account
from graphreg_cli.auto.attribution import column_effects
from graphreg_cli.auto.averaging import BlendAverage, average_blends
from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import CHANNELS
from graphreg_cli.auto.copies import stand_ins
from graphreg_cli.auto.evidence import Evidence, gather, hidden_examples
from graphreg_cli.auto.favourite import favourite, mostly_hubs
from graphreg_cli.auto.hypotheses import HYPOTHESES
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.fitting.fit import Fit, HeldOutScores, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.memory import FEWER_SCORES, require_memory, return_spare_memory
from graphreg_cli.solvers.diffusion import MAX_ITER
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.estimate import estimate_accuracy

LOOSEST_TOL = 0.01
MANY_OF_A_CLASS = 500
"""With so many seeds in each class, little rests on faint scores."""
FEWEST_FOR_ALL_CHANNELS = 100
"""The held-out seeds that it takes to fit a blend of every channel."""


def fit(problem: Problem, parameters: Parameters) -> Fit:
    # When some seeds are hidden, as in an evaluation, a class may be left with none.
    names = problem.seeds.names
    present, classes = np.unique(problem.seeds.classes, return_inverse=True)
    seeds = replace(problem.seeds, classes=classes, names=tuple(names[c] for c in present))
    with threadpool_limits(1) if problem.dataset.attributes else nullcontext():
        # The back end shares out the rows. Dense algebra's own threads would vary the rounding.
        found = _fit_seeded_classes(problem.with_seeds(seeds), parameters)
    if len(present) == len(names):
        return found

    def widened(scores: Floats) -> Floats:
        wide = np.zeros((len(scores), len(names)))
        wide[:, present] = scores
        return wide

    scores, held_out = widened(found.scores), found.held_out
    return replace(
        found,
        scores=scores,
        leaders=Leaders.of(scores),
        held_out=held_out and replace(held_out, scores=widened(held_out.scores)),
        channels=tuple(replace(part, logits=widened(part.logits)) for part in found.channels),
        columns=tuple(replace(part, logits=widened(part.logits)) for part in found.columns),
    )


def _fit_seeded_classes(problem: Problem, parameters: Parameters) -> Fit:
    seeds, backend, random_seed = problem.seeds, problem.backend, parameters.random_seed
    channels = [channel for channel in CHANNELS if channel.applies_to(problem.dataset)]
    if backend.local:
        _require_room(problem, len(channels))
    tol, max_iter = parameters.tol or _tolerance(problem), parameters.max_iter or MAX_ITER
    graph = PreparedGraph(problem, tol, max_iter)
    examples = hidden_examples(problem, graph, channels, random_seed)
    return_spare_memory()
    seeded = SeededGraph(graph, problem, seeds.counts)
    evidence, reached = gather(seeded, channels)
    stand_in = stand_ins(problem)
    asked = np.array([stand_in.get(node, node) for node in problem.explained], int)
    columns = column_effects(seeded, channels, evidence, asked.tolist())
    connected = seeded.connected
    del seeded

    preferred, why = favourite(graph, evidence, seeds, connected, random_seed)
    # Seeds that are too few to hide say nothing about the sizes of their classes.
    average = BlendAverage((Blend.assuming(preferred, channels, balanced=True),), np.ones(1))
    hidden, held_out = 0, None
    if examples:
        hidden, atypical = len(examples.seeds), mostly_hubs(graph, seeds, connected)
        starts = [
            start
            for start in (Blend.assuming(h, channels, seeds.balanced) for h in HYPOTHESES)
            if start.hypothesis.weights.keys() <= start.weights.keys()
            and not (start.hypothesis.others and hidden < FEWEST_FOR_ALL_CHANNELS)
            and not (atypical and any(channel.needs_typical_seeds for channel in start.channels))
        ]
        average, unseen = average_blends(starts, preferred, examples)
        held_out = HeldOutScores(
            examples.seeds, unseen, examples.groups, looks=account.looks(average, examples)
        )

    explained = evidence.each(lambda x: backend.gather(x, asked))
    blended = backend.map_rows(
        lambda *rows: average.probabilities(Evidence(explained.names, rows)), *evidence.parts
    )
    del evidence
    scores = backend.get(blended)
    scores[[*stand_in]] = scores[[*stand_in.values()]]
    scores[~reached] = 0
    leaders, estimate = Leaders.of(scores), estimate_accuracy(seeds, held_out)
    return Fit(
        scores,
        leaders,
        reached,
        Settings(tol=tol, max_iter=max_iter),
        graph.convergence,
        confidence=account.confidence(leaders.best, seeds, hidden, estimate.typical),
        held_out=held_out,
        estimate=estimate,
        reliance=account.reliance(average, channels, seeds, hidden, why),
        channels=tuple(account.channel_parts(average, channels, explained)),
        columns=tuple(account.column_parts(average, columns)),
    )


def _tolerance(problem: Problem) -> float:
    per_class, size = len(problem.seeds) / len(problem.seeds.names), problem.graph.size
    tol = min(LOOSEST_TOL, size * 1e-7)  # on a small graph, precision costs nothing
    if per_class < MANY_OF_A_CLASS:
        # A residual spreads over all nodes, as the scores do: sparser seeds need a smaller one.
        tol = min(tol, 0.1 * (per_class / size) ** 0.5)
    return float(f"{tol:.1g}")


def _require_room(problem: Problem, channels: int) -> None:
    nodes, classes = problem.graph.size, len(problem.seeds.names)
    matrices = 2 * channels  # one for each, and about as many again to work in
    require_memory(
        matrices * nodes * classes * np.dtype(problem.backend.fast_dtype).itemsize,
        f"--method auto on {nodes:,} nodes in {classes:,} classes",
        FEWER_SCORES,
    )
