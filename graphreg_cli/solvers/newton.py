"""Primal-dual Newton for p-smoothness, stopped by the duality gap. It minimises

    P(f) = Σᵥ N(v)^p / p + μ/2 ‖f - y‖²,    N(v)² = ‖z(v)‖² + ε,

where z(v) lists √W[v, u] · (x[v] - x[u]) over v's edges, and x = f / √g.

At the optimum the flux on those edges is ψ(v) = N^(p-2) z(v). Plain Newton takes that for granted,
and for p near 1 it then sees no curvature along z and overshoots wildly. Chan, Golub and Mulet
(1999) keep ψ as a second unknown, which restores the curvature wherever ψ and z disagree. Here only
ψ's component along z is carried from step to step. It converges as fast, and it is one number a
node: the Newton matrix is a reweighted Laplacian plus a rank-one term at each node.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.edges import Edges
from graphreg_cli.backends.numba.backend import NumbaArithmetic
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.multilevel import Multilevel, nested_clusters

FORCING = 0.05
"""The relative residual to which a Newton system is solved."""
PATIENCE = 10
"""This many steps that improve neither the objective nor the gap have met rounding error."""
SHARP_FORCING = 1e-4
PRICE_OF_CLUSTERS = 40
"""Finding the clusters takes about as long as this many products."""
MOST_PRODUCTS = 1000

_ARITHMETIC = NumbaArithmetic()
_dots = _ARITHMETIC.dots


@dataclass(frozen=True)
class Objective:
    edges: Edges
    p: float
    mu: float
    epsilon: float

    @cached_property
    def degrees(self) -> Floats:
        """g, as a column. An isolated node has no variation whatever its scale, and gets 1."""
        g = self.edges.weights.sum(axis=1)
        return np.where(g > 0, g, 1.0)[:, None]


@dataclass(frozen=True)
class Minimum:
    f: Floats
    value: Floats
    """P of each column. The least value is at least `value · (1 - convergence.reached)`."""
    convergence: Convergence
    error: float
    """No entry of f is further than this from the exact minimum's."""


@np.errstate(over="ignore", invalid="ignore")  # an overflow ends in a gap of NaN, which is reported
def minimise(
    objective: Objective,
    y: Floats,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    sharp: bool = False,
) -> Minimum:
    """Step until P(f) - dual ≤ tol · P(f) in every column. `start` answers a like problem.

    The gap bounds only the square of the error, so it leaves small entries of f as noise. If
    `sharp`, the steps go on until the error is that of rounding.
    """
    root, order = np.sqrt(objective.degrees), objective.edges.order
    if start is None:
        start = y if objective.p <= 2 else np.zeros_like(y)  # a high power of y's spikes overflows
    newton = _Newton(objective, *(np.ascontiguousarray(f[order] / root) for f in (y, start)))
    history: list[float] = []
    gaps, best_gaps, best_values = np.full((3, y.shape[1]), np.inf)
    idle = 0
    while len(history) < max_iter and idle < PATIENCE and not gaps.max() <= tol:
        # With a tiny ε, rounding x alone leaves a force that only a finer solve removes.
        gap, values = newton.step(FORCING ** min(1 + idle, 4))(), newton.at.value
        waiting = ~(gaps <= tol)  # no step raises P, so a column that is done stays done
        gaps = np.where(waiting, np.divide(gap, values, out=gap, where=gap != 0), gaps)
        improved = (gaps < best_gaps) | (values < best_values * (1 - 1e-14))
        idle = 0 if improved[waiting].any() else idle + 1
        best_gaps, best_values = np.fmin(best_gaps, gaps), np.fmin(best_values, values)
        history.append(float(gaps.max()))
    convergence = Convergence("gap", history[-1], tol, len(history), tuple(history))
    steps = max_iter - len(history) if sharp and convergence.converged else 0
    value, f = newton.at.value, np.empty_like(y)
    x, error = newton.sharpened(steps)
    f[order] = x * root
    return Minimum(f, value, convergence, error)


class _Point:
    """An iterate x, with what is known at it. `mass` is μ g."""

    def __init__(self, objective: Objective, mass: Floats, target: Floats, x: Floats) -> None:
        self.objective, self.mass, self.target, self.x = objective, mass, target, x
        self.zz: Floats = objective.edges.inner(x, x)[1].copy()
        self.nn = self.zz + objective.epsilon
        self.c = self.nn ** (objective.p / 2 - 1)
        misfit = x - target
        self.pull = mass * misfit
        """The gradient of the fitting term."""
        self.value = _dots(self.c, self.nn) / objective.p + _dots(self.pull, misfit) / 2

    @cached_property
    def downhill(self) -> Floats:
        x = self.x
        return -(self.objective.edges.divergence(self.c, x, np.zeros_like(x), x) + self.pull)

    @cached_property
    def diagonal(self) -> Floats:
        """Of the Newton matrix, but for its rank-one terms."""
        around: Floats = self.objective.edges.weights @ self.c
        return around + self.objective.degrees * self.c + self.mass

    @property
    def noise(self) -> Floats:
        """The error that rounding x alone may cause. Unlike the error, no row order changes it."""
        return ROUNDING * self.shift(self.diagonal * np.abs(self.x) + np.abs(self.pull))

    def shift(self, force: Floats) -> Floats:
        """P curves by at least μ, so a force moves its minimum by no more than ‖force‖ / μ."""
        return np.asarray(np.sqrt(_dots(force, force / self.mass) / self.objective.mu))


class _Newton:
    """Each column is a problem of its own. They only share the passes over the edges."""

    def __init__(self, objective: Objective, target: Floats, start: Floats) -> None:
        mass = np.repeat(objective.mu * objective.degrees, target.shape[1], axis=1)
        self.at = _Point(objective, mass, target, start)
        self._agreement = np.zeros_like(target)
        """⟨ψ, z⟩ at each node."""
        self._clusters: list[csr_array] = []
        self._slow = False

    def sharpened(self, steps: int) -> tuple[Floats, float]:
        """The best x that so many further steps find, and a bound on its error."""
        best, least, idle = self.at.x, np.full(self.at.value.shape, np.inf), 0
        waiting = np.ones(len(least), bool)
        while True:
            noise = self.at.noise
            error = np.maximum(self.at.shift(self.at.downhill), noise)
            idle = 0 if (error < least / 2)[waiting].any() else idle + 1
            best, least = np.where(error < least, self.at.x, best), np.fmin(error, least)
            waiting &= error > noise
            if not (steps and idle < PATIENCE and waiting.any()):
                return best, float(least.max())
            self.step(SHARP_FORCING)
            steps -= 1

    def step(self, forcing: float) -> Callable[[], Floats]:
        """Move to the next iterate. Returns a way to find its duality gaps."""
        at, objective = self.at, self.at.objective
        edges, p = objective.edges, objective.p

        # The flux changes by c δz + k ⟨z, δz⟩ z. Plain Newton has c in place of `trusted`.
        trusted = at.c.copy()
        if p < 2:
            agreement = np.maximum(self._agreement, 0)
            np.divide(agreement, at.zz, out=trusted, where=agreement < at.c * at.zz)
        k = (p - 2) * trusted / at.nn
        s = self._direction(k, forcing)

        zs, ss = edges.inner(at.x, s)
        t = _step_lengths(_slope_along(at, s, zs, ss), ROUNDING * at.value)
        new = _Point(objective, at.mass, at.target, at.x + t * s)

        # The full step's flux ψ = a z + b δz, cut back to the length N^(p-1) of an optimal one.
        a, b = at.c + k * zs, at.c
        psi_psi, most = a * a * at.zz + 2 * a * b * zs + b * b * ss, new.c**2 * new.nn
        cut = np.sqrt(np.divide(most, psi_psi, out=np.ones_like(most), where=psi_psi > most))
        a, b = cut * a, cut * b
        self.at, self._agreement = new, a * (at.zz + t * zs) + b * (zs + t * ss)

        def gaps() -> Floats:
            """P(f) - dual(ψ), as two sums with no negative term, so that nothing large cancels.

            They are the angle between (ψ, √(most - ‖ψ‖²)) and (z, √ε), and the force left over.
            """
            slack = np.sqrt(objective.epsilon * np.maximum(most - psi_psi, 0))
            angle = np.einsum("ij->j", np.abs(new.c * new.nn - self._agreement - slack))
            force = edges.divergence(a, at.x, b, s) + new.pull
            return np.asarray(angle + _dots(force, force / at.mass) / 2)

        return gaps

    def _direction(self, k: Floats, forcing: float) -> Floats:
        """Solve the Newton system roughly. Clusters are found only after a solve as dear."""
        at, edges = self.at, self.at.objective.edges
        if self._slow:
            self._clusters = [nested_clusters(edges.conductances(c), at.mass[:, 0]) for c in at.c.T]

        def product(s: Floats) -> Floats:
            return edges.divergence(k, at.x, at.c, s, rank_one=True) + at.mass * s

        system = Multilevel(_ARITHMETIC, product, at.diagonal, self._clusters)
        s, products = system.solve(
            at.downhill, forcing, MOST_PRODUCTS if self._slow else PRICE_OF_CLUSTERS
        )
        self._slow = products >= PRICE_OF_CLUSTERS
        return s


def _slope_along(at: _Point, s: Floats, zs: Floats, ss: Floats) -> Callable[[Floats], Floats]:
    """The derivative of t ↦ P(x + t s). Each N² is a quadratic in t, so no edge is visited."""
    objective, pull, stiffness = at.objective, _dots(at.pull, s), _dots(at.mass * s, s)

    def slope(t: Floats) -> Floats:
        rate = zs + t * ss
        nn = np.maximum(at.nn + t * (zs + rate), objective.epsilon)
        return np.asarray(_dots(nn ** (objective.p / 2 - 1), rate) + pull + t * stiffness)

    return slope


def _step_lengths(slope: Callable[[Floats], Floats], flat: Floats) -> Floats:
    """1, or within 2% short of the minimum if that comes first."""
    long = np.ones(len(flat))
    short = np.where(slope(long) <= flat, long, 0)
    while np.any((short < 0.98 * long) & (long > 1e-20)):
        middle = (short + long) / 2
        falling = slope(middle) <= 0
        short, long = np.where(falling, middle, short), np.where(falling, long, middle)
    return short
