"""Solving (G - W) U = B, where B sums to 0 in each component, and so does g·U.

With V = G^(1/2) U it is (I - S) V = G^(-1/2) B, which conjugate gradients solve as it stands: they
never leave the range of I - S. Where weights differ by many powers of ten, rounding does, and a
small residual no longer means a small error. Then one node in each component is held at 0, which
makes the matrix definite, and the solve goes as far as float64 allows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.runtime.arrays import Floats, inverse_root
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import Solution, conjugate_gradients
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Diffusion
from graphreg_cli.solvers.marching import FINEST

SLACK = 100
"""How far past the tolerance the residual may lie when it is weighed in other ways."""
FEW = 0.002
"""The share of nodes that may be that faint merely because they lie between two classes."""
UNEVEN = 1e7


class Laplacian:
    def __init__(
        self,
        backend: Backend,
        tol: float,
        max_iter: int,
        journal: Journal,
        solver: Callable[..., Solution] = conjugate_gradients,
    ) -> None:
        self.backend, self.journal, self.solver = backend, journal, solver
        self.tol, self.max_iter = tol, max_iter
        self.components, self.degrees = backend.components(), backend.degrees("both")
        self.scale = inverse_root(self.degrees)

    def solve(self, b: Floats) -> tuple[Floats, Floats, Convergence]:
        """U, and for each node a size below which its scores are noise."""
        # Exact arithmetic would need no more steps than there are nodes.
        patience = min(self.max_iter, 2 * len(b) + 100)
        u, imbalance, convergence = self._attempt(b, self.scale, self.tol, patience)
        if convergence.iterations >= self.max_iter or self._sound(b, u, imbalance, convergence):
            convergence.require()
            return u, self._drift(imbalance), convergence

        u, imbalance, finer = self._attempt(b, self._grounded(), FINEST, self.max_iter)
        steps = convergence.iterations + finer.iterations
        convergence = replace(finer, tol=self.tol, iterations=steps)
        convergence.require()
        self._warn_if_uneven()
        u -= self._means(u)
        largest = np.zeros(len(u))
        np.maximum.at(largest, self.components, np.abs(u).max(axis=1))
        largest = largest[self.components]
        u[np.abs(u) < FINEST * largest[:, None]] = 0  # as at the middle of a path: a tie
        return u, self._drift(imbalance) + SLACK * finer.reached * largest, convergence

    def _warn_if_uneven(self) -> None:
        """Behind a very weak link, a wrong value leaves no trace in the residual."""
        backend, journal = self.backend, self.journal
        sizes = backend.rows("out").data if backend.local else self.degrees[self.degrees > 0]
        said = any(notice.code == "uneven-weights" for notice in journal.warnings)
        if not said and sizes.max() > UNEVEN * sizes.min():
            journal.warn(
                "uneven-weights",
                f"weights run from {sizes.min():.1g} to {sizes.max():.1g}, so rounding may decide"
                " poisson's labels behind the weakest links; --method smooth2 is exact",
            )

    def _attempt(
        self, b: Floats, scale: Floats, tol: float, max_iter: int
    ) -> tuple[Floats, Floats, Convergence]:
        """U, and B - (G - W) U."""
        backend = self.backend
        s = backend.operator("both", scale, scale)
        system = Diffusion(backend, s, 1.0, max_iter, self.solver)
        found = system.solve(backend.put(scale[:, None] * b), tol, progress=self.journal.progress)
        imbalance = np.sqrt(self.degrees)[:, None] * backend.get(found.residual)
        return scale[:, None] * backend.get(found.x), imbalance, found.convergence

    def _sound(self, b: Floats, u: Floats, imbalance: Floats, convergence: Convergence) -> bool:
        """The scaled residual is blind to a heavy node's flow, and to a light node's value."""
        if not convergence.converged:
            return False
        flows = np.linalg.norm(imbalance, axis=0) <= SLACK * self.tol * np.linalg.norm(b, axis=0)
        sizes = np.abs(u).max(axis=1)[np.isin(self.components, self.components[b.any(axis=1)])]
        faint = sizes <= SLACK * self._drift(imbalance).max()
        return bool(flows.all() and faint.sum() <= FEW * len(sizes))

    def _drift(self, imbalance: Floats) -> Floats:
        """How far each node lies from the value that its neighbours call for."""
        return np.asarray(np.abs(imbalance).max(axis=1) * self.scale * self.scale)

    def _grounded(self) -> Floats:
        """G^(-1/2), with 0 for the heaviest node of each component."""
        heaviest_first = np.argsort(-self.degrees, kind="stable")
        scale = self.scale.copy()
        scale[heaviest_first[np.unique(self.components[heaviest_first], return_index=True)[1]]] = 0
        return scale

    def _means(self, u: Floats) -> Floats:
        groups = self.components
        shares = (
            self.degrees
            * inverse_root(np.bincount(groups, self.degrees).astype(float))[groups] ** 2
        )
        return np.column_stack([np.bincount(groups, shares * column)[groups] for column in u.T])
