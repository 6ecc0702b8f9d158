"""A spectral embedding: where each node lies in the graph. No seed affects it."""

import numpy as np

from graphreg_cli.auto.channel import BACKGROUND
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import Floats, inverse_root
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.sizes import model_size
from graphreg_cli.solvers.chebyshev import chebyshev

MOST_AXES, COARSE_AXES, NODES_PER_AXIS = 60, 16, 10
FILTER_DEGREES = 2, 4, 8
"""Each round applies a Chebyshev filter of this degree, which damps all below the last axis."""
REGULARISATION = 0.3
"""This share of the mean degree is added to each degree, so that small dangling chains do not take
up the leading eigenvectors."""


def axis_count(graph: PreparedGraph, most: int) -> int:
    """A small graph has fewer smooth axes, so every set of them shrinks in proportion."""
    linked = graph.statistics.of("linked", lambda: int(np.count_nonzero(graph.degrees("both"))))
    return max(1, most * min(linked // NODES_PER_AXIS, MOST_AXES) // MOST_AXES)


def directions(axes: Floats, count: int) -> Floats:
    """Each row at unit length, along the smoothest `count` of the axes."""
    x = axes[:, :count]
    return x * inverse_root(row_sums(x * x)).astype(x.dtype)


@once
def axes(graph: PreparedGraph) -> Block:
    """Nearly the leading eigenvectors of the graph, the smoothest first, by subspace iteration.

    Converged ones would be no better, and would rotate at will where two eigenvalues are close.
    """
    backend, problem = graph.backend, graph.problem
    # A component that holds no example would only take up axes.
    examples = np.r_[problem.seeds.nodes, problem.target.negatives, graph.sample(BACKGROUND)]
    degrees = backend.degrees("both") * problem.seeded(graph.components, examples)
    scale = inverse_root(
        degrees + REGULARISATION * degrees.sum() / max(1, np.count_nonzero(degrees))
    )
    step, dtype = backend.operator("both", scale, scale), backend.fast_dtype
    most = graph.statistics.of("axes", lambda: model_size(MOST_AXES, COARSE_AXES, backend.size))
    count = axis_count(graph, most)

    def signs(hashes: Floats, degrees: Floats) -> Floats:
        """The start depends on each node's id alone: its hash gives one bit to every axis."""
        bits = np.unpackbits(hashes.view(np.uint8), axis=1, count=count, bitorder="little")
        return np.asarray((bits - dtype(0.5)) * (degrees > 0), dtype)

    def spectrum(x: Block, other: Block) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(-backend.sum_rows(lambda a, b: a.T @ b, x, other))
        return -values, vectors

    def times(x: Block, matrix: Floats) -> Block:
        return backend.map_rows(lambda rows: rows @ matrix.astype(dtype), x)

    hashes, cut = backend.put(graph.hashes[:, None], np.int64), 0.0
    x = backend.map_rows(signs, hashes, backend.put(degrees[:, None]))
    for degree in FILTER_DEGREES:
        x = chebyshev(backend, step, x, -1, cut, degree)
        values, vectors = spectrum(x, x)
        x = times(x, vectors * inverse_root(values * (values > 1e-12 * values[0])))
        values, vectors = spectrum(x, step(x))
        cut = max(0.0, float(values[-1]))
    return times(x, vectors)
