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
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.folds import held_out_scores, hold_out

CLEAR_LEAD = 2
"""In standard errors of the difference between two candidates on the same seeds."""


def fit_tuned(
    problem: Problem,
    parameters: Parameters,
    candidates: Mapping[str, Sequence[float]],
    fit: Callable[[Parameters, Problem], Fit],
    race: Callable[[int, float, bool], bool] | None = None,
    classes: int | None = None,
) -> Fit:
    """Fit with the best combination of candidates. The first wins a draw, or if none is tried.

    The best has the highest accuracy on held-out seeds, times the share of nodes that it labels:
    seeds may all lie close together, and then say nothing of how far a candidate reaches.

    With a `race`, each candidate meets the best so far only until one of them is clearly ahead.
    `race` is told a newcomer's place, its gain and whether that is clear, and says whether to
    stop. Only the seeds of the first so many `classes` are tested.
    """
    grid = [dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())]
    if len(grid) == 1:
        return fit(_fixed(parameters, grid[0]), problem)

    folds = hold_out(problem, parameters.random_seed)
    hits: list[list[Floats]] = [[] for _ in grid]

    def hits_in(number: int, count: int) -> Floats:
        """A candidate's merit on each seed of the first `count` folds: 1 if it is right."""
        for fold in folds[len(hits[number]) : count]:
            found = held_out_scores([fold], partial(fit, _fixed(parameters, grid[number])))
            merits = np.zeros(len(problem.seeds))
            merits[found.seeds] = found.merits(problem.seeds)
            tested = fold.hidden.classes < (classes or len(problem.seeds.names))
            hits[number].append(merits[fold.positions[tested]])
        return np.concatenate(hits[number][:count])

    # Folds differ in difficulty, so each accuracy is the rival's plus the gain on shared seeds.
    accuracies = [0.0]
    for number in range(1, len(grid)) if folds else ():
        rival = int(np.argmax(accuracies))
        for count in range(1 if race else len(folds), len(folds) + 1):
            theirs = hits_in(rival, count)
            gains = hits_in(number, count) - theirs
            if clear := gains.sum() ** 2 > CLEAR_LEAD**2 * (gains @ gains):
                break
        if number == 1:
            accuracies[0] = float(theirs.mean())
        accuracies.append(accuracies[rival] + float(gains.mean()))
        problem.journal.progress(len(accuracies) / (len(grid) + 1))
        if race and race(number, float(gains.sum()), bool(clear)):
            break
    seen = [np.concatenate(own) for own in hits if own]
    hidden = max(map(len, seen), default=0)
    tried = [
        values | {"accuracy": float(own.mean())} | ({"held_out": len(own)} if race else {})
        for values, own in zip(grid, seen, strict=False)
    ]

    # A share takes a fit with every seed, so it is measured only while its candidate leads.
    fits = dict[int, Fit]()
    while (best := int(np.argmax(accuracies))) not in fits:
        fits[best] = fit(_fixed(parameters, grid[best]), problem)
        if tried:
            tried[best]["labelled"] = _labelled_share(fits[best])
            accuracies[best] *= tried[best]["labelled"]
        leader = max(sorted(fits), key=accuracies.__getitem__)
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
