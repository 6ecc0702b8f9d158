"""The back end for small graphs. NumPy and SciPy finish those before numba would have loaded."""

import numpy as np
from scipy.sparse import csr_array, vstack

from graphreg_cli.backends.arrays import MatrixBackend
from graphreg_cli.backends.protocol import Links, Operator
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once


class ScipyBackend(MatrixBackend):
    name = "scipy"

    def degrees(self, links: Links, weighted: bool = True) -> Floats:
        sums: Floats = self._matrix(links, weighted).sum(axis=1)
        return sums

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        w = self._matrix(links, weighted)
        entries = left.repeat(np.diff(w.indptr)) * w.data * right[w.indices]
        matrix = csr_array((entries, w.indices, w.indptr), w.shape)

        def apply(
            x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
        ) -> Floats:
            product: Floats = (matrix @ x).astype(x.dtype, copy=False)
            product *= scale
            if plus is not None:
                product += plus
            return product

        return apply

    @once
    def _matrix(self, links: Links, weighted: bool) -> csr_array:
        return (self if weighted else ScipyBackend(self._weights.sign(), self.directed)).rows(links)

    def components(self) -> Ints:
        return components_of(self._weights)

    def siblings(self, *links: Links) -> Ints:
        # Each row becomes a node of its own, after the real ones, linked to its entries.
        rows = vstack([csr_array(self._weights.shape), *map(self.rows, links)], format="csr")
        rows.resize(rows.shape[0], rows.shape[0])
        groups = components_of(rows)[: self.size]
        return np.unique(groups, return_inverse=True)[1]


def components_of(matrix: csr_array) -> Ints:
    """Each node's weakly connected component, numbered from 0 in order of their first nodes.

    Each root joins the lowest root that it is linked to, which at least halves their number every
    two rounds. Importing SciPy's function makes `smooth2` on the sample graph an eighth slower.
    """
    root = np.arange(matrix.shape[0])
    ends = np.array(matrix.tocoo(copy=False).coords, np.intp)
    while ends.size:
        np.minimum.at(root, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(root, above := root[root]):
            root = above
        ends = root[ends]
        ends = ends.compress(ends[0] != ends[1], axis=1)
    numbers: Ints = np.cumsum(root == np.arange(len(root)))[root] - 1
    return numbers
