"""The back end for graphs that are large enough to repay loading numba."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from graphreg_cli.backends.arrays import MatrixBackend, NumpyArithmetic
from graphreg_cli.backends.numba import block_kernels, graph_kernels
from graphreg_cli.backends.numba.adjacency import Adjacency, community_order
from graphreg_cli.backends.numba.block_kernels import CACHE_LINE
from graphreg_cli.backends.protocol import Links, Operator
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel, row_ranges

NUMBERS_PER_PIECE = 1 << 20
FLOAT32_RANGE = 1e9
"""Weights within this factor of 1 leave float32 room for the scores that they multiply."""
WIDEST_STRIP = 16
"""One pass over the edges sums this many columns, which in float32 fill one cache line."""


class NumbaArithmetic(NumpyArithmetic):
    fast_dtype: type[np.floating[Any]] = np.float32

    def dots(self, x: Floats, y: Floats) -> Floats:
        def piece(rows: slice) -> Floats:
            sums = np.zeros(_tile(x))
            block_kernels.add_products(x[rows].ravel(), y[rows].ravel(), sums.ravel())
            return sums

        total: Floats = np.sum(in_parallel(piece, _pieces(x)), axis=(0, 1))
        return total

    def combine(self, a: Floats | float, x: Floats, b: Floats | float, y: Floats) -> None:
        assert x.shape == y.shape  # the kernel checks no index
        a, b = (np.full(_tile(x), factor, np.result_type(x, y)).ravel() for factor in (a, b))
        in_parallel(
            lambda rows: block_kernels.combine(a, x[rows].ravel(), b, y[rows].reshape(-1)),
            _pieces(x),
        )


class NumbaBackend(NumbaArithmetic, MatrixBackend):
    """Its blocks hold the nodes in community order. Node arrays are in the graph's own order."""

    name = "numba"

    def __init__(self, weights: csr_array, directed: bool) -> None:
        super().__init__(weights, directed)
        self._given = Adjacency.of(weights)
        out_links = np.diff(weights.indptr)
        in_links = np.bincount(weights.indices, minlength=self.size) if directed else out_links
        self._link_counts = out_links, in_links.astype(np.uint32)
        self._order = community_order(self._given, in_links)
        self._rank = np.empty_like(self._order)
        self._rank[self._order] = np.arange(self.size)
        self._built: dict[Links, Adjacency] = {}
        self._scaled_copy = ScaledCopy()

    def put(self, values: NDArray[Any], dtype: DTypeLike = np.float64) -> Floats:
        return _take_rows(np.ascontiguousarray(values, dtype), self._order)

    def get(self, x: Floats) -> Floats:
        return _take_rows(x, self._rank)

    def _rows_of(self, nodes: Ints) -> Ints:
        return self._rank[nodes]

    def degrees(self, links: Links, weighted: bool = True) -> Floats:
        weighted &= self._given.values is not None
        out, into = self._weight_sums if weighted else self._link_counts
        both = out + into if self.directed else out
        return {"out": out, "in": into, "both": both}[links].astype(float)

    @cached_property
    def _weight_sums(self) -> tuple[Floats, Floats]:
        w = self._weights
        ones = np.ones(self.size)
        return (out := w @ ones), ones @ w if self.directed else out

    @cached_property
    def _has_extreme_weights(self) -> bool:
        w = self._given.values
        return w is not None and not 1 / FLOAT32_RANGE < w.min() <= w.max() < FLOAT32_RANGE

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        matrix = self._adjacency(links).with_weights(weighted)
        same = left is right
        left = self.put(left)
        right = left if same else self.put(right)
        if weighted and self._has_extreme_weights:
            # The raw weights may not fit in float32, so they are scaled beforehand, in float64.
            matrix = matrix.scaled(left, right)
            left = right = np.ones(self.size)

        def apply(
            x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
        ) -> Floats:
            out = np.empty_like(x) if out is None else out
            return product(matrix, left, self._scaled_copy(right, x), scale, plus, out)

        return apply

    def symmetric(self) -> tuple[csr_array, Ints]:
        """It is in community order, and a row may hold a node twice."""
        return self._adjacency("both").as_matrix(self.size), self._order

    def components(self) -> Ints:
        return self._join([self._given], with_owner=True)

    def siblings(self, *links: Links) -> Ints:
        return self._join([*map(self._adjacency, links)], with_owner=False)[self._rank]

    def _join(self, matrices: list[Adjacency], with_owner: bool) -> Ints:
        parent = np.arange(self.size, dtype=np.uint32)
        for matrix in matrices:
            graph_kernels.join_rows(matrix.starts, matrix.neighbours, with_owner, parent)
        return parent

    def _adjacency(self, links: Links) -> Adjacency:
        """That matrix in community order. It is built on first use."""
        links = links if self.directed else "out"
        if links not in self._built:
            self._built[links] = self._build(links)
        return self._built[links]

    def _build(self, links: Links) -> Adjacency:
        outgoing, incoming = (counts[self._order] for counts in self._link_counts)
        if links == "out":
            return self._given.renumbered(self._rank, outgoing)
        if links == "in":
            source = self._adjacency("out")
            matrix = Adjacency.blank(incoming, source.values is not None)
            cursors = matrix.starts[:-1].copy()
        else:  # Each row holds its out-links, and then its in-links.
            source = matrix = self._given.renumbered(self._rank, outgoing + incoming)
            cursors = matrix.starts[:-1] + outgoing
        graph_kernels.append_transpose(*source.arrays, outgoing, cursors, *matrix.arrays[1:])
        return matrix


class ScaledCopy:
    """Lays a block out for a product. It reuses its memory, since fresh pages are costly."""

    def __init__(self) -> None:
        self._scratch = np.empty(0, np.uint8)

    def __call__(self, factors: Floats, *parts: Floats) -> Floats:
        """diag(factors) x, valid until the next call. x may come in consecutive parts.

        A short row is padded so that it lies in one cache line, which halves a product's time.
        """
        row = parts[0][0].nbytes
        size = sum(map(len, parts))
        row = row if row > CACHE_LINE else 1 << (row - 1).bit_length()
        if len(self._scratch) < row * size:
            self._scratch = aligned_bytes(row * size)
        scaled = self._scratch[: row * size].view(parts[0].dtype).reshape(size, -1)
        first = 0
        for x in parts:
            _by_strips(x, _pieces(x), block_kernels.scale_rows, factors[first:], x, scaled[first:])
            first += len(x)
        return scaled


def aligned_bytes(count: int) -> NDArray[Any]:
    """Uninitialised memory that starts at a cache line."""
    room = np.empty(count + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:count]


def product(
    a: Adjacency, left: Floats, x: Floats, scale: float, plus: Floats | None, out: Floats
) -> Floats:
    """out = plus + scale · diag(left) A x, where x comes from a `ScaledCopy`."""
    # Passing None would compile the kernel a second time, so `out` stands in for a missing term.
    term = (out, False) if plus is None else (plus, True)
    arguments = *a.arrays, left, x, float(scale), *term, out
    _by_strips(out, a.pieces, block_kernels.sparse_product, *arguments)
    return out


def _by_strips(x: Floats, pieces: list[slice], work: Callable[..., None], *arguments: Any) -> None:
    """Call a kernel on each piece of rows, for each strip of x's columns."""

    def piece(rows: slice) -> None:
        for strip in row_ranges(x.shape[1], WIDEST_STRIP):
            work(*arguments, rows, strip.start, (0,) * (strip.stop - strip.start))

    in_parallel(piece, pieces)


def _take_rows(x: Floats, rows: Ints) -> Floats:
    taken = np.empty_like(x)
    # In any other mode, `take` would write to a buffer first.
    in_parallel(lambda piece: x.take(rows[piece], 0, taken[piece], mode="clip"), _pieces(x))
    return taken


def _pieces(x: Floats) -> list[slice]:
    """A narrow block is cut as if it had four columns, so that it too is shared among threads."""
    return row_ranges(len(x), max(1, NUMBERS_PER_PIECE // max(x[:1].size, 4)))


def _tile(x: Floats) -> tuple[int, int]:
    """The shape of a few whole rows, which hold some hundreds of numbers in all."""
    return 16 * max(1, 32 // x.shape[1]), x.shape[1]
