"""How one result's method does on seeds that it was not shown, at a cost bounded by its own."""

from dataclasses import replace

import numpy as np

from graphreg_cli.auto.account import FEWEST_TO_ESTIMATE
from graphreg_cli.fitting.problem import Unseen
from graphreg_cli.jobs.classify import Result
from graphreg_cli.jobs.evaluate import Trial, predictor
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.quality import Predictions, membership
from graphreg_cli.validation.tuning import judging_folds, settled

AMPLE_WORK = 1e9
"""Edges × classes × iterations, summed over the folds: a few seconds of a linear method."""


def held_out(result: Result) -> Predictions | None:
    """None if no seed can be hidden."""
    if result.fit.unseen and not result.sets and result.recipe.priors is None:
        return _already_judged(result, result.fit.unseen)
    return _judged_afresh(result)


def _already_judged(result: Result, unseen: Unseen) -> Predictions:
    ranking, rows = Leaders.of(unseen.scores), np.arange(len(unseen.seeds))
    answered = ~ranking.tied & (ranking.best >= result.recipe.min_confidence)
    return Predictions(
        membership(rows, result.problem.seeds.classes[unseen.seeds], unseen.scores.shape),
        membership(rows[answered], ranking.winner[answered], unseen.scores.shape),
        ranking.best,
        np.zeros(len(rows)),
        unseen.groups,
    )


def _judged_afresh(result: Result) -> Predictions | None:
    seeds, recipe = result.problem.seeds, result.recipe
    recipe = replace(recipe, parameters=settled(recipe.parameters, result.fit))
    predict = predictor(replace(result.problem, needs_scores=False), recipe)

    work = result.problem.graph.edges * len(seeds.names) * result.fit.convergence.iterations
    parts: list[Predictions] = []
    for fold in judging_folds(result.problem, recipe.parameters.random_seed):
        judges = sum(np.count_nonzero(part.answered) for part in parts)
        if judges >= FEWEST_TO_ESTIMATE and work * (len(parts) + 1) > AMPLE_WORK:
            break
        parts.append(predict(Trial(result.problem.trial(fold).seeds, seeds.subset(fold))))
    return Predictions.joined(parts) if parts else None
