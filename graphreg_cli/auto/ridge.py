"""Ridge regression, with an intercept. Each column of y is a regression of its own."""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.rowwise import NOISE
from graphreg_cli.solvers.cg import conjugate_gradients


def ridge(x: Floats, y: Floats, penalty: float) -> tuple[Floats, Floats]:
    """For a few hundred features: coefficients, and an intercept that makes the mean prediction 0.

    The penalty is in units of a row's mean squared length.
    """
    mean = x.mean(axis=0, dtype=float)
    x = x - mean
    gram = x.T @ x
    gram += (penalty * np.trace(gram) / len(x) + NOISE) * np.eye(len(gram))
    coefficients = np.linalg.solve(gram, x.T @ y)
    return coefficients.astype(np.float32), (-mean @ coefficients).astype(np.float32)


def ridge_dual(
    graph: PreparedGraph,
    rows: csr_array | Floats,
    y: Floats,
    penalty: float,
    tol: float,
    unshared: Floats | float = 0.0,
) -> Floats:
    """For very many features: one unknown for each row. The coefficients are rowsᵀ times these.

    Features that only one row has may be left out, if `unshared` has each row's sum of squares.
    """
    transposed, penalty = rows.T, penalty or 1.0

    def system(x: Floats, out: Floats | None = None) -> Floats:
        centred = x - x.mean(axis=0)
        product = rows @ (transposed @ centred) + unshared * centred
        return np.asarray(product - product.mean(axis=0) + penalty * x)

    found = conjugate_gradients(NumpyArithmetic(), system, y - y.mean(axis=0), tol, graph.max_iter)
    graph.record(found.convergence)
    return np.asarray(found.x)
