"""A graph's rows as the kernels want them, in an order that keeps neighbours close in memory."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.numba import graph_kernels as kernels
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel, row_ranges, thread_count

ROWS_PER_PIECE, FEWEST_PIECES = 1 << 15, 4
MOST_BANDS = 8
VOTING_ROUNDS = 3


@dataclass(frozen=True)
class Adjacency:
    """CSR, whose rows may be unsorted and hold a neighbour twice."""

    starts: Ints
    """int64, so that no count of edges overflows."""
    neighbours: Ints
    """uint32, which spares each access a test for a negative index."""
    values: Floats | None
    """None if all are 1."""

    @classmethod
    def of(cls, w: csr_array) -> Self:
        same = w.data[:1] if w.data.strides == (0,) else w.data
        values = None if np.all(same == 1) else np.ascontiguousarray(w.data)
        narrow = w.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(w.indptr.astype(np.int64), narrow, values)

    @classmethod
    def blank(cls, lengths: Ints, weighted: bool) -> Self:
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=starts[1:])
        values = np.empty(starts[-1]) if weighted else None
        return cls(starts, np.zeros(starts[-1], np.uint32), values)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def pieces(self) -> list[slice]:
        rows = len(self.starts) - 1
        return row_ranges(rows, min(ROWS_PER_PIECE, 1 + rows // FEWEST_PIECES))

    def with_weights(self, weighted: bool) -> "Adjacency":
        return self if weighted else Adjacency(self.starts, self.neighbours, None)

    def as_matrix(self, columns: int) -> csr_array:
        values = np.ones(len(self.neighbours)) if self.values is None else self.values
        starts = self.starts.astype(np.int32 if len(values) < 1 << 31 else np.int64)
        shape = len(starts) - 1, columns
        return csr_array((values, self.neighbours.view(np.int32), starts), shape)

    def column_counts(self) -> Ints:
        counts: Ints = reduce(np.add, self._counts_by_band(self.starts[1:]))
        return counts

    def scaled(self, left: Floats, right: Floats) -> "Adjacency":
        """diag(left) · this · diag(right)."""
        values, lengths = np.empty(len(self.neighbours)), self.lengths

        def piece(rows: slice) -> None:
            own = slice(self.starts[rows.start], self.starts[rows.stop])
            values[own] = np.repeat(left[rows], lengths[rows])
            values[own] *= 1.0 if self.values is None else self.values[own]
            values[own] *= right.take(self.neighbours[own])

        in_parallel(piece, self.pieces)
        return Adjacency(self.starts, self.neighbours, values)

    def renumbered(self, rank: Ints, lengths: Ints) -> "Adjacency":
        """Node v becomes rank[v]. The new rows have these lengths, and fill from the front."""
        new = Adjacency.blank(lengths, self.values is not None)
        old_arrays, new_arrays = self._arrays, (new.starts, new.neighbours, new._writable_values)
        in_parallel(
            lambda rows: kernels.copy_rows(*old_arrays, rank, *new_arrays, rows.start, rows.stop),
            self.pieces,
        )
        return new

    def transpose_into(self, target: "Adjacency", cursors: Ints, lengths: Ints) -> None:
        """Add the transpose of each row's first entries to `target`, which may be this one.

        Each band writes on from where the last will stop, so their number changes nothing.
        """
        starts = self.starts[:-1]
        ends = starts + lengths

        def append(band: tuple[slice, Ints]) -> None:
            rows, own_cursors = band
            kernels.append_transpose(
                starts, ends, self.neighbours, self.values,
                own_cursors, target.neighbours, target._writable_values, rows.start, rows.stop,
            )  # fmt: skip

        places = accumulate(self._counts_by_band(ends)[:-1], initial=cursors)
        in_parallel(append, zip(self._bands, places, strict=True))

    @property
    def _bands(self) -> list[slice]:
        """A range of rows for each thread, for work in which each needs a number for every node."""
        size = len(self.starts) - 1
        return row_ranges(size, max(1, math.ceil(size / min(thread_count(), MOST_BANDS))))

    def _counts_by_band(self, ends: Ints) -> list[Ints]:
        def count(rows: slice) -> Ints:
            counts = np.zeros(len(ends), np.uint32)
            kernels.count_columns(self.starts, ends, self.neighbours, counts, rows.start, rows.stop)
            return counts

        return in_parallel(count, self._bands)

    @property
    def _arrays(self) -> tuple[Ints, Ints, Floats | None]:
        return self.starts, self.neighbours, self.values

    @property
    def _writable_values(self) -> Floats:
        return np.empty(0) if self.values is None else self.values


def community_order(graph: Adjacency, in_degrees: Ints) -> Ints:
    """The nodes, with those of one community together.

    A product waits on memory, not arithmetic. Most edges of a real graph stay in a community, so in
    this order most rows that it needs are in the cache. The communities come from a few rounds of
    majority votes, in which the most linked-to nodes hold the labels that win draws.
    """
    labels: Ints = np.empty(len(in_degrees), np.uint32)
    labels[stable_order(in_degrees)] = np.arange(len(labels))[::-1]
    for _ in range(VOTING_ROUNDS):
        labels = _vote(graph, labels)
    # A node that few links leave, and many enter, is placed better by those that link to it.
    lead = np.column_stack([labels, np.ones_like(labels)])
    kernels.adopt_from_sources(graph.starts, graph.neighbours, labels, lead)
    return stable_order(_vote(graph, lead[:, 0].copy()))


def stable_order(keys: Ints) -> Ints:
    """An argsort of 32-bit keys. NumPy sorts integers several times faster than it orders them."""
    packed = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    return np.sort(packed).astype(np.uint32)


def _vote(graph: Adjacency, before: Ints) -> Ints:
    after, arrays = np.empty_like(before), (graph.starts, graph.neighbours)

    def piece(rows: slice) -> None:
        ballot = np.zeros(kernels.BALLOT, np.int64)
        kernels.follow_majority(*arrays, before, after, ballot, rows.start, rows.stop)

    in_parallel(piece, graph.pieces)
    return after
