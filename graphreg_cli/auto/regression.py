"""Ridge regression on very many features, which may be sparse."""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.cg import conjugate_gradients


def sparse_ridge(
    graph: PreparedGraph, rows: csr_array | Floats, y: Floats, penalty: float, tol: float
) -> Floats:
    """The coefficients."""
    return np.asarray(rows.T @ ridge_dual(graph, rows, y, penalty, tol))


def ridge_dual(
    graph: PreparedGraph,
    rows: csr_array | Floats,
    y: Floats,
    penalty: float,
    tol: float,
    unshared: Floats | float = 0.0,
) -> Floats:
    """One unknown a seed. Centring stands for the intercept.

    Features that only one seed has may be left out, if `unshared` has each seed's sum of squares.
    """
    columns, penalty = rows.T, penalty or 1.0

    def system(x: Floats, out: Floats | None = None) -> Floats:
        centred = x - x.mean(axis=0)
        product = rows @ (columns @ centred) + unshared * centred
        return np.asarray(product - product.mean(axis=0) + penalty * x)

    dual = conjugate_gradients(NumpyArithmetic(), system, y - y.mean(axis=0), tol, graph.max_iter)
    graph.record(dual.convergence)
    return np.asarray(dual.x)
