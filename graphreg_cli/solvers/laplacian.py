"""Solve (G - W) U = B, where both B and g·U sum to 0 in each component.

With V = G^(1/2) U this is (I - S) V = G^(-1/2) B. That matrix is singular, but conjugate gradients
never leave its range, so they usually solve it as it stands. There are three exceptions, in which
the system is solved again with one node of each component held at 0:

- Some nodes hang on very weak edges, so that a small residual no longer means a small error.
- The graph is thin, so that the iteration is slow.
- The residual, though small, is large beside some nodes' flows or values.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.backends.scipy import components_of
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root, ratio
from graphreg_cli.runtime.far import by_rows, fetched
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import Solution, conjugate_gradients
from graphreg_cli.solvers.convergence import FINEST, Convergence
from graphreg_cli.solvers.diffusion import Diffusion
from graphreg_cli.solvers.grounded import solve_grounded
from graphreg_cli.solvers.thin import SLOW, thin_order

SLACK = 100
"""The residual may lie this far past the tolerance when it is measured without the scaling."""
BORDERLINE_SHARE = 0.002
"""This share of the nodes may have scores near 0 merely because they lie between two classes."""
WEAK_LINK_ITERATIONS = 1000
"""With weak links, plain conjugate gradients that take longer than this may never finish."""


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
        self.components = backend.components()
        self.degrees = backend.degrees("both")
        self._has_weak_links = backend.local and self._find_weak_links()

    def solve(self, b: Floats) -> tuple[Floats, Floats, Convergence]:
        """U, and for each node a size below which its scores are noise."""
        # Exact arithmetic would need no more iterations than there are nodes.
        weak = self._has_weak_links
        limit = min(self.max_iter, 2 * len(b) + 100)
        limit = min(limit, WEAK_LINK_ITERATIONS) if weak else limit
        u, error, missing, first = self._iterate(b, inverse_root(self.degrees), self.tol, limit)
        if first.iterations >= self.max_iter:
            first.require()
        accurate = first.converged and self._is_accurate(b, u, error, missing)
        if accurate and not weak:
            return u, error, first

        # What follows compares the nodes of each component, so a cluster's client must hold them.
        self.components, self.degrees, b = (
            fetched(self.components),
            fetched(self.degrees),
            fetched(b),
        )
        # Rounding errors have least far to drain if the ground is the heaviest source.
        heaviest = np.lexsort((-self.degrees, ~b.any(axis=1)))
        ground = heaviest[np.unique(self.components[heaviest], return_index=True)[1]]
        order = self._thin_order
        if order is not None or weak:
            w = self.backend.rows("both")
            u, error, second = solve_grounded(w, ground, order, b, self.tol, self.max_iter)
        else:
            # This is faster and also runs on a cluster, but its error is only an estimate.
            scale = inverse_root(self.degrees)
            scale[ground] = 0
            u, error, _, second = self._iterate(b, scale, FINEST, self.max_iter)
            u = fetched(u)
            second = replace(second, tol=self.tol)
            second.require()
            error = fetched(error) + SLACK * second.reached * self._largest(u)
        u -= self._means(u)
        error += self._means(error[:, None])[:, 0]
        if not accurate and order is None:
            # If every node stands clear of a rigorous bound, only float64's own range is a worry.
            clear = weak and (error <= np.abs(u).max(axis=1)).all()
            self._warn_if_weights_span(1e16 if clear else 1e7)
        # A score that is 0 but for rounding, as at the middle of a path, must give a tie.
        u[np.abs(u) < np.minimum(error, FINEST * self._largest(u))[:, None]] = 0
        return u, error, replace(second, iterations=first.iterations + second.iterations)

    def _iterate(
        self, b: Floats, scale: Floats, tol: float, max_iter: int
    ) -> tuple[Floats, Floats, Floats, Convergence]:
        """Conjugate gradients, which stop early on a thin graph. A `scale` of 0 grounds a node.

        Returns U; how far each node lies from the value that its neighbours call for; the norm of
        each column of B - (G - W) U; and the convergence.
        """
        backend = self.backend
        s = backend.operator("both", scale, scale)
        source = backend.put(scale[:, None] * b)

        def advance(steps: int, start: Solution | None) -> Solution:
            system = Diffusion(backend, s, 1.0, steps, self.solver)
            return system.solve(source, tol, start=start, progress=self.journal.progress)

        trial = min(max_iter, SLOW) if backend.local else max_iter
        found = advance(trial, None)
        steps = found.convergence.iterations
        if steps == trial < max_iter and self._thin_order is None:
            found = advance(max_iter - trial, found)
            steps += found.convergence.iterations
        residual = backend.get(found.residual)
        return (
            scale[:, None] * backend.get(found.x),
            scale * np.abs(residual).max(axis=1),
            _column_norms(np.sqrt(self.degrees)[:, None] * residual),
            replace(found.convergence, iterations=steps),
        )

    def _is_accurate(self, b: Floats, u: Floats, error: Floats, missing: Floats) -> bool:
        """The scaled residual can hide a heavy node's flow and a light node's value: check both."""
        flows_balance = missing <= SLACK * self.tol * _column_norms(b)
        sourced = self.components[np.flatnonzero(b.any(axis=1))]
        has_source = by_rows(partial(np.isin, test_elements=sourced), self.components)
        faint = np.abs(u).max(axis=1)[has_source] <= SLACK * error.max()
        return bool(flows_balance.all() and faint.sum() <= BORDERLINE_SHARE * len(faint))

    def _find_weak_links(self) -> bool:
        """Whether some nodes hang on edges so weak that a wrong value there leaves no residual."""
        w = self.backend.rows("out")
        share_of_mean = 1e-5 if w.nnz > sizes.CAUTIOUS_UP_TO_ENTRIES else 1e-3
        if not w.nnz or w.data.min() >= (weak := share_of_mean * w.data.mean()):
            return False
        return bool(components_of(w >= weak).max() >= len(np.unique(self.components)))

    @cached_property
    def _thin_order(self) -> Ints | None:
        """Factorising rounds the degrees, which leaks current. That must not rival a weak link."""
        if not self.backend.local:
            return None
        w = self.backend.rows("both")
        with np.errstate(over="ignore"):
            leak = np.finfo(float).eps * w.data.sum() * (1 / w.data).sum()
        return thin_order(w) if leak < 0.1 else None

    def _warn_if_weights_span(self, factor: float) -> None:
        backend = self.backend
        weights = backend.rows("out").data if backend.local else self.degrees[self.degrees > 0]
        if weights.max() > factor * weights.min():
            self.journal.warn(
                "uneven-weights",
                f"weights run from {weights.min():.1g} to {weights.max():.1g}, so rounding may hide"
                " poisson's labels behind the weakest links; --method smooth2 is exact",
            )

    def _largest(self, u: Floats) -> Floats:
        """The largest score in each node's component."""
        largest = np.zeros(len(u))
        np.maximum.at(largest, self.components, np.abs(u).max(axis=1))
        return largest[self.components]

    def _means(self, u: Floats) -> Floats:
        """Each column's mean over each node's component, weighted by degree."""
        groups = self.components
        shares = ratio(self.degrees, np.bincount(groups, self.degrees).astype(float)[groups])
        return np.column_stack([np.bincount(groups, shares * column)[groups] for column in u.T])


def _column_norms(x: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(x).sum(axis=0)))
