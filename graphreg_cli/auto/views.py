"""Ways to see a node's attributes: its own, its neighbours', or smoothed over the graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.attributes import Attributes
from graphreg_cli.encoding.components import Components
from graphreg_cli.encoding.table import Encoded, Encoder, encoded
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import Far

View = Callable[[PreparedGraph, Block], Block]
"""It gives each node a weighted mean of rows: a polynomial in the graph's random walk."""

ALPHA, STEPS = 0.85, 6


def own(graph: PreparedGraph, x: Block) -> Block:
    return x


def around(graph: PreparedGraph, x: Block) -> Block:
    return graph.neighbour_mean(x)


def smoothed(graph: PreparedGraph, x: Block) -> Block:
    """The first steps of `smooth2`'s iteration, with each feature in place of Y.

    The first is only two thirds of a step, since a whole one would swing to and fro on a tree.
    """
    backend, z = graph.backend, x
    for step in range(STEPS):
        moved, z = ALPHA if step else 2 / 3, graph.neighbour_mean(z)
        backend.combine(1 - moved, x, moved, z)
    lone = graph.total_links == 0
    backend.assign(z, lone, backend.gather(x, lone))
    return z


@dataclass(frozen=True)
class Centring:
    """What centres the rows of one view, and gives them back the spread that averaging took."""

    dense: int
    """How many of the features are dense ones. The components follow them."""
    mean: Floats
    scale: float
    components: Components

    def __call__(self, rows: Floats) -> Floats:
        dense, components = np.hsplit(rows - self.mean, [self.dense])
        return np.hstack([dense * self.scale, self.components.normalised(components)])


def _attributes(graph: PreparedGraph) -> Attributes:
    return graph.dataset.attributes or Attributes((), np.empty(0, int))


@once
def table_of(graph: PreparedGraph) -> Encoded:
    attributes = _attributes(graph)
    if encoder := graph.statistics.get("encoder"):  # a model's, which names any missing column
        return cast(Encoder, encoder).transform(attributes)
    graph.statistics["encoder"] = (table := encoded(attributes)).encoder
    return table


@once
def rows_of_nodes(graph: PreparedGraph) -> Ints:
    """Each node's row in the table, or -1."""
    return _attributes(graph).rows_by_node(graph.backend.size)


def by_node(graph: PreparedGraph, rows: Floats) -> Block:
    """A row for each of the table's, as a block. Nodes that have none get zeros."""
    if not isinstance(rows, Far):
        return graph.backend.scatter(_attributes(graph).nodes, rows)
    x, places = graph.backend.blank(rows.shape[1], dtype=rows.dtype), rows_of_nodes(graph)
    x[places >= 0] = rows[places[places >= 0]]
    return x


def centring(graph: PreparedGraph, view: View) -> Centring:
    features(graph, view)
    return cast(Centring, graph.statistics[view.__name__])


@once
def features(graph: PreparedGraph, view: View) -> Block:
    """The table in one view: its dense features, and then the components of the others."""
    table, backend = table_of(graph), graph.backend
    dense = table.dense.shape[1] if view is own else table.encoder.unreduced
    x = by_node(graph, np.hstack([table.dense[:, :dense], table.components]))
    before, x = backend.dots(x, x), view(graph, x)

    def measured() -> Centring:
        mean = (graph.column_sums(x) / backend.size).astype(np.float32)
        after = backend.dots(x, x) - backend.size * mean.astype(float) ** 2
        scale = float(np.sqrt(before[:dense].sum() / max(after[:dense].sum(), 1e-6)))
        return Centring(dense, mean, scale, table.encoder.components)

    return backend.map_rows(graph.statistics.of(view.__name__, measured), x)
