"""Answer dated questions from what was known at each, and test such answers on later outcomes."""

from dataclasses import replace

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.history import Outcomes, known_from
from graphreg_cli.data.target import Classes, Members, Seeds
from graphreg_cli.errors import InputError
from graphreg_cli.events.backtest import Backtest
from graphreg_cli.events.examples import asked
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.events.forecaster import Forecaster
from graphreg_cli.events.summaries import Plan
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.model.fitted import Model
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.options.jobs import EvaluateOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import to_numpy
from graphreg_cli.runtime.journal import Journal

GROWTH = 1.5
"""A later question gets a new fit once the known labels have grown by this factor."""


def forecast(dataset: Dataset, recipe: Recipe, journal: Journal) -> Forecast:
    history, rows = dataset.history, asked(dataset)
    assert history and history.outcomes
    given = history.outcomes
    recipe.parameters.refuse("does not go with dated labels; drop it", "max_error", "balance")
    known = np.searchsorted(
        np.sort(known_from(given.times, history.horizon or 0)), rows.times, "right"
    )
    waiting, early, parts, fitted = (
        np.argsort(rows.times, kind="stable"),
        np.empty(0, int),
        [],
        None,
    )
    while len(waiting):
        first = waiting[0]
        served, waiting = np.split(waiting, [np.sum(known[waiting] <= GROWTH * known[first])])
        early = np.r_[early, served]  # Those that came too early for any fit get no answer.
        if fitted := Forecaster.at(rows.times[first], dataset, recipe, journal) or fitted:
            parts.append(fitted[0].answer(dataset, given, rows, early, journal))
            early = early[:0]
    if fitted:
        answer = Forecast(recipe, parts[-1].fit, parts, dataset, *fitted)
        if (blank := answer.by_status["unreachable"]) and history.questions:
            journal.warn(
                "unreachable",
                f"{blank:,} questions have no answer, as too few labels were known by their dates",
            )
        return answer
    if not isinstance(given.target, Members):
        cause = f"too few labels were known by {history.spell(rows.times.max())} to learn from"
        raise InputError(
            cause, "give earlier ones that differ, a shorter --horizon or a later --as-of"
        )
    journal.hint(
        "too few members were confirmed a horizon ago to learn from, so nearness to them decides"
    )
    problem = Problem.in_process(dataset, given.target, journal)
    near = fit_predict(
        recipe,
        replace(problem, explained=range(dataset.graph.size * bool(getattr(recipe, "reasons", 0)))),
    )
    return Forecast(
        recipe, near.fit, [near], dataset, Model.of(recipe, near.fit), Backtest.too_short()
    )


def tested(dataset: Dataset, options: EvaluateOptions, journal: Journal) -> Forecast:
    """Its backtest is on the truth, if there is any."""
    options.refuse("is for seeds without dates; drop it", "folds")
    answer, history = (
        forecast(dataset, Recipe("auto", options.parameters), journal),
        dataset.history,
    )
    assert history and history.outcomes
    if isinstance(part := answer.parts[-1], Ranking) and history.next_members is not None:
        nodes = dataset.graph.find(part.problem.graph.ids.take(part.candidates))
        classes, scores = (
            1 - np.isin(nodes, history.next_members),
            part.scores[part.candidates, None],
        )
        seeds = Seeds(nodes, classes, ("next", "other"), weights=np.ones(len(nodes)))
        truth = Outcomes(Classes(seeds), np.full(len(nodes), history.now))
    elif history.truth:
        rows = np.concatenate(
            [to_numpy(p.problem.graph.ids.cast("int64"))[p.fit.reached] for p in answer.parts]
        )
        scores = np.vstack([p.fit.scores[p.fit.reached] for p in answer.parts])
        truth = history.truth.take(rows)
        seeds, names = truth.target.seeds, part.problem.seeds.names
        names += tuple(name for name in seeds.names if name not in names)
        seeds = replace(
            seeds, classes=np.array([*map(names.index, seeds.names)])[seeds.classes], names=names
        )
        truth = Outcomes(replace(truth.target, seeds=seeds), truth.times)
    else:
        return answer
    plan = Plan.of(history, history.now)
    return replace(answer, backtest=Backtest.of(dataset, truth, scores, plan))
