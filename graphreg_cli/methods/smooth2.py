"""2-smoothness (Zhou and Schölkopf, eq. 3.4): linked nodes should have like scores.

S = G^(-1/2) W G^(-1/2), where W is made symmetric and G holds its degrees.
"""

from functools import partial

from scipy.sparse import csr_array, diags_array

from graphreg_cli.backends.protocol import Backend, Operator
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods.linear import alpha_candidates, propagate
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Ints, inverse_root
from graphreg_cli.solvers.diffusion import Coupling
from graphreg_cli.validation.tuning import fit_tuned


def fit(problem: Problem, parameters: Parameters) -> Fit:
    fit_one = partial(propagate, coupling(problem.backend))
    return fit_tuned(problem, parameters, {"alpha": alpha_candidates(parameters)}, fit_one)


def similarity(backend: Backend) -> Operator:
    """S."""
    scale = inverse_root(backend.degrees("both"))
    return backend.operator("both", scale, scale)


def coupling(backend: Backend) -> Coupling:
    def among(nodes: Ints, alpha: float) -> tuple[csr_array, float]:
        w = backend.rows("out", nodes)[:, nodes]
        scale = diags_array(inverse_root(backend.degrees("both")[nodes]))
        return alpha * (scale @ (w + w.T if backend.directed else w) @ scale), alpha

    return Coupling(similarity(backend), backend.components(), among)
