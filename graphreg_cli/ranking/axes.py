"""Where each node lies in the graph, as a few coordinates that no seed affects."""

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.auto.rowwise import row_sums
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.validation.folds import lots_of

LARGE = 200_000
"""Nodes. A few dozen axes say too little of a larger graph to repay finding them all."""
FINE, COARSE, NODES_PER_AXIS = 60, 16, 10
SMOOTHINGS, STEPS = 6, 4
SLACK = 0.3
"""The share of the mean degree that is added to each, so that no axis is spent on a twig."""


def directions(rows: Floats, count: int) -> Floats:
    """Rows of the axes at unit length, on the smoothest `count` in `FINE` of them."""
    rows = rows[:, : max(1, rows.shape[1] * count // FINE)]
    return np.asarray(rows * inverse_root(row_sums(rows * rows)))


@once
def node_lots(graph: PreparedGraph) -> Ints:
    return by_rows(lambda _, ids: lots_of(ids, 0), graph.components, graph.dataset.graph.ids)


@once
def axes(graph: PreparedGraph) -> Block:
    """Nearly the leading eigenvectors of the graph, the smoothest first, by subspace iteration.

    Converged ones would be no better, and would turn at will where two eigenvalues are close.
    """
    backend, degrees = graph.backend, graph.backend.degrees("both")
    scale = inverse_root(degrees + SLACK * degrees[degrees > 0].mean())
    step = backend.operator("both", scale, scale)
    most, dtype = (FINE, np.float64) if backend.size <= LARGE else (COARSE, backend.fast_dtype)
    count = min(most, max(1, int(np.count_nonzero(degrees)) // NODES_PER_AXIS))
    # The start depends on each node's id alone: its lot gives a bit for every axis.
    bits = node_lots(graph)[:, None] >> np.arange(count) & 1
    x = backend.put((bits - 0.5) * (degrees > 0)[:, None], dtype)

    def turned(x: Block, other: Block, unit: bool) -> Block:
        values, vectors = np.linalg.eigh(-backend.sum_rows(lambda a, b: a.T @ b, x, other))
        if unit:
            vectors = vectors * inverse_root(-values * (values < 1e-12 * values[0]))
        return backend.map_rows(lambda rows: rows @ vectors.astype(dtype), x)

    for _ in range(SMOOTHINGS):
        for _ in range(STEPS):
            x = step(x, 4, plus=x)  # a little of x damps the axes that swing from node to node
        x = turned(x, x, unit=True)
    return turned(x, step(x), unit=False)
