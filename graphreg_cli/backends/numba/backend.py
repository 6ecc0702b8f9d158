"""Threaded numba kernels, for graphs large enough to repay loading them."""

from collections.abc import Iterator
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
FEWEST_COLUMNS = 4
"""A narrower block is cut as if it had so many, or a million nodes would be one thread's piece."""
MODERATE = 1e9
WIDEST_STRIP = 16
"""Columns summed in one pass over the edges: in float32, one cache line."""


class NumbaArithmetic(NumpyArithmetic):
    fast_dtype: type[np.floating[Any]] = np.float32

    def dots(self, x: Floats, y: Floats) -> Floats:
        def piece(rows: slice) -> Floats:
            sums = np.zeros(_tile(x))
            block_kernels.add_products(x[rows].reshape(-1), y[rows].reshape(-1), sums.reshape(-1))
            return sums

        total: Floats = np.sum(in_parallel(piece, _pieces(x)), axis=(0, 1))
        return total

    def combine(self, a: Floats | float, x: Floats, b: Floats | float, y: Floats) -> None:
        a_tile, b_tile = (np.full(_tile(x), f, np.result_type(x, y)).reshape(-1) for f in (a, b))

        def piece(rows: slice) -> None:
            block_kernels.combine(a_tile, x[rows].reshape(-1), b_tile, y[rows].reshape(-1))

        in_parallel(piece, _pieces(x))


class NumbaBackend(NumbaArithmetic, MatrixBackend):
    """Keeps nodes in community order. Every array that crosses the protocol is in the graph's."""

    name = "numba"

    def __init__(self, weights: csr_array, directed: bool) -> None:
        super().__init__(weights, directed)
        self._given = Adjacency.of(weights)
        out_counts = self._given.lengths
        in_counts = self._given.column_counts() if directed else out_counts
        self._order = community_order(self._given, in_counts)
        self._rank = np.empty_like(self._order)
        self._rank[self._order] = np.arange(self.size)
        self._counts = {"out": out_counts[self._order], "in": in_counts[self._order]}
        self._built: dict[Links, Adjacency] = {}
        self._scaled_copy = ScaledCopy()

    def put(self, values: NDArray[Any], dtype: DTypeLike = np.float64) -> Floats:
        return _take_rows(np.ascontiguousarray(values, dtype), self._order)

    def get(self, x: Floats) -> Floats:
        return _take_rows(x, self._rank)

    def _places(self, nodes: Ints) -> Ints:
        return self._rank[nodes]

    def degrees(self, links: Links, weighted: bool = True) -> Floats:
        if weighted and self._given.values is not None:
            out, into = self._strengths
        else:
            out, into = (self.get(counts.astype(float)) for counts in self._counts.values())
        both = out + into if self.directed else out
        return {"out": out, "in": into, "both": both}[links].astype(float)

    @cached_property
    def _strengths(self) -> tuple[Floats, Floats]:
        w, ones = self._weights, np.ones(self.size)
        return (out := w @ ones), ones @ w if self.directed else out

    @cached_property
    def _has_extreme_weights(self) -> bool:
        values = self._given.values
        return values is not None and not 1 / MODERATE < values.min() <= values.max() < MODERATE

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        matrix, alike = self._adjacency(links).with_weights(weighted), left is right
        left = self.put(left)
        right = left if alike else self.put(right)
        if weighted and self._has_extreme_weights:
            # Raw weights may lie beyond float32's range, so they are scaled first, in float64.
            matrix = matrix.scaled(left, right)
            left = right = np.ones(self.size)

        def apply(
            x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
        ) -> Floats:
            out = np.empty_like(x) if out is None else out
            return product(matrix, left, self._scaled_copy(right, x), scale, plus, out)

        return apply

    def symmetric(self) -> tuple[csr_array, Ints]:
        """In community order. A row may hold a node twice."""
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
        links = links if self.directed else "out"
        if links not in self._built:
            self._built[links] = self._build(links)
        return self._built[links]

    def _build(self, links: Links) -> Adjacency:
        outgoing, incoming = self._counts["out"], self._counts["in"]
        if links == "out":
            return self._given.renumbered(self._rank, outgoing)
        if links == "in":
            matrix = Adjacency.blank(incoming, self._given.values is not None)
            self._adjacency("out").transpose_into(matrix, matrix.starts[:-1].copy(), outgoing)
        else:
            matrix = self._given.renumbered(self._rank, outgoing + incoming)
            matrix.transpose_into(matrix, matrix.starts[:-1] + outgoing, outgoing)
        return matrix


class ScaledCopy:
    """Where a block is laid out for a product. Fresh memory would cost more than the pass."""

    def __init__(self) -> None:
        self._scratch = np.empty(0, np.uint8)

    def __call__(self, factors: Floats, *parts: Floats) -> Floats:
        """diag(factors) x, good until the next call. x may come in consecutive parts.

        A short row is padded so that it lies in one cache line, which halves a product's waiting.
        """
        row, size = parts[0][0].nbytes, sum(map(len, parts))
        row = row if row > CACHE_LINE else 1 << (row - 1).bit_length()
        if len(self._scratch) < row * size + CACHE_LINE:
            self._scratch = np.empty(row * size + CACHE_LINE, np.uint8)
        aligned = self._scratch[-self._scratch.ctypes.data % CACHE_LINE :][: row * size]
        scaled, first = aligned.view(parts[0].dtype).reshape(size, -1), 0
        for x in parts:
            _scale_rows(factors[first:], x, scaled[first:])
            first += len(x)
        return scaled


def _scale_rows(factors: Floats, x: Floats, out: Floats) -> None:
    def piece(rows: slice) -> None:
        for strip in _strips(x):
            block_kernels.scale_rows(factors, x, out, rows.start, rows.stop, *strip)

    in_parallel(piece, _pieces(x))


def product(
    a: Adjacency, left: Floats, x: Floats, scale: float, plus: Floats | None, out: Floats
) -> Floats:
    base = out if plus is None else plus

    def piece(rows: slice) -> None:
        for strip in _strips(out):
            block_kernels.sparse_product(
                a.starts, a.neighbours, a.values, left,
                x, float(scale), base, plus is not None, out, rows.start, rows.stop, *strip,
            )  # fmt: skip

    in_parallel(piece, a.pieces)
    return out


def _take_rows(x: Floats, rows: Ints) -> Floats:
    taken = np.empty_like(x)
    in_parallel(lambda piece: x.take(rows[piece], 0, taken[piece], mode="clip"), _pieces(x))
    return taken


def _pieces(x: Floats) -> list[slice]:
    return row_ranges(len(x), max(1, NUMBERS_PER_PIECE // max(x[:1].size, FEWEST_COLUMNS)))


def _tile(x: Floats) -> tuple[int, int]:
    """The shape of a few whole rows, some hundreds of numbers in all."""
    return 16 * max(1, 32 // x.shape[1]), x.shape[1]


def _strips(x: Floats) -> Iterator[tuple[int, block_kernels.Width]]:
    for column in range(0, x.shape[1], WIDEST_STRIP):
        yield column, (0,) * min(WIDEST_STRIP, x.shape[1] - column)
