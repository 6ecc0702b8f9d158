"""Solve (I - M) X = B to a small relative error in every row, however tiny the row is.

With M ≥ 0 and ‖M‖ < 1, X decays geometrically with distance from B's support, so one solve gets
only the nearest rows right. Those become the boundary of the rest, which is scaled up and solved
again. A last column carries a bound on the error from each round to the next.
"""

import math
from functools import partial

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.cg import conjugate_gradients
from graphreg_cli.solvers.convergence import FINEST

SETTLED = 1e-8
"""A row is settled, and may serve as boundary, once its relative error is below this."""
FAINTEST = 1e-280
"""Rows are not scaled down further than this, so that the ratios within a row survive underflow."""


def march(m: csr_array, norm: float, b: Floats) -> tuple[Floats, Floats]:
    """X, and a bound on each row's error, given `norm` ≥ ‖M‖.

    `b` is B followed by a column that bounds its error. It may have fewer rows than M: the others
    are then zero, and are left out of the answer too.
    """
    from scipy.sparse.csgraph import dijkstra

    flux = np.pad(b, ((0, m.shape[0] - len(b)), (0, 0)))
    depth = dijkstra(m, indices=np.flatnonzero(flux.any(axis=1)), unweighted=True, min_only=True)
    order = np.argsort(depth, kind="stable")
    m = m[order][:, order]
    flux = flux[order]
    depth = depth[order]
    # Each iteration spreads one link further, so this also bounds the window of rows in a round.
    steps = math.ceil(1.5 * math.log(2 / FINEST) / math.acosh(1 / norm)) + 1

    x = np.zeros_like(flux)
    x[:, -1] = np.inf
    unsettled = np.isfinite(depth)
    first = 0
    last = int(np.count_nonzero(depth == 0))
    scale = 1.0
    while len(sources := first + np.flatnonzero(flux[first:last].any(axis=1))):
        last = max(last, int(np.searchsorted(depth, depth[sources[-1]] + steps, side="right")))
        window = slice(first, last)
        peak = np.abs(flux[window]).max()
        flux[window] /= peak
        scale = max(scale * peak, FAINTEST)

        keep = diags_array(unsettled[window].astype(float))
        local = keep @ m[window, window] @ keep
        system = partial(_identity_minus, local)
        solution = conjugate_gradients(NumpyArithmetic(), system, flux[window], FINEST, steps)
        values = solution.x
        rounding = 8 * np.finfo(float).eps * np.linalg.norm(solution.x, axis=0)
        error = (np.linalg.norm(solution.residual, axis=0) + rounding).max() / (1 - norm)
        height = np.abs(values).max(axis=1)
        settled = height >= min(error / SETTLED, height.max() / 2)
        values[:, -1] += 2 * error

        x[window][settled] = scale * values[settled]
        unsettled[window] &= ~settled
        flux[window] += local @ (values * settled[:, None])
        flux[window][settled] = 0
        first += int(unsettled[window].argmax())

    x = x[np.argsort(order)[: len(b)]]
    return x[:, :-1], x[:, -1]


def _identity_minus(m: csr_array, x: Floats, out: Floats | None = None) -> Floats:
    return np.asarray(x - m @ x)
