"""Ways to see a node's attributes: its own, its neighbours', or smoothed over the graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.backends.protocol import Block
from graphreg_cli.encoding.table import Encoded, encoded
from graphreg_cli.runtime.arrays import Floats, Ints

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
    lone = np.flatnonzero(graph.total_links == 0)
    backend.assign(z, lone, backend.gather(x, lone))
    return z


@dataclass(frozen=True)
class Features:
    """A table in one view: some plain features, and then the components of the others."""

    block: Block
    plain: int
    finish: Callable[[Floats], Floats]
    """What was done to the view's rows, to centre them and give them the table's scale."""


def table_of(graph: PreparedGraph) -> Encoded:
    assert graph.dataset.attributes
    return encoded(graph.dataset.attributes)


@once
def rows_of_nodes(graph: PreparedGraph) -> Ints:
    """Each node's row in the table, or -1."""
    assert graph.dataset.attributes
    return graph.dataset.attributes.rows_of(np.arange(graph.backend.size))


def by_node(graph: PreparedGraph, rows: Floats) -> Block:
    """A row for each of the table's, as a block. Nodes that have none get zeros."""
    assert graph.dataset.attributes
    return graph.backend.scatter(graph.dataset.attributes.nodes, rows)


@once
def features(graph: PreparedGraph, view: View) -> Features:
    table, backend = table_of(graph), graph.backend
    plain = len(table.groups) if view is own else table.reduced_from
    x = by_node(graph, np.hstack([table.plain[:, :plain], table.components.scores]))
    before, x = backend.dots(x, x), view(graph, x)
    mean = (graph.column_sums(x) / backend.size).astype(np.float32)
    after = backend.dots(x, x) - backend.size * mean.astype(float) ** 2
    scale = float(np.sqrt(before[:plain].sum() / max(after[:plain].sum(), 1e-6)))
    levelled = table.components.levelled

    def finish(rows: Floats) -> Floats:
        rows = rows - mean
        return np.hstack([rows[:, :plain] * scale, levelled(rows[:, plain:])])

    return Features(backend.map_rows(finish, x), plain, finish)
