"""From the times beside the edges and the seeds to a History."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.history import History, Moments, Outcomes
from graphreg_cli.data.labels import Labels, with_missing
from graphreg_cli.data.members import match_members
from graphreg_cli.data.target import Target
from graphreg_cli.errors import UsageError
from graphreg_cli.io.tables.table import is_empty
from graphreg_cli.options.durations import in_words
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import positions, text, to_numpy
from graphreg_cli.runtime.journal import Journal


def dated_members(
    graph: Graph, history: History, listed: dict[str, Labels], inputs: Inputs, journal: Journal
) -> tuple[Graph, Target, History]:
    """A member that is listed twice became known at the earlier time."""
    truth, now = listed.pop("truth", None), history.now
    for role, labels in listed.items():
        if labels.times is not None:
            rows = np.argsort(labels.times, kind="stable")
            listed[role] = labels.take(rows := rows[labels.times[rows] <= now])
            if (later := len(labels.ids) - len(rows)) and not inputs.as_of:
                message = f"{later:,} {role} are dated after the last edge, and were ignored"
                labels.warn(journal, "later-seeds", f"{message}; give a later --as-of to use them")
            if role == "seeds" and not len(rows):
                raise labels.error(
                    f"no member was known by {history.spell(now)}", "give a later --as-of"
                )
    graph, target = match_members(
        graph, journal, seeds := listed.get("seeds"), listed.get("negatives")
    )
    if seeds and seeds.times is not None:
        times = seeds.times[positions(pc.unique(seeds.ids), among=seeds.ids.combine_chunks())]
        horizon = history.horizon or history.rounded((now - history.start) / 8)
        if not history.horizon:
            ahead = in_words(horizon, history.dated)
            journal.hint(f"the ranking looks {ahead} ahead; --horizon sets another length")
        history = replace(history, outcomes=Outcomes(target, times), horizon=horizon)
    if truth:
        if not (history.outcomes and history.horizon and inputs.as_of):
            raise UsageError(
                "--truth tests a ranking from dated seeds, as of a past --as-of; give both"
            )
        if truth.times is not None:
            truth = truth.take(np.flatnonzero(truth.times <= now + history.horizon))
        nodes = graph.find(pc.unique(truth.ids))
        history = replace(history, next_members=nodes[nodes >= 0])
    return graph, target, history


def dated_labels(
    graph: Graph,
    history: History,
    files: Sequence[Labels],
    truth: Labels | None,
    matched: Callable[[Graph, Sequence[Labels]], tuple[Graph, Target]],
    inputs: Inputs,
    journal: Journal,
) -> tuple[Graph, Target, History]:
    """Each node at each time is `matched` as a node of its own, so the usual rules apply."""
    if history.horizon is None:
        remedy = (
            "say how far ahead each looks, as in --horizon 30d, or 0 if it was known at its date"
        )
        raise UsageError(f"the labels have dates; {remedy}")
    inputs.refuse("does not go with dated labels; drop it", "multi_label", "priors")
    keyed, parts = [], []
    for labels in *files, *filter(None, [truth]):
        if labels.times is None:
            raise labels.error("these labels have no dates, and others do", "add a column of times")
        if inputs.as_of:
            labels = labels.take(np.flatnonzero(labels.times <= history.now))
        ids, spelt = labels.ids.cast(pa.large_string()), labels.spelt.cast(pa.large_string())
        graph, nodes = with_missing(graph, distinct := pc.unique(ids), labels, journal)
        keyed.append(replace(labels, ids=pc.binary_join_element_wise(ids, spelt, text(" at "))))
        columns = {"key": keyed[-1].ids, "node": nodes[positions(ids, among=distinct)]}
        columns |= {"time": labels.times, "spelt": spelt, "asked": is_empty(labels.classes)}
        parts.append(pa.table(columns))
    rows = pa.concat_tables(parts)
    keys, moments = pc.unique(rows["key"]), Moments(to_numpy(rows["node"]), to_numpy(rows["time"]))
    first = np.unique(positions(rows["key"], among=keys), return_index=True)[1]

    def outcomes(some: Sequence[Labels]) -> Outcomes:
        _, target = matched(Graph.unlinked(keys), some)
        times = moments.times[first[target.seeds.nodes]]
        return Outcomes(target.renumbered(moments.nodes[first].take), times)

    history = replace(history, outcomes=(given := outcomes(keyed[: len(files)])))
    if truth:
        tested = outcomes(keyed[-1:])
        history = replace(history, questions=tested.moments, truth=tested)
    elif len(asked := np.flatnonzero(to_numpy(rows["asked"]))):
        history = replace(history, questions=moments.take(asked), spelt=rows["spelt"].take(asked))
    return graph, given.target, history
