"""What the channels that learn from attributes have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.channel import Channel, Model, SeededGraph
from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.auto.relevance import relevance
from graphreg_cli.auto.rowwise import NOISE, centred, inverse_scale, row_sums
from graphreg_cli.auto.views import View, by_node, features, own, rows_of_nodes, table_of
from graphreg_cli.backends.protocol import Block
from graphreg_cli.encoding.table import MOST_PLAIN
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, evenly_by
from graphreg_cli.validation.folds import lots

SAMPLE = 3000
MANY_NODES = 500_000


@dataclass(frozen=True)
class Lesson:
    """The seeds as examples, in an order that the order of the input does not affect."""

    nodes: Ints
    rows: Floats
    """In one view."""
    y: Floats
    """A column a class."""
    weights: Floats
    """How much each of the view's features should count, from 0 to 1."""
    plain: int

    def leading(self, most_plain: int = MOST_PLAIN, least: float = 0.0) -> Ints:
        """The plain features that count most, and all the components."""
        weights = self.weights[: self.plain]
        kept = np.argsort(-weights, kind="stable")[:most_plain]
        kept = kept[weights[kept] >= least * weights.max(initial=0)]
        return np.asarray(np.r_[kept, self.plain : len(self.weights)])

    def focus(self) -> Callable[[Floats], Floats]:
        """It gives rows' leading features, weighted."""
        kept = np.sort(self.leading())
        weights = self.weights[kept]
        if len(kept) == len(self.weights):
            return lambda rows: np.asarray(rows * weights)
        return lambda rows: np.asarray(rows.take(kept, axis=1) * weights)


@once
def lesson(seeded: SeededGraph, view: View) -> Lesson | None:
    """None if the seeds that have attributes are all of one class."""
    graph, table, seen = seeded.graph, table_of(seeded.graph), features(seeded.graph, view)
    order = np.lexsort((seeded.seeds.classes, _lots(seeded)))
    if view is own:
        order = order[rows_of_nodes(graph)[seeded.seeds.nodes[order]] >= 0]
    seeds = seeded.seeds.subset(order)
    if np.count_nonzero(seeds.counts) < 2 or not seen.block.shape[1]:
        return None
    rows, weights = graph.backend.gather(seen.block, seeds.nodes), np.ones(seen.block.shape[1], "f")
    y = np.eye(len(seeds.names))[seeds.classes]
    if seen.plain:
        shares = relevance(rows[:, : seen.plain], y, table.groups, table.related)
        weights[: seen.plain] = np.sqrt(shares)[table.groups]
    return Lesson(seeds.nodes, rows, y, weights, seen.plain)


@once
def _lots(seeded: SeededGraph) -> Ints:
    return lots(seeded.graph.dataset.graph, seeded.seeds.nodes, 0)


def afforded(seeded: SeededGraph, size: int) -> int:
    """The size of a costly model. Half, where its predictions would take much of the run."""
    return size // 2 if seeded.backend.size > MANY_NODES else size


def ridge(x: Floats, y: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Coefficients, and an intercept that makes the mean prediction 0.

    `penalty` is in units of a row's mean squared length.
    """
    mean = x.mean(axis=0, dtype=float)
    x = x - mean
    gram = x.T @ x
    gram += (penalty * np.trace(gram) / len(x) + NOISE) * np.eye(len(gram))
    coefficients = np.linalg.solve(gram, x.T @ y)
    return coefficients.astype(np.float32), (-mean @ coefficients).astype(np.float32)


Learner = Callable[[SeededGraph, Lesson], Model | None]


def learnt(name: str, meaning: str, view: View, learner: Learner, costly: bool = False) -> Channel:
    """The channel of a model that is fitted to the seeds' attributes, in one view.

    If its predictions are `costly`, a fold makes only those that it needs.
    """

    @once
    def model(seeded: SeededGraph) -> Model | None:
        examples = lesson(seeded, view)
        return learner(seeded, examples) if examples else None

    @once
    def scores(seeded: SeededGraph) -> Block:
        if not (found := model(seeded)):
            return seeded.backend.zeros(seeded.y)
        if costly and seeded.hidden is not None and seeded.backend.size > 2 * SAMPLE:
            return _for_the_hidden(seeded, found, np.unique(seeded.hidden))
        return predicted(seeded, view, found)

    return Channel(
        name,
        meaning,
        scores,
        applies_to=lambda dataset: dataset.attributes is not None,
        family="attributes",
        reaches=_described,
        view=view,
        model=model,
    )


def predicted(seeded: SeededGraph, view: View, model: Model) -> Block:
    graph, backend = seeded.graph, seeded.backend
    scores = backend.map_rows(model.predict, features(graph, view).block)
    if model.sparse is not None:
        backend.combine(1, by_node(graph, table_of(graph).sparse @ model.sparse), 1, scores)
    if view is own and not (described := rows_of_nodes(graph) >= 0).all():
        backend.assign(scores, np.flatnonzero(~described), 0)
    return seeded.standardised(scores, everywhere=True)


def _for_the_hidden(seeded: SeededGraph, model: Model, nodes: Ints) -> Block:
    """What `predicted` gives these nodes from their own rows, with its scale from a sample."""
    graph, backend, rows = seeded.graph, seeded.backend, rows_of_nodes(seeded.graph)
    nodes = nodes[rows[nodes] >= 0]
    usual = np.mean(centred(model.predict(_sample(graph))) ** 2) * np.mean(rows >= 0)
    scores = centred(model.predict(backend.gather(features(graph, own).block, nodes)))
    return backend.scatter(nodes, (scores * inverse_scale(np.array([usual]))).astype(graph.dtype))


@once
def _sample(graph: PreparedGraph) -> Floats:
    """Rows in their own view, picked by their contents and so not by their order."""
    x, nodes = features(graph, own).block, np.flatnonzero(rows_of_nodes(graph) >= 0)
    keys = graph.backend.get(graph.backend.map_rows(row_sums, x))[nodes, 0]
    return graph.backend.gather(x, nodes[evenly_by(keys, SAMPLE)])


def _described(seeded: SeededGraph) -> Mask:
    return np.asarray((rows_of_nodes(seeded.graph) >= 0) & bool(lesson(seeded, own)))
