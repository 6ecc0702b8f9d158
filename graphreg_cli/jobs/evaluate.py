"""Compare methods on labels that they were not shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.errors import InputError, NotConvergedError, UsageError, shown
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.jobs.classify import Recipe, pose
from graphreg_cli.options.methods import BY_NAME
from graphreg_cli.options.parameters import Parameters, check_parameters
from graphreg_cli.runtime.arrays import Ints, positions, texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.folds import deal, holdable, shuffled
from graphreg_cli.validation.intervals import from_seeds, wilson
from graphreg_cli.validation.quality import Predictions, measure, membership
from graphreg_cli.validation.tuning import ENOUGH_JUDGES, FOLDS

BASELINE = "majority"
CURVE = (0.25, 0.5)
"""The shares of the training seeds, short of all, on the learning curve."""


@dataclass(frozen=True)
class Trial:
    shown: Seeds
    tested: Seeds
    """Its `names` start with those of `shown`."""


Predictor = Callable[[Trial], Predictions]


@dataclass(frozen=True)
class Evaluation:
    problem: Problem
    names: tuple[str, ...]
    """The seeds' classes, then any that only the truth has."""
    design: dict[str, Any]
    recipes: dict[str, Recipe]
    predictions: dict[str, Predictions]
    measures: dict[str, dict[str, Any]]
    """Both by method, the baseline last."""

    def as_summary(self) -> dict[str, Any]:
        return {
            "graph": self.problem.graph.as_summary(),
            "evaluation": self.design,
            "classes": list(self.names),
            "methods": [{"name": name, **measures} for name, measures in self.measures.items()],
        }


def evaluate(
    graph: Graph,
    seeds: Seeds,
    recipes: Sequence[Recipe],
    journal: Journal,
    truth: Labels | None = None,
    folds: int = FOLDS,
    curve: bool = True,
) -> Evaluation:
    """Test on `truth` if given, and otherwise by cross-validation on the seeds."""
    random_seed, multi_label = recipes[0].parameters.random_seed, recipes[0].multi_label
    with journal.stage("solve"):
        if truth:
            trials = [Trial(seeds, _unshown_truth(graph, seeds, truth, multi_label, journal))]
        else:
            trials = list(_folds(graph, seeds, folds, random_seed))
        problem = pose(graph, seeds, Journal())
        by_name = {recipe.method.name: recipe for recipe in recipes}
        predictors = {name: predictor(problem, recipe) for name, recipe in by_name.items()}
        predictors[BASELINE] = partial(_majority, seeds.counts)

        # The curve shows a trend, so it needs only enough trials for a steady figure.
        enough = 1 + int(np.searchsorted(np.cumsum([len(t.tested) for t in trials]), ENOUGH_JUDGES))
        smaller = [
            [
                replace(t, shown=_thinned(graph, t.shown, share, random_seed))
                for t in trials[:enough]
            ]
            for share in CURVE * curve
        ]
        interval = wilson if truth else from_seeds
        names, predictions = trials[0].tested.names, {}
        measures: dict[str, dict[str, Any]] = {}
        for number, (name, predict) in enumerate(predictors.items()):
            try:
                parts = [predict(trial) for trial in trials]
                journal.progress((number + 0.5) / len(recipes))
                points = [_point(step, [*map(predict, step)]) for step in smaller]
            except NotConvergedError as error:
                if not measures and number == len(recipes) - 1:
                    raise
                journal.warn("method-left-out", f"{name} is left out: {error}")
                continue
            predictions[name] = Predictions.joined(parts)
            points += [_point(trials[:enough], parts[:enough])] * curve
            measures[name] = measure(predictions[name], names, multi_label, interval)
            measures[name]["learning_curve"] = list({p["seeds"]: p for p in points}.values())
            journal.progress((number + 1) / len(recipes))

    design = {
        "mode": "truth" if truth else "cross-validation",
        "folds": None if truth else len(trials),
        "seeds": len(np.unique(seeds.nodes)),
        "tested": len(predictions[BASELINE].lean),
        "multi_label": multi_label,
        "random_seed": random_seed,
    }
    return Evaluation(problem, names, design, by_name, predictions, measures)


def best_of(summary: dict[str, Any]) -> dict[str, Any]:
    """The entry of an evaluation's summary for the method that did best, the baseline aside."""
    merit = "micro_f1" if summary["evaluation"]["multi_label"] else "accuracy"
    methods: list[dict[str, Any]] = summary["methods"][:-1]
    return max(methods, key=lambda method: method[merit])


def _folds(graph: Graph, seeds: Seeds, folds: int, random_seed: int) -> Iterator[Trial]:
    fold_of = np.where(holdable(seeds), deal(graph, seeds, folds, random_seed), -1)
    if fold_of.max() < 0:
        raise InputError(
            "every class has a single seed, so none can be held out",
            "label more nodes, or give --truth FILE",
        )
    for fold in np.unique(fold_of[fold_of >= 0]):
        yield Trial(seeds.subset(fold_of != fold), seeds.subset(fold_of == fold))


def _unshown_truth(
    graph: Graph, seeds: Seeds, truth: Labels, multi_label: bool, journal: Journal
) -> Seeds:
    """The true labels of the graph's nodes that are not seeds."""
    _, known = match_labels(graph, truth, journal, multi_label)
    known = known.subset((known.nodes < graph.size) & ~np.isin(known.nodes, seeds.nodes))
    if not len(known):
        raise truth.error("it labels only seeds", "leave --truth out, to cross-validate on them")
    counted = zip(known.names, known.counts, strict=True)
    unseeded = [name for name, count in counted if count and name not in seeds.names]
    if unseeded:
        examples = ", ".join(map(shown, unseeded[:3]))
        message = f"{len(unseeded):,} classes have no seed, so are never predicted: {examples}"
        truth.warn(journal, "unseeded-classes", message)
    names = (*seeds.names, *unseeded)
    return Seeds(known.nodes, positions(texts(known.names), texts(names))[known.classes], names)


def _thinned(graph: Graph, seeds: Seeds, share: float, random_seed: int) -> Seeds:
    """About that share of each class's seeds, and at least one."""
    order = shuffled(graph, seeds, random_seed + 1)
    order = order[np.argsort(seeds.classes[order], kind="stable")]
    classes = seeds.classes[order]
    place = np.arange(len(order)) - np.searchsorted(classes, classes)
    kept = order[place < np.maximum(1, np.round(share * seeds.counts))[classes]]
    # A node keeps all of its classes. It is drawn by the first, or having many would favour it.
    _, firsts = np.unique(seeds.nodes[order], return_index=True)
    return seeds.subset(np.isin(seeds.nodes, seeds.nodes[np.intersect1d(kept, order[firsts])]))


def _point(trials: list[Trial], parts: list[Predictions]) -> dict[str, float]:
    seeds = round(np.mean([len(np.unique(trial.shown.nodes)) for trial in trials]))
    return {"seeds": seeds, "accuracy": float(Predictions.joined(parts).right.mean())}


def predictor(problem: Problem, recipe: Recipe) -> Predictor:
    def predict(trial: Trial) -> Predictions:
        result = recipe.apply(replace(problem, seeds=trial.shown, journal=Journal()))
        nodes, truth = _truth(trial.tested)
        classes: Ints
        if result.sets:
            rows, classes = np.nonzero(result.sets.members[nodes])
        else:
            rows = np.flatnonzero(result.verdict.labels[nodes] >= 0)
            classes = result.verdict.labels[nodes[rows]]
        lean = np.diff(result.fit.scores[nodes, :2]).sum(axis=1)  # 0 if there are no scores
        chosen, confidence = membership(rows, classes, truth.shape), result.verdict.confidence
        return Predictions(truth, chosen, confidence.values[nodes], lean, np.zeros(len(nodes), int))

    return predict


def _majority(counts: Ints, trial: Trial) -> Predictions:
    """By all the seeds' counts. By a fold's own, hiding a seed would make its class lose."""
    nodes, truth = _truth(trial.tested)
    zeros = np.zeros(len(nodes), int)
    chosen = membership(np.arange(len(nodes)), zeros + counts.argmax(), truth.shape)
    return Predictions(truth, chosen, zeros + counts.max() / counts.sum(), zeros + 0.0, zeros)


def _truth(tested: Seeds) -> tuple[Ints, csr_array]:
    nodes, rows = np.unique(tested.nodes, return_inverse=True)
    return nodes, membership(rows, tested.classes, (len(nodes), len(tested.names)))


def contestants(
    names: Sequence[str], parameters: Parameters, directed: bool = True
) -> dict[str, Parameters]:
    """The methods to compare, each with those of the parameters that it takes.

    With none named, they are the quick ones that suit the graph.
    """
    usual = ["auto", *["directed"] * directed, "smooth2", "poisson"]
    for name in names:
        if name not in BY_NAME:
            check_parameters(name, parameters)
    methods = dict.fromkeys(BY_NAME[name] for name in names or usual)
    unused = {method: parameters.unused_by(method) for method in methods}
    if wasted := set.intersection(*map(set, unused.values())):
        raise UsageError(f"none of the methods compared uses --{min(wasted)}; drop it")
    own = {}
    for method in methods:
        blanks: dict[str, Any] = dict.fromkeys(unused[method])
        own[method.name] = replace(parameters, **blanks)
        check_parameters(method.name, own[method.name])
    return own
