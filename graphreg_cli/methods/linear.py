"""What `directed` and `smooth2` share: F = K Y, where K = (1-α) (I - αS)⁻¹."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, ratio
from graphreg_cli.solvers.certified import ScoreColumns, certify
from graphreg_cli.solvers.diffusion import MAX_ITER, Coupling, Diffusion
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.solvers.marching import march

TOL, TRIAL_TOL = 1e-6, 1e-5
"""A trial on a few nodes may start more roughly, as their labels are certified all the same. A
still rougher start would cost more, since most trials would then need a second solve."""
ALPHAS = (0.9, 0.99, 0.5, 0.1)
"""The default, then the other candidates of `--alpha auto`."""
ROW_TOL = VALUE_TOL = 1e-12
ROW_PRECISION = 1e-4
"""In a row of K, a bound holds the two best scores to this relative error. They do far better."""


def alpha_candidates(parameters: Parameters) -> tuple[float, ...]:
    alpha = parameters.as_alpha
    return ALPHAS if alpha == "auto" else (alpha or ALPHAS[0],)


def propagate(coupling: Coupling, parameters: Parameters, problem: Problem) -> Fit:
    alpha, gamma = parameters.alpha, parameters.gamma
    assert isinstance(alpha, float) and not isinstance(gamma, str)
    are_numbers = problem.seeds.values is not None
    tol = parameters.tol or (
        VALUE_TOL if are_numbers else TOL if problem.asked is None else TRIAL_TOL
    )
    max_iter = parameters.max_iter or MAX_ITER
    settings = Settings(
        gamma=gamma, alpha=alpha, mu=(1 - alpha) / alpha, tol=tol, max_iter=max_iter
    )
    diffusion = Diffusion(problem.backend, coupling.apply, alpha, max_iter, problem.solver)
    if are_numbers:
        return _weighted_means(coupling, diffusion, problem, settings)
    calls = problem.graph.size if problem.asked is None else len(problem.asked)
    columns = ScoreColumns(
        diffusion, problem.seeds, problem.needs_scores, problem.journal.progress, calls
    )
    estimate = columns.estimate(tol)
    estimate.convergence.require()

    reached = problem.seeded(coupling.groups)
    unlabelled = reached.copy()
    if problem.asked is not None:
        unlabelled &= np.isin(np.arange(len(reached)), problem.asked)
    unlabelled[problem.seeds.nodes] = False
    estimate, undecided = certify(columns, coupling, estimate, unlabelled)
    return Fit(
        problem,
        estimate.scores,
        estimate.leaders,
        reached,
        settings,
        replace(
            estimate.convergence, tol=tol, iterations=columns.iterations, history=columns.history
        ),
        undecided,
        contributions=partial(contributions, problem, coupling, alpha),
    )


def _weighted_means(
    coupling: Coupling, diffusion: Diffusion, problem: Problem, settings: Settings
) -> Fit:
    """K(s · y) / K(s), where s marks the seeds. K y alone would count other nodes as zeros."""
    backend, seeds, values = problem.backend, problem.seeds, problem.seeds.numbers
    low = values.min()
    span = np.ptp(values) or 1
    given = backend.scatter(seeds.nodes, np.c_[(values - low) / span, np.ones(len(seeds))])
    solution = diffusion.solve(given, settings.tol)
    solution.convergence.require()
    sums, reached = backend.get(solution.x), problem.seeded(coupling.groups)
    error = settings.tol * np.sqrt(len(seeds)) / (1 - diffusion.alpha)
    is_faint = reached & (sums[:, 1] < min(error / ROW_PRECISION, 0.5))  # a seed has at least 1
    if len(faint := np.flatnonzero(is_faint)):  # these are solved again, from the others
        sums[faint] = 0
        flux = backend.gather(coupling.apply(backend.put(sums), diffusion.alpha), faint)
        sums[faint] = march(*coupling.among(faint, diffusion.alpha), np.c_[flux, 0 * faint])[0]
    scores = low + span * ratio(sums[:, :1], sums[:, 1:]).clip(0, 1)
    parts = partial(contributions, problem, coupling, diffusion.alpha)
    leaders = Leaders.of(scores)
    return Fit(
        problem, scores, leaders, reached, settings, solution.convergence, contributions=parts
    )


def contributions(problem: Problem, coupling: Coupling, alpha: float, node: int) -> Floats:
    """What each seed adds to a node's scores. K is symmetric, so one solve gives the node's row."""
    backend, seeds, groups = problem.backend, problem.seeds, coupling.groups
    strengths = seeds.strengths * (groups[seeds.nodes] == groups[node])
    if not strengths.any():
        return np.zeros(len(seeds))
    unit = backend.scatter(np.array([node]), np.ones((1, 1)))
    solution = Diffusion(backend, coupling.apply, alpha).solve(unit, ROW_TOL)
    parts = (1 - alpha) * strengths * backend.gather(solution.x, seeds.nodes)[:, 0]

    # K has norm at most 1, so its row errs by no more than the residual.
    error = max(solution.convergence.reached, ROW_TOL) * np.linalg.norm(strengths)
    totals = np.bincount(seeds.classes, parts)[np.unique(seeds.classes[strengths > 0])]
    if error > ROW_PRECISION * np.sort(totals)[-2:][0]:
        parts = (1 - alpha) * strengths * _faint_row(coupling, alpha, node)[seeds.nodes]
    return np.asarray(np.maximum(parts, 0))


def _faint_row(coupling: Coupling, alpha: float, node: int) -> Floats:
    """The node's row of (I - αS)⁻¹, with a small relative error however far it has faded."""
    group = np.flatnonzero(coupling.groups == coupling.groups[node])
    m, norm = coupling.among(group, alpha)
    source = np.zeros((len(group), 2))
    row = np.zeros(len(coupling.groups))
    source[np.searchsorted(group, node), 0] = 1
    row[group] = march(m, norm, source)[0][:, 0]
    return row
