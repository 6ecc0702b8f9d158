"""A spectral embedding: where each node lies in the graph. No seed affects it."""

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import Floats, inverse_root
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.sizes import model_size

MOST_AXES, COARSE_AXES, NODES_PER_AXIS = 60, 16, 10
ROUNDS, STEPS = 6, 4
REGULARISATION = 0.3
"""This share of the mean degree is added to each degree, so that small dangling chains do not take
up the leading eigenvectors."""


def directions(axes: Floats, count: int) -> Floats:
    """Each row at unit length, along the smoothest `count` of the axes."""
    x = axes[:, :count]
    return x * inverse_root(row_sums(x * x)).astype(x.dtype)


@once
def axes(graph: PreparedGraph) -> Block:
    """Nearly the leading eigenvectors of the graph, the smoothest first, by subspace iteration.

    Converged ones would be no better, and would rotate at will where two eigenvalues are close.
    """
    backend, degrees = graph.backend, graph.backend.degrees("both")
    scale = inverse_root(degrees + REGULARISATION * degrees[degrees > 0].mean())
    step, dtype = backend.operator("both", scale, scale), backend.fast_dtype
    count = max(1, int(np.count_nonzero(degrees)) // NODES_PER_AXIS)
    count = min(count, model_size(MOST_AXES, COARSE_AXES, backend.size))

    def signs(lots: Floats, degrees: Floats) -> Floats:
        """The start depends on each node's id alone: its lot gives one bit to every axis."""
        bits = np.unpackbits(lots.view(np.uint8), axis=1, count=count, bitorder="little")
        return np.asarray((bits - dtype(0.5)) * (degrees > 0), dtype)

    def rotated(x: Block, other: Block, normalise: bool) -> Block:
        values, vectors = np.linalg.eigh(-backend.sum_rows(lambda a, b: a.T @ b, x, other))
        if normalise:
            vectors = vectors * inverse_root(-values * (values < 1e-12 * values[0]))
        return backend.map_rows(lambda rows: rows @ vectors.astype(dtype), x)

    x = backend.map_rows(
        signs, backend.put(graph.lots[:, None], np.int64), backend.put(degrees[:, None])
    )
    for _ in range(ROUNDS):
        for _ in range(STEPS):
            x = step(x, 4, plus=x)  # a little of x damps the axes that swing from node to node
        x = rotated(x, x, normalise=True)
    return rotated(x, step(x), normalise=False)
