"""p-smoothness (Zhou and Schölkopf, eqs. 3.1 and 3.12), one class against the rest.

A class's column minimises Σᵥ ‖∇f‖(v)^p / p + μ/2 ‖f - y‖², where y is 1 at its seeds and -1 at all
other seeds. With two classes the columns are f and -f.

`smooth1` (eq. 3.5) is p = 1: its scores are flat in a cluster and jump at its rim.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphreg_cli.backends.edges import WIDEST, Edges
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Fit, Selection, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import in_parallel, row_ranges, thread_count
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.solvers.newton import Minimum, Objective, minimise
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.tuning import fit_tuned

EPSILON = 1e-10
TOL = 1e-12
MAX_ITER = 500

VALUE_EPSILON, VALUE_TOL, VALUE_MUS = 1e-4, 1e-8, (10.0, 1.0, 0.1)
"""For numbers. With a tiny ε, the seeds would be spikes on a field that is flat everywhere else."""
UNLABELLED_FIDELITY = 1e-7
"""This trace of μ keeps the problem strictly convex."""

HELD_OUT_RATIOS = (0.1, 1, 0.01, 1e-3, 1e-4)
"""Candidates for μ, over the graph's stiffness far from the seeds. The first wins a draw."""
FEW_SEED_RATIOS = (1, 0.1, 0.01, 1e-3, 1e-4, 1e-5)
TRIAL_TOL = 1e-9
"""Enough to compare candidates."""
SAMPLED_CLASSES, SAMPLED_SEEDS = 4, 2000
EVEN_ENOUGH = 0.9
"""A μ has not collapsed if it keeps this share of the most classes that any candidate uses."""
EDGES_FOR_THREADS = 50_000
"""With fewer, threads only wait for each other."""
NODES_AT_ONCE = 2_000_000


def fit(problem: Problem, parameters: Parameters) -> Fit:
    if problem.seeds.values is not None:
        return _fit_numbers(problem, parameters)
    mu = parameters.as_mu
    parameters = replace(
        parameters,
        alpha=None,
        mu=None,
        p=parameters.p or 1.0,
        epsilon=parameters.epsilon or EPSILON,
    )
    edges = Edges(*problem.backend.symmetric())
    if isinstance(mu, float):
        return _solve(edges, problem, replace(parameters, mu=mu))
    if hold_out(problem, parameters.random_seed):
        return _by_held_out_seeds(edges, problem, parameters)
    return _smoothest_uncollapsed(edges, problem, parameters)


def _fit_numbers(problem: Problem, parameters: Parameters) -> Fit:
    """f / √g estimates the standardised numbers, and only the seeds are held to theirs."""
    edges = Edges(*problem.backend.symmetric())
    mu = parameters.as_mu
    p = parameters.p or 1.0
    epsilon = parameters.epsilon or VALUE_EPSILON
    tol, max_iter = parameters.tol or VALUE_TOL, parameters.max_iter or MAX_ITER

    def solve(chosen: Parameters, trial: Problem) -> Fit:
        nodes, values, mu = trial.seeds.nodes, trial.seeds.numbers, chosen.mu
        assert isinstance(mu, float)
        mean = values.mean()
        deviation = values.std() or 1
        degrees = trial.backend.degrees("both")[:, None]
        y = np.zeros_like(degrees)
        fidelity = np.full_like(degrees, UNLABELLED_FIDELITY)
        y[nodes, 0] = (values - mean) / deviation
        fidelity[nodes] = 1
        objective = Objective(edges, p, mu, epsilon, fidelity[edges.order])
        root = np.sqrt(np.where(degrees > 0, degrees, 1))
        found = minimise(objective, y * root, tol, max_iter)
        scores = mean + deviation * found.f / root
        reached = trial.seeded(trial.backend.components())
        used = Settings(p=p, mu=mu, alpha=1 / (1 + mu), epsilon=epsilon, tol=tol, max_iter=max_iter)
        return Fit(trial, scores, Leaders.of(scores), reached, used, found.convergence)

    return fit_tuned(
        problem, parameters, {"mu": (mu,) if isinstance(mu, float) else VALUE_MUS}, solve
    )


def _candidates(ratios: Sequence[float], parameters: Parameters) -> list[float]:
    """Far from the seeds the problem is 2-smoothness with every weight times ‖∇f‖^(p-2).

    There the flux ‖∇f‖^(p-1) is about 0.01, unless ε keeps the variation larger.
    """
    p, epsilon = parameters.p, parameters.epsilon
    assert p is not None and epsilon is not None
    variation = min(1.0, math.sqrt(epsilon + (0.01 ** (2 / (p - 1)) if p > 1 else 0)))
    return [float(f"{ratio * variation ** (p - 2):.1g}") for ratio in ratios]


def _by_held_out_seeds(edges: Edges, problem: Problem, parameters: Parameters) -> Fit:
    mus = _candidates(HELD_OUT_RATIOS, parameters)
    latest: dict[bytes, Floats] = {}
    # On a large graph, the first few classes are a sample of all, if they have the seeds for it.
    counts = problem.seeds.counts
    enough = 1 + int(np.searchsorted(counts.cumsum(), SAMPLED_SEEDS))
    is_large = problem.graph.edges >= sizes.PRUNED_FROM_EDGES
    tried = min(len(counts), max(SAMPLED_CLASSES, enough) if is_large else len(counts))

    def solve(choice: Parameters, trial: Problem) -> Fit:
        if trial is problem:  # from cold, as if the chosen μ had been given
            latest.clear()
            return _solve(edges, problem, choice)
        fold = trial.seeds.nodes.tobytes()
        choice = replace(choice, tol=choice.tol or TRIAL_TOL)
        found = _solve(edges, trial, choice, latest.get(fold), tried)
        latest[fold] = found.scores
        return found

    def is_last(place: int, gain: float, is_clear: bool) -> bool:
        """A smaller μ costs more. It is no cure after a clear loss, or on a large graph any."""
        return mus[place] < mus[0] and gain <= 0 and (is_clear or is_large)

    return fit_tuned(problem, parameters, {"mu": mus}, solve, is_last, tried)


def _smoothest_uncollapsed(edges: Edges, problem: Problem, parameters: Parameters) -> Fit:
    """With no seed to spare, a collapse can still be seen: it leaves fewer classes in use."""
    mus = _candidates(FEW_SEED_RATIOS, parameters)
    quiet = replace(problem, journal=Journal(), needs_scores=False)
    in_use = {}
    for mu in mus:
        in_use[mu] = _classes_in_use(_solve(edges, quiet, replace(parameters, mu=mu)))
        problem.journal.progress(len(in_use) / (len(mus) + 1))
    best = min(mu for mu in mus if in_use[mu] >= EVEN_ENOUGH * max(in_use.values()))

    chosen = _solve(edges, problem, replace(parameters, mu=best))
    rule = "the smallest mu that does not collapse: too few seeds to hold out"
    tried = [{"mu": mu, "classes_in_use": count} for mu, count in in_use.items()]
    return replace(chosen, selection=Selection({"mu": best}, rule, 0, tried))


def _classes_in_use(found: Fit) -> float:
    """k if the reached nodes are spread evenly over k classes, and all are labelled."""
    won = np.bincount(found.leaders.winner[found.decided]).astype(float)
    return float(won.sum() ** 3 / (won @ won * found.reached.sum())) if won.any() else 0.0


def _solve(
    edges: Edges,
    problem: Problem,
    parameters: Parameters,
    start: Floats | None = None,
    tried: int = 0,
) -> Fit:
    """If so many classes are only `tried`, to compare candidates, no score is doubted."""
    sharp = not tried
    p, mu, epsilon = parameters.p, parameters.mu, parameters.epsilon
    assert p is not None and epsilon is not None and isinstance(mu, int | float)
    tol, max_iter = parameters.tol or TOL, parameters.max_iter or MAX_ITER
    objective = Objective(edges, p, mu, epsilon)
    seeds = problem.seeds
    components = problem.backend.components()
    size = problem.graph.size
    classes = len(seeds.names)
    mirrored = _mirrored(seeds)
    strengths = seeds.strengths
    if seeds.balanced:
        strengths = _balanced_strengths(problem, components, objective)

    scores = np.empty((size, (tried or classes) * problem.needs_scores))
    leaders = Leaders.blank_like(scores)
    convergence = Convergence("gap", 0.0, tol, 0)
    error = 0.0
    groups = _groups(1 if mirrored else tried or classes)

    def minimum_of(group: range) -> Minimum:
        guess = None if start is None else start[:, group]
        return minimise(
            objective, _targets(seeds, strengths, size, group), tol, max_iter, guess, sharp
        )

    for batch in row_ranges(len(groups), _groups_at_once(edges)):
        for group, minimum in zip(
            groups[batch], in_parallel(minimum_of, groups[batch]), strict=True
        ):
            error = max(error, minimum.error * sharp)
            convergence = convergence.then(minimum.convergence)
            convergence.require()
            # 0 - f, because -f would turn a score of 0 into -0.
            f = np.hstack([minimum.f, 0 - minimum.f]) if mirrored else minimum.f
            leaders.enter(f, group.start)
            if problem.needs_scores:
                scores[:, group.start : group.start + f.shape[1]] = f
            problem.journal.progress(group.stop / groups[-1].stop)

    used = Settings(p=p, mu=mu, alpha=1 / (1 + mu), epsilon=epsilon, tol=tol, max_iter=max_iter)
    reached = problem.seeded(components)
    undecided = leaders.in_doubt(error * reached)
    return Fit(problem, scores, leaders, reached, used, convergence, undecided, signed=True)


def _mirrored(seeds: Seeds) -> bool:
    """Whether the second column is the first's negative, and so needs no solve."""
    return len(seeds.names) == 2 and seeds.node_count == len(seeds)


def _groups(classes: int) -> list[range]:
    """Classes that share their passes over the edges, in groups of about one size."""
    count = max(math.ceil(classes / WIDEST), min(2, classes // 2))
    return [range(classes * i // count, classes * (i + 1) // count) for i in range(count)]


def _groups_at_once(edges: Edges) -> int:
    """Each takes a thread, and memory of its own."""
    if edges.weights.nnz < EDGES_FOR_THREADS:
        return 1
    return min(thread_count(), max(1, NODES_AT_ONCE // edges.weights.shape[0]))


def _targets(seeds: Seeds, strengths: Floats, size: int, classes: range) -> Floats:
    y = np.zeros((size, len(classes)))
    np.minimum.at(y, seeds.nodes, -strengths[:, None])
    own = np.isin(seeds.classes, classes)
    y[seeds.nodes[own], seeds.classes[own] - classes.start] = strengths[own]
    return y


def _balanced_strengths(problem: Problem, components: Ints, objective: Objective) -> Floats:
    """Each seed's |y|, such that no class outweighs another.

    Smoothing keeps Σ √g · f in each component, so there every class is given the same sum. Below
    p = 2 a strong seed would keep most of its share as a spike, so all are made too weak for that.
    """
    seeds, p = problem.seeds, objective.p
    home = np.unique(components[seeds.nodes], return_inverse=True)[1]
    team = np.unique(home * len(seeds.names) + seeds.classes, return_inverse=True)[1]
    degrees = problem.backend.degrees("both")[seeds.nodes]
    strengths = 1 / np.bincount(team, np.sqrt(np.where(degrees > 0, degrees, 1)))[team]
    strongest = np.zeros(len(seeds))
    np.maximum.at(strongest, home, strengths)
    spikeless = max(objective.mu, 1) ** (-1 / (2 - p)) if p < 2 else 1
    return strengths / strongest[home] * min(1.0, max(spikeless, math.sqrt(objective.epsilon)))
