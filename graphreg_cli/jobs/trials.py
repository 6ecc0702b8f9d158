"""What a method predicts for labels that it was not shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphreg_cli.auto import crossed
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.classification import label_nodes, prepared
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.quality import Predictions, classes_by_node, membership


@dataclass(frozen=True)
class Trial:
    shown: Seeds
    tested: Seeds
    """Its `names` start with those of `shown`."""


Predictor = Callable[[Sequence[Trial]], list[Predictions]]


def predictor(
    problem: Problem, recipe: Recipe, trials: Sequence[Trial], numbers: Ints | None = None
) -> Predictor:
    """For these trials, and for some of them with fewer seeds shown.

    `numbers` are the problem's for the trials' nodes, if they differ.
    """

    def own(seeds: Seeds) -> Seeds:
        return seeds if numbers is None else replace(seeds, nodes=numbers[seeds.nodes])

    def afresh(some: Sequence[Trial]) -> list[Predictions]:
        return [predict(problem, recipe, trial, numbers) for trial in some]

    if recipe.method != "auto" or not crossed.suits(problem, [len(t.tested) for t in trials]):
        return afresh
    shared = crossed.Crossed(prepared(recipe, problem), recipe.parameters)

    def together(some: Sequence[Trial]) -> list[Predictions]:
        found = shared.probabilities([(own(t.shown), own(t.tested)) for t in some])
        if not found:
            return afresh(some)
        least = recipe.parameters.min_confidence
        return [
            by_probabilities(t.tested, rows, least) for t, rows in zip(some, found, strict=True)
        ]

    return together


def by_probabilities(tested: Seeds, scores: Floats, min_confidence: float) -> Predictions:
    """`scores` has a row for each of these seeds, which have one class each."""
    order = np.argsort(tested.nodes)
    leaders, rows = Leaders.of(scores := scores[order]), np.arange(len(order))
    answered = ~leaders.tied & (leaders.best >= min_confidence)
    chosen = membership(rows[answered], leaders.winner[answered], scores.shape)
    return Predictions(classes_by_node(tested)[1], chosen, leaders.best, scores, 0 * rows)


def predict(
    problem: Problem, recipe: Recipe, trial: Trial, numbers: Ints | None = None
) -> Predictions:
    seeds, (nodes, truth) = trial.shown, classes_by_node(trial.tested)
    if numbers is not None:
        seeds, nodes = replace(seeds, nodes=numbers[seeds.nodes]), numbers[nodes]
    result = label_nodes(recipe, replace(problem.with_seeds(seeds), journal=Journal(), asked=nodes))
    classes: Ints
    if result.sets:
        rows, classes = np.nonzero(result.sets.members[nodes])
    else:
        rows = np.flatnonzero(result.verdict.labels[nodes] >= 0)
        classes = result.verdict.labels[nodes[rows]]
    chosen, confidence = membership(rows, classes, truth.shape), result.verdict.confidence
    scores = result.fit.scores[nodes]
    return Predictions(truth, chosen, confidence.values[nodes], scores, np.zeros(len(nodes), int))
