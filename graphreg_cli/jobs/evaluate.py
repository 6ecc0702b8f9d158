"""Compare methods on labels that they were not shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.target import Members, Seeds, Target
from graphreg_cli.data.values import Values
from graphreg_cli.errors import InputError, shown
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.compare_rankings import RankingEvaluation, compare_rankings
from graphreg_cli.jobs.compare_values import ValueEvaluation, compare_values
from graphreg_cli.jobs.forecast import tested
from graphreg_cli.jobs.sources import ALONE, Sources, Worth, tried
from graphreg_cli.jobs.trials import Design, Predictor, predictor
from graphreg_cli.options.jobs import FOLDS, EvaluateOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Ints, places_in_groups, positions, texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.folds import ENOUGH_HIDDEN, Fold, enough_of, hold_out, shuffled
from graphreg_cli.validation.quality import (
    CurvePoint,
    Measures,
    Predictions,
    classes_by_node,
    measure,
    membership,
)
from graphreg_cli.validation.trade_offs import TradeOffs

BASELINE = "majority"
CURVE = (0.25, 0.5)
"""The shares of the training seeds, short of all, on the learning curve."""


@dataclass(frozen=True)
class Evaluation:
    problem: Problem
    names: tuple[str, ...]
    """The seeds' classes, then any that only the truth has."""
    design: Design
    recipes: dict[str, Recipe]
    predictions: dict[str, Predictions]
    methods: list[Measures]
    """The baseline is last."""
    sources: Sources | None = None

    @property
    def dominant(self) -> str | None:
        """The class that most tested nodes have, if the others are rare beside it."""
        common = None if self.design.multi_label else self.predictions[BASELINE].dominant
        return None if common is None else self.names[common]

    @property
    def best(self) -> Measures:
        """The baseline aside. By accuracy, a method that ignores a rare class could win."""
        by = "micro_f1" if self.design.multi_label else "macro_f1" if self.dominant else "accuracy"
        return max(self.methods[:-1], key=attrgetter(by))

    @property
    def trade_offs(self) -> TradeOffs:
        """Those of the best method."""
        name, multi_label = self.best.name, self.design.multi_label
        flag = self.recipes[name].parameters.flag
        return TradeOffs.of(self.predictions[name], self.names, flag, multi_label)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"method": m.name, "accuracy": m.accuracy, "low": m.interval[0], "high": m.interval[1]}
            | {name: getattr(m, name) for name in ("macro_f1", "micro_f1", "coverage")}
            | {"auc": np.nan if m.auc is None else m.auc}
            for m in (*(self.sources.measures if self.sources else ()), *self.methods)
        ]

    def as_summary(self) -> dict[str, Any]:
        sections = {"evaluation": self.design, "classes": self.names, "methods": self.methods}
        sections["trade_offs"] = {"method": self.best.name} | vars(self.trade_offs)
        return sections | ({"sources": self.sources} if self.sources else {})


def evaluate(
    loaded: Loaded, options: EvaluateOptions, journal: Journal
) -> Forecast | Evaluation | RankingEvaluation | ValueEvaluation:
    """Test on the truth if it is given, and otherwise by cross-validation on the seeds."""
    with journal.stage("solve"):
        if loaded.dataset.history:
            return tested(loaded.dataset, options, journal)
        problem = Problem.in_process(loaded.dataset, loaded.target, journal)
        if isinstance(loaded.target, Members):
            return compare_rankings(problem, options)
        problem = replace(problem, journal=Journal())
        random_seed = options.parameters.random_seed
        if loaded.truth:
            truth = _unshown_truth(problem.graph, problem.target, loaded.truth, journal)
            folds = [Fold(problem, truth, *np.empty((2, 0), int))]
        elif not (folds := hold_out(problem, random_seed, options.folds or FOLDS, every_fold=True)):
            cause = "every class has a single seed, so none can be held out"
            raise InputError(cause, "label more nodes, or give --truth FILE")
        elif problem.graph.edges >= sizes.PRUNED_FROM_EDGES and not options.folds:
            folds = enough_of(folds)
        design = Design(
            "truth" if loaded.truth else "cross-validation",
            None if loaded.truth else len(folds),
            problem.seeds.node_count,
            sum(fold.hidden.node_count for fold in folds),
            problem.target.multi_label,
            random_seed,
        )
        compare = compare_values if isinstance(loaded.target, Values) else _compared
        return compare(problem, options, folds, design, journal)


def _compared(
    problem: Problem, options: EvaluateOptions, folds: list[Fold], design: Design, journal: Journal
) -> Evaluation:
    recipes = options.recipes(problem.graph.directed)
    recipes[0].check_for(numbers=False)
    # The curve shows a trend, so it needs only enough folds for a steady figure.
    tested = np.cumsum([len(fold.hidden) for fold in folds])
    enough = 1 + int(np.searchsorted(tested, ENOUGH_HIDDEN // 2))
    steps = [
        [_thinned(f, share, design.random_seed) for f in folds[:enough]]
        for share in CURVE * options.curve
    ]
    names = folds[0].hidden.names
    predictions = {}

    def measured(name: str, predict: Predictor) -> Measures:
        parts = predict(folds)
        predictions[name] = found = Predictions.joined(parts)
        points = []
        if options.curve and name not in ALONE:
            points = [_point(step, predict(step)) for step in steps]
            points.append(_point(folds[:enough], parts[:enough]))
        measures = measure(name, found, names, design.multi_label, design.interval)
        return replace(measures, learning_curve=[*{p.seeds: p for p in points}.values()])

    methods, alone = tried(
        problem,
        recipes,
        lambda name, given, recipe: measured(name, predictor(given, recipe, folds)),
        journal,
    )
    sources = None
    if alone:
        both = replace(methods["auto"], name="both", learning_curve=())
        others = (predictions[name] for name in reversed(ALONE))
        worth = [Worth.of(predictions["auto"], other, bool(design.folds)) for other in others]
        sources = Sources([*alone, both], worth, "the accuracy")
    baseline = measured(BASELINE, partial(_majority, problem.seeds.counts))
    by_method = {recipe.method: recipe for recipe in recipes}
    return Evaluation(
        problem, names, design, by_method, predictions, [*methods.values(), baseline], sources
    )


def _unshown_truth(graph: Graph, target: Target, truth: Labels, journal: Journal) -> Seeds:
    """The true labels of the graph's nodes that are not seeds."""
    seeds = target.seeds
    known = match_labels(graph, [truth], journal, target.multi_label)[1]
    known = known.subset((known.nodes < graph.size) & ~np.isin(known.nodes, seeds.nodes))
    if not len(known):
        raise truth.error("it labels only seeds", "leave --truth out, to cross-validate on them")
    if truth.are_numbers:
        return known
    counted = zip(known.names, known.counts, strict=True)
    unseeded = [name for name, count in counted if count and name not in seeds.names]
    if unseeded:
        examples = ", ".join(map(shown, unseeded[:3]))
        message = f"{len(unseeded):,} classes have no seed, so are never predicted: {examples}"
        truth.warn(journal, "unseeded-classes", message)
    names = (*seeds.names, *unseeded)
    return Seeds(known.nodes, positions(texts(known.names), texts(names))[known.classes], names)


def _thinned(fold: Fold, share: float, random_seed: int) -> Fold:
    """It shows about that share of each class's seeds, and at least one."""
    seeds = fold.trial.seeds
    order = shuffled(fold.trial.graph, seeds, random_seed + 1)
    order = order[np.argsort(seeds.classes[order], kind="stable")]
    classes = seeds.classes[order]
    kept = order[places_in_groups(classes) < np.maximum(1, np.round(share * seeds.counts))[classes]]
    # A node keeps all of its classes. It is drawn by the first, or having many would favour it.
    _, firsts = np.unique(seeds.nodes[order], return_index=True)
    nodes = seeds.nodes[np.intersect1d(kept, order[firsts])]
    return replace(fold, trial=fold.trial.with_seeds(seeds.subset(np.isin(seeds.nodes, nodes))))


def _point(folds: list[Fold], parts: list[Predictions]) -> CurvePoint:
    seeds = round(np.mean([fold.trial.seeds.node_count for fold in folds]))
    return CurvePoint(seeds, float(Predictions.joined(parts).right.mean()))


def _majority(counts: Ints, folds: Sequence[Fold]) -> list[Predictions]:
    """By all the seeds' counts. By a fold's own, hiding a seed would make its class lose."""

    def guessed(fold: Fold) -> Predictions:
        nodes, truth = classes_by_node(fold.hidden)
        zeros = np.zeros(len(nodes), int)
        chosen = membership(np.arange(len(nodes)), zeros + counts.argmax(), truth.shape)
        scores = np.zeros((len(nodes), len(counts)), np.float32)
        return Predictions(truth, chosen, zeros + counts.max() / counts.sum(), scores, zeros)

    return [*map(guessed, folds)]
