"""Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020): seeds are sources, not fixed values.

    (G - W) U = B, where B holds the seeds' rows of Y less their mean, and Σ g(v) U(v) = 0.

Both the mean and the sum are taken in each component, or there would be no solution.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods.linear import TOL
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import MAX_ITER, class_blocks
from graphreg_cli.solvers.laplacian import Laplacian
from graphreg_cli.solvers.leaders import Leaders

ROW_TOL = 1e-8


def fit(problem: Problem, parameters: Parameters) -> Fit:
    if not isinstance(problem.target, Members):
        return _solve(problem, parameters)
    # Sources need a sink, so all other nodes form a second class.
    everyone = problem.seeds.against(np.arange(problem.graph.size))
    found = _solve(problem.with_seeds(everyone), parameters)
    reached = problem.seeded(problem.backend.components())
    return Fit(
        problem,
        found.scores[:, :1],
        found.leaders,
        reached,
        found.settings,
        found.convergence,
        signed=True,
    )


def _solve(problem: Problem, parameters: Parameters) -> Fit:
    backend, seeds, size = problem.backend, problem.seeds, problem.graph.size
    tol, max_iter = parameters.tol or TOL, parameters.max_iter or MAX_ITER
    laplacian = Laplacian(backend, tol, max_iter, problem.journal, problem.solver)
    groups = problem.seeded_groups(laplacian.components)
    shares = _class_shares(seeds, groups[seeds.nodes])
    unanimous = by_rows((np.diff(shares.indptr) == 1).take, groups)
    strength = np.bincount(np.unique_inverse(seeds.nodes).inverse_indices, seeds.strengths)

    scores = backend.blank(len(seeds.names) * problem.needs_scores)
    error = backend.blank()
    leaders = Leaders.blank_like(error)
    convergence = Convergence.unsolved(tol)
    for classes in class_blocks(size, len(seeds.names)):
        share = shares[:, classes.start : classes.stop].toarray()
        b = backend.blank(len(classes))
        seeded, y = seeds.rows(classes)
        b[seeded] = y - strength[:, None] * share[groups[seeded]]
        b[unanimous] = 0
        u, own_error, own_convergence = laplacian.solve(b)
        np.maximum(error, own_error, out=error)
        # Where all seeds agree, U is 0 and says nothing. That class takes the component.
        u[unanimous] = by_rows(partial(share.take, axis=0), groups[unanimous])
        leaders.enter(u, classes.start)
        if problem.needs_scores:
            scores[:, classes.start : classes.stop] = u
        convergence = convergence.then(own_convergence)

    return Fit(
        problem,
        scores,
        leaders,
        groups > 0,
        Settings(tol=tol, max_iter=max_iter),
        convergence,
        undecided=np.flatnonzero((leaders.margin < 2 * error) & ~leaders.tied),
        signed=True,
        contributions=partial(_contributions, problem),
    )


def _contributions(problem: Problem, node: int) -> Floats | None:
    """A seed counts by how much closer it is than the average seed."""
    seeds = problem.seeds
    laplacian = Laplacian(problem.backend, ROW_TOL, MAX_ITER, problem.journal)
    home = laplacian.components == laplacian.components[node]
    near = seeds.subset(home[seeds.nodes])
    if np.count_nonzero(near.counts) < 2 or near.node_count < 2:  # then nothing was solved
        return None
    # A current from the node drains by degree, as the scores have a degree-weighted mean of 0.
    current = -laplacian.degrees * home / laplacian.degrees[home].sum()
    current[node] += 1
    potential = laplacian.solve(current[:, None])[0][seeds.nodes, 0]
    strengths = seeds.strengths * home[seeds.nodes]
    return np.asarray(strengths * (potential - np.average(potential, weights=strengths)))


def _class_shares(seeds: Seeds, home: Ints) -> csr_array:
    """A row for each component that is some seed's home: each class's share of their strength."""
    share = seeds.strengths / np.bincount(home, seeds.strengths)[home]
    return csr_array((share, (home, seeds.classes)), shape=(home.max() + 1, len(seeds.names)))
