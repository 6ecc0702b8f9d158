"""Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020): seeds are sources, not fixed values.

    (G - W) U = B, where B holds the seeds' rows of Y less their mean, and Σ g(v) U(v) = 0.

Both the mean and the sum are taken in each component, or there would be no solution.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.arrays import Floats, Ints
from graphreg_cli.graph.types import Seeds
from graphreg_cli.methods import smooth2
from graphreg_cli.methods.diffusion import MAX_ITER, Diffusion, class_blocks, inverse_root
from graphreg_cli.methods.linear import TOL
from graphreg_cli.methods.parameters import Parameters
from graphreg_cli.methods.ranking import Ranking
from graphreg_cli.methods.types import Fit, Problem
from graphreg_cli.solvers.convergence import Convergence


def fit(problem: Problem, parameters: Parameters) -> Fit:
    backend, seeds, size = problem.backend, problem.seeds, problem.graph.size
    tol, max_iter = parameters.tol or TOL, parameters.max_iter or MAX_ITER
    # With V = G^(1/2) U the equation is (I - S) V = G^(-1/2) B. Conjugate gradients never leave
    # the range of I - S, where every V is orthogonal to √g, which is the condition on the sum.
    laplacian = Diffusion(backend, smooth2.similarity(backend), 1.0, max_iter, problem.solver)
    scale = inverse_root(backend.degrees("both"))[:, None]
    components = backend.components()
    shares = _class_shares(seeds, components)
    strength = np.bincount(seeds.nodes, seeds.strengths, size)
    unanimous = np.flatnonzero((np.diff(shares.indptr) == 1)[components])
    seeded = np.unique(seeds.nodes)

    scores = np.empty((size, len(seeds.names) * problem.needs_scores))
    ranking, convergence = Ranking.blank(size), Convergence("residual", 0.0, tol, 0)
    for classes in class_blocks(size, len(seeds.names)):
        share = shares[:, classes.start : classes.stop]
        b = seeds.indicator(size, classes)
        b[seeded] -= strength[seeded, None] * share[components[seeded]].toarray()
        b[unanimous] = 0
        solution = laplacian.solve(backend.put(scale * b), tol, progress=problem.journal.progress)
        solution.convergence.require()

        u: Floats = scale * backend.get(solution.x)
        # Where all seeds agree, U is 0 and says nothing. That class takes the component.
        u[unanimous] = share[components[unanimous]].toarray()
        ranking.enter(u, classes.start)
        if problem.needs_scores:
            scores[:, classes.start : classes.stop] = u
        convergence = convergence.then(solution.convergence)

    used = {"tol": tol, "max_iter": max_iter}
    return Fit(scores, problem.seeded(components), used, convergence, ranking=ranking, signed=True)


def _class_shares(seeds: Seeds, components: Ints) -> csr_array:
    """A row a component: the share of its seeds' strength that each class has."""
    home = components[seeds.nodes]
    share = seeds.strengths / np.bincount(home, seeds.strengths)[home]
    return csr_array((share, (home, seeds.classes)), shape=(len(components), len(seeds.names)))
