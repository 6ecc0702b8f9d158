"""What a worker does with the stripes of the matrix that it holds."""

from typing import NamedTuple, TypeAlias

import numpy as np
from dask.sizeof import sizeof
from scipy.sparse import csr_array

from graphreg_cli.backends.numba import graph_kernels
from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.backends.numba.backend import ScaledCopy, product
from graphreg_cli.backends.protocol import Links
from graphreg_cli.runtime.arrays import Floats, Ints

Rows: TypeAlias = dict[int, tuple[Floats, ...]]
"""Some stripes' rows of one or more blocks, by each stripe's first node."""


class Stripe(NamedTuple):
    first: int
    matrices: tuple[Adjacency, ...]
    """Some consecutive rows of W and, if the graph is directed, the same rows of Wᵀ."""
    cleaned: dict[str, int]

    @property
    def nodes(self) -> slice:
        return slice(self.first, self.first + len(self.matrices[0].starts) - 1)

    def of(self, links: Links) -> tuple[Adjacency, ...]:
        """The matrices that add up to that one."""
        return {"out": self.matrices[:1], "in": self.matrices[-1:], "both": self.matrices}[links]

    def among_all(self, matrix: Adjacency, size: int) -> Adjacency:
        """One of its matrices, with an empty row for each node of another stripe."""
        starts = np.pad(matrix.starts, (self.first, size - self.nodes.stop), mode="edge")
        return Adjacency(starts, matrix.neighbours, matrix.values)


class Factor(NamedTuple):
    """diag(left) · the matrix of those links · diag(right)."""

    links: Links
    left: Floats
    right: Floats
    weighted: bool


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


def multiply(
    stripes: list[Stripe],
    factors: tuple[Factor, ...],
    scaled_copy: ScaledCopy,
    pieces: list[Rows],
    scale: float | None,
) -> Rows:
    """These stripes' rows of each factor times its block, or times the one block that all share.

    With a `scale`, the products are scaled by it and added up.
    """
    whole = {first: blocks for piece in pieces for first, blocks in piece.items()}
    results: dict[int, list[Floats]] = {stripe.first: [] for stripe in stripes}
    for term, (links, left, right, weighted) in enumerate(factors):
        x = scaled_copy(right, *(whole[first][term % len(whole[first])] for first in sorted(whole)))
        for stripe in stripes:
            blocks, plus = results[stripe.first], None
            if scale is not None and blocks:
                plus = blocks[0]
            else:
                blocks.append(np.empty_like(whole[stripe.first][0], order="C"))
            for matrix in stripe.of(links):
                by = 1.0 if scale is None else scale
                plus = product(
                    matrix.with_weights(weighted), left[stripe.nodes], x, by, plus, blocks[-1]
                )
    return {first: tuple(blocks) for first, blocks in results.items()}


def rows_of(size: int, links: Links, nodes: Ints | None, stripe: Stripe) -> csr_array:
    """What this stripe holds of those nodes' rows."""
    held = sum(stripe.among_all(matrix, size).as_matrix(size) for matrix in stripe.of(links))
    return held if nodes is None else csr_array(held)[nodes]


def join(size: int, links: tuple[Links, ...], with_owner: bool, stripes: list[Stripe]) -> Ints:
    """Each node's root, in the forest that these stripes' rows make."""
    parent = np.arange(size, dtype=np.uint32)
    for stripe in stripes:
        for matrix in (matrix for kind in links for matrix in stripe.of(kind)):
            starts = stripe.among_all(matrix, size).starts
            graph_kernels.join_rows(starts, matrix.neighbours, with_owner, parent)
    return parent


def join_forests(one: Ints, other: Ints) -> Ints:
    parent = one.copy()
    graph_kernels.join_rows(np.arange(len(one) + 1), other, True, parent)
    return parent
