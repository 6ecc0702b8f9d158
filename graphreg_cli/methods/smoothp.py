"""p-smoothness (Zhou and Schölkopf, eqs. 3.1 and 3.12), one class against the rest.

A class's column minimises Σᵥ ‖∇f‖(v)^p / p + μ/2 ‖f - y‖², where y is 1 at its seeds and -1 at all
other seeds. With two classes the columns are f and -f.
"""

import math
from collections.abc import Iterator

import numpy as np

from graphreg_cli.arrays import Floats
from graphreg_cli.backends.edges import Edges, edges_for
from graphreg_cli.methods.parameters import Parameters
from graphreg_cli.methods.ranking import Ranking
from graphreg_cli.methods.tuning import fit_tuned
from graphreg_cli.methods.types import Fit, Problem
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.newton import Objective, minimise

EPSILON = 1e-10
TOL = 1e-12
"""Labels hang on variations of order √ε, and the gap bounds only the square of the error."""
MAX_ITER = 500


def fit(problem: Problem, parameters: Parameters) -> Fit:
    assert parameters.p is not None
    p, epsilon, mu = parameters.p, parameters.epsilon or EPSILON, parameters.as_mu
    mus = (mu,) if isinstance(mu, int | float) else mu_candidates(p, epsilon)
    edges = edges_for(problem.graph.weights, problem.graph.directed, len(mus))
    return fit_tuned(problem, parameters, {"mu": mus}, lambda *trial: _fit(edges, *trial))


def mu_candidates(p: float, epsilon: float) -> tuple[float, ...]:
    variation = math.sqrt(epsilon + (0.01 ** (2 / (p - 1)) if p > 1 else 0))
    return tuple(float(f"{r * variation ** (p - 2):.1g}") for r in (0.1, 0.01, 0.001))


def _fit(edges: Edges, problem: Problem, parameters: Parameters) -> Fit:
    p, mu, epsilon = parameters.p, parameters.as_mu, parameters.epsilon or EPSILON
    tol, max_iter = parameters.tol or TOL, parameters.max_iter or MAX_ITER
    assert p is not None and isinstance(mu, int | float)
    objective = Objective(edges, p, mu, epsilon)
    size, classes = problem.graph.size, len(problem.seeds.names)

    scores = np.empty((size, classes * problem.needs_scores))
    ranking, convergence = Ranking.blank(size), Convergence("gap", 0.0, tol, 0)
    for number, y in enumerate(_targets(problem)):
        minimum = minimise(objective, y, tol, max_iter)
        convergence = convergence.then(minimum.convergence)
        convergence.require()
        f = np.column_stack([minimum.f, 0 - minimum.f] if classes == 2 else [minimum.f])
        ranking.enter(f, number)
        if problem.needs_scores:
            scores[:, number : number + f.shape[1]] = f
        problem.journal.progress((number + 1) / classes)

    reached = problem.seeded(problem.backend.components())
    used = {"p": p, "mu": mu, "alpha": 1 / (1 + mu), "epsilon": epsilon}
    used |= {"tol": tol, "max_iter": max_iter}
    return Fit(scores, reached, used, convergence, ranking=ranking, signed=True)


def _targets(problem: Problem) -> Iterator[Floats]:
    """Each class's y. Of two, the second is the first's negative and is left out."""
    seeds = problem.seeds
    strengths = seeds.strengths
    for number in range(1 if len(seeds.names) == 2 else len(seeds.names)):
        signed = np.where(seeds.classes == number, strengths, -strengths)
        yield np.bincount(seeds.nodes, signed, problem.graph.size)
