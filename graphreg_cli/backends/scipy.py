"""NumPy and SciPy: nothing to compile, so small graphs finish before a compiler would start."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array, vstack

from graphreg_cli.backends.protocol import Links, Operator
from graphreg_cli.runtime.arrays import Floats, Ints


class NumpyArithmetic:
    fast_dtype: type[np.floating[Any]] = np.float64

    def put(self, values: Floats, dtype: DTypeLike = np.float64) -> Floats:
        return np.array(values, dtype, order="C")

    def get(self, x: Floats) -> Floats:
        return x.copy()

    def zeros(self, like: Floats, dtype: DTypeLike | None = None) -> Floats:
        return np.zeros_like(like, dtype)

    def dots(self, x: Floats, y: Floats) -> Floats:
        products: Floats = np.einsum("ij,ij->j", x, y, dtype=np.float64)
        return products

    def combine(self, a: Floats | float, x: Floats, b: Floats | float, y: Floats) -> None:
        y *= _on_every_row(b, y)
        y += _on_every_row(a, x) * x


def _on_every_row(factors: Floats | float, x: Floats) -> Floats | float:
    """NumPy broadcasts over short rows one at a time, which is slower than this copy."""
    if isinstance(factors, np.ndarray) and factors.size > 1:
        return factors[None].repeat(len(x), axis=0)
    return factors


class ScipyBackend(NumpyArithmetic):
    name = "scipy"

    def __init__(self, weights: csr_array, directed: bool) -> None:
        self.weights, self.directed, self.size = weights, directed, weights.shape[0]

    def row_peaks(self, x: Floats) -> Floats:
        peaks: Floats = np.abs(x).max(axis=1)
        return peaks

    def degrees(self, links: Links) -> Floats:
        sums: Floats = self._matrix(links).sum(axis=1)
        return sums

    def operator(self, links: Links, left: Floats, right: Floats) -> Operator:
        return matrix_operator(diags_array(left) @ self._matrix(links) @ diags_array(right))

    def components(self) -> Ints:
        return components_of(self.weights)

    def siblings(self, *links: Links) -> Ints:
        # Each row becomes a node of its own, after the real ones, linked to its entries.
        rows = vstack([csr_array(self.weights.shape), *map(self._matrix, links)], format="csr")
        rows.resize(rows.shape[0], rows.shape[0])
        groups = components_of(rows)[: self.size]
        return np.unique(groups, return_inverse=True)[1]

    def _matrix(self, links: Links) -> csr_array:
        w = self.weights
        if links == "out" or not self.directed:
            return w
        return w.T.tocsr() if links == "in" else w + w.T


def matrix_operator(matrix: csr_array) -> Operator:
    def apply(
        x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
    ) -> Floats:
        product: Floats = (matrix @ x).astype(x.dtype, copy=False)
        product *= scale
        if plus is not None:
            product += plus
        return product

    return apply


def components_of(matrix: csr_array) -> Ints:
    """Each node's weakly connected component, numbered from 0 in order of their first nodes.

    Each root joins the lowest root beside it, which halves their number in two rounds at most.
    SciPy's function is seldom faster, and importing it takes an eighth of a run on a small graph.
    """
    root, ends = np.arange(matrix.shape[0]), np.array(matrix.tocoo(copy=False).coords, np.intp)
    while ends.size:
        np.minimum.at(root, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(root, above := root[root]):
            root = above
        ends = root[ends]
        ends = ends.compress(ends[0] != ends[1], axis=1)
    numbers: Ints = np.cumsum(root == np.arange(len(root)))[root] - 1
    return numbers
