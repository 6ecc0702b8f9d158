"""Edges that are events, and labels that have dates."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.target import Members, Target
from graphreg_cli.options.durations import DAY, in_words
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow, to_numpy

_CLOCK_DAYS = np.outer([1 / 86400, 1 / 1440], [1, 5, 15])
ROUND_DAYS = np.r_[_CLOCK_DAYS.flat, 1 / 24, 0.25, 1, 3, 7, 14, 30, 90, 365, 1460, 5840]


@dataclass(frozen=True)
class Events:
    """One relation's rows, unmerged. Times are milliseconds since 1970, or step numbers."""

    name: str
    sources: Ints
    targets: Ints
    times: Floats
    """They are -inf in a relation that has none, and so was always true."""
    weights: Floats
    columns: tuple[Column, ...]
    directed: bool

    @property
    def is_timed(self) -> bool:
        return bool(np.isfinite(self.times[:1]).all())

    def in_order(self, ranks: Ints) -> Self:
        """By time, and then by the `ranks` of the ids, so that the rows' order has no say."""
        keys = [self.times, ranks[self.sources], ranks[self.targets], self.weights]
        keys += [column.values for column in self.columns]
        table = pa.table(
            {str(n): to_arrow(k) if isinstance(k, np.ndarray) else k for n, k in enumerate(keys)}
        )
        order = to_numpy(pc.sort_indices(table, [(n, "ascending") for n in table.column_names]))
        arrays: Any = {n: x[order] for n, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **arrays, columns=tuple(c.take(order) for c in self.columns))


@dataclass(frozen=True)
class Moments:
    """Some nodes, each at a time."""

    nodes: Ints
    times: Floats

    def take(self, rows: Ints) -> Self:
        return type(self)(self.nodes[rows], self.times[rows])


@dataclass(frozen=True)
class Outcomes:
    """Dated labels, or a list's members with the times when they were confirmed."""

    target: Target
    times: Floats
    """One for each seed. A node may be a seed at many times."""

    @property
    def moments(self) -> Moments:
        return Moments(self.target.seeds.nodes, self.times)

    def take(self, rows: Ints) -> Self:
        seeds = self.target.seeds.subset(rows)
        return type(self)(replace(self.target, seeds=seeds), self.times[rows])

    def updated(self, newer: Self) -> Self:
        """A newer label corrects that of the same node and date. A member has only one date."""
        is_list, each = isinstance(self.target, Members), (newer, self)
        nodes, times = map(
            np.concatenate, zip(*(vars(o.moments).values() for o in each), strict=True)
        )
        date = np.unique(times, return_inverse=True)[1] * (not is_list)
        keys = (date << 32) + nodes
        new, old = (
            replace(own.target, seeds=replace(own.target.seeds, nodes=some))
            for own, some in zip(each, np.split(keys, [len(newer.times)]), strict=True)
        )
        target, (keys, first) = old.updated(new), np.unique(keys, return_index=True)
        rows = first[np.searchsorted(keys, target.seeds.nodes)]
        return type(self)(
            replace(target, seeds=replace(target.seeds, nodes=nodes[rows])), times[rows]
        )


@dataclass(frozen=True)
class History:
    events: tuple[Events, ...]
    """Each is `in_order`, and ends by `now`."""
    dated: bool
    """Whether the times are dates, and not step numbers."""
    now: float
    horizon: float | None
    outcomes: Outcomes | None = None
    questions: Moments | None = None
    spelt: pa.Array | None = None
    """The questions' times as they were given."""
    truth: Outcomes | None = None
    """The right answers to the questions, if those are a test."""
    next_members: Ints | None = None
    """The same for a ranking."""

    @property
    def labels(self) -> Outcomes:
        """The `outcomes`, where they are known to be there."""
        assert self.outcomes
        return self.outcomes

    @property
    def timed(self) -> list[Events]:
        return [events for events in self.events if events.is_timed]

    def known_from(self, times: Floats) -> Floats:
        return known_from(times, self.horizon or 0)

    @property
    def start(self) -> float:
        firsts = (events.times[0] for events in self.events if len(events.times))
        return float(min(filter(np.isfinite, firsts), default=self.now))

    def rounded(self, length: float) -> float:
        """The nearest length of time that is easy to say."""
        rounds = (DAY * ROUND_DAYS).round() if self.dated else 2.0 ** np.arange(-20, 50)
        return float(rounds[np.abs(np.log((length or 1) / rounds)).argmin()])

    def as_summary(self) -> dict[str, Any]:
        horizon = None if self.horizon is None else in_words(self.horizon, self.dated)
        times = {"first": self.spell(self.start), "as_of": self.spell(self.now), "horizon": horizon}
        return times | {"events": sum(len(events.times) for events in self.events)}

    def spell(self, time: float) -> str:
        if not self.dated:
            return f"{time:.15g}"
        return str(np.datetime64(int(time), "ms")).removesuffix(".000").removesuffix("T00:00:00")


def known_from(times: Floats, horizon: float) -> Floats:
    """When labels with these dates are known. Even with no horizon, no row may see its own."""
    return np.asarray(np.maximum(times + horizon, np.nextafter(times, np.inf)))
