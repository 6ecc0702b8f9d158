"""What a worker does with its partitions of the graph. Each is a range of the matrix's rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from scipy.sparse import csr_array

from graphreg_cli.backends.numba import graph_kernels
from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.backends.numba.backend import ScaledCopy, product
from graphreg_cli.backends.protocol import Links
from graphreg_cli.distributed.rows import located
from graphreg_cli.runtime.arrays import Floats, Ints


class Halo:
    """The nodes that one worker's edges lead to. A product needs no other node's row."""

    def __init__(self, nodes: Ints) -> None:
        self.nodes, self._ones, self._copy = nodes, np.ones(len(nodes)), ScaledCopy()

    def fill(self, received: dict[int, Floats]) -> None:
        """Lay these nodes' rows out for the next product."""
        self.rows = self._copy(self._ones, *received.values())
        received.clear()


class Partition(NamedTuple):
    first: int
    """The number of its first node."""
    matrices: tuple[Adjacency, ...]
    """Its rows of W and, if the graph is directed, the same rows of Wᵀ."""
    cleaned: dict[str, int]
    halo: Halo = Halo(np.empty(0, int))
    """Once it is in a store, its neighbours are numbered by their places in this."""

    def terms(self, links: Links) -> tuple[Adjacency, ...]:
        """The matrices that add up to the one that `links` names."""
        return {"out": self.matrices[:1], "in": self.matrices[-1:], "both": self.matrices}[links]

    def multiply(
        self,
        links: Links,
        weighted: bool,
        scale: float,
        left: Floats,
        plus: Floats | None,
        out: Floats,
    ) -> None:
        """out ← plus + scale · diag(left) · matrix · the halo's rows."""
        for matrix in self.terms(links):
            plus = product(matrix.with_weights(weighted), left, self.halo.rows, scale, plus, out)

    def rows(self, links: Links, offsets: Ints, size: int) -> csr_array:
        """Some of its rows, with the columns numbered as in the whole graph."""
        nodes = self.halo.nodes.view(np.int32)
        found: Any = sum(matrix.as_matrix(len(nodes))[offsets] for matrix in self.terms(links))
        return csr_array((found.data, nodes[found.indices], found.indptr), (len(offsets), size))


def _size_of(matrix: Adjacency) -> int:
    """Dask places and spills data by its size."""
    return sum(part.nbytes for part in vars(matrix).values() if part is not None)


sizeof.register(Adjacency, _size_of)


def with_halo(partitions: dict[int, Partition]) -> dict[int, Partition]:
    """All the partitions of one worker, renumbered to share a halo."""
    lists = [matrix.neighbours for own in partitions.values() for matrix in own.matrices]
    needed = np.zeros(1 + max(int(own.max(initial=0)) for own in lists), bool)
    needed[0] = True  # The halo must never be empty.
    for own in lists:
        needed[own] = True
    halo, place = Halo(np.flatnonzero(needed).astype(np.uint32)), needed.cumsum(dtype=np.uint32)
    place -= 1

    def renumbered(matrix: Adjacency) -> Adjacency:
        return replace(matrix, neighbours=place[matrix.neighbours])

    return {
        number: own._replace(matrices=tuple(map(renumbered, own.matrices)), halo=halo)
        for number, own in partitions.items()
    }


def halo_requests(partitions: list[Partition], starts: Ints) -> dict[int, Ints]:
    """The rows that a worker needs from each piece."""
    _, offsets = located(starts, partitions[0].halo.nodes)
    return {number: own.astype(np.uint32) for number, own in enumerate(offsets) if len(own)}


def halo_replies(requests: dict[int, Ints], x: Floats, factors: Floats) -> dict[int, Floats]:
    """The rows of diag(factors) · x that each worker needs from this piece."""
    scaled = x * factors.astype(x.dtype)[:, None]
    return {sender: scaled.take(offsets, axis=0) for sender, offsets in requests.items()}


def forest(partitions: list[Partition], size: int, links: list[Links], with_owner: bool) -> Ints:
    """A union-find forest of all nodes, which joins those in each row that a worker has.

    `with_owner` also joins them to the node whose row it is.
    """
    parent = np.arange(size, dtype=np.uint32)
    for own in partitions:
        for matrix in (matrix for kind in links for matrix in own.terms(kind)):
            after = size + 1 - own.first - len(matrix.starts)
            starts = np.pad(matrix.starts, (own.first, after), mode="edge")
            graph_kernels.join_rows(starts, own.halo.nodes[matrix.neighbours], with_owner, parent)
    return parent


def merged_forests(forests: dict[int, Ints]) -> Ints:
    parent, *others = forests.values()
    for other in others:
        graph_kernels.join_rows(np.arange(len(parent) + 1), other, True, parent)
    return parent
