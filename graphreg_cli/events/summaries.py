"""What a node's own events say of it at a moment. Nothing later than that moment is touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.history import Events, History, Moments
from graphreg_cli.data.target import NO_SEEDS, Seeds
from graphreg_cli.options.durations import DAY, in_words
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, commonest, positions, texts

WINDOWS = 0.25, 1, 4, 16
"""In horizons, unless the horizon is out of all proportion to the log's span."""
MOST_GRAPHS, FEWEST_GRAPHS = 512, 32
"""How often the graph is built over the log's span. A longer log makes each cost more."""
MOST_CATEGORIES, RAREST_CATEGORY = 6, 0.005


class Count(Column):
    """A number of events or partners, or a length of time. These act by their logarithms."""


def summary(name: str, values: Any, kind: type[Column] = Column) -> Column:
    return kind(name, "number", values.astype(np.float32))


@dataclass(frozen=True)
class Plan:
    """Which summaries to make. It is settled by the events that were known at the fit."""

    windows: tuple[float, ...]
    categories: dict[str, list[str]]
    """The commonest values, by relation and column."""
    dated: bool
    classes: tuple[str, ...]
    """Those whose labels are spread. With two, one says all."""
    gap: float
    """The least time between two dates at which the graph is built."""

    @classmethod
    def of(cls, history: History, now: float, seeds: Seeds = NO_SEEDS) -> Self:
        span = max(0, now - history.start)
        unit = np.clip(history.horizon or span / 32, span / 512, span / 4)
        windows = sorted(w for w in {history.rounded(unit * n) for n in WINDOWS} if w < span)
        common = [c for c in np.argsort(-seeds.counts, kind="stable") if seeds.counts[c]]
        classes = [seeds.names[c] for c in common[len(common) == 2 : MOST_CATEGORIES]]
        categories = {}
        total = 1
        for events in history.events:
            count = int(np.searchsorted(events.times, now, "right"))
            total += count
            for column in (c for c in events.columns if c.kind == "category"):
                values = commonest(column.values[:count], RAREST_CATEGORY * count)
                categories[f"{events.name}:{column.name}"] = values[:MOST_CATEGORIES]
        gap = span / sizes.model_size(MOST_GRAPHS, FEWEST_GRAPHS, total)
        return cls((*windows,), categories, history.dated, (*classes,), gap)

    @property
    def usual_window(self) -> float:
        """What "lately" means."""
        return max(self.windows[:2], default=np.inf)

    def numbers(self, events: Events) -> dict[str, Floats]:
        """The events' columns, with one of ones and zeros for each common category."""
        found = {}
        for column in events.columns:
            if column.kind != "category":
                found[column.name] = column.values
            elif names := self.categories.get(f"{events.name}:{column.name}"):
                codes = positions(column.values, among=texts(names))
                found |= {f"{column.name} '{name}'": codes == n for n, name in enumerate(names)}
        return found


class Timeline:
    """Some things that happened to nodes, grouped by node, and the rows that look back on them.

    The rows must be sorted by node, and each node's things must come in order of time.
    """

    def __init__(self, nodes: Ints, times: Floats, rows: Moments) -> None:
        self.order = np.argsort(nodes, kind="stable")
        self.times = times[self.order]
        # A key is one number that sorts by node, and then by how many of the rows' dates are past.
        self._dates = np.unique(rows.times)
        width = np.int64(len(self._dates) + 1)
        self._keys = nodes[self.order] * width
        self._wanted = rows.nodes * width + np.searchsorted(self._dates, rows.times)
        # Each row looks back on the things from `first` up to `end`.
        self.first = self.passed(np.full(len(times), np.inf))
        self.end = self.passed(self.times)

    def passed(self, times: Floats) -> Ints:
        """For each row, how many of these times are an earlier node's, or its own and not later."""
        keys = np.sort(self._keys + np.searchsorted(self._dates, times))
        return np.searchsorted(keys, self._wanted, "right")

    def reduced(self, how: np.ufunc, values: Any, start: Ints) -> Floats:
        """Over each row's things, from `start` on. It is NaN where there are none."""
        found = how.reduceat(np.append(values, 0.0), np.c_[start, self.end].ravel())[::2]
        return np.where(start < self.end, found, np.nan)

    def mean(self, values: Floats, start: Ints) -> Floats:
        gaps = np.isnan(values)
        count = self.reduced(np.add, ~gaps, start) if gaps.any() else self.end - start
        total = self.reduced(np.add, np.where(gaps, 0, values), start)
        return total / np.where(count, count, np.nan)

    def latest(self, values: Any) -> Floats:
        return self.reduced(np.add, values, np.maximum(self.first, self.end - 1))


def sides(events: Events, via: int) -> Iterator[tuple[str, Ints, Ints, Any]]:
    """Each direction's title, its nodes, their partners, and the event that each pair is from."""
    ends = events.sources, events.targets
    if events.directed:
        yield f"{events.name} out", *ends, slice(None)
        yield f"{events.name} in", *ends[::-1], slice(None)
    else:
        own = np.c_[ends].ravel()
        partners = np.c_[ends[::-1]].ravel()
        kept = np.flatnonzero(own >= via)
        yield events.name, own[kept], partners[kept], kept // 2


def own_events(events: Events, plan: Plan, rows: Moments, via: int) -> Iterator[Column]:
    numbers = plan.numbers(events)
    for title, nodes, partners, which in sides(events, via):
        line = Timeline(nodes, events.times[which], rows)
        values = {name: x[which][line.order] for name, x in numbers.items()}
        again = _next_meeting(nodes[line.order], partners[line.order], line.times)
        for window in (*plan.windows * events.is_timed, np.inf):
            what = title
            forgotten = np.full(len(again), np.inf)
            if window < np.inf:
                what = f"{title} in the last {in_words(window, plan.dated).removeprefix('1 ')}"
                forgotten = line.times + window
            # An event stands for its pair until the two meet again.
            start = line.passed(forgotten)
            replaced = line.passed(np.minimum(again, forgotten))
            yield summary(f"number of {what}", line.end - start, Count)
            yield summary(f"partners of {what}", line.end - replaced, Count)
            for name, x in values.items():
                if x.dtype == bool:
                    yield summary(f"share of {name} in {what}", line.mean(x, start))
                    continue
                yield summary(f"mean {name} of {what}", line.mean(x, start))
                yield summary(f"least {name} of {what}", line.reduced(np.fmin, x, start))
                yield summary(f"greatest {name} of {what}", line.reduced(np.fmax, x, start))
        if events.is_timed:
            unit, size = ("days", DAY) if plan.dated else ("steps", 1)
            for end, how in ("first", np.fmin), ("last", np.fmax):
                ages = (rows.times - line.reduced(how, line.times, line.first)) / size
                yield summary(f"{unit} since the {end} of {title}", ages, Count)
            for name, x in values.items():
                yield summary(f"latest {name} of {title}", line.latest(x))


def _next_meeting(nodes: Ints, partners: Ints, times: Floats) -> Floats:
    pairs = (nodes.astype(np.int64) << 32) + partners
    order = np.argsort(pairs, kind="stable")
    recurs = np.diff(pairs[order]) == 0
    again = np.full(len(times), np.inf)
    again[order[:-1][recurs]] = times[order[1:][recurs]]
    return again
