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

from graphreg_cli.backends.edges import Edges
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.multilevel import RoughSolver

FORCING = 0.05
"""The relative residual to which a Newton system is solved."""
PATIENCE = 10
"""This many steps that improve neither the objective nor the gap have met rounding error."""
SHARP_FORCING = 1e-4


@dataclass(frozen=True)
class Objective:
    edges: Edges
    p: float
    mu: float
    epsilon: float

    @cached_property
    def degrees(self) -> Floats:
        """g. An isolated node has no variation whatever its scale, and gets 1."""
        g = self.edges.weights.sum(axis=1)
        return np.where(g > 0, g, 1.0)


@dataclass(frozen=True)
class Minimum:
    f: Floats
    value: float
    """P(f). The least value is at least `value · (1 - convergence.reached)`."""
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
    """Step until P(f) - dual ≤ tol · P(f). `start` is the answer to a like problem.

    The gap bounds only the square of the error, so it leaves small entries of f as noise. If
    `sharp`, the steps go on until the error is that of rounding.
    """
    root, order = np.sqrt(objective.degrees), objective.edges.order
    if start is None:
        start = y if objective.p <= 2 else np.zeros_like(y)  # a high power of y's spikes overflows
    at = _Point(objective, y[order] / root, start[order] / root)
    solver = RoughSolver(objective.edges, mass=objective.mu * objective.degrees)
    agreement = np.zeros_like(y)
    gaps: list[float] = []
    best_gap, best_value, idle = np.inf, np.inf, 0
    while len(gaps) < max_iter and idle < PATIENCE and best_gap > tol:
        # With a tiny ε, rounding x alone leaves a force that only a finer solve removes.
        at, agreement, gap = _step(at, agreement, solver, FORCING ** min(1 + idle, 4))
        gaps.append(float(np.divide(gap, at.value)) if gap else 0.0)
        idle = 0 if gaps[-1] < best_gap or at.value < best_value * (1 - 1e-14) else idle + 1
        best_gap, best_value = min(best_gap, gaps[-1]), min(best_value, at.value)
    convergence = Convergence("gap", gaps[-1], tol, len(gaps), tuple(gaps))
    if sharp and convergence.converged:
        at = _sharpened(at, agreement, solver, max_iter - len(gaps))
    f = np.empty_like(y)
    f[order] = at.x * root
    return Minimum(f, at.value, convergence, at.error)


class _Point:
    """An iterate x, with what is known at it."""

    def __init__(self, objective: Objective, target: Floats, x: Floats) -> None:
        self.objective, self.target, self.x = objective, target, x
        self.dx = objective.edges.differences(x)
        self.zz = objective.edges.inner(self.dx, x)
        self.nn = self.zz + objective.epsilon
        self.c = self.nn ** (objective.p / 2 - 1)
        self.pull = objective.mu * objective.degrees * (x - target)
        """The gradient of the fitting term."""
        self.value = _dot(self.c, self.nn) / objective.p + _dot(self.pull, x - target) / 2

    @cached_property
    def downhill(self) -> Floats:
        return -(self.objective.edges.divergence(self.dx, self.c) + self.pull)

    @cached_property
    def noise(self) -> float:
        """The error that rounding x alone may cause. Unlike the error, no row order changes it."""
        edges, mass = self.objective.edges, self.objective.mu * self.objective.degrees
        stiffness = edges.divergence(edges.weights.data, self.c) + mass
        return ROUNDING * self._shift(stiffness * np.abs(self.x) + np.abs(self.pull))

    @property
    def error(self) -> float:
        return max(self._shift(self.downhill), self.noise)

    def _shift(self, force: Floats) -> float:
        """P curves by at least μ, so a force moves its minimum by no more than ‖force‖ / μ."""
        return float(np.sqrt(_dot(force, force / self.objective.degrees)) / self.objective.mu)


def _sharpened(at: _Point, agreement: Floats, solver: RoughSolver, steps: int) -> _Point:
    best, idle = at, 0
    while steps and idle < PATIENCE and best.error > best.noise:
        at, agreement, _ = _step(at, agreement, solver, SHARP_FORCING)
        steps, idle = steps - 1, 0 if at.error < best.error / 2 else idle + 1
        best = at if at.error < best.error else best
    return best


def _step(
    at: _Point, agreement: Floats, solver: RoughSolver, forcing: float
) -> tuple[_Point, Floats, float]:
    """The next iterate, its ⟨ψ, z⟩ at each node, and its duality gap."""
    objective, edges, p = at.objective, at.objective.edges, at.objective.p

    # The flux changes by c δz + k ⟨z, δz⟩ z. Plain Newton has c in place of `trusted`.
    trusted = at.c.copy()
    if p < 2:
        agreement = np.maximum(agreement, 0)
        np.divide(agreement, at.zz, out=trusted, where=agreement < at.c * at.zz)
    k = (p - 2) * trusted / at.nn
    conductance = edges.conductances(at.c)
    s = solver.solve(edges.hessian(conductance, at.dx, k), conductance, at.downhill, forcing)

    ds = edges.differences(s)
    zs, ss = edges.inner(ds, at.x), edges.inner(ds, s)
    slope = _slope_along(at, s, zs, ss)
    t = 1.0 if slope(1) <= ROUNDING * at.value else _step_length(slope)
    new = _Point(objective, at.target, at.x + t * s)

    # The full step's flux ψ = a z + b δz, cut back to the length N^(p-1) that an optimal one has.
    a, b = at.c + k * zs, at.c
    psi_psi, most = a * a * at.zz + 2 * a * b * zs + b * b * ss, new.c**2 * new.nn
    cut = np.sqrt(np.divide(most, psi_psi, out=np.ones_like(most), where=psi_psi > most))
    a, b = cut * a, cut * b
    agreement = a * (at.zz + t * zs) + b * (zs + t * ss)

    # P(f) - dual(ψ), as two sums of terms that are never negative, so that nothing large cancels:
    # the angle between (ψ, √(most - ‖ψ‖²)) and (z, √ε) at each node, and the force left over.
    angle = new.c * new.nn - agreement - np.sqrt(objective.epsilon * np.maximum(most - psi_psi, 0))
    force = edges.divergence(at.dx, a) + edges.divergence(ds, b) + new.pull
    gap = np.abs(angle).sum() + _dot(force, force / objective.degrees) / (2 * objective.mu)
    return new, agreement, float(gap)


def _slope_along(at: _Point, s: Floats, zs: Floats, ss: Floats) -> Callable[[float], float]:
    """The derivative of t ↦ P(x + t s). Each N² is a quadratic in t, so no edge is visited."""
    objective = at.objective
    pull, stiffness = _dot(at.pull, s), objective.mu * _dot(objective.degrees * s, s)

    def slope(t: float) -> float:
        rate = zs + t * ss
        nn = np.maximum(at.nn + t * (zs + rate), objective.epsilon)
        return _dot(nn ** (objective.p / 2 - 1), rate) + pull + t * stiffness

    return slope


def _step_length(slope: Callable[[float], float]) -> float:
    """Within 2% short of the minimum, which comes before the full step."""
    short, long = 0.0, 1.0
    while short < 0.98 * long and long > 1e-20:
        middle = (short + long) / 2
        short, long = (middle, long) if slope(middle) <= 0 else (short, middle)
    return short


def _dot(x: Floats, y: Floats) -> float:
    """Not BLAS, whose sum depends on its thread count."""
    return float(np.einsum("i,i", x, y))
