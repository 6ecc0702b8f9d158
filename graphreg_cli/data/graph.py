"""A graph holds one relation: one kind of edge among the nodes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphreg_cli.data.ids import look_up
from graphreg_cli.runtime.arrays import Ints, Mask, text, to_arrow, to_numpy
from graphreg_cli.runtime.far import by_pieces, by_rows
from graphreg_cli.runtime.sparse import column_lengths, row_lengths, with_entries

OWN_KIND = "node"
"""In a graph file, the kind of the nodes that get a row, where there are others."""


@dataclass(frozen=True)
class Graph:
    """On a cluster its ids and weights are far: see `runtime.far` and `runtime.sparse`."""

    ids: pa.Array
    """Each node's id, as distinct `large_string` values. A node's number is its place here."""
    weights: csr_array
    """W[u, v] > 0 for the edge u → v: float64, sorted, no repeats or loops. Never write to it."""
    directed: bool = field(kw_only=True)
    """If not, W is symmetric."""
    cleaned: dict[str, int] = field(default_factory=dict, kw_only=True)
    """How many rows of the input were merged or dropped, by reason."""
    points: Ints | None = field(default=None, kw_only=True)
    """If it was built from a table: a number for each row, which identical rows share."""
    kinds: dict[str, int] = field(default_factory=dict, kw_only=True)
    """How many nodes there are of each other kind, such as devices. They come first, one kind
    after another, with ids such as `device_id:17`. They pass evidence on, and get no row."""
    opposed: bool = field(default=False, kw_only=True)
    """Whether these are the edges that had negative weights, and so join unlike nodes."""

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def via(self) -> int:
        """How many nodes are of other kinds, which is the number of the first that gets a row."""
        return sum(self.kinds.values())

    @property
    def row_ids(self) -> pa.Array:
        """The ids of the nodes that get a row in the output."""
        return self.ids[self.via :]

    @property
    def row_count(self) -> int:
        return self.size - self.via

    @property
    def distinct_ids(self) -> pa.Array:
        """Ids for a file. If an account is itself called `device_id:17`, devices get a prefix."""
        others = self.ids[: self.via]
        while self.via and pc.any(pc.is_in(others, value_set=self.row_ids)).as_py():
            others = pc.binary_join_element_wise(text(""), others, text("_"))
        return pa.concat_arrays([others, self.row_ids])

    @property
    def kinds_in_words(self) -> str:
        return ", ".join(f"{count:,} of {kind}" for kind, count in self.kinds.items())

    @property
    def edges(self) -> int:
        return self.entries if self.directed else self.entries // 2

    def as_summary(self) -> dict[str, Any]:
        links = {"edges": self.edges, "directed": self.directed, **self.cleaned}
        return {"nodes": self.row_count} | links

    def find(self, ids: pa.Array, via: bool = False) -> Ints:
        """The node of each of these distinct ids, or -1. Only `via` searches the other kinds."""

        def search(own: pa.Array) -> tuple[Ints, Ints, int]:
            wanted = look_up(own, among=ids)  # Hashing `own` would cost far more.
            return wanted[present := np.flatnonzero(wanted >= 0)], present, len(own)

        nodes = np.full(len(ids), -1)
        first = 0 if via else self.via
        for found, places, count in by_pieces(
            search, self.ids[: self.via] if via else self.row_ids
        ):
            nodes[found], first = first + places, first + count
        return nodes

    def ids_of(self, nodes: Ints) -> pa.Array:
        return self.ids.take(to_arrow(nodes))

    def count_of(self, ids: pa.Array) -> int:
        """How many of these distinct ids are nodes."""
        return int(np.count_nonzero(self.find(ids) >= 0))

    def group_sizes(self, groups: Ints) -> Ints:
        """How many nodes that get a row lie in each group, such as a component."""
        return np.bincount(groups[self.via :], minlength=groups.max() + 1)

    def id_order(self, nodes: Ints) -> Ints:
        """The positions that sort these nodes by id, whatever the order of the input."""
        return to_numpy(pc.sort_indices(self.ids_of(nodes)))

    @classmethod
    def unlinked(cls, ids: pa.Array) -> Self:
        return cls(ids, csr_array((len(ids), len(ids))), directed=False)

    @cached_property
    def entries(self) -> int:
        return int(sum(by_pieces(lambda w: w.nnz, self.weights)))

    @cached_property
    def entries_by_kind(self) -> dict[str, int]:
        """How many entries lie in the rows of each other kind of node."""
        lengths = row_lengths(self.weights)
        bounds = pairwise(np.cumsum([0, *self.kinds.values()]))
        return {k: int(lengths[a:b].sum()) for k, (a, b) in zip(self.kinds, bounds, strict=True)}

    @property
    def linked_kinds(self) -> list[str]:
        """Which of the other kinds its edges lead to."""
        return [kind for kind, count in self.entries_by_kind.items() if count]

    @property
    def link_counts(self) -> list[Ints]:
        """Each node's number of links or, if they are directed, of those out and of those in."""
        counts = row_lengths(self.weights)
        return [counts, column_lengths(self.weights)] if self.directed else [counts]

    def marked(self, nodes: Ints | slice) -> Mask:
        """A node array that is true at these nodes."""
        mask: Mask = by_rows(lambda ids: np.zeros(len(ids), bool), self.ids)
        mask[nodes] = True
        return mask

    def without(self, nodes: Ints, spared: Mask | None = None) -> Self:
        """Without the edges of these nodes, except for those to a `spared` node."""
        w = self.weights
        cut = self.marked(nodes)
        tails, heads = w.tocoo(copy=False).coords
        kept = ~(cut[tails] | cut[heads])
        if spared is not None:
            kept |= spared[tails] | spared[heads]
        return replace(self, weights=with_entries(w, w.data, kept))

    def with_isolated(self, ids: pa.Array) -> Self:
        """This graph with more nodes at the end, linked to nothing."""
        w = self.weights
        size = self.size + len(ids)
        starts = np.pad(w.indptr, (0, len(ids)), mode="edge")
        padded = csr_array((w.data, w.indices, starts), shape=(size, size))
        return replace(
            self, ids=pa.concat_arrays([self.ids, ids.cast(self.ids.type)]), weights=padded
        )
