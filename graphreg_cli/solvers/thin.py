"""Direct solves on long, thin graphs: paths, rings, strips and trees.

Each sparse product spreads information by one link, so an iterative solver needs about as many
products as the graph is long. But those same graphs have sparse triangular factors.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints

SLOW = 200
"""An iteration that has not converged after this many products checks whether its graph is thin."""
MAX_FILL = 16
"""A graph is thin if its factor has at most this many times the entries of its matrix."""


def thin_order(w: csr_array) -> Ints | None:
    """An order of elimination that is sure to keep a symmetric matrix sparse, if one is found.

    It is a reversed breadth-first order. A minimum-degree order suits more graphs, but its cost is
    known only afterwards, and grows with the square of a hub's degree.
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    size = w.shape[0]
    roots = np.unique(connected_components(w, directed=False)[1], return_index=True)[1]
    order = np.argsort(-dijkstra(w, indices=roots, unweighted=True, min_only=True), kind="stable")
    # One bound on the fill is the envelope: a row fills only from its first entry onwards.
    place = np.argsort(order)
    linked = np.flatnonzero(np.diff(w.indptr))
    first = np.minimum.reduceat(place[w.indices], w.indptr[linked])
    envelope = np.maximum(place[linked] - first, 0).sum()
    # Another is that a column has its parent, and at most one entry for each independent cycle.
    cycles = w.nnz // 2 - size + len(roots)
    return order if min(envelope, size * (1 + cycles)) <= MAX_FILL * (w.nnz + size) else None


def factorised(matrix: csr_array, order: Ints) -> Callable[[Floats], Floats]:
    """The inverse of a symmetric matrix, which must be definite because there is no pivoting."""
    from scipy.sparse.linalg import splu

    ordered = matrix[order][:, order].tocsc()
    place = np.argsort(order)
    factors = splu(ordered, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda b: factors.solve(b[order]).take(place, axis=0)
