"""What the channels that learn from attributes have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.relevance import relevance
from graphreg_cli.auto.views import View, by_node, centring, features, own, rows_of_nodes, table_of
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Members, Target
from graphreg_cli.data.values import GRADES, Values, grades
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.validation.hashing import HASH_LIMIT

SAMPLE = 3000
"""The scores of this many nodes give a channel's usual size."""
TIE_BREAK = 1e-9
"""So much of an id's hash is added to its row's key, so that equal rows are ordered by id."""


@dataclass(frozen=True)
class TrainingRows:
    """The examples, in an order that the order of the input does not affect."""

    nodes: Ints
    x: Floats
    """Their features in one view: `dense` of them, and then the components."""
    y: Floats
    relevance: Floats
    """How much each feature should count, from 0 to 1."""
    dense: int

    def leading(
        self, most: int | None = None, least: float = 0.0, components: int | None = None
    ) -> Ints:
        """The dense features that count most, and the first so many components, or all."""
        weights = self.relevance[: self.dense]
        kept = np.argsort(-weights, kind="stable")[: most or sizes.MOST_DENSE_FEATURES]
        kept = kept[weights[kept] >= least * weights.max(initial=0)]
        return np.concatenate([kept, np.arange(self.dense, len(self.relevance))[:components]])

    def projection(self) -> "Projection":
        kept = np.sort(self.leading())
        return Projection(kept, self.relevance[kept])


@dataclass(frozen=True)
class Projection:
    """Picks some features from each row, and weighs them."""

    features: Ints
    weights: Floats

    def __call__(self, rows: Floats) -> Floats:
        is_all = len(self.features) == rows.shape[1]
        return (rows if is_all else rows.take(self.features, axis=1)) * self.weights


class Regressor(Protocol):
    """A dataclass of arrays, which gives raw scores for rows of one view."""

    def __call__(self, rows: Floats) -> Floats: ...


@dataclass(frozen=True)
class Linear:
    projection: Projection
    coefficients: Floats
    intercept: Floats | float = 0.0
    sparse: Floats | None = None
    """The coefficients of the table's sparse features, which are in no view."""

    def __call__(self, rows: Floats) -> Floats:
        return self.projection(rows) @ self.coefficients + self.intercept


@dataclass(frozen=True)
class FittedChannel:
    regressor: Regressor
    scale: Floats

    def scores(self, target: type[Target], rows: Floats, sparse: Floats | float = 0.0) -> Floats:
        """`sparse` is what the same rows' sparse features add: see `sparse_scores`."""
        return target.standardised(target.contrasts(self.regressor(rows) + sparse), self.scale)


def sparse_scores(regressor: Regressor, sparse_rows: Any) -> Any:
    coefficients = getattr(regressor, "sparse", None)
    return 0.0 if coefficients is None else sparse_rows @ coefficients


Learner = Callable[[SeededGraph, TrainingRows], Regressor | None]


def learning_channel(name: str, meaning: str, view: View, learner: Learner, **more: Any) -> Channel:
    """The channel of a regressor that is fitted to the examples' attributes, in one view."""

    def fitted(seeded: SeededGraph) -> FittedChannel | None:
        rows = training_rows(seeded, view)
        regressor = rows and learner(seeded, rows)
        return with_scale(seeded, view, regressor) if regressor else None

    def scores(seeded: SeededGraph) -> Block:
        channel = seeded.statistics.of(name, partial(fitted, seeded))
        if not channel:
            return seeded.backend.zeros(seeded.y)
        return predictions(seeded, view, channel, seeded.wanted)

    more.setdefault("serves", Target)
    more.setdefault("applies_to", lambda problem: problem.dataset.attributes is not None)
    return Channel(name, meaning, scores, family="attributes", view=view, **more)


@once
def training_rows(seeded: SeededGraph, view: View) -> TrainingRows | None:
    """None if the examples that have attributes are all alike."""
    graph, (nodes, y) = seeded.graph, seeded.examples
    if view is own:
        kept = rows_of_nodes(graph)[nodes] >= 0
        nodes, y = nodes[kept], y[kept]
    x, dense = graph.backend.gather(features(graph, view), nodes), centring(graph, view).dense
    if not (x.any() and np.ptp(y, axis=0).any()):
        return None
    weights, encoder = np.ones(x.shape[1], "f"), table_of(graph).encoder
    if dense and not (isinstance(seeded.target, Members) or graph.dataset.dates):
        classes = np.eye(len(GRADES))[grades(y[:, 0])] if isinstance(seeded.target, Values) else y
        shares = relevance(
            x[:, :dense], classes / row_sums(classes), encoder.groups, encoder.related
        )
        weights[:dense] = np.sqrt(shares)[encoder.groups]
    return TrainingRows(nodes, x, y, weights, dense)


def with_scale(seeded: SeededGraph, view: View, regressor: Regressor) -> FittedChannel:
    if seeded.graph.dataset.dates:  # These give logits, in which a change of level matters.
        return FittedChannel(regressor, np.ones(1))
    scores = seeded.target.contrasts(sample_scores(seeded.graph, view, regressor)).astype(float)
    return FittedChannel(regressor, seeded.target.scale(scores.mean(0), np.square(scores).mean(0)))


def sample_scores(graph: PreparedGraph, view: View, regressor: Regressor) -> Floats:
    """The raw scores of a sample of the nodes that have attributes."""
    rows, sparse = _inputs(graph, view, regressor, _sample(graph))
    return np.asarray(regressor(rows) + sparse)


def predictions(
    seeded: SeededGraph, view: View, channel: FittedChannel, nodes: Ints | None = None
) -> Block:
    """For these nodes, or for all. Any other node gets 0, as does one that lacks a row to score."""
    graph, backend, rows = seeded.graph, seeded.backend, rows_of_nodes(seeded.graph)
    score = partial(channel.scores, type(seeded.target))
    if nodes is not None:
        nodes = nodes[(rows[nodes] >= 0) | (view is not own)]
        found = score(*_inputs(graph, view, channel.regressor, nodes))
        return backend.scatter(nodes, found.astype(graph.dtype))
    sparse = sparse_scores(channel.regressor, table_of(graph).sparse)
    more = [by_node(graph, sparse)] if hasattr(sparse, "shape") else []
    scores = backend.map_rows(score, features(graph, view), *more)
    if view is own:
        backend.assign(scores, rows < 0, 0)
    return scores


def _inputs(graph: PreparedGraph, view: View, regressor: Regressor, nodes: Ints) -> tuple[Any, Any]:
    sparse = table_of(graph).sparse[rows_of_nodes(graph)[nodes]]
    return graph.backend.gather(features(graph, view), nodes), sparse_scores(regressor, sparse)


@once
def _sample(graph: PreparedGraph) -> Ints:
    """The nodes are picked by the contents of their rows and then by id, so not by their order."""
    has_row = rows_of_nodes(graph) >= 0
    keys = graph.backend.get(graph.backend.map_rows(row_sums, features(graph, own)))[:, 0]
    keys = np.where(has_row, keys + TIE_BREAK * (graph.hashes / HASH_LIMIT), np.inf)
    count = np.count_nonzero(has_row)
    return np.argsort(keys)[np.arange(0, count, -(-count // SAMPLE))]
