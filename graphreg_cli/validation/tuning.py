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

    The best has the highest accuracy on held-out seeds, times the share of nodes that it labels:
    seeds may all lie close together, and then say nothing of how far a candidate reaches.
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
    tried = [values | {"accuracy": a} for values, a in zip(grid, accuracies, strict=False)]

    # A share takes a fit with every seed, so it is measured only while its candidate leads.
    merits, fits = accuracies or [0.0], dict[int, Fit]()
    while (best := int(np.argmax(merits))) not in fits:
        fits[best] = fit(_fixed(parameters, grid[best]), problem)
        if tried:
            tried[best]["labelled"] = _labelled_share(fits[best])
            merits[best] *= tried[best]["labelled"]
        leader = max(sorted(fits), key=merits.__getitem__)
        fits = {leader: fits[leader]}
    rule = "best accuracy on held-out seeds" if folds else "the default: too few seeds to hold out"
    return replace(fits[best], selection=Selection(grid[best], rule, hidden, tried))


def _labelled_share(fit: Fit) -> float:
    """To the nearest percent, as a few ties are no reason to fit again."""
    return round(float(fit.decided[fit.reached].mean()), 2)


def as_chosen(parameters: Parameters, fit: Fit) -> Parameters:
    """With what was tuned fixed as the fit chose it, so that another fit does not search again."""
    return _fixed(parameters, fit.selection.chosen) if fit.selection else parameters


def _fixed(parameters: Parameters, values: dict[str, Any]) -> Parameters:
    """Every search includes α or μ, which are two spellings of one parameter."""
    return replace(replace(parameters, alpha=None, mu=None), **values)
