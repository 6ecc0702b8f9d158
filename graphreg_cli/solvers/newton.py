"""Primal-dual Newton for p-smoothness, stopped by the duality gap. It minimises

    P(f) = Σᵥ N(v)^p / p + μ/2 ‖f - y‖²,    N(v)² = ‖z(v)‖² + ε,

where z(v) lists √W[v, u] · (x[v] - x[u]) over v's edges, and x = f / √g.

At the optimum, the flux on those edges is ψ(v) = N^(p-2) z(v). Plain Newton assumes that this holds
at every step. For p near 1 it then sees no curvature along z, and overshoots wildly. Chan, Golub
and Mulet (1999) keep ψ as a second unknown, which restores the curvature wherever ψ and z disagree.
Here only ψ's component along z is carried from step to step. That converges as fast, and is one
number a node, so the Newton matrix is a reweighted Laplacian plus a rank-one term at each node.

Each column is a problem of its own. The columns only share the passes over the edges.
A name such as `zs` stands for an inner product at each node: here ⟨z, ∇s⟩.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.edges import Edges
from graphreg_cli.backends.numba.backend import NumbaArithmetic
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import forget, once
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.multilevel import nested_clusters, solve_multilevel

FORCING, SHARP_FORCING = 0.05, 1e-4
"""The relative residual to which a Newton system is solved, before and after the gap has closed."""
PATIENCE = 10
"""After this many steps without progress, the iteration has met rounding error."""
CLUSTERING_PRODUCTS = 40
"""Building the multilevel preconditioner takes about as long as this many products."""
MAX_PRODUCTS = 1000

_ARITHMETIC = NumbaArithmetic()
_dots = _ARITHMETIC.dots


@dataclass(frozen=True)
class Objective:
    edges: Edges
    p: float
    mu: float
    epsilon: float
    fidelity: Floats | float = 1.0
    """A factor on each node's μ, as a column in the order of the edges' nodes."""

    @cached_property
    def degrees(self) -> Floats:
        """g, as a column. An isolated node has no variation whatever its scale, and gets 1."""
        g = self.edges.neighbour_sums(np.ones((self.edges.weights.shape[0], 1)))
        return np.where(g > 0, g, 1.0)

    def conductance(self, nn: Floats) -> Floats:
        """N^(p-2), from N². The root comes first, since NumPy is quick at a power of -1."""
        return np.asarray(np.sqrt(nn) ** (self.p - 2))


@dataclass(frozen=True)
class Minimum:
    f: Floats
    value: Floats
    """P of each column. The least value is at least `value · (1 - convergence.reached)`."""
    convergence: Convergence
    error: float
    """No entry of f is further than this from the exact minimiser's."""


@np.errstate(over="ignore", invalid="ignore")  # An overflow ends in a NaN gap, which is reported.
def minimise(
    objective: Objective,
    y: Floats,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    sharp: bool = False,
) -> Minimum:
    """Step until P(f) - dual ≤ tol · P(f) in every column. `start` solves a similar problem.

    The gap bounds only the square of the error, so it leaves small entries of f as noise. If
    `sharp`, the steps go on until only rounding error is left.
    """
    root = np.sqrt(objective.degrees)
    order = objective.edges.order
    if start is None:  # For p above 2, the spikes of y would overflow.
        start = y if objective.p <= 2 else np.zeros_like(y)
    newton = _Newton(objective, *(np.ascontiguousarray(f[order] / root) for f in (y, start)))
    columns = y.shape[1]
    del y, start
    history: list[float] = []
    gaps, best_gaps, best_values = np.full((3, columns), np.inf)
    idle = 0
    while len(history) < max_iter and idle < PATIENCE and not gaps.max() <= tol:
        # With a tiny ε, rounding x is enough to leave a gradient that only a finer solve removes.
        gap = newton.step(FORCING ** min(1 + idle, 4))
        values = newton.value
        waiting = ~(gaps <= tol)  # No step raises P, so a column that has converged stays so.
        gaps = np.where(waiting, np.divide(gap, values, out=gap, where=gap != 0), gaps)
        improved = (gaps < best_gaps) | (values < best_values * (1 - 1e-14))
        idle = 0 if improved[waiting].any() else idle + 1
        best_gaps, best_values = np.fmin(best_gaps, gaps), np.fmin(best_values, values)
        history.append(float(gaps.max()))
    convergence = Convergence("gap", history[-1], tol, len(history), tuple(history))
    x, error = newton.sharpened(max_iter - len(history) if sharp and convergence.converged else 0)
    f = np.empty_like(x)
    f[order] = x * root
    return Minimum(f, values, convergence, error)


class _Newton:
    """The iterate x with what is known at it, and what one step hands on to the next.

    Each array is as large as x, so those that are cheap to recompute are not kept.
    """

    def __init__(self, objective: Objective, target: Floats, start: Floats) -> None:
        self.objective, self.edges, self.target = objective, objective.edges, target
        self.mass = objective.mu * objective.fidelity * objective.degrees
        self._psi_z = np.zeros_like(target)
        self._clusters: list[csr_array] = []
        self._slow = False
        self._move_to(start)

    def _move_to(self, x: Floats) -> None:
        p = self.objective.p
        self.x, self.zz = x, self.edges.inner(x, x)[1].copy()
        nn = self.nn
        self.c = self.objective.conductance(nn)
        """N^(p-2), by which each node scales the weights of its edges."""
        self.value = _dots(self.c, nn) / p + _dots(self.pull, x - self.target) / 2

    @property
    def nn(self) -> Floats:
        return np.asarray(self.zz + self.objective.epsilon)

    @property
    def pull(self) -> Floats:
        """The gradient of the fitting term."""
        return (self.x - self.target) * self.mass

    @once
    def gradient(self) -> Floats:
        return self.edges.divergence(self.c, self.x, np.zeros(self.x.shape), self.x) + self.pull

    @once
    def diagonal(self) -> Floats:
        """That of the Newton matrix, without its rank-one terms."""
        return self.edges.neighbour_sums(self.c) + self.objective.degrees * self.c + self.mass

    def sharpened(self, steps: int) -> tuple[Floats, float]:
        """The best x that so many further steps find, and a bound on its error."""

        def shift(force: Floats) -> Floats:
            """P curves by at least μ, so a force moves its minimiser by at most ‖force‖ / μ."""
            return np.asarray(np.sqrt(_dots(force, force / self.mass) / self.objective.mu))

        best = self.x
        least = np.full_like(self.value, np.inf)
        idle = 0
        waiting = np.ones(len(least), bool)
        while True:
            # Rounding x may cause this error. Unlike the gradient, it ignores the order of rows.
            noise = ROUNDING * shift(self.diagonal() * np.abs(self.x) + np.abs(self.pull))
            error = np.maximum(shift(self.gradient()), noise)
            idle = 0 if (error < least / 2)[waiting].any() else idle + 1
            best = self.x if np.all(error < least) else np.where(error < least, self.x, best)
            least = np.fmin(error, least)
            waiting &= error > noise
            if not (steps and idle < PATIENCE and waiting.any()):
                return best, float(least.max())
            self.step(SHARP_FORCING)
            steps -= 1

    def step(self, forcing: float) -> Floats:
        """Move to the next iterate, and return its duality gaps."""
        x, zz, c, p = self.x, self.zz, self.c, self.objective.p

        # The flux changes by c δz + k ⟨z, δz⟩ z. Plain Newton has c in place of `along_z`.
        along_z, psi_z = c.copy(), np.maximum(self._psi_z, 0)
        if p < 2:
            np.divide(psi_z, zz, out=along_z, where=psi_z < c * zz)
        k = (p - 2) * along_z / self.nn
        del along_z, psi_z, self._psi_z
        s = self._direction(k, forcing)
        zs, ss = self.edges.inner(x, s)
        t = self._step_lengths(s, zs, ss)

        # The full step's flux is ψ = a z + c δz. Cut it back to N^(p-1), an optimal one's length.
        a = c + k * zs
        psi_psi = a * a * zz + 2 * a * c * zs + c * c * ss
        self._psi_z = a * (zz + t * zs) + c * (zs + t * ss)
        del k, zz, self.zz, zs, ss
        self._move_to(x + t * s)
        most = self.c**2 * self.nn
        cut = np.sqrt(np.divide(most, psi_psi, out=np.ones_like(most), where=psi_psi > most))
        for part in (a, c, self._psi_z):
            part *= cut
        del cut

        # P(f) - dual(ψ) is two sums with no negative term, so nothing large cancels. One measures
        # the angle between (ψ, √(most - ‖ψ‖²)) and (z, √ε), and the other the force left over.
        slack = np.sqrt(self.objective.epsilon * np.maximum(most - psi_psi, 0))
        del most, psi_psi
        angle = np.einsum("ij->j", np.abs(self.c * self.nn - self._psi_z - slack))
        del slack
        force = self.edges.divergence(a, x, c, s) + self.pull
        return np.asarray(angle + _dots(force, force / self.mass) / 2)

    def _direction(self, k: Floats, forcing: float) -> Floats:
        """Solve the Newton system roughly. Clusters are built only after a slow solve."""
        if self._slow:
            conductances = map(self.edges.conductances, self.c.T)
            self._clusters = [nested_clusters(each, self.mass[:, 0]) for each in conductances]

        def system(x: Floats, out: Floats | None = None) -> Floats:
            out = self.edges.divergence(k, self.x, self.c, x, rank_one=True, out=out)
            out += self.mass * x
            return out

        limit = MAX_PRODUCTS if self._slow else CLUSTERING_PRODUCTS
        s, products = solve_multilevel(
            _ARITHMETIC, system, self.diagonal(), self._clusters, self.gradient(), forcing, limit
        )
        forget(self)  # The solve has overwritten the gradient, and x is about to move.
        self._slow = products >= CLUSTERING_PRODUCTS
        return -s

    def _step_lengths(self, s: Floats, zs: Floats, ss: Floats) -> Floats:
        """t = 1, or up to 2% short of the minimum of P(x + t s) if that comes first."""
        objective = self.objective
        pull = _dots(self.pull, s)
        stiffness = _dots(self.mass * s, s)
        before = self.nn

        def slope(t: Floats) -> Floats:
            """Each N² is a quadratic in t, so no edge needs to be visited."""
            rate = zs + t * ss
            nn = np.maximum(before + t * (zs + rate), objective.epsilon)
            return _dots(objective.conductance(nn), rate) + pull + t * stiffness

        long = np.ones_like(pull)
        short = np.where(slope(long) <= ROUNDING * self.value, long, 0)
        while np.any((short < 0.98 * long) & (long > 1e-20)):
            middle = (short + long) / 2
            falling = slope(middle) <= 0
            short, long = np.where(falling, middle, short), np.where(falling, long, middle)
        return short
