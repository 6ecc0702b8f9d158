"""How good the answers were on later dates than they were fitted on, beside a plain baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.history import History, Moments, Outcomes
from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.events.summaries import Plan, Timeline, sides
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.errors import measure_errors
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.folds import later_folds
from graphreg_cli.validation.quality import auc, average_precision, count_above
from graphreg_cli.validation.recovery import top_of

MOST_PERIODS, FEWEST_OF_A_CLASS = 24, 5
TITLES = {
    "recall": "recall",
    "accuracy": "accuracy",
    "auc": "AUC",
    "r2": "R²",
    "mae": "mean absolute error",
    "average_precision": "average precision",
}
Figures = dict[str, Any]


@dataclass(frozen=True)
class Backtest:
    """A reason makes it no estimate. The baseline's figure is that of the first `measures`."""

    reason: str | None = None
    measures: tuple[str, ...] = ()
    baseline: str | None = None
    overall: Figures = field(default_factory=dict)
    periods: list[Figures] = field(default_factory=list)

    @classmethod
    def too_short(cls) -> Self:
        return cls("the history is too short to test on later dates, with a horizon between")

    @classmethod
    def of_fit(cls, fit: Fit, dataset: Dataset, past: Outcomes, plan: Plan) -> Self:
        if not (held_out := fit.held_out) or not later_folds(fit.problem):
            return cls.too_short()
        tested = past.take(held_out.seeds)
        seeds = tested.target.seeds
        rest = seeds.subset(seeds.classes != seeds.counts.argmax()).node_count
        if len(seeds) < FEWEST_TO_ESTIMATE or (seeds.values is None and rest < FEWEST_OF_A_CLASS):
            return cls.too_short()
        return cls.of(dataset, tested, held_out.scores, plan)

    @classmethod
    def of(cls, dataset: Dataset, tested: Outcomes, scores: Floats, plan: Plan) -> Self:
        """The scores have a row for each seed. A list's members have the class 0, and others 1."""
        history = dataset.log
        seeds = tested.target.seeds
        times = tested.times
        order = np.lexsort((times, seeds.nodes))
        rows = tested.moments.take(order)
        plain = np.empty(len(seeds))
        if len(seeds.names) == 2:
            plain[order] = _busy(dataset, rows, plan.usual_window)
            rules = {"the busiest lately": plain, "the quietest lately": -plain}
            is_list = isinstance(history.labels.target, Members)
            measured = _recall if is_list else partial(_separation, int(seeds.counts.argmin()))
        else:
            usual = _usual(history.labels.target.seeds)
            plain[order] = np.nan_to_num(_latest(history, rows), nan=usual)
            rules = {"each node's latest known label": plain}
            rules["the usual label"] = np.full(len(seeds), usual)
            measured = _accuracy if seeds.values is None else _errors
        baseline = max(
            rules, key=lambda name: measured(tested, scores, rules[name])["baseline"] or 0
        )

        def period(at: Ints) -> Figures:
            first, last = map(history.spell, (times[at].min(), times[at].max()))
            figures = measured(tested.take(at), scores[at], rules[baseline][at])
            return {"from": first, "to": last, "tested": len(at)} | figures

        dates, date = np.unique(times, return_inverse=True)
        groups = date * MOST_PERIODS // len(dates)
        overall = period(order)
        periods = [period(np.flatnonzero(groups == group)) for group in np.unique(groups)]
        return cls(None, (*filter(TITLES.get, overall),), baseline, overall, periods)

    @property
    def estimate(self) -> Figures:
        """In place of the figures that seeds hidden at random give."""
        kept = {name: x for name, x in self.overall.items() if name in (*TITLES, "found", "top")}
        kept = {} if self.reason else kept
        return kept | {"held_out": self.overall.get("tested", 0), "reason": self.reason}

    def in_words(self) -> Iterator[str]:
        if self.reason:
            yield f"Quality: unknown ({self.reason})"
            return
        overall = self.overall
        first = self.measures[0]
        what = f"{overall['tested']:,} labels"
        if "top" in overall:
            what = f"the next members ({overall['tested']:,}), in a top of about {overall['top']:,}"
        each = ", ".join(f"{TITLES[m]} {_spelt(overall[m])}" for m in self.measures)
        yield f"Tested on later dates, {_dates(overall)}, on {what}: {each}"
        seen = [period[first] for period in self.periods if period[first] is not None]
        if seen[1:]:
            yield f"The {TITLES[first]} ran from {_spelt(min(seen))} to {_spelt(max(seen))} by date"
        yield f"A plain rule, {self.baseline}, has {TITLES[first]} {_spelt(overall['baseline'])}"

    def rows(self) -> Iterator[list[str]]:
        """A table for people, with its headings."""
        yield ["date", "tested", *(TITLES[m] for m in self.measures), str(self.baseline)]
        for period in *self.periods, self.overall | {"from": "all", "to": "all"}:
            figures = (_spelt(period[m]) for m in (*self.measures, "baseline"))
            yield [_dates(period), f"{period['tested']:,}", *figures]


def _dates(period: Figures) -> str:
    return " to ".join(dict.fromkeys([period["from"], period["to"]]))


def _spelt(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:,.3f}"


def _errors(tested: Outcomes, scores: Floats, plain: Floats) -> Figures:
    errors = measure_errors(tested.target.seeds.numbers, scores[:, 0], plain)
    return {"r2": errors.r2, "mae": errors.mae, "baseline": errors.baseline_r2}


def _accuracy(tested: Outcomes, scores: Floats, plain: Floats) -> Figures:
    own, rival = np.mean([scores.argmax(axis=1), plain] == tested.target.seeds.classes, 1).tolist()
    return {"accuracy": own, "baseline": rival}


def _separation(rare: int, tested: Outcomes, scores: Floats, plain: Floats) -> Figures:
    own = scores[:, rare]
    wanted = tested.target.seeds.classes == rare
    members = np.flatnonzero(wanted)
    precision = average_precision(own, members, np.ones(len(own))) if len(members) else None
    figures = {"auc": auc(own, wanted), "average_precision": precision}
    return figures | _accuracy(tested, scores, plain) | {"baseline": auc(plain, wanted)}


def _recall(tested: Outcomes, scores: Floats, plain: Floats) -> Figures:
    """Of the members, in the top at their dates. The others may be a weighted sample."""
    weights = tested.target.seeds.weights
    assert weights is not None
    wanted = tested.target.seeds.classes == 0
    count = int(wanted.sum())
    found = [0, 0]
    for date in np.unique(tested.times):
        then = tested.times == date
        own, rest = then & wanted, then & ~wanted
        top = top_of(round(weights[then].sum()))
        weight = weights[rest].max(initial=1)
        for at, x in enumerate([scores[:, 0], plain]):
            places = count_above(x[own], x[own]) + weight * count_above(x[own], x[rest])
            found[at] += int(np.sum(places <= top))
    recall, baseline = (hits / count if count else None for hits in found)
    return {"recall": recall, "tested": count, "found": found[0], "top": top, "baseline": baseline}


def _busy(dataset: Dataset, rows: Moments, window: float) -> Floats:
    counts = np.zeros(len(rows.nodes))
    for events in dataset.log.timed:
        for _, nodes, _, which in sides(events, dataset.graph.via):
            line = Timeline(nodes, events.times[which], rows)
            counts += line.end - line.passed(line.times + window)
    return counts


def _latest(history: History, rows: Moments) -> Floats:
    """Each row's latest known label, or NaN."""
    given = history.labels.take(np.argsort(history.labels.times))
    seeds = given.target.seeds
    line = Timeline(seeds.nodes, history.known_from(given.times), rows)
    return line.latest(seeds.labels[line.order])


def _usual(seeds: Seeds) -> float:
    return float(seeds.counts.argmax() if seeds.values is None else seeds.values.mean())
