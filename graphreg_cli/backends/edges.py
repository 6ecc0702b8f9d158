"""Gradient and divergence on a symmetric graph, for problems whose weights depend on the answer.

∇x(v) lists √W[v, u] · (x[v] - x[u]) over the edges of v. The cost lies in fetching each edge's far
end, so one fetch serves several columns, and nothing is stored for an edge. A node adds to its
neighbours' sums, so a block is not shared among threads.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.backends.numba.backend import aligned_bytes, product
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import Width, load, prefetch, store, zeros

WIDEST = 5
"""With this many columns, a node's rows of three blocks fit in two cache lines."""
PREFETCH_DISTANCE = 32
"""A neighbour's row is requested this many edges early, which is about the latency of memory."""


class Edges:
    def __init__(self, weights: csr_array, order: Ints | slice = slice(None)) -> None:
        """If y is in the graph's own order, then `y[order]` is in the order of `weights`."""
        # Weights around 1 keep every product in range, and the degrees cancel the common factor.
        least, most = (weights.data.min(), weights.data.max()) if weights.nnz else (1, 1)
        self.order, self.weights = order, csr_array(weights)
        self.weights.data = (
            weights.data / (np.sqrt(least) * np.sqrt(most))
            if least < most
            else np.broadcast_to(1.0, weights.nnz)
        )
        self._adjacency = Adjacency.of(self.weights)

    def neighbour_sums(self, x: Floats) -> Floats:
        """W x."""
        return product(self._adjacency, np.ones(len(x)), x, 1, None, np.empty_like(x))

    def conductances(self, c: Floats) -> csr_array:
        """The matrix of W[v, u] · (c[v] + c[u]), for a vector c."""
        w = self.weights
        values = w.data * (c.repeat(np.diff(w.indptr)) + c[w.indices])
        return csr_array((values, w.indices, w.indptr), w.shape)

    def inner(self, x: Floats, y: Floats) -> Floats:
        """Two blocks, stacked: ⟨∇x, ∇y⟩ and ‖∇y‖² at each node."""
        return self._sweep(x, y, None, None, False, np.empty((2, *x.shape)))

    def divergence(
        self, a: Floats, x: Floats, b: Floats, y: Floats,
        rank_one: bool = False, out: Floats | None = None,
    ) -> Floats:  # fmt: skip
        """∇ᵀ(a ∇x + b ∇y). If `rank_one`, a is first multiplied by ⟨∇x, ∇y⟩."""
        return self._sweep(x, y, a, b, rank_one, np.empty_like(x) if out is None else out)

    def _sweep(
        self, x: Floats, y: Floats, a: Floats | None, b: Floats | None, rank_one: bool, out: Floats
    ) -> Floats:
        size, columns = x.shape
        stride = 1 << (3 * columns - 1).bit_length()  # A row then spans the fewest cache lines.
        packed = aligned_bytes(8 * size * stride).view(float).reshape(size, stride)
        _sweep(*self._adjacency.arrays, x, y, a, b, rank_one, packed, out, (0,) * columns)
        return out


@kernel
def _sweep(
    starts: Ints, ends: Ints, w: Floats | None, xs: Floats, ys: Floats,
    a: Floats | None, b: Floats | None, rank_one: bool, packed: Floats, out: Floats, width: Width,
) -> None:  # fmt: skip
    """One pass over the edges, which gives `divergence`, or stops at `inner` if `a` is None.

    A node's row of `packed` holds its x, its y and its divergence so far, so one fetch gets all.
    """
    (size, stride), k, zero = packed.shape, len(width), zeros(packed, width)
    for v in range(size):
        store(packed, v * stride, load(xs, v * k, width))
        store(packed, v * stride + k, load(ys, v * k, width))
        store(packed, v * stride + 2 * k, zero)

    for v in range(size):
        here, edges = v * stride, range(np.uint64(starts[v]), np.uint64(starts[v + 1]))
        x, y = load(packed, here, width), load(packed, here + k, width)
        xy = yy = total = zero
        ahead = np.uint64(min(PREFETCH_DISTANCE, len(ends) - starts[v + 1]))
        for e in edges:
            far, soon = ends[e] * stride, ends[e + ahead] * stride
            prefetch(packed, soon)
            prefetch(packed, soon + (2 if a is None else 3) * k - 1)
            dx, dy = x - load(packed, far, width), y - load(packed, far + k, width)
            weighted = dy if w is None else w[e] * dy
            xy, yy = xy + weighted * dx, yy + weighted * dy
        if a is None:
            store(out, v * k, xy)
            store(out, (size + v) * k, yy)
        else:
            of_x, of_y = load(a, v * k, width), load(b, v * k, width)
            if rank_one:
                of_x = of_x * xy
            for e in edges:
                far = ends[e] * stride
                dx, dy = x - load(packed, far, width), y - load(packed, far + k, width)
                flow = (1.0 if w is None else w[e]) * (of_x * dx + of_y * dy)
                total = total + flow
                store(packed, far + 2 * k, load(packed, far + 2 * k, width) - flow)
            store(packed, here + 2 * k, load(packed, here + 2 * k, width) + total)

    if a is not None:
        for v in range(size):
            store(out, v * k, load(packed, v * stride + 2 * k, width))
