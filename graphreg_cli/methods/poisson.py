"""Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020): seeds are sources, not fixed values.

    (G - W) U = B, where B holds the seeds' rows of Y less their mean, and Σ g(v) U(v) = 0.

Both the mean and the sum are taken in each component, or there would be no solution.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Seeds
from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.methods.laplacian import Laplacian
from graphreg_cli.methods.linear import TOL
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import MAX_ITER, class_blocks
from graphreg_cli.solvers.leaders import Leaders


def fit(problem: Problem, parameters: Parameters) -> Fit:
    backend, seeds, size = problem.backend, problem.seeds, problem.graph.size
    tol, max_iter = parameters.tol or TOL, parameters.max_iter or MAX_ITER
    components = backend.components()
    laplacian = Laplacian(problem, components, tol, max_iter)
    shares = _class_shares(seeds, components)
    strength = np.bincount(seeds.nodes, seeds.strengths, size)
    unanimous = np.flatnonzero((np.diff(shares.indptr) == 1)[components])

    scores = np.empty((size, len(seeds.names) * problem.needs_scores))
    ranking, convergence = Leaders.blank(size), Convergence("residual", 0.0, tol, 0)
    error = np.zeros(size)
    for classes in class_blocks(size, len(seeds.names)):
        share = shares[:, classes.start : classes.stop]
        b, (seeded, y) = np.zeros((size, len(classes))), seeds.rows(classes)
        b[seeded] = y - strength[seeded, None] * share[components[seeded]].toarray()
        b[unanimous] = 0
        u, own_error, own_convergence = laplacian.solve(b)
        np.maximum(error, own_error, out=error)
        # Where all seeds agree, U is 0 and says nothing. That class takes the component.
        u[unanimous] = share[components[unanimous]].toarray()
        ranking.enter(u, classes.start)
        if problem.needs_scores:
            scores[:, classes.start : classes.stop] = u
        convergence = convergence.then(own_convergence)

    used = {"tol": tol, "max_iter": max_iter}
    undecided = np.flatnonzero((ranking.margin < 2 * error) & ~ranking.tied)
    reached = problem.seeded(components)
    return Fit(scores, reached, used, convergence, {}, ranking, undecided, signed=True)


def _class_shares(seeds: Seeds, components: Ints) -> csr_array:
    """A row a component: the share of its seeds' strength that each class has."""
    home = components[seeds.nodes]
    share = seeds.strengths / np.bincount(home, seeds.strengths)[home]
    return csr_array((share, (home, seeds.classes)), shape=(len(components), len(seeds.names)))
