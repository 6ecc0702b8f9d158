"""Solving (I - M) X = B to a small relative error in every row, however faint the row is.

With M ≥ 0 and ‖M‖ < 1, X fades geometrically with distance from B's support, so one solve gets only
the nearest rows right. Those become the boundary of the rest, which is rescaled and solved again.
A last column carries a bound on the error from each round to the next.
"""

import math

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.backends.scipy import matrix_operator
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.cg import conjugate_gradients

FINEST = 1e-14
"""The smallest relative residual that float64 attains reliably."""
FIRM = 1e-8
"""A row may serve as boundary once its own relative error is below this."""
FAINTEST = 1e-280
"""Rows are not scaled down further than this, so that their ratios outlive underflow."""


def march(m: csr_array, norm: float, b: Floats, b_error: Floats) -> tuple[Floats, Floats]:
    """X, and a bound on each row's error, given `norm` ≥ ‖M‖ and such a bound for B."""
    from scipy.sparse.csgraph import dijkstra

    flux = np.column_stack([b, b_error])
    depth = dijkstra(m, indices=np.flatnonzero(flux.any(axis=1)), unweighted=True, min_only=True)
    order = np.argsort(depth, kind="stable")
    m, flux, depth = m[order][:, order], flux[order], depth[order]
    # Each iteration spreads one link further, so this many bound a round's time and its window.
    steps = math.ceil(1.5 * math.log(2 / FINEST) / math.acosh(1 / norm)) + 1

    x = np.zeros_like(flux)
    x[:, -1] = np.inf
    unsettled = np.isfinite(depth)
    first, last, scale = 0, int(np.count_nonzero(depth == 0)), 1.0
    while len(fed := first + np.flatnonzero(flux[first:last].any(axis=1))):
        last = max(last, int(np.searchsorted(depth, depth[fed[-1]] + steps, side="right")))
        window = slice(first, last)
        peak = np.abs(flux[window]).max()
        flux[window] /= peak
        scale = max(scale * peak, FAINTEST)

        keep = diags_array(unsettled[window].astype(float))
        local = keep @ m[window, window] @ keep
        values, error = _solve(local, norm, flux[window], steps)
        height = np.abs(values).max(axis=1)
        firm = height >= min(error / FIRM, height.max() / 2)
        values[:, -1] += 2 * error

        x[window][firm] = scale * values[firm]
        unsettled[window] &= ~firm
        flux[window] += local @ (values * firm[:, None])
        flux[window][firm] = 0
        first += int(unsettled[window].argmax())

    x[order] = x.copy()
    return x[:, :-1], x[:, -1]


def _solve(m: csr_array, norm: float, b: Floats, steps: int) -> tuple[Floats, float]:
    """The solution, and a bound on the error of every entry."""
    spread = matrix_operator(m)
    solution = conjugate_gradients(
        NumpyArithmetic(), lambda x, out=None: spread(x, -1.0, plus=x), b, FINEST, steps
    )
    rounding = 8 * np.finfo(float).eps * np.linalg.norm(solution.x, axis=0)
    residual = np.linalg.norm(solution.residual, axis=0) + rounding
    return solution.x, float(residual.max()) / (1 - norm)
