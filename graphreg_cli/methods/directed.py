"""Hubs and authorities (Zhou, Schölkopf and Hofmann, Corollary 5).

    S = γ TᵀT + (1-γ) TTᵀ, where T = Dout^(-1/2) W Din^(-1/2).

TᵀT ties nodes that are linked from the same nodes, and TTᵀ those that link to the same nodes.
Neither is ever formed: one node with 100,000 links would give it 10¹⁰ entries.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, hstack

from graphreg_cli.backends.protocol import Backend, Links, Operator
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods.linear import alpha_candidates, propagate
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root
from graphreg_cli.solvers.diffusion import Coupling
from graphreg_cli.validation.tuning import fit_tuned

GAMMAS = (0.5, 1.0, 0.0)
"""The default, then the other candidates of `--gamma auto`."""


def fit(problem: Problem, parameters: Parameters) -> Fit:
    if not (problem.graph.directed or problem.graph.via):
        problem.journal.warn(
            "undirected-input",
            "the graph is undirected, where --method directed skips every other node of a path;"
            " --method smooth2 is made for it",
        )
    coupling_at = lru_cache(1)(lambda gamma: coupling(problem.backend, gamma))

    def fit_one(chosen: Parameters, trial: Problem) -> Fit:
        return propagate(coupling_at(chosen.gamma), chosen, trial)

    gamma = parameters.gamma
    gammas = GAMMAS if gamma == "auto" else (GAMMAS[0] if gamma is None else gamma,)
    candidates = {"gamma": gammas, "alpha": alpha_candidates(parameters)}
    return fit_tuned(problem, parameters, candidates, fit_one)


def similarity(backend: Backend, gamma: float, hub: Floats, authority: Floats) -> Operator:
    """S, given Dout^(-1/2) and Din^(-1/2). T brings a node the scores of those it links to."""
    t, t_adjoint = backend.operator("out", hub, authority), backend.operator("in", authority, hub)
    terms = (gamma, t_adjoint, t), (1 - gamma, t, t_adjoint)
    return backend.sum_of_products([term for term in terms if term[0] > 0])


def scales(backend: Backend) -> tuple[Floats, Floats]:
    return inverse_root(backend.degrees("out")), inverse_root(backend.degrees("in"))


def groups(backend: Backend, gamma: float) -> Ints:
    """The sets of nodes that chains of S's entries join."""
    shares: dict[Links, float] = {"out": gamma, "in": 1 - gamma}
    return backend.siblings(*(links for links, share in shares.items() if share > 0))


def coupling(backend: Backend, gamma: float) -> Coupling:
    def among(nodes: Ints, alpha: float) -> tuple[csr_array, float]:
        """αS = C Cᵀ, so with an auxiliary row for each hub and authority, M = [0 C; Cᵀ 0]."""
        hub, authority = scales(backend)
        t_rows = diags_array(hub[nodes]) @ backend.rows("out", nodes) @ diags_array(authority)
        t_columns = diags_array(authority[nodes]) @ backend.rows("in", nodes) @ diags_array(hub)
        halves = [math.sqrt(alpha * gamma) * t_columns, math.sqrt(alpha * (1 - gamma)) * t_rows]
        c = hstack(halves, format="csr")
        c.eliminate_zeros()
        c = c[:, np.unique(c.indices)]
        return block_array([[None, c], [c.T, None]], format="csr"), math.sqrt(alpha)

    joined = groups(backend, gamma)
    return Coupling(similarity(backend, gamma, *scales(backend)), joined, among)
