"""What a node's partners say of it, over the graph as it stood, in which old events have faded."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from graphreg_cli.data.history import Events, Moments, Outcomes, known_from
from graphreg_cli.data.target import Members
from graphreg_cli.events.summaries import Named, Plan, Timeline
from graphreg_cli.options.durations import in_words
from graphreg_cli.runtime.arrays import Floats, Ints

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

    def own(self, rows: Moments) -> Named:
        line = Timeline(self.nodes, self.times, rows)
        for name, values in self.values.items():
            yield f"its latest known {name}", line.latest(values[line.order])
            yield f"its mean known {name}", line.mean(values[line.order], line.first)

    def at(self, now: float, fade: float, size: int) -> Named:
        """Each node's latest label, which fades to the usual one. That is 0."""
        count = int(np.searchsorted(self.times, now, "right"))
        latest = np.full(size, -1)
        np.maximum.at(latest, self.nodes[:count], np.arange(count))
        nodes = np.flatnonzero(latest >= 0)
        left = np.exp((self.times[latest[nodes]] - now) / fade)
        for name, values in self.values.items():
            usual = 0 if self.are_members or not count else values[:count].mean()
            yield name, np.bincount(nodes, (values[latest[nodes]] - usual) * left, size)


def among_partners(events: Events, known: Known, plan: Plan, rows: Moments, size: int) -> Named:
    """The graph is built anew for a row only if that is a `gap` later than the last time."""
    found = defaultdict[str, Floats](lambda: np.zeros(len(rows.nodes), np.float32))
    order, numbers, done = np.argsort(rows.times), plan.numbers(events), 0
    times = rows.times[order]
    while done < len(order):
        now = times[done]
        some = order[done : (done := int(np.searchsorted(times, now + plan.gap, "right")))]
        for fade in plan.windows[:3] or (np.inf,):
            fading = f", fading over {in_words(fade, plan.dated)}" if plan.windows else ""
            for name, values in _snapshot(events, numbers, known, now, fade, size):
                found[name + fading][some] = values[rows.nodes[some]]
    yield from found.items()


def _snapshot(
    events: Events, numbers: dict[str, Floats], known: Known, now: float, fade: float, size: int
) -> Named:
    past, weights = slice(None), events.weights
    if np.isfinite(events.times[:1]).all():
        past = slice(*np.searchsorted(events.times, [now - FORGOTTEN * fade, now], "right"))
        weights = weights[past] * np.exp((events.times[past] - now) / fade)
    ends = events.sources[past], events.targets[past]
    w = coo_array((weights, ends), (size, size))
    out, into = (np.bincount(end, weights, size) for end in ends)
    states = dict(known.at(now, 4 * fade, size))
    yield f"weight of {events.name}", out + into
    for name, values in numbers.items():
        x = values[past]
        x = weights * np.nan_to_num(x - np.nanmean(x)) if np.isfinite(x).any() else 0 * weights
        sums = [np.bincount(end, x, size) for end in ends]
        each = (
            {" out": sums[0] / (out + 1), " in": sums[1] / (into + 1)}
            if events.directed
            else {"": sum(sums) / (out + into + 1)}
        )
        for side, means in each.items():
            states[title := f"excess {name} of {events.name}{side}"] = means
            yield title, means
    x = np.column_stack([*states.values()])
    for whom in "partners", "partners' partners":
        x = (w @ x + w.T @ x) / (out + into + FAINT)[:, None]
        yield from (
            (f"{name} among its {whom} in {events.name}", column)
            for name, column in zip(states, x.T, strict=True)
        )
