"""Rough solves with a Laplacian whose conductances span many orders of magnitude.

Diagonal scaling cannot see that a tightly knit cluster moves as one, held only by its weak outer
edges. So each such cluster, at every scale, becomes an unknown of its own beside its members. Plain
conjugate gradients on that redundant system are multilevel preconditioned ones (Griebel, 1994).
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.backends.edges import Edges
from graphreg_cli.backends.scipy import components_of
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.cg import conjugate_gradients

PRICE_OF_CLUSTERS = 40
"""Finding the clusters takes about as long as this many products."""
MOST_PRODUCTS = 1000


class RoughSolver:
    """For a run of like systems. It finds clusters only after a solve that cost as much."""

    def __init__(self, edges: Edges, mass: Floats) -> None:
        self._edges, self._mass = edges, mass
        self._clusters = csr_array((len(mass), 0))
        self._slow = False

    def solve(
        self, stiffness: Callable[[Floats], Floats], conductance: Floats, b: Floats, tol: float
    ) -> Floats:
        """(stiffness + diag(mass))⁻¹ b to about `tol`, and in any case at an acute angle to b.

        `stiffness` resembles the Laplacian with these conductances.
        """
        mass, matrix = self._mass, self._edges.as_matrix(conductance)
        if self._slow:
            self._clusters = nested_clusters(matrix, mass)
        system = Multilevel(lambda x: stiffness(x) + mass * x, matrix, mass, self._clusters)
        x, steps = system.solve(b, tol, MOST_PRODUCTS if self._slow else PRICE_OF_CLUSTERS)
        self._slow = steps >= PRICE_OF_CLUSTERS
        return x


class Multilevel:
    """`product` applies a matrix that resembles the conductances' Laplacian plus diag(mass)."""

    def __init__(
        self,
        product: Callable[[Floats], Floats],
        conductance: csr_array,
        mass: Floats,
        clusters: csr_array,
    ) -> None:
        self._product, self._scale = product, 1 / np.sqrt(conductance.sum(axis=1) + mass)
        self._clusters, self._transposed = clusters, clusters.T

    def solve(self, b: Floats, tol: float, max_iter: int) -> tuple[Floats, int]:
        """The solution, and the number of products that it took."""
        found = conjugate_gradients(NumpyArithmetic(), self, self._restrict(b), tol, max_iter)
        return self._expand(found.x), found.convergence.iterations

    def __call__(self, x: Floats, out: Floats | None = None) -> Floats:
        return self._restrict(self._product(self._expand(x)))

    def _expand(self, unknowns: Floats) -> Floats:
        size = len(self._scale)
        x: Floats = self._scale * unknowns[:size, 0]
        if self._clusters.nnz:
            x += self._clusters @ unknowns[size:, 0]
        return x

    def _restrict(self, force: Floats) -> Floats:
        own: Floats = self._scale * force
        if self._clusters.nnz:
            own = np.concatenate([own, self._transposed @ force])
        return own[:, None]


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
