"""How one result's method does on seeds that it was not shown, at a cost bounded by its own."""

from dataclasses import replace

import numpy as np

from graphreg_cli.fitting.fit import HeldOutScores
from graphreg_cli.jobs.trials import by_probabilities, predict
from graphreg_cli.model.classification import Classification
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.quality import Predictions
from graphreg_cli.validation.tuning import as_chosen

AMPLE_WORK = 1e9
"""Edges × classes × iterations, summed over the folds: a few seconds of a linear method."""


def held_out(result: Classification) -> Predictions | None:
    """None if no seed can be hidden."""
    if result.fit.held_out and not result.sets:
        return _already_judged(result, result.fit.held_out)
    return _judged_afresh(result)


def _already_judged(result: Classification, known: HeldOutScores) -> Predictions:
    tested = result.problem.seeds.subset(known.seeds)
    least = result.recipe.parameters.min_confidence
    found = by_probabilities(tested, known.scores, least, result.fit.bound)
    return replace(found, trial=known.groups[np.argsort(tested.nodes)])


def _judged_afresh(result: Classification) -> Predictions | None:
    problem = result.problem
    recipe = replace(result.recipe, parameters=as_chosen(result.recipe.parameters, result.fit))
    work = problem.graph.edges * len(problem.seeds.names) * result.fit.convergence.iterations
    parts: list[Predictions] = []
    for fold in hold_out(problem, recipe.parameters.random_seed):
        answered = sum(np.count_nonzero(part.answered) for part in parts)
        if answered >= FEWEST_TO_ESTIMATE and work * (len(parts) + 1) > AMPLE_WORK:
            break
        parts.append(predict(problem, recipe, fold))
    return Predictions.joined(parts) if parts else None
