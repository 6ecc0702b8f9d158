"""Choosing parameters by how well they predict held-out seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.folds import deal, holdable

FOLDS = 5
FEWEST_JUDGES = 6
"""Below this, even a clean sweep by one candidate could be luck (2⁻⁵ < 0.05)."""
ENOUGH_JUDGES = 1000
"""These measure an accuracy to about a point, so further folds are skipped."""


def fit_tuned(
    problem: Problem,
    parameters: Parameters,
    candidates: Mapping[str, Sequence[float]],
    fit: Callable[[Problem, Parameters], Fit],
    stop: Callable[[list[float], int], bool] = lambda accuracies, judges: False,
) -> Fit:
    """Fit with the best combination of candidates. The first wins a draw, or an empty contest.

    `stop` may end the contest early, from the accuracies so far and the number of held-out seeds.
    """
    grid: list[dict[str, Any]] = [
        dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())
    ]
    if {"alpha", "mu"} & candidates.keys():
        parameters = replace(parameters, alpha=None, mu=None)  # two spellings of one parameter
    if len(grid) == 1:
        return fit(problem, replace(parameters, **grid[0]))

    folds = judging_folds(problem, parameters.random_seed)
    judges = sum(map(len, folds))
    tried: list[dict[str, Any]] = []
    for values in grid if folds else ():
        choice = replace(parameters, **values)
        right = sum(hits(problem, fold, fit(problem.trial(fold), choice)) for fold in folds)
        tried.append(values | {"accuracy": right / judges})
        problem.journal.progress(len(tried) / (len(grid) + 1))
        if stop([trial["accuracy"] for trial in tried], judges):
            break
    best = grid[int(np.argmax([trial["accuracy"] for trial in tried] or [0]))]

    chosen = fit(problem, replace(parameters, **best))
    rule = "best accuracy on held-out seeds" if folds else "the default: too few seeds to hold out"
    selection = {"chosen": best, "rule": rule, "held_out": judges, "tried": tried}
    return replace(chosen, notes=chosen.notes | {"selection": selection})


def settled(parameters: Parameters, fit: Fit) -> Parameters:
    """With what was tuned fixed as the fit chose it, so that another fit holds no contest."""
    chosen = fit.notes.get("selection", {}).get("chosen", {})
    cleared = {"alpha": None, "mu": None} if {"alpha", "mu"} & chosen.keys() else {}
    return replace(parameters, **(cleared | chosen))


def judging_folds(problem: Problem, random_seed: int) -> list[Ints]:
    """Positions of seeds to hide, fold by fold."""
    seeds = problem.seeds
    fold_of = np.where(holdable(seeds), deal(problem.graph, seeds, FOLDS, random_seed), -1)
    if np.count_nonzero(fold_of >= 0) < FEWEST_JUDGES:
        return []
    folds: list[Ints] = []
    for fold in np.unique(fold_of[fold_of >= 0]):
        if sum(map(len, folds)) < ENOUGH_JUDGES:
            folds.append(np.flatnonzero(fold_of == fold))
    return folds


def judging_groups(problem: Problem, random_seed: int) -> Ints:
    """Another split of the seeds, for judging what is learnt from the held-out ones."""
    # With no factor in common with FOLDS, it splits even a single fold evenly.
    return deal(problem.graph, problem.seeds, FOLDS - 1, random_seed)


def hits(problem: Problem, hidden: Ints, fit: Fit) -> int:
    """How many of the hidden seeds a fit labels rightly."""
    nodes = problem.seeds.nodes[hidden]
    ranking = Leaders.of(fit.scores[nodes])
    right = (ranking.winner == problem.seeds.classes[hidden]) & fit.reached[nodes] & ~ranking.tied
    return int(right.sum())
