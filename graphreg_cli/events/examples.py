"""The table that the engine is given, with a row for each of some nodes at some times."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.history import Moments, Outcomes, known_from
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.events.spreading import Known, among_partners
from graphreg_cli.events.summaries import Count, Plan, own_events
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.validation.hashing import id_hashes, moment_hashes

MOST_CUT_OFFS = 200
NEXT_OR_NOT = "next", "other"


def with_summaries(dataset: Dataset, plan: Plan) -> Dataset:
    """For seeds without dates, the summaries are attributes like any other."""
    rows = asked(dataset)
    nodes = rows.nodes
    columns = chain(*(own_events(e, plan, rows, dataset.graph.via) for e in dataset.log.events))
    given = dataset.attributes.at(nodes) if dataset.attributes else ()
    return replace(dataset, attributes=Attributes((*given, *columns), nodes), history=None)


@once
def hashes(dataset: Dataset) -> Ints:
    return id_hashes(dataset.graph, np.arange(dataset.graph.size), 0)


def row_hashes(dataset: Dataset, rows: Moments) -> Ints:
    return moment_hashes(hashes(dataset)[rows.nodes], rows.times)


def asked(dataset: Dataset) -> Moments:
    """The questions, or else every node as of now."""
    nodes = np.arange(dataset.graph.via, dataset.graph.size)
    return dataset.log.questions or Moments(nodes, np.full(len(nodes), dataset.log.now))


def varies(column: Column) -> bool:
    values = column.values
    return column.kind != "number" or bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def squashed(table: Attributes) -> Attributes:
    """With its counts on a scale like a logarithm's."""
    each = (
        replace(c, values=np.arcsinh(c.values)) if isinstance(c, Count) else c
        for c in table.columns
    )
    return replace(table, columns=(*each,))


def lately(dataset: Dataset, plan: Plan, now: float) -> Dataset:
    """What is watched for drift. The summaries rightly move on, so the events' own cells are."""
    columns = [*dataset.attributes.columns] if dataset.attributes else []
    for events in dataset.log.events:
        rows = np.flatnonzero((events.times <= now) & (events.times > now - plan.usual_window))
        columns += [
            replace(c.take(rows), name=f"{events.name}:{c.name}")
            for c in events.columns
            if len(rows)
        ]
    table = Attributes((*columns,), np.empty(0, int))
    return unlinked(dataset.graph.ids, table, np.empty(0), 0)


def described(dataset: Dataset, given: Outcomes, plan: Plan, rows: Moments) -> Attributes:
    """All that was known of each row's node at its time."""
    graph, history = dataset.graph, dataset.log
    known = Known.of(given, plan, history.horizon or 0, hashes(dataset))
    order = np.lexsort((rows.times, rows.nodes))
    by_node = rows.take(order)
    back = np.argsort(order)
    summaries = chain(
        *(own_events(events, plan, by_node, graph.via) for events in history.events),
        *(among_partners(e, known, plan, by_node, graph.size) for e in history.events),
        known.own(by_node),
    )
    columns = (column.take(back) for column in summaries)
    own = dataset.attributes.at(rows.nodes) if dataset.attributes else ()
    return Attributes((*own, *columns), np.arange(len(order)))


def unlinked(ids: pa.Array, attributes: Attributes, times: Floats, horizon: float) -> Dataset:
    graph = Graph.unlinked(ids.cast(pa.large_string()))
    return Dataset({"rows": graph}, attributes, dates=(times, known_from(times, horizon)))


def first_seen(dataset: Dataset) -> Floats:
    """The time of each node's first event. It is inf if there is none, or the node gets no row."""
    times = np.full(dataset.graph.size, np.inf)
    for events in dataset.log.events:
        for nodes in events.sources, events.targets:
            np.minimum.at(times, nodes, events.times)
    times[: dataset.graph.via] = np.inf
    return times


def cut_offs(dataset: Dataset, members: Outcomes, horizon: float) -> Outcomes:
    """From a dated list: at past dates, which of the other nodes were confirmed within a horizon.

    Where the others are too many, each of a sample of them weighs as much as it stands for.
    """
    history = dataset.log
    seen = first_seen(dataset)
    confirmed = np.full(dataset.graph.size, np.inf)
    confirmed[members.target.seeds.nodes] = members.times
    last = history.now - horizon
    first = max(history.start, members.times.min() - horizon)
    stride = min(horizon, history.rounded(max((last - first) / 24, horizon / 4)))
    dates = np.arange(last, first, -stride)[:MOST_CUT_OFFS]
    parts = [np.empty((4, 0))]  # The rows are the nodes, their classes, weights and dates.
    for date in dates:
        nodes = np.flatnonzero((seen <= date) & (confirmed > date))
        is_next = confirmed[nodes] <= date + horizon
        others = nodes[~is_next]
        turns = np.argsort(moment_hashes(hashes(dataset)[others], date))
        drawn = others[turns[: sizes.MOST_DATED_ROWS // len(dates)]]
        weight = len(others) / max(1, len(drawn))
        parts.append(np.array(np.broadcast_arrays(nodes[is_next], 0, 1, date)))
        parts.append(np.array(np.broadcast_arrays(drawn, 1, weight, date)))
    nodes, classes, weights, times = np.hstack(parts)
    seeds = Seeds(nodes.astype(int), classes.astype(int), NEXT_OR_NOT, weights=weights)
    return Outcomes(Classes(seeds), times)
