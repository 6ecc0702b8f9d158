"""Choosing parameters by how well they predict held-out seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from graphreg_cli.fitting.fit import Fit, Selection
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.validation.folds import held_out_scores, hidden_count, hold_out


def fit_tuned(
    problem: Problem,
    parameters: Parameters,
    candidates: Mapping[str, Sequence[float]],
    fit: Callable[[Parameters, Problem], Fit],
    stop: Callable[[list[float], int], bool] = lambda accuracies, hidden: False,
) -> Fit:
    """Fit with the best combination of candidates. The first wins a draw, or if none is tried.

    `stop` may end the search early, from the accuracies so far and the number of hidden seeds.
    """
    grid = [dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())]
    if len(grid) == 1:
        return fit(_fixed(parameters, grid[0]), problem)

    folds = hold_out(problem, parameters.random_seed)
    hidden, accuracies = hidden_count(folds), list[float]()
    for values in grid if folds else ():
        scores = held_out_scores(folds, partial(fit, _fixed(parameters, values)))
        accuracies.append(scores.hits(problem.seeds) / hidden)
        problem.journal.progress(len(accuracies) / (len(grid) + 1))
        if stop(accuracies, hidden):
            break
    best = grid[int(np.argmax(accuracies or [0]))]
    rule = "best accuracy on held-out seeds" if folds else "the default: too few seeds to hold out"
    tried = [values | {"accuracy": a} for values, a in zip(grid, accuracies, strict=False)]
    chosen = fit(_fixed(parameters, best), problem)
    return replace(chosen, selection=Selection(best, rule, hidden, tried))


def as_chosen(parameters: Parameters, fit: Fit) -> Parameters:
    """With what was tuned fixed as the fit chose it, so that another fit does not search again."""
    return _fixed(parameters, fit.selection.chosen) if fit.selection else parameters


def _fixed(parameters: Parameters, values: dict[str, Any]) -> Parameters:
    """Every search includes α or μ, which are two spellings of one parameter."""
    return replace(replace(parameters, alpha=None, mu=None), **values)
