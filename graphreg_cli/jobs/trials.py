"""What a method predicts for labels that it was not shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from graphreg_cli.auto import crossed
from graphreg_cli.auto.training import Training
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Bound
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict, for_method, label_nodes
from graphreg_cli.model.regression import Regression
from graphreg_cli.model.verdict import bounded_labels, probable_strengths
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.folds import Fold
from graphreg_cli.validation.intervals import Interval, from_seeds, wilson
from graphreg_cli.validation.quality import Predictions, classes_by_node, membership

Predictor = Callable[[Sequence[Fold]], list[Predictions]]


@dataclass(frozen=True)
class Design:
    mode: Literal["truth", "cross-validation"]
    folds: int | None
    """None with a truth file."""
    seeds: int
    tested: int
    multi_label: bool
    random_seed: int

    @property
    def interval(self) -> Interval:
        return from_seeds if self.folds else wilson


def predictor(problem: Problem, recipe: Recipe, folds: Sequence[Fold]) -> Predictor:
    """For these folds, and for some of them with fewer seeds shown."""
    # A bound must be proved without the seeds that test it, so each fold then needs its own fit.
    is_shared = recipe.method == "auto" and not recipe.parameters.max_error
    is_shared = is_shared and crossed.can_share_folds(problem, folds)
    training = Training(for_method(recipe, problem), recipe.parameters) if is_shared else None

    def predictions(some: Sequence[Fold]) -> list[Predictions]:
        if not (training and (found := crossed.cross_validated(training, some))):
            return [predict(problem, recipe, fold) for fold in some]
        least = recipe.parameters.min_confidence
        return [
            by_probabilities(f.hidden, rows, least) for f, rows in zip(some, found, strict=True)
        ]

    return predictions


def by_probabilities(
    tested: Seeds, scores: Floats, min_confidence: float, bound: Bound | None = None
) -> Predictions:
    """`scores` has a row for each of these seeds, which have one class each."""
    order = np.argsort(tested.nodes)
    leaders = Leaders.of(scores := scores[order])
    rows = np.arange(len(order))
    labels = np.where(~leaders.tied & (leaders.best >= min_confidence), leaders.winner, -1)
    if bound:
        strength = probable_strengths(scores, bound.flag, tested.names)
        labels = bounded_labels(labels, strength, bound, tested.names)
    chosen = membership(rows[labels >= 0], labels[labels >= 0], scores.shape)
    confidence = np.where(labels >= 0, scores[rows, labels], leaders.best)
    return Predictions(classes_by_node(tested)[1], chosen, confidence, scores, 0 * rows)


def estimates(problem: Problem, recipe: Recipe, folds: Sequence[Fold]) -> Floats:
    """Each hidden seed's value, low and high. An interval too rests on the shown seeds alone."""

    def estimated(fold: Fold) -> Floats:
        result = cast(Regression, fit_predict(recipe, _trial(problem, fold)))
        return result.numbers[:, fold.hidden.nodes]

    return np.hstack([*map(estimated, folds)])


def _trial(problem: Problem, fold: Fold) -> Problem:
    if len(fold.rowless) and (attributes := problem.dataset.attributes):
        dataset = replace(problem.dataset, attributes=attributes.without(fold.rowless))
        problem = replace(problem, dataset=dataset)
    return problem.trial(fold.trial.seeds)


def predict(problem: Problem, recipe: Recipe, fold: Fold) -> Predictions:
    """By a fit of its own, on the seeds that the fold shows."""
    nodes, truth = classes_by_node(fold.hidden)
    asked = None if recipe.parameters.max_error else nodes  # a bound compares all the nodes
    result = label_nodes(recipe, replace(_trial(problem, fold), asked=asked))
    classes: Ints
    if result.sets:
        rows, classes = np.nonzero(result.sets.members[nodes])
    else:
        rows = np.flatnonzero(result.verdict.labels[nodes] >= 0)
        classes = result.verdict.labels[nodes[rows]]
    chosen = membership(rows, classes, truth.shape)
    confidence = result.verdict.confidence
    scores = result.fit.scores[nodes]
    return Predictions(truth, chosen, confidence.values[nodes], scores, np.zeros(len(nodes), int))
