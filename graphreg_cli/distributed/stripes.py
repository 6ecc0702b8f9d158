"""What a worker does with the stripes of the matrix that it holds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dask.sizeof import sizeof
from scipy.sparse import csr_array

from graphreg_cli.backends.numba import graph_kernels
from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.backends.numba.backend import ScaledCopy, product
from graphreg_cli.backends.protocol import Links
from graphreg_cli.runtime.arrays import Floats, Ints


class Halo:
    """The nodes that one worker's edges lead to. A product needs no other node's row."""

    def __init__(self, nodes: Ints) -> None:
        self.nodes, self._ones, self._copy = nodes, np.ones(len(nodes)), ScaledCopy()

    def laid_out(self, *parts: Floats) -> Floats:
        return self._copy(self._ones, *parts)


class Stripe(NamedTuple):
    first: int
    matrices: tuple[Adjacency, ...]
    """Some consecutive rows of W and, if the graph is directed, the same rows of Wᵀ."""
    cleaned: dict[str, int]
    halo: Halo = Halo(np.empty(0, int))
    """Once it has a worker, its neighbours are numbered by their places in this."""

    def of(self, links: Links) -> tuple[Adjacency, ...]:
        """The matrices that add up to that one."""
        return {"out": self.matrices[:1], "in": self.matrices[-1:], "both": self.matrices}[links]


class Facts(NamedTuple):
    entries: int
    cleaned: dict[str, int]
    extremes: tuple[float, float]
    """Bounds on the weights."""


def _size_of(matrix: Adjacency) -> int:
    """Dask places and spills data by its size."""
    return sum(part.nbytes for part in vars(matrix).values() if part is not None)


sizeof.register(Adjacency, _size_of)


def describe(stripe: Stripe) -> Facts:
    out = stripe.matrices[0]
    weights = np.ones(1) if out.values is None else out.values
    extremes = float(weights.min(initial=1)), float(weights.max(initial=1))
    return Facts(len(out.neighbours), stripe.cleaned, extremes)


def without_edges(first: int, count: int) -> Stripe:
    return Stripe(first, (Adjacency.blank(np.zeros(count, int), weighted=False),), {})


def with_halo(stripes: list[Stripe]) -> list[Stripe]:
    """All the stripes of one worker."""
    lists = [matrix.neighbours for stripe in stripes for matrix in stripe.matrices]
    wanted = np.zeros(1 + max(int(own.max(initial=0)) for own in lists), bool)
    wanted[0] = True  # so that it is never empty
    for own in lists:
        wanted[own] = True
    halo, place = Halo(np.flatnonzero(wanted).astype(np.uint32)), wanted.cumsum(dtype=np.uint32)
    place -= 1

    def renumbered(matrix: Adjacency) -> Adjacency:
        return replace(matrix, neighbours=place[matrix.neighbours])

    return [s._replace(matrices=(*map(renumbered, s.matrices),), halo=halo) for s in stripes]


def requests(starts: Ints, stripes: dict[int, Stripe]) -> dict[int, dict[int, Ints]]:
    """The rows that a worker needs of each piece. Its first stripe asks for them all."""
    nodes = stripes[min(stripes)].halo.nodes
    shares = enumerate(np.split(nodes, np.searchsorted(nodes, starts[1:])))
    return {min(stripes): {n: own - np.uint32(starts[n]) for n, own in shares if len(own)}}


def replies(requested: dict[int, Ints], x: Floats, factors: Floats) -> dict[int, Floats]:
    scaled = x * factors.astype(x.dtype)[:, None]
    return {to: scaled.take(rows, axis=0) for to, rows in requested.items()}


def multiply(
    links: Links,
    weighted: bool,
    scale: float,
    stripes: dict[int, Stripe],
    received: dict[int, dict[int, Floats]],
    left: dict[int, Floats],
    plus: dict[int, Floats] | None,
    out: dict[int, Floats],
) -> dict[int, Floats]:
    x = stripes[min(stripes)].halo.laid_out(*received.pop(min(stripes)).values())
    for n, stripe in stripes.items():
        so_far = plus[n] if plus else None
        for matrix in stripe.of(links):
            so_far = product(matrix.with_weights(weighted), left[n], x, scale, so_far, out[n])
    return out


def rows_of(size: int, links: Links, stripe: Stripe, rows: Ints) -> csr_array:
    nodes = stripe.halo.nodes.view(np.int32)
    found = csr_array(sum(matrix.as_matrix(len(nodes))[rows] for matrix in stripe.of(links)))
    return csr_array((found.data, nodes[found.indices], found.indptr), (len(rows), size))


def forest(
    size: int, links: tuple[Links, ...], with_owner: bool, stripes: dict[int, Stripe]
) -> dict[int, Ints]:
    """Each node's root, when the nodes in each row of a worker's stripes are joined."""
    parent = np.arange(size, dtype=np.uint32)
    for stripe in stripes.values():
        for matrix in (matrix for kind in links for matrix in stripe.of(kind)):
            after = size + 1 - stripe.first - len(matrix.starts)
            starts = np.pad(matrix.starts, (stripe.first, after), mode="edge")
            neighbours = stripe.halo.nodes[matrix.neighbours]
            graph_kernels.join_rows(starts, neighbours, with_owner, parent)
    return {min(stripes): parent}


def joined_forests(forests: dict[int, Ints]) -> Ints:
    parent, *others = forests.values()
    for other in others:
        graph_kernels.join_rows(np.arange(len(parent) + 1), other, True, parent)
    return parent
