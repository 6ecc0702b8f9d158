"""Channels, folds and blends, put together. docs/auto.md describes the method."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphreg_cli.auto import account
from graphreg_cli.auto.attribution import column_effects
from graphreg_cli.auto.averaging import BlendAverage, average_blends, leanest
from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.copies import stand_ins
from graphreg_cli.auto.evidence import Evidence, reached_by, read
from graphreg_cli.auto.favourite import favourite
from graphreg_cli.auto.rowwise import softmax
from graphreg_cli.auto.training import Training, steady_rounding
from graphreg_cli.backends.protocol import Block
from graphreg_cli.fitting.fit import Fit, HeldOutScores, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.memory import return_spare_memory
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.estimate import estimate_accuracy
from graphreg_cli.validation.likeness import unlabelled_sample


def fit(problem: Problem, parameters: Parameters) -> Fit:
    # When some seeds are hidden, as in an evaluation, a class may be left with none.
    names = problem.seeds.names
    present, classes = np.unique(problem.seeds.classes, return_inverse=True)
    seeds = replace(problem.seeds, classes=classes, names=tuple(names[c] for c in present))
    with steady_rounding(problem):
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
    training, seeds = Training(problem, parameters), problem.seeds
    graph, channels = training.graph, training.channels
    hidden = training.hide(training.folds(), unlabelled_sample(problem, parameters.random_seed))
    examples, held_out = hidden.examples(), None
    seeded = SeededGraph(graph, problem, seeds.counts)
    preferred, why = favourite(seeded, parameters.random_seed)
    # Seeds that are too few to hide say nothing about the sizes of their classes.
    average = BlendAverage((Blend.assuming(preferred, channels, balanced=True),), np.ones(1))
    if examples:
        average, unseen = average_blends(training.starts(examples), preferred, examples)
        looks = account.looks(average, examples.evidence), account.looks(average, hidden.others())
        held_out = HeldOutScores(examples.seeds, unseen, examples.groups, looks=looks)
        if training.is_large:
            average = leanest(average, examples, seeds.balanced)
    del hidden, examples
    return_spare_memory()

    stand_in, reached = stand_ins(problem), reached_by(channels, seeded)
    asked = np.array([stand_in.get(node, node) for node in problem.explained], int)
    scores, explained = _applied(average, seeded, asked)
    columns = column_effects(seeded, average.channels, explained, asked.tolist())
    del seeded
    scores[[*stand_in]] = scores[[*stand_in.values()]]
    scores[~reached] = 0
    leaders, estimate = Leaders.of(scores), estimate_accuracy(seeds, held_out)
    judged = len(held_out.seeds) if held_out else 0
    return Fit(
        scores,
        leaders,
        reached,
        Settings(tol=graph.tol, max_iter=graph.max_iter),
        graph.convergence,
        confidence=account.confidence(leaders.best, seeds, judged, estimate.typical),
        held_out=held_out,
        estimate=estimate,
        reliance=account.reliance(average, channels, seeds, judged, why),
        channels=tuple(account.channel_parts(average, channels, explained)),
        columns=tuple(account.column_parts(average, columns)),
    )


def _applied(average: BlendAverage, seeded: SeededGraph, asked: Ints) -> tuple[Floats, Evidence]:
    """Every node's probabilities, and the evidence about the nodes that are `asked`."""
    backend, shares = seeded.backend, average.shares
    logits = [backend.zeros(seeded.y) for _ in average.blends]

    def add(name: str, block: Block) -> None:
        for blend, total in zip(average.blends, logits, strict=True):
            if name in blend.weights:
                backend.combine(blend.weights[name], block, 1, total)
            elif (matrix := blend.matrices.get(name)) is not None:
                ruled = backend.map_rows(partial(np.dot, b=matrix.astype(block.dtype)), block)
                backend.combine(1, ruled, 1, total)

    explained = read(seeded, average.channels, asked, add)
    blended = backend.map_rows(
        lambda *rows: np.einsum("h,hij->ij", shares, [softmax(x.astype(float)) for x in rows]),
        *logits,
    )
    del logits[:]
    return backend.get(blended), explained
