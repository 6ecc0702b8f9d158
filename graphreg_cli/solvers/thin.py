"""Long, thin graphs: paths, rings, strips and trees.

A product carries news one link further, so an iteration needs about as many as the graph is long.
Those same graphs have sparse factors, which carry it all the way at once.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints

SLOW = 200
"""An iteration that is not done after this many products asks whether its graph is thin."""
FILL = 16
"""A thin graph's factor has at most this many times the entries of its matrix."""


def thin_order(w: csr_array) -> Ints | None:
    """An order of elimination that is sure to keep a symmetric matrix sparse, if one is found.

    It works inwards from the furthest nodes. A minimum-degree order suits more graphs, but its cost
    is known only afterwards, and grows with the square of a hub's degree.
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    size = w.shape[0]
    roots = np.unique(connected_components(w, directed=False)[1], return_index=True)[1]
    order = np.argsort(-dijkstra(w, indices=roots, unweighted=True, min_only=True), kind="stable")
    # A row fills up only from its first entry on.
    place, linked = np.argsort(order), np.flatnonzero(np.diff(w.indptr))
    first = np.minimum.reduceat(place[w.indices], w.indptr[linked])
    envelope = np.maximum(place[linked] - first, 0).sum()
    # A column has its parent, and at most one more entry for each edge that closes a cycle.
    cycles = w.nnz // 2 - size + len(roots)
    return order if min(envelope, size * (1 + cycles)) <= FILL * (w.nnz + size) else None


def inverse(matrix: csr_array, order: Ints) -> Callable[[Floats], Floats]:
    """Of a symmetric matrix that is definite, and so needs no pivoting."""
    from scipy.sparse.linalg import splu

    ordered, place = matrix[order][:, order].tocsc(), np.argsort(order)
    factors = splu(ordered, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda b: factors.solve(b[order]).take(place, axis=0)
