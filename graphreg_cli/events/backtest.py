"""How good the answers were on later dates than they were fitted on, beside a plain baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.history import Moments, Outcomes, known_from
from graphreg_cli.data.target import Members
from graphreg_cli.events.summaries import Plan, Timeline, sides
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.errors import measure_errors
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.folds import later_folds
from graphreg_cli.validation.quality import average_precision, count_above
from graphreg_cli.validation.recovery import top_of

MOST_PERIODS, FEWEST_OF_A_CLASS = 24, 5
TITLES = {
    "auc": "AUC",
    "r2": "R²",
    "mae": "mean absolute error",
    "average_precision": "average precision",
}
Figures = dict[str, Any]


@dataclass(frozen=True)
class Backtest:
    """With no figures, there is a reason. The baseline's figure is that of the first `measures`."""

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
        found = cls.of(dataset, past.take(held_out.seeds), held_out.scores, plan)
        seeds = past.target.seeds.subset(held_out.seeds)
        rest = len(np.unique(seeds.nodes[seeds.classes != seeds.counts.argmax()]))
        is_enough = len(seeds) >= FEWEST_TO_ESTIMATE and (
            seeds.values is not None or rest >= FEWEST_OF_A_CLASS
        )
        return found if is_enough else cls.too_short()

    @classmethod
    def of(cls, dataset: Dataset, tested: Outcomes, scores: Floats, plan: Plan) -> Self:
        """The scores have a row for each seed. A list's members have the class 0, and others 1."""
        history, seeds, times = dataset.history, tested.target.seeds, tested.times
        assert history and history.outcomes
        ranks, is_pair = isinstance(history.outcomes.target, Members), len(seeds.names) == 2
        rare = 0 if ranks else int(seeds.counts.argmin())
        order = np.lexsort((times, seeds.nodes))
        plain, rows, is_rare = (
            np.empty(len(seeds)),
            tested.moments.take(order),
            seeds.classes == rare,
        )
        if is_pair:
            plain[order], baseline = _busy(dataset, rows, plan.usual_window), "the busiest lately"
            if not ranks and (_auc(plain, is_rare) or 1) < 0.5:
                plain, baseline = -plain, "the quietest lately"
        else:
            plain[order], baseline = (
                _latest(history.outcomes, history.horizon or 0, rows),
                "each node's latest known label",
            )

        def figures(at: Ints) -> Figures:
            own, rival, wanted = scores[at, rare], plain[at], is_rare[at]
            if seeds.values is not None:
                errors = measure_errors(seeds.values[at], own, rival)
                return {"r2": errors.r2, "mae": errors.mae, "baseline": errors.baseline_r2}
            if ranks:
                assert seeds.weights is not None
                found, busiest = (
                    _found(x, wanted, times[at], seeds.weights[at]) for x in (own, rival)
                )
                count = int(wanted.sum())
                shares = [n / count if count else None for n in (found, busiest)]
                top = top_of(round(seeds.weights[at][times[at] == times[at].max()].sum()))
                return {
                    "recall": shares[0],
                    "tested": count,
                    "found": found,
                    "top": top,
                    "baseline": shares[1],
                }
            accuracy = {"accuracy": float(np.mean(scores[at].argmax(axis=1) == seeds.classes[at]))}
            if not is_pair:
                return accuracy | {"baseline": float(np.mean(rival == seeds.classes[at]))}
            precision = (
                average_precision(own, np.flatnonzero(wanted), np.ones(len(at)))
                if wanted.any()
                else None
            )
            return (
                {"auc": _auc(own, wanted), "average_precision": precision}
                | accuracy
                | {"baseline": _auc(rival, wanted)}
            )

        def period(at: Ints) -> Figures:
            first, last = (history.spell(time) for time in (times[at].min(), times[at].max()))
            return {"from": first, "to": last, "tested": len(at)} | figures(at)

        dates, date = np.unique(times, return_inverse=True)
        groups = date * MOST_PERIODS // len(dates)
        overall = period(np.arange(len(seeds)))
        measures = tuple(name for name in overall if name in (*TITLES, "accuracy", "recall"))
        return cls(
            None,
            measures,
            baseline,
            overall,
            [period(np.flatnonzero(groups == g)) for g in np.unique(groups)],
        )

    @property
    def estimate(self) -> Figures:
        """In place of the figures that seeds hidden at random give."""
        kept = {
            name: self.overall[name]
            for name in (*self.measures, "found", "top")
            if name in self.overall
        }
        return kept | {"held_out": self.overall.get("tested", 0), "reason": self.reason}

    def in_words(self) -> Iterator[str]:
        if self.reason:
            yield f"Quality: unknown ({self.reason})"
            return
        overall, first = self.overall, self.measures[0]
        what = f"{overall['tested']:,} labels"
        if "top" in overall:
            what = f"the next members ({overall['tested']:,}), in a top of about {overall['top']:,}"
        each = ", ".join(f"{TITLES.get(m, m)} {_spelt(overall[m])}" for m in self.measures)
        yield f"Tested on later dates, {overall['from']} to {overall['to']}, on {what}: {each}"
        seen = [period[first] for period in self.periods if period[first] is not None]
        spread = (
            f"ran from {_spelt(min(seen))} to {_spelt(max(seen))} by date, and " if seen[1:] else ""
        )
        baseline = f"{_spelt(overall['baseline'])} for {self.baseline}"
        yield f"The {TITLES.get(first, first)} {spread}is {baseline}"

    def rows(self) -> Iterator[list[str]]:
        """A table for people, with its headings."""
        yield ["date", "tested", *(TITLES.get(m, m) for m in self.measures), str(self.baseline)]
        for period in *self.periods, self.overall | {"from": "all", "to": "all"}:
            dates = " to ".join(dict.fromkeys([period["from"], period["to"]]))
            yield [
                dates,
                f"{period['tested']:,}",
                *(_spelt(period[m]) for m in (*self.measures, "baseline")),
            ]


def _spelt(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:,.3f}"


def _auc(scores: Floats, wanted: Any) -> float | None:
    pairs = int(wanted.sum()) * int((~wanted).sum())
    return float(count_above(scores[~wanted], scores[wanted]).sum() / pairs) if pairs else None


def _found(scores: Floats, wanted: Any, times: Floats, weights: Floats) -> int:
    """How many members came in the top at their dates. The others may be a weighted sample."""
    found = 0
    for date in np.unique(times):
        own, rest = (times == date) & wanted, (times == date) & ~wanted
        places = count_above(scores[own], scores[own]) + weights[rest].max(initial=1) * count_above(
            scores[own], scores[rest]
        )
        found += int(np.sum(places <= top_of(round(weights[own | rest].sum()))))
    return found


def _busy(dataset: Dataset, rows: Moments, window: float) -> Any:
    assert dataset.history
    each = (
        (nodes, e.times[at])
        for e in dataset.history.events
        for _, nodes, _, at in sides(e, dataset.graph.via)
    )
    lines = (Timeline(nodes, times, rows) for nodes, times in each)
    return sum(
        line.end - line.passed(line.times + window)
        for line in lines
        if np.isfinite(line.times).all()
    )


def _latest(given: Outcomes, horizon: float, rows: Moments) -> Floats:
    """For a node that has none, the mean or the commonest class."""
    seeds, times = (given := given.take(np.argsort(given.times))).target.seeds, given.times
    line = Timeline(seeds.nodes, known_from(times, horizon), rows)
    labels, usual = (
        (seeds.classes, seeds.counts.argmax())
        if seeds.values is None
        else (seeds.values, seeds.values.mean())
    )
    return np.nan_to_num(line.latest(labels[line.order]), nan=float(usual))
