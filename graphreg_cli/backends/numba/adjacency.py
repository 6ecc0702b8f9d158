"""A sparse matrix as the kernels read it, and an order of nodes that keeps neighbours together."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.numba import graph_kernels as kernels
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel, row_ranges

ROWS_PER_PIECE = 1 << 15
VOTING_ROUNDS = 3


@dataclass(frozen=True)
class Adjacency:
    """A matrix in CSR form. A row may be unsorted, and may hold a neighbour twice."""

    starts: Ints
    """They are int64, so that no count of edges overflows."""
    neighbours: Ints
    """They are uint32, which spares each access numba's test for a negative index."""
    values: Floats | None
    """None if all are 1."""

    @classmethod
    def of(cls, w: csr_array) -> Self:
        # An unweighted graph's data is a single 1, broadcast with a stride of 0.
        distinct = w.data[:1] if w.data.strides == (0,) else w.data
        values = None if np.all(distinct == 1) else np.ascontiguousarray(w.data)
        neighbours = w.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(w.indptr.astype(np.int64), neighbours, values)

    @classmethod
    def blank(cls, lengths: Ints, weighted: bool) -> Self:
        """Room for rows of these lengths."""
        starts = np.r_[0, np.cumsum(lengths, dtype=np.int64)]
        values = np.empty(starts[-1]) if weighted else None
        return cls(starts, np.zeros(starts[-1], np.uint32), values)

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats | None]:
        return self.starts, self.neighbours, self.values

    @property
    def pieces(self) -> list[slice]:
        """Ranges of rows for the threads to share: at least four, unless the work is slight."""
        rows = len(self.starts) - 1
        return row_ranges(
            rows,
            min(ROWS_PER_PIECE, 1 + rows // 4) if len(self.neighbours) > ROWS_PER_PIECE else rows,
        )

    def with_weights(self, weighted: bool) -> Self:
        return self if weighted else replace(self, values=None)

    def as_matrix(self, columns: int) -> csr_array:
        values = np.broadcast_to(1.0, len(self.neighbours)) if self.values is None else self.values
        starts = self.starts.astype(np.int32 if len(values) < 1 << 31 else np.int64)
        return csr_array(
            (values, self.neighbours.view(np.int32), starts), (len(starts) - 1, columns)
        )

    def scaled(self, left: Floats, right: Floats) -> Self:
        """diag(left) · this · diag(right), for a matrix that has values."""
        assert self.values is not None
        values = left.repeat(np.diff(self.starts)) * self.values
        values *= right[self.neighbours]
        return replace(self, values=values)

    def renumbered(self, rank: Ints, lengths: Ints) -> Self:
        """With each node v as `rank[v]`. The new rows have these lengths, and may end in gaps."""
        new = self.blank(lengths, self.values is not None)
        in_parallel(partial(kernels.copy_rows, *self.arrays, rank, *new.arrays), self.pieces)
        return new


def community_order(graph: Adjacency, in_degrees: Ints) -> Ints:
    """The nodes, with those of one community together.

    A product is limited by memory, not by arithmetic. Most edges of a real graph stay within a
    community, so in this order most of the rows that a product needs are in the cache. The
    communities come from a few rounds of label propagation. The nodes with the most in-links start
    with the lowest labels, which win ties.
    """
    labels: Ints = np.empty(len(in_degrees), np.uint32)
    labels[stable_order(in_degrees)] = np.arange(len(labels))[::-1]
    for _ in range(VOTING_ROUNDS):
        labels = _vote(graph, labels)
    # A node with few out-links and many in-links is placed better by the nodes that link to it.
    # Without this step, a product on the benchmark graph takes a tenth longer.
    lead = np.column_stack([labels, np.ones_like(labels)])
    kernels.adopt_from_sources(graph.starts, graph.neighbours, labels, lead)
    return stable_order(_vote(graph, lead[:, 0].copy()))


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of 32-bit keys. NumPy's `sort` is much faster than its `argsort`."""
    packed = keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64)
    return np.sort(packed).astype(np.uint32)


def _vote(graph: Adjacency, before: Ints) -> Ints:
    after = np.empty_like(before)
    vote = partial(kernels.follow_majority, graph.starts, graph.neighbours, before, after)
    in_parallel(lambda rows: vote(np.zeros(kernels.VOTE_SLOTS, int), rows), graph.pieces)
    return after
