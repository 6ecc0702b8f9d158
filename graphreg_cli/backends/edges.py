"""Arithmetic on the edges of a symmetric graph, for problems whose weights depend on the answer.

∇x(v) lists √W[v, u] · (x[v] - x[u]) over v's edges. Fetching the far end of an edge is the cost, so
one fetch serves a block of several columns, and nothing is stored for an edge. A node adds to its
neighbours' sums, so one thread does a whole block.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.numba.block_kernels import CACHE_LINE, Width
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import add_scaled, load, prefetch, store, zeros

WIDEST = 5
"""Three blocks of so many columns take two cache lines a node."""
AHEAD = 32
"""How many edges early a neighbour's row is asked for: about the time memory takes to answer."""


class Edges:
    def __init__(self, weights: csr_array, order: Ints | slice = slice(None)) -> None:
        """`y[order]` is a block, if y has the graph's own order."""
        # Weights around 1 keep every product in range, and the degrees cancel the factor.
        least, most = (weights.data.min(), weights.data.max()) if weights.nnz else (1, 1)
        values = weights.data / (np.sqrt(least) * np.sqrt(most) if least < most else most)
        self.weights = csr_array((values, weights.indices, weights.indptr), weights.shape)
        self.order = order
        # Unsigned indices spare every access a test for a negative one.
        ends = weights.indices.astype(np.int32, copy=False).view(np.uint32)
        self._rows = weights.indptr.astype(np.int64), ends, values if least < most else None

    def conductances(self, c: Floats) -> csr_array:
        """W[v, u] · (c[v] + c[u]), for one column c."""
        w = self.weights
        values = w.data * (c.repeat(np.diff(w.indptr)) + c[w.indices])
        return csr_array((values, w.indices, w.indptr), w.shape)

    def inner(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """⟨∇x, ∇y⟩ and ‖∇y‖² at each node."""
        xy, yy = np.empty_like(x), np.empty_like(x)
        _inner(*self._rows, _side_by_side(x, y), xy, yy, _width(x))
        return xy, yy

    def divergence(self, a: Floats, x: Floats, b: Floats, y: Floats, bend: bool = False) -> Floats:
        """∇ᵀ(a ∇x + b ∇y). If `bend`, a is first multiplied by ⟨∇x, ∇y⟩."""
        out = np.empty_like(x)
        _divergence(*self._rows, _side_by_side(x, y), a, b, bend, out, _width(x))
        return out


def _width(x: Floats) -> Width:
    return (0,) * int(x.shape[1])


def _side_by_side(x: Floats, y: Floats) -> Floats:
    """A row a node: x, y and as many zeros, in the fewest cache lines."""
    stride = 1 << (3 * x.shape[1] - 1).bit_length()
    room = np.empty(len(x) * stride + CACHE_LINE)
    rows = room[-room.ctypes.data % CACHE_LINE // 8 :][: len(x) * stride].reshape(-1, stride)
    _fill(rows, x, y, _width(x))
    return rows


@kernel
def _fill(rows: Floats, x: Floats, y: Floats, width: Width) -> None:
    k, stride = len(width), rows.shape[1]
    for v in range(len(rows)):
        store(rows, v * stride, load(x, v * k, width))
        store(rows, v * stride + k, load(y, v * k, width))
        store(rows, v * stride + 2 * k, zeros(x, width))


@kernel
def _inner(
    starts: Ints, ends: Ints, w: Floats | None, rows: Floats, xy: Floats, yy: Floats, width: Width
) -> None:
    k, stride = len(width), rows.shape[1]
    for v in range(len(rows)):
        x, y = load(rows, v * stride, width), load(rows, v * stride + k, width)
        mixed = square = zeros(rows, width)
        ahead = np.uint64(min(AHEAD, len(ends) - starts[v + 1]))
        for e in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            prefetch(rows, ends[e + ahead] * stride)
            prefetch(rows, ends[e + ahead] * stride + 2 * k - 1)
            dx = add_scaled(x, -1.0, load(rows, ends[e] * stride, width))
            dy = add_scaled(y, -1.0, load(rows, ends[e] * stride + k, width))
            weighed = dy if w is None else add_scaled(zeros(rows, width), w[e], dy)
            mixed, square = add_scaled(mixed, weighed, dx), add_scaled(square, weighed, dy)
        store(xy, v * k, mixed)
        store(yy, v * k, square)


@kernel
def _divergence(
    starts: Ints, ends: Ints, w: Floats | None, rows: Floats,
    a: Floats, b: Floats, bend: bool, out: Floats, width: Width,
) -> None:  # fmt: skip
    k, stride, none = len(width), rows.shape[1], zeros(rows, width)
    for v in range(len(rows)):
        x, y = load(rows, v * stride, width), load(rows, v * stride + k, width)
        mixed = total = none
        ahead = np.uint64(min(AHEAD, len(ends) - starts[v + 1]))
        for e in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            prefetch(rows, ends[e + ahead] * stride)
            prefetch(rows, ends[e + ahead] * stride + 3 * k - 1)
            dx = add_scaled(x, -1.0, load(rows, ends[e] * stride, width))
            dy = add_scaled(y, -1.0, load(rows, ends[e] * stride + k, width))
            mixed = add_scaled(mixed, dy if w is None else add_scaled(none, w[e], dy), dx)
        of_x, of_y = load(a, v * k, width), load(b, v * k, width)
        if bend:
            of_x = add_scaled(none, of_x, mixed)
        for e in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            far = ends[e] * stride
            dx = add_scaled(x, -1.0, load(rows, far, width))
            dy = add_scaled(y, -1.0, load(rows, far + k, width))
            flow = add_scaled(add_scaled(none, of_x, dx), of_y, dy)
            weight = 1.0 if w is None else w[e]
            total = add_scaled(total, weight, flow)
            store(rows, far + 2 * k, add_scaled(load(rows, far + 2 * k, width), -weight, flow))
        own = v * stride + 2 * k
        store(rows, own, add_scaled(load(rows, own, width), 1.0, total))
    for v in range(len(rows)):
        store(out, v * k, load(rows, v * stride + 2 * k, width))
