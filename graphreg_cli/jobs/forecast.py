"""Answer dated questions from what was known at each, and test such answers on later outcomes."""

from dataclasses import replace

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.history import Outcomes
from graphreg_cli.data.target import Classes, Members, Seeds
from graphreg_cli.errors import InputError
from graphreg_cli.events.backtest import Backtest
from graphreg_cli.events.examples import NEXT_OR_NOT, asked, row_hashes
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.events.forecaster import Forecaster, doubt_silence
from graphreg_cli.events.summaries import Plan
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.model.fitted import Model
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.options.jobs import EvaluateOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, to_numpy
from graphreg_cli.runtime.journal import Journal

GROWTH = 1.5
"""A later question gets a new fit once the known labels have grown by this factor."""
FEWEST_RETESTED, MOST_RETESTED = 100, 3000
MOST_LOST = 0.05
"""Of the AUC, the accuracy or R²."""


def forecast(dataset: Dataset, recipe: Recipe, journal: Journal) -> Forecast:
    history = dataset.log
    given = history.labels
    rows = asked(dataset)
    recipe.parameters.refuse("does not go with dated labels; drop it", "max_error", "balance")
    known = np.searchsorted(np.sort(history.known_from(given.times)), rows.times, "right")
    waiting = np.argsort(rows.times)
    early = waiting[:0]
    parts = []
    fitted = None
    while len(waiting):
        first = waiting[0]
        served, waiting = np.split(waiting, [np.sum(known[waiting] <= GROWTH * known[first])])
        early = np.r_[early, served]  # Those that came too early for any fit get no answer.
        if fitted := Forecaster.at(rows.times[first], dataset, recipe, journal) or fitted:
            parts.append(fitted[0].answer(dataset, given, rows, early, journal))
            early = early[:0]
    if fitted:
        model, backtest = fitted
        if doubt_silence(history, model.plan, rows, journal):
            backtest = replace(backtest, reason="the log ends long before the answers")
        elif not (backtest.reason or isinstance(given.target, Members)):
            backtest = replace(backtest, reason=_staleness(model, dataset))
        answer = Forecast(recipe, parts[-1].fit, parts, dataset, model, backtest)
        if (blank := answer.by_status["unreachable"]) and history.questions:
            cause = "too few labels were known by their dates"
            journal.warn("unreachable", f"{blank:,} questions have no answer, as {cause}")
        return answer
    if not isinstance(given.target, Members):
        cause = f"too few labels were known by {history.spell(rows.times.max())} to learn from"
        remedy = "give earlier ones that differ, a shorter --horizon or a later --as-of"
        raise InputError(cause, remedy)
    journal.hint("too few members have been confirmed to learn from, so nearness to them decides")
    problem = Problem.in_process(dataset, given.target, journal)
    near = fit_predict(recipe, replace(problem, explained=range(dataset.graph.size)))
    return Forecast(
        recipe, near.fit, [near], dataset, Model.of(recipe, near.fit), Backtest.too_short()
    )


def _staleness(model: Forecaster, dataset: Dataset) -> str | None:
    """The tests had recent labels as evidence. If the questions lack them, does that matter?

    To tell, the latest labelled rows are answered with the labels just before them, and without.
    """
    given = dataset.log.labels
    arrivals = dataset.log.known_from(given.times)
    dates = np.unique(arrivals)

    def age(times: Floats) -> float:
        return float(np.median(times - dates[(np.searchsorted(dates, times, "right") - 1).clip(0)]))

    lag = age(asked(dataset).times) - age(given.times[given.times >= dates[0]])
    last = given.times[arrivals <= model.fitted_at].max()
    cut = max(last - 2 * lag, np.median(given.times[given.times <= last]))
    rows = np.flatnonzero((cut < given.times) & (given.times <= last))
    if len(rows) < FEWEST_RETESTED or not np.any((cut < dates) & (dates <= last)):
        return None
    turns = row_hashes(dataset, given.moments.take(rows))
    some = given.take(rows[np.argsort(turns)[:MOST_RETESTED]])
    anytime = replace(model, fitted_at=cut)

    def quality(evidence: Outcomes) -> float:
        which = np.arange(len(some.times))
        scores = anytime.answer(dataset, evidence, some.moments, which, Journal()).fit.scores
        test = Backtest.of(dataset, some, scores, model.plan)
        return test.overall[test.measures[0]] or 0

    if quality(given) - quality(given.take(np.flatnonzero(arrivals <= cut))) < MOST_LOST:
        return None
    return "the tests had newer labels to go by than the questions have, and did better for it"


def tested(dataset: Dataset, options: EvaluateOptions, journal: Journal) -> Forecast:
    """Its backtest is on the truth, if there is any."""
    options.refuse("is for seeds without dates; drop it", "folds")
    answer = forecast(dataset, Recipe("auto", options.parameters), journal)
    history = dataset.log
    last = answer.parts[-1]
    if isinstance(last, Ranking) and history.next_members is not None:
        nodes = dataset.graph.find(last.problem.graph.ids.take(last.candidates))
        classes = 1 - np.isin(nodes, history.next_members)
        ones = np.ones(len(nodes))
        if classes.all():
            cause = "--truth has no ranked node that was confirmed within the horizon"
            raise InputError(cause, "give an earlier --as-of, or a longer --horizon")
        seeds = Seeds(nodes, classes, NEXT_OR_NOT, weights=ones)
        truth = Outcomes(Classes(seeds), history.now * ones)
        scores = last.scores[last.candidates, None]
    elif history.truth:
        fits = [part.fit for part in answer.parts]
        rows = [to_numpy(fit.problem.graph.ids.cast("int64"))[fit.reached] for fit in fits]
        truth = _with_classes(history.truth.take(np.concatenate(rows)), last.problem.seeds.names)
        scores = np.vstack([fit.scores[fit.reached] for fit in fits])
    else:
        return answer
    plan = Plan.of(history, history.now)
    return replace(answer, backtest=Backtest.of(dataset, truth, scores, plan))


def _with_classes(truth: Outcomes, names: tuple[str, ...]) -> Outcomes:
    """Its classes take these numbers, and any others come after them."""
    seeds = truth.target.seeds
    names += tuple(name for name in seeds.names if name not in names)
    classes = np.array([*map(names.index, seeds.names)])[seeds.classes]
    return replace(truth, target=Classes(replace(seeds, classes=classes, names=names)))
