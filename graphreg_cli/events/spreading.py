"""What a node's partners say of it, over the graph as it stood, in which old events have faded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import coo_array

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.history import Events, Moments, Outcomes, known_from
from graphreg_cli.data.target import Members
from graphreg_cli.events.summaries import Count, Plan, Timeline, summary
from graphreg_cli.options.durations import in_words
from graphreg_cli.runtime.arrays import Floats, Ints

SPEEDS, LABELS_LAST = 3, 4
"""Events fade over each of so many windows, and labels last so many times as long."""
FORGOTTEN = 10
"""After so many times its fading time, an event is left out."""
FAINT = 0.01
"""Links that weigh less than this in all say little."""


@dataclass(frozen=True)
class Known:
    """Labels as columns of numbers, in the order in which they became known."""

    nodes: Ints
    times: Floats
    values: dict[str, Floats]
    are_members: bool

    @classmethod
    def of(cls, given: Outcomes, plan: Plan, horizon: float, hashes: Ints) -> Self:
        """The nodes' `hashes` settle the order of a tie."""
        given = given.take(np.lexsort((hashes[given.moments.nodes], given.times)))
        seeds = given.target.seeds
        if isinstance(given.target, Members):
            return cls(seeds.nodes, given.times, {"confirmed share": np.ones(len(seeds))}, True)
        values = {
            f"label '{c}'": 1.0 * (seeds.classes == seeds.names.index(c)) for c in plan.classes
        }
        values = values if seeds.values is None else {"value": seeds.values}
        return cls(seeds.nodes, known_from(given.times, horizon), values, False)

    def own(self, rows: Moments) -> Iterator[Column]:
        line = Timeline(self.nodes, self.times, rows)
        for name, values in self.values.items():
            yield summary(f"its latest known {name}", line.latest(values[line.order]))
            yield summary(f"its mean known {name}", line.mean(values[line.order], line.first))

    def at(self, now: float, fade: float, size: int) -> Iterator[tuple[str, Any]]:
        """Each node's latest label, which fades to the usual one. That is 0."""
        count = int(np.searchsorted(self.times, now, "right"))
        latest = np.full(size, -1)
        np.maximum.at(latest, self.nodes[:count], np.arange(count))
        nodes = np.flatnonzero(latest >= 0)
        left = np.exp((self.times[latest[nodes]] - now) / fade)
        for name, values in self.values.items():
            usual = 0 if self.are_members or not count else values[:count].mean()
            yield name, np.bincount(nodes, (values[latest[nodes]] - usual) * left, size)


def among_partners(
    events: Events, known: Known, plan: Plan, rows: Moments, size: int
) -> list[Column]:
    """The graph is built anew for a row only if that is a `gap` later than the last time."""
    found = dict[str, Column]()
    numbers = plan.numbers(events)
    waiting = np.argsort(rows.times)
    while len(waiting):
        now = rows.times[waiting[0]]
        some, waiting = np.split(waiting, [np.sum(rows.times[waiting] <= now + plan.gap)])
        for fade in plan.windows[:SPEEDS] or (np.inf,):
            fading = f", fading over {in_words(fade, plan.dated)}" if plan.windows else ""
            for column in _snapshot(events, numbers, known, now, fade, size):
                if (name := column.name + fading) not in found:
                    found[name] = summary(name, np.zeros(len(rows.nodes)), type(column))
                found[name].values[some] = column.values[rows.nodes[some]]
    return [*found.values()]


def _snapshot(
    events: Events, numbers: dict[str, Floats], known: Known, now: float, fade: float, size: int
) -> Iterator[Column]:
    """Labels, and how far each node's cells exceed the usual, go one and two links on."""
    past = slice(None)
    weights = events.weights
    if events.is_timed:
        past = slice(*np.searchsorted(events.times, [now - FORGOTTEN * fade, now], "right"))
        weights = weights[past] * np.exp((events.times[past] - now) / fade)
    ends = events.sources[past], events.targets[past]

    def sums(x: Floats) -> dict[str, Any]:
        out, into = (np.bincount(end, x, size) for end in ends)
        return {" out": out, " in": into} if events.directed else {"": out + into}

    totals = sums(weights)
    degrees = sum(totals.values())
    yield summary(f"weight of {events.name}", degrees, Count)
    states = dict(known.at(now, LABELS_LAST * fade, size))
    for name, values in numbers.items():
        usual = np.nanmean(x) if np.isfinite(x := values[past]).any() else 0
        for side, excess in sums(weights * np.nan_to_num(x - usual)).items():
            title = f"excess {name} of {events.name}{side}"
            states[title] = excess / (totals[side] + 1)
            yield summary(title, states[title])
    w = coo_array((weights, ends), (size, size))
    x = np.column_stack([*states.values()])
    for whom in "partners", "partners' partners":
        x = (w @ x + w.T @ x) / np.reshape(degrees + FAINT, (-1, 1))
        for name, values in zip(states, x.T, strict=True):
            yield summary(f"{name} among its {whom} in {events.name}", values)
