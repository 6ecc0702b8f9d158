"""Solve (G - W) U = B however uneven the weights are, with a bound on each node's error.

Think of an electrical network, in which W holds conductances, B currents and U potentials. Summing
a degree rounds a node's weakest links away, so here the matrix is applied edge by edge, as flows.
Each pass of iterative refinement solves for the current that the earlier passes left over.

One node in each component is grounded. The inverse then has no negative entry, and so turns a bound
on the current that is unaccounted for into a bound on the error.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, triu

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.multilevel import nested_clusters, solve_multilevel
from graphreg_cli.solvers.thin import factorised

PASS_TOL = 1e-4
MAX_PASSES = 16


def solve_grounded(
    weights: csr_array, ground: Ints, order: Ints | None, b: Floats, tol: float, max_iter: int
) -> tuple[Floats, Floats, Convergence]:
    """U, which is 0 at the `ground` nodes, and a bound on the error in each of its rows.

    Given a thin graph's `order` of elimination, each pass uses sparse factors and no iteration.
    """
    edges = triu(weights, 1, format="coo")
    identity = eye_array(len(b), format="csr")
    incidence = identity[edges.row] - identity[edges.col]
    degrees = weights.sum(axis=1)
    leak = np.zeros(len(b))
    leak[ground] = np.where(degrees > 0, degrees, 1)[ground]
    if order is None:
        diagonal = (degrees + leak)[:, None]
        clusters = [nested_clusters(weights, leak)]
    else:
        inverse = factorised(diags_array(degrees + leak) - weights, order)

    def flows(u: Floats) -> Floats:
        return np.asarray(edges.data[:, None] * (incidence @ u))

    def outflow(x: Floats, out: Floats | None = None) -> Floats:
        return np.asarray(incidence.T @ flows(x) + leak[:, None] * x)

    def refine(currents: Floats) -> tuple[Floats, Floats, Convergence]:
        """One column's potentials, and the most current that they may leave over at each node."""
        u = np.zeros_like(currents)
        left = currents.copy()
        moved = np.abs(currents)
        steps = 0
        for _ in range(MAX_PASSES):
            change, products = (
                solve_multilevel(
                    NumpyArithmetic(),
                    outflow,
                    diagonal,
                    clusters,
                    left.copy(),
                    PASS_TOL,
                    max_iter - steps,
                )
                if order is None
                else (inverse(left), 1)
            )
            u += change
            # If this were recomputed from u, its rounding would drive large flows on heavy edges.
            left -= outflow(change)
            moved += abs(incidence).T @ np.abs(flows(change))
            steps += products
            reached = float(np.abs(left).sum() / (np.abs(currents).sum() or 1))
            if reached <= ROUNDING or steps >= max_iter:
                break
        convergence = Convergence("residual", reached, tol, steps)
        convergence.require()
        return u, np.abs(left) + ROUNDING * moved, convergence

    columns, left_over, convergences = zip(*map(refine, b.T[:, :, None]), strict=True)
    u, bound = np.hstack(columns), refine(np.max(left_over, axis=0))[0][:, 0]
    error = 2 * np.abs(bound) + ROUNDING * np.abs(u).max(axis=1)
    return u, error, max(convergences, key=lambda each: each.reached)
