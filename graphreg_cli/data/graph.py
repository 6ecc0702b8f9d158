"""The two inputs of every method."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints, Mask, positions


@dataclass(frozen=True)
class Graph:
    """Nodes are numbered 0..n-1 in order of first appearance."""

    ids: pa.Array
    """Each node's id, as distinct `large_string` values."""
    weights: csr_array
    """W[u, v] > 0 for the edge u → v: float64, sorted, no repeats or loops. Never write to it."""
    directed: bool
    """If not, W is symmetric."""
    cleaned: dict[str, int] = field(default_factory=dict)
    """How many rows of the input were merged or dropped, by reason."""

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def edges(self) -> int:
        return int(self.weights.nnz if self.directed else self.weights.nnz // 2)

    def as_summary(self) -> dict[str, int | bool]:
        return {"nodes": self.size, "edges": self.edges, "directed": self.directed, **self.cleaned}

    def find(self, ids: pa.Array) -> Ints:
        """The node of each of these distinct ids, or -1."""
        # Hashing the few wanted ids is far cheaper than hashing all of the graph's.
        wanted = positions(self.ids, among=ids)
        present = np.flatnonzero(wanted >= 0)
        nodes = np.full(len(ids), -1)
        nodes[wanted[present]] = present
        return nodes

    def with_isolated(self, ids: pa.Array) -> Self:
        """This graph with more nodes at the end, linked to nothing."""
        size = self.size + len(ids)
        w = self.weights
        starts = np.pad(w.indptr, (0, len(ids)), mode="edge")
        return replace(
            self,
            ids=pa.concat_arrays([self.ids, ids.cast(self.ids.type)]),
            weights=csr_array((w.data, w.indices, starts), shape=(size, size)),
        )


@dataclass(frozen=True)
class Seeds:
    """Distinct (node, class) pairs. A node appears more than once only in a multi-label job."""

    nodes: Ints
    classes: Ints
    """Positions in `names`."""
    names: tuple[str, ...]
    """The classes, sorted. A subset keeps them all, so a class may have no seed."""
    balanced: bool = False
    """Whether every class weighs the same in all, however many seeds it has."""

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.names))

    def subset(self, keep: Mask | Ints) -> Self:
        return replace(self, nodes=self.nodes[keep], classes=self.classes[keep])

    @property
    def strengths(self) -> Floats:
        """Each seed's entry in Y: 1, or 1 on average if balanced."""
        if not self.balanced:
            return np.ones(len(self))
        counts = self.counts
        return len(self) / np.count_nonzero(counts) / counts[self.classes]

    def rows(self, classes: range | None = None) -> tuple[Ints, Floats]:
        """The distinct nodes, and their rows of the papers' Y or of some of its columns."""
        classes = classes or range(len(self.names))
        nodes, row = np.unique(self.nodes, return_inverse=True)
        kept = (classes.start <= self.classes) & (self.classes < classes.stop)
        y = np.zeros((len(nodes), len(classes)))
        y[row[kept], self.classes[kept] - classes.start] = self.strengths[kept]
        return nodes, y
