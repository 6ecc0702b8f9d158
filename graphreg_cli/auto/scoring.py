"""Score nodes with a blend that has been fitted."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.auto import account
from graphreg_cli.auto.attribution import effects_in_graph, effects_of_rows
from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.evidence import reached, read
from graphreg_cli.auto.learning import sparse_scores
from graphreg_cli.auto.prepared import PreparedGraph, Statistics
from graphreg_cli.auto.views import own
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Target
from graphreg_cli.encoding.table import Encoded
from graphreg_cli.fitting.fit import ChannelPart, Effects, EffectsOf, Fit, RowScores, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.leaders import Leaders


@dataclass(frozen=True)
class FittedBlend:
    """All that `auto` needs to score nodes, besides the seeds and the choice of graph."""

    average: BlendAverage
    classes: Ints
    """The classes that had a seed. When some seeds are hidden, a class may be left with none."""
    settings: Settings
    of_graph: Statistics
    """The encoder, and the means and scales that no seed affects."""
    of_channels: Statistics
    """Each channel's scale and, if it learns from attributes, its regressor."""

    def apply(self, problem: Problem) -> Fit:
        """Spread this problem's seeds over its graph, and blend the channels as in the fit."""
        tol, max_iter = self.settings.tol, self.settings.max_iter
        graph = PreparedGraph(keeping_classes(problem, self.classes), tol, max_iter, self.of_graph)
        seeded = SeededGraph(graph, graph.problem.seeds, statistics=Statistics(self.of_channels))
        with steady_rounding(problem):
            return scored(problem, self, seeded)

    def score_rows(
        self, target: Target, table: Encoded, graph_logits: Floats, usual: Floats
    ) -> RowScores:
        """For rows in no graph, given the `graph_logits` of rows near them, and of all rows."""
        average, blends, width = self.average, self.average.blends, len(target.seeds.names)
        logits, centre = np.hsplit(graph_logits, len(blends)), self.of_graph[own.__name__]
        rows = centre(np.hstack([table.dense, table.components]))
        nearby, usual = average.mean(logits), average.mean(np.hsplit(usual[None], len(blends)))
        parts = [ChannelPart("alike_rows", "the fitted rows that are most like it", nearby, usual)]
        for channel in (channel for channel in average.channels if channel.view is own):
            if fitted := self.of_channels[name := channel.name]:
                sparse = sparse_scores(fitted.regressor, table.sparse)
                evidence = fitted.scores(type(target), rows, sparse)
                logits = [x + b.part(name, evidence) for x, b in zip(logits, blends, strict=True)]
                parts.append(ChannelPart(name, channel.meaning, average.weight(name) * evidence))
        scores = average.combined(logits, target.scores)
        parts += account.averaging(average, target, scores, average.mean(logits))
        effects = partial(effects_of_rows, average, self.of_channels, target, table, centre, rows)
        return RowScores(
            self.widened(scores, width),
            self.widened_parts(parts, width),
            self.for_its_classes(effects),
        )

    def widened_parts(self, parts: Iterable[ChannelPart], classes: int) -> tuple[ChannelPart, ...]:
        wide = partial(self.widened, classes=classes)
        return (*(replace(p, logits=wide(p.logits), usual=wide(p.usual)) for p in parts),)

    def for_its_classes(self, effects: EffectsOf) -> EffectsOf:
        def steady(nodes: Ints, signs: Floats) -> Effects:
            with threadpool_limits(1):
                return effects(nodes, signs[:, self.classes])

        return steady

    def widened(self, scores: Floats, classes: int) -> Floats:
        """With a column of zeros for each class that had no seed."""
        if len(self.classes) == classes:
            return scores
        wide = np.zeros((len(scores), classes))
        wide[:, self.classes] = scores
        return wide


def steady_rounding(problem: Problem) -> AbstractContextManager[object]:
    """The back end shares out the rows. Dense algebra's own threads would vary the rounding."""
    is_dense = problem.dataset.attributes or not isinstance(problem.target, Classes)
    return threadpool_limits(1) if is_dense else nullcontext()


def keeping_classes(problem: Problem, classes: Ints) -> Problem:
    """With these classes alone, numbered afresh."""
    seeds = problem.seeds
    names = tuple(seeds.names[c] for c in classes)
    return problem.with_seeds(
        replace(seeds, classes=np.searchsorted(classes, seeds.classes), names=names)
    )


def scored(problem: Problem, blend: FittedBlend, seeded: SeededGraph) -> Fit:
    explained = np.array(problem.explained, int)
    explained = np.where(
        np.isin(explained, problem.seeds.nodes), explained, problem.stand_ins(explained)
    )
    is_reached, width = reached(seeded, problem.seeds), len(problem.seeds.names)
    scores, graph_logits, channels = _blended(blend.average, seeded, explained)
    scores[~is_reached] = 0
    scores = blend.widened(scores, width)
    effects = None
    if len(explained) and "encoder" in seeded.graph.statistics:
        effects = blend.for_its_classes(partial(effects_in_graph, blend.average, seeded))
    return Fit(
        problem,
        scores,
        Leaders.of(scores),
        is_reached,
        blend.settings,
        seeded.graph.convergence,
        channels=blend.widened_parts(channels, width),
        effects=effects,
        graph_logits=graph_logits,
        blend=blend,
    )


def _blended(
    average: BlendAverage, seeded: SeededGraph, explained: Ints
) -> tuple[Floats, Floats | None, list[ChannelPart]]:
    """Every node's scores; for a table, its `graph_logits`; and the channels' parts."""
    backend, link, is_table = (
        seeded.backend,
        seeded.target.scores,
        not seeded.graph.dataset.has_edges,
    )
    totals = [backend.zeros(seeded.y) for _ in average.blends]

    usual = {}

    def add(channel: Channel, block: Block) -> None:
        if len(explained):
            usual[channel.name] = seeded.graph.moments(block, seeded.shares)[:1]
        for blend, total in zip(average.blends, totals, strict=True):
            if channel.name in blend.weights:
                backend.combine(blend.weights[channel.name], block, 1, total)
            elif channel.name in blend.matrices:
                backend.combine(
                    1, backend.map_rows(partial(blend.part, channel.name), block), 1, total
                )

    # A new row computes these channels for itself, so they stay out of `graph_logits`.
    row_channels = [channel for channel in average.channels if is_table and channel.view is own]
    evidence = read(seeded, [c for c in average.channels if c not in row_channels], explained, add)
    graph_logits = np.hstack([*map(backend.get, totals)], dtype=np.float32) if is_table else None
    evidence |= read(seeded, row_channels, explained, add)
    scores = backend.map_rows(lambda *rows: average.combined(rows, link), *totals)
    del totals[:]
    parts = account.channel_parts(average, evidence, usual, seeded.target) if usual else ()
    return backend.get(scores), graph_logits, [*parts]
