"""What a method predicts for labels that it was not shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from graphreg_cli.auto import crossed
from graphreg_cli.auto.training import Training
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import for_method, label_nodes
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.folds import Fold
from graphreg_cli.validation.quality import Predictions, classes_by_node, membership

Predictor = Callable[[Sequence[Fold]], list[Predictions]]


def predictor(problem: Problem, recipe: Recipe, folds: Sequence[Fold]) -> Predictor:
    """For these folds, and for some of them with fewer seeds shown."""
    is_shared = recipe.method == "auto" and crossed.can_share_folds(problem, folds)
    training = Training(for_method(recipe, problem), recipe.parameters) if is_shared else None

    def predictions(some: Sequence[Fold]) -> list[Predictions]:
        if not (training and (found := crossed.cross_validated(training, some))):
            return [predict(problem, recipe, fold) for fold in some]
        least = recipe.parameters.min_confidence
        return [
            by_probabilities(f.hidden, rows, least) for f, rows in zip(some, found, strict=True)
        ]

    return predictions


def by_probabilities(tested: Seeds, scores: Floats, min_confidence: float) -> Predictions:
    """`scores` has a row for each of these seeds, which have one class each."""
    order = np.argsort(tested.nodes)
    leaders, rows = Leaders.of(scores := scores[order]), np.arange(len(order))
    answered = ~leaders.tied & (leaders.best >= min_confidence)
    chosen = membership(rows[answered], leaders.winner[answered], scores.shape)
    return Predictions(classes_by_node(tested)[1], chosen, leaders.best, scores, 0 * rows)


def predict(problem: Problem, recipe: Recipe, fold: Fold) -> Predictions:
    """By a fit of its own, on the seeds that the fold shows."""
    nodes, truth = classes_by_node(fold.hidden)
    result = label_nodes(recipe, replace(problem.trial(fold.trial.seeds), asked=nodes))
    classes: Ints
    if result.sets:
        rows, classes = np.nonzero(result.sets.members[nodes])
    else:
        rows = np.flatnonzero(result.verdict.labels[nodes] >= 0)
        classes = result.verdict.labels[nodes[rows]]
    chosen, confidence = membership(rows, classes, truth.shape), result.verdict.confidence
    scores = result.fit.scores[nodes]
    return Predictions(truth, chosen, confidence.values[nodes], scores, np.zeros(len(nodes), int))
