"""Rough solves with a Laplacian whose conductances span many orders of magnitude.

Diagonal scaling cannot see that a tightly knit cluster moves as one, held only by its weak outer
edges. So each such cluster, at every scale, becomes an unknown of its own beside its members. Plain
conjugate gradients on that redundant system are multilevel preconditioned ones (Griebel, 1994).
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.protocol import Arithmetic
from graphreg_cli.backends.scipy import components_of
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.cg import descend


class Multilevel:
    """`product` applies a matrix with about this diagonal. Each column has its own clusters."""

    def __init__(
        self,
        on: Arithmetic,
        product: Callable[[Floats], Floats],
        diagonal: Floats,
        clusters: Sequence[csr_array],
    ) -> None:
        self._on, self._product, self._scale = on, product, 1 / np.sqrt(diagonal)
        self._clusters = [(own, own.T) for own in clusters]

    def solve(self, b: Floats, tol: float, max_iter: int) -> tuple[Floats, int]:
        """The solution to about `tol`, at an acute angle to b; and the products that it took."""
        products, r = 0, self._restrict(b)

        def go_on(*_: Floats) -> bool:
            nonlocal products
            products += 1
            return products < max_iter

        x = descend(self._on, self, r, tol * np.sqrt(self._on.dots(r, r)), go_on)
        return self._expand(x), products

    def __call__(self, x: Floats, out: Floats | None = None) -> Floats:
        return self._restrict(self._product(self._expand(x)))

    def _expand(self, unknowns: Floats) -> Floats:
        size = len(self._scale)
        x: Floats = self._scale * unknowns[:size]
        for column, (members, _) in enumerate(self._clusters):
            x[:, column] += members @ unknowns[size : size + members.shape[1], column]
        return x

    def _restrict(self, force: Floats) -> Floats:
        size, more = len(force), max((own.shape[1] for own, _ in self._clusters), default=0)
        unknowns = np.zeros((size + more, force.shape[1]))
        np.multiply(self._scale, force, out=unknowns[:size])
        for column, (_, sums) in enumerate(self._clusters):
            unknowns[size : size + sums.shape[0], column] = sums @ force[:, column]
        return unknowns


def nested_clusters(conductance: csr_array, mass: Floats) -> csr_array:
    """A row a node and a column a cluster: the cluster's indicator, scaled to unit energy.

    The energy of x is ½ Σ conductance[u, v] · (x[u] - x[v])² + Σ mass[v] · x[v]².
    """
    size = len(mass)
    cluster: Ints = np.arange(size)
    columns, values, width = [], [], 0
    while True:
        parent = _join_strongest(conductance)
        cluster, mass = parent[cluster], np.bincount(parent, mass).astype(float)
        conductance = _contract(conductance, parent, len(mass))
        grew = np.bincount(parent) > 1
        columns.append(width + cluster)
        values.append((grew / np.sqrt(conductance.sum(axis=1) + mass))[cluster])
        width += len(mass)
        if not conductance.nnz:
            break
    starts = np.arange(size + 1) * len(columns)
    entries = np.column_stack(values).ravel(), np.column_stack(columns).ravel(), starts
    return csr_array(entries, shape=(size, width))


def _join_strongest(conductance: csr_array) -> Ints:
    """The groups that form when each node joins the neighbour that holds it most."""
    size, starts = conductance.shape[0], conductance.indptr
    counts = np.diff(starts)
    linked = np.flatnonzero(counts)
    # Were draws always settled one way, a whole path would become a single group.
    hold = conductance.data * np.random.default_rng(0).uniform(1, 1.5, conductance.nnz)
    strongest = np.flatnonzero(
        hold == np.maximum.reduceat(hold, starts[linked]).repeat(counts[linked])
    )
    partner = np.arange(size)
    partner[np.searchsorted(starts, strongest, "right") - 1] = conductance.indices[strongest]
    joins = csr_array((np.ones(size), partner, np.arange(size + 1)), shape=(size, size))
    return components_of(joins)


def _contract(conductance: csr_array, parent: Ints, groups: int) -> csr_array:
    """The conductances between groups. Inner ones would swamp them, so none is subtracted."""
    rows, columns = parent.repeat(np.diff(conductance.indptr)), parent.take(conductance.indices)
    outer = np.flatnonzero(rows != columns)
    entries = conductance.data[outer], (rows[outer], columns[outer])
    return csr_array(entries, shape=(groups, groups))
