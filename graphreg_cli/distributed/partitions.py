"""What a worker does with its partitions of the graph. Each is a range of the matrix's rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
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
        self.nodes, self.ones, self.copy = nodes, np.ones(len(nodes)), ScaledCopy()
        self.rows: Floats


class Partition(NamedTuple):
    first: int
    """The number of its first node."""
    matrices: tuple[Adjacency, ...]
    """Its rows of W and, if the graph is directed, the same rows of Wᵀ."""
    halo: Halo
    """Its neighbours are numbered by their places in this."""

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
        for matrix in terms(self.matrices, links):
            plus = product(matrix.with_weights(weighted), left, self.halo.rows, scale, plus, out)


def terms(matrices: Sequence[Any], links: Links) -> Sequence[Any]:
    """Of W and any Wᵀ, those that add up to the matrix that `links` names."""
    return {"out": matrices[:1], "in": matrices[-1:], "both": matrices}[links]


def with_halo(pieces: dict[int, tuple[Any, ...]]) -> dict[int, Partition]:
    """One worker's partitions, which share a halo. Each piece is a first node, and its matrices."""
    every = [w for _, *matrices in pieces.values() for w in matrices]
    needed = np.zeros(every[0].shape[1], bool)
    needed[0] = True  # The halo must never be empty.
    for w in every:
        needed[w.indices] = True
    halo, place = Halo(np.flatnonzero(needed).astype(np.uint32)), needed.cumsum(dtype=np.uint32)
    place -= 1

    def renumbered(w: csr_array) -> Adjacency:
        return replace(Adjacency.of(w), neighbours=place[w.indices])

    return {
        number: Partition(first, (*map(renumbered, matrices),), halo)
        for number, (first, *matrices) in pieces.items()
    }


def halo_requests(partitions: list[Partition], starts: Ints) -> dict[int, Ints]:
    """The rows that a worker needs from each piece."""
    _, offsets = located(starts, partitions[0].halo.nodes)
    return {number: own.astype(np.uint32) for number, own in enumerate(offsets) if len(own)}


def halo_replies(requests: dict[int, Ints], x: Floats, factors: Floats) -> dict[int, Floats]:
    """The rows of diag(factors) · x that each worker needs from this piece."""
    scaled = x * factors.astype(x.dtype)[:, None]
    return {sender: scaled.take(offsets, axis=0) for sender, offsets in requests.items()}


def fill_halo(received: dict[int, Floats], partition: Partition) -> None:
    """Lay the halo's rows out for the next product."""
    halo = partition.halo
    halo.rows = halo.copy(halo.ones, *received.values())
    received.clear()


def forest(partitions: list[Partition], size: int, links: list[Links], with_owner: bool) -> Ints:
    """A union-find forest of all nodes, which joins those in each row that a worker has.

    `with_owner` also joins them to the node whose row it is.
    """
    parent = np.arange(size, dtype=np.uint32)
    for own in partitions:
        for matrix in (matrix for kind in links for matrix in terms(own.matrices, kind)):
            after = size + 1 - own.first - len(matrix.starts)
            starts = np.pad(matrix.starts, (own.first, after), mode="edge")
            graph_kernels.join_rows(starts, own.halo.nodes[matrix.neighbours], with_owner, parent)
    return parent


def merged_forests(forests: dict[int, Ints]) -> Ints:
    parent, *others = forests.values()
    for other in others:
        graph_kernels.join_rows(np.arange(len(parent) + 1), other, True, parent)
    return parent
