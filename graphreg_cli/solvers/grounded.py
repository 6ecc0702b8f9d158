"""Solving (G - W) U = B whatever the weights, with a bound on each node's error.

A degree rounds a node's weakest links away, so here the matrix is applied edge by edge, as flows.
Each pass solves for the current that the earlier ones left over. One node in each component is
grounded, so the inverse has no negative entry, and turns a bound on the current that is unaccounted
for into a bound on the error.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, triu

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.multilevel import Multilevel, nested_clusters
from graphreg_cli.solvers.thin import inverse

PASS_TOL = 1e-4
MOST_PASSES = 16


class _Factorised:
    def __init__(self, matrix: csr_array, order: Ints) -> None:
        self._inverse = inverse(matrix, order)

    def solve(self, b: Floats, tol: float, max_iter: int) -> tuple[Floats, int]:
        return self._inverse(b), 1


class Grounded:
    def __init__(self, weights: csr_array, ground: Ints, max_iter: int, order: Ints | None) -> None:
        """With the `order` of a thin graph, each pass uses factors and needs no iteration."""
        edges = triu(weights, 1, format="coo")
        ends, starts = np.column_stack(edges.coords).ravel(), 2 * np.arange(edges.nnz + 1)
        shape = edges.nnz, weights.shape[0]
        self._across = csr_array((np.tile([1.0, -1.0], edges.nnz), ends, starts), shape)
        self._weights, self._max_iter = edges.data, max_iter
        self._leak, degrees = np.zeros(weights.shape[0]), weights.sum(axis=1)[ground]
        self._leak[ground] = np.where(degrees > 0, degrees, 1)
        diagonal = weights.sum(axis=1) + self._leak
        self._system: _Factorised | Multilevel
        if order is not None:
            self._system = _Factorised(diags_array(diagonal) - weights, order)
        else:
            self._system = Multilevel(
                NumpyArithmetic(),
                lambda u: self._outflow(u[:, 0])[:, None],
                diagonal[:, None],
                [nested_clusters(weights, self._leak)],
            )

    def solve(self, b: Floats, tol: float) -> tuple[Floats, Floats, Convergence]:
        """U, which is 0 at the grounded nodes, and a bound on the error in each of its rows."""
        u, doubt, convergence = np.empty_like(b), np.zeros(len(b)), []
        for number, column in enumerate(b.T):
            u[:, number], lost, own = self._refine(column, tol)
            own.require()
            np.maximum(doubt, lost, out=doubt)
            convergence.append(own)
        bound, _, own = self._refine(doubt, tol)
        own.require()
        error = 2 * np.abs(bound) + ROUNDING * np.abs(u).max(axis=1)
        return u, error, max(convergence, key=lambda own: own.reached)

    def _refine(self, b: Floats, tol: float) -> tuple[Floats, Floats, Convergence]:
        """The potentials, and at each node the most current that they may fail to account for."""
        u, left, moved = np.zeros(len(b)), b.copy(), np.abs(b)
        history, steps = list[float](), 0
        while len(history) < MOST_PASSES and steps < self._max_iter:
            found, products = self._system.solve(left[:, None], PASS_TOL, self._max_iter - steps)
            change = found[:, 0]
            u += change
            # Were this taken from u, the rounding of u would drive large flows along heavy edges.
            left -= self._outflow(change)
            moved += abs(self._across).T @ np.abs(self._flows(change))
            steps += products
            history.append(float(np.abs(left).sum() / (np.abs(b).sum() or 1)))
            if history[-1] <= ROUNDING:
                break
        lost = np.abs(left) + ROUNDING * moved
        return u, lost, Convergence("residual", history[-1], tol, steps)

    def _flows(self, u: Floats) -> Floats:
        return np.asarray(self._weights * (self._across @ u))

    def _outflow(self, u: Floats) -> Floats:
        return np.asarray(self._flows(u) @ self._across + self._leak * u)
