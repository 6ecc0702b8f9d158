"""From lists of nodes that belong, and of nodes that do not, to the target of a ranking."""

import numpy as np

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.ids import number_columns
from graphreg_cli.data.labels import Labels, with_missing
from graphreg_cli.data.target import NO_SEEDS, Members, Seeds
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.journal import Journal


def match_members(
    graph: Graph, journal: Journal, seeds: Labels | None, negatives: Labels | None = None
) -> tuple[Graph, Members]:
    """The graph gains a node for each id that it lacked."""
    nodes, excluded, weights = NO_SEEDS.nodes, NO_SEEDS.nodes, None
    if seeds:
        graph, nodes, rows = _matched(graph, seeds, journal)
        weights = None if seeds.weights is None else seeds.weights[rows]
    if negatives and len(negatives.ids):
        graph, excluded, rows = _matched(graph, negatives, journal)
        if (both := np.isin(excluded, nodes)).any():
            row = int(rows[both.argmax()])
            cause = f"the node {shown(negatives.ids[row].as_py())} is also a seed"
            raise negatives.error(cause, "keep it in one list only", row)
    members = Seeds(nodes, np.zeros(len(nodes), int), ("seed",), weights=weights)
    return graph, Members(members, negatives=excluded)


def _matched(graph: Graph, members: Labels, journal: Journal) -> tuple[Graph, Ints, Ints]:
    """The graph, the list's distinct nodes, and the first row of each."""
    ids, (which,) = number_columns([[members.ids]])
    rows = np.unique(which, return_index=True)[1]
    if (weights := members.weights) is not None and (
        clash := weights != weights[rows[which]]
    ).any():
        row = int(clash.argmax())
        raise members.error(
            f"the node {shown(members.ids[row].as_py())} has two weights", "keep one", row
        )
    graph, nodes = with_missing(graph, ids, members, journal, "listed")
    return graph, nodes, rows
