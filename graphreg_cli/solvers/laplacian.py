"""Solving (G - W) U = B, where B sums to 0 in each component, and so does g·U.

With V = G^(1/2) U it is (I - S) V = G^(-1/2) B, which conjugate gradients solve as it stands: they
never leave the range of I - S. Where weights differ by many powers of ten, rounding does, and a
small residual no longer means a small error. Then the system is solved again, with one node in each
component held at 0, as far as float64 allows. So it is on a thin graph, where they are slow.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.backends.scipy import components_of
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root
from graphreg_cli.runtime.far import by_rows, fetched
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import Solution, conjugate_gradients
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Diffusion
from graphreg_cli.solvers.grounded import Grounded
from graphreg_cli.solvers.marching import FINEST
from graphreg_cli.solvers.thin import SLOW, thin_order

SLACK = 100
"""How far past the tolerance the residual may lie when it is weighed in other ways."""
FEW = 0.002
"""The share of nodes that may be that faint merely because they lie between two classes."""
WEAK = 1e-5
"""An edge is weak below this share of the mean weight."""
WEAK_IF_SMALL = 1e-3
"""With no more edges than this, care costs next to nothing, so it starts sooner."""
PATIENCE = 1000
"""With weak links, plain conjugate gradients that take longer than this may take for ever."""
UNEVEN = 1e7
PAST_FLOAT64 = 1e16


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
        if self._has_weak_links:
            patience = min(patience, PATIENCE)
        u, imbalance, first = self._attempt(b, self.scale, self.tol, patience)
        if first.iterations >= self.max_iter:
            first.require()
        sound = self._sound(b, u, imbalance, first)
        if sound and not self._has_weak_links:
            return u, self._drift(imbalance), first

        # The rest compares the nodes of each component, so a cluster's client must hold them.
        self.components, self.degrees = fetched(self.components), fetched(self.degrees)
        self.scale, b, order = fetched(self.scale), fetched(b), self._thin_order
        if order is not None or self._has_weak_links:
            grounded = Grounded(self.backend.rows("both"), self._ground(b), self.max_iter, order)
            u, error, finer = grounded.solve(b, self.tol)
        else:
            u, error, finer = self._finest_attempt(b)
        u -= self._means(u)
        error += self._means(error[:, None])[:, 0]
        if not sound and order is None:
            clear = self._has_weak_links and (error <= np.abs(u).max(axis=1)).all()
            self._warn_if_uneven(PAST_FLOAT64 if clear else UNEVEN)
        # As at the middle of a path: a tie.
        u[np.abs(u) < np.minimum(error, FINEST * self._largest(u))[:, None]] = 0
        return u, error, replace(finer, iterations=first.iterations + finer.iterations)

    @cached_property
    def _has_weak_links(self) -> bool:
        """Whether some nodes hang on edges so weak that a wrong value there leaves no residual."""
        if not self.backend.local:
            return False
        weights = self.backend.rows("out")
        share = WEAK if weights.nnz > sizes.CAUTIOUS_UP_TO_ENTRIES else WEAK_IF_SMALL
        if not weights.nnz or weights.data.min() >= (weak := share * weights.data.mean()):
            return False
        return bool(components_of(weights >= weak).max() >= len(np.unique(self.components)))

    @cached_property
    def _thin_order(self) -> Ints | None:
        """Factors round the degrees. That is a leak, and must be slight beside the weak links."""
        if not self.backend.local:
            return None
        w = self.backend.rows("both")
        with np.errstate(over="ignore"):
            leak = np.finfo(float).eps * w.data.sum() * (1 / w.data).sum()
        return thin_order(w) if leak < 0.1 else None

    def _finest_attempt(self, b: Floats) -> tuple[Floats, Floats, Convergence]:
        """Faster than `Grounded`, and runs on a cluster, but the error is only estimated."""
        scale = self.scale.copy()
        scale[self._ground(b)] = 0
        u, imbalance, found = self._attempt(b, scale, FINEST, self.max_iter)
        u, imbalance = fetched(u), fetched(imbalance)
        found = replace(found, tol=self.tol)
        found.require()
        return u, self._drift(imbalance) + SLACK * found.reached * self._largest(u), found

    def _warn_if_uneven(self, span: float) -> None:
        backend, journal = self.backend, self.journal
        sizes = backend.rows("out").data if backend.local else self.degrees[self.degrees > 0]
        said = any(notice.code == "uneven-weights" for notice in journal.warnings)
        if not said and sizes.max() > span * sizes.min():
            journal.warn(
                "uneven-weights",
                f"weights run from {sizes.min():.1g} to {sizes.max():.1g}, so rounding may hide"
                " poisson's labels behind the weakest links; --method smooth2 is exact",
            )

    def _attempt(
        self, b: Floats, scale: Floats, tol: float, max_iter: int
    ) -> tuple[Floats, Floats, Convergence]:
        """U, and B - (G - W) U. On a thin graph it gives up early."""
        backend = self.backend
        s = backend.operator("both", scale, scale)
        source = backend.put(scale[:, None] * b)

        def advance(steps: int, **start: Solution) -> Solution:
            system = Diffusion(backend, s, 1.0, steps, self.solver)
            return system.solve(source, tol, progress=self.journal.progress, **start)

        budget = min(max_iter, SLOW) if backend.local else max_iter
        found = advance(budget)
        if found.convergence.iterations == budget < max_iter and self._thin_order is None:
            found = advance(max_iter - SLOW, start=found)
            steps = SLOW + found.convergence.iterations
            found = replace(found, convergence=replace(found.convergence, iterations=steps))
        imbalance = np.sqrt(self.degrees)[:, None] * backend.get(found.residual)
        return scale[:, None] * backend.get(found.x), imbalance, found.convergence

    def _sound(self, b: Floats, u: Floats, imbalance: Floats, convergence: Convergence) -> bool:
        """The scaled residual is blind to a heavy node's flow, and to a light node's value."""
        if not convergence.converged:
            return False
        missing, given = (np.sqrt(np.square(x).sum(axis=0)) for x in (imbalance, b))
        flows, sourced = missing <= SLACK * self.tol * given, np.flatnonzero(b.any(axis=1))
        is_sourced = partial(np.isin, test_elements=self.components[sourced])
        sizes = np.abs(u).max(axis=1)[by_rows(is_sourced, self.components)]
        faint = sizes <= SLACK * self._drift(imbalance).max()
        return bool(flows.all() and faint.sum() <= FEW * len(sizes))

    def _drift(self, imbalance: Floats) -> Floats:
        """How far each node lies from the value that its neighbours call for."""
        drift: Floats = np.abs(imbalance).max(axis=1) * self.scale * self.scale
        return drift

    def _ground(self, b: Floats) -> Ints:
        """Each component's heaviest source, from which rounding errors have least far to drain."""
        heaviest_first = np.lexsort((-self.degrees, ~b.any(axis=1)))
        return heaviest_first[np.unique(self.components[heaviest_first], return_index=True)[1]]

    def _largest(self, u: Floats) -> Floats:
        """The largest score in each node's component."""
        largest = np.zeros(len(u))
        np.maximum.at(largest, self.components, np.abs(u).max(axis=1))
        return largest[self.components]

    def _means(self, u: Floats) -> Floats:
        groups = self.components
        shares = (
            self.degrees
            * inverse_root(np.bincount(groups, self.degrees).astype(float))[groups] ** 2
        )
        return np.column_stack([np.bincount(groups, shares * column)[groups] for column in u.T])
