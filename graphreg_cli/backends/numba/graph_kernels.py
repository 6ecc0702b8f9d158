"""Compiled passes over a graph in CSR form: `neighbours[starts[v] : starts[v + 1]]` is row v."""

import numpy as np

from graphreg_cli.backends.numba.block_kernels import AHEAD
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import prefetch

BALLOT = 1 << 12


@kernel
def count_columns(
    starts: Ints, ends: Ints, neighbours: Ints, counts: Ints, first: int, last: int
) -> None:
    for v in range(first, last):
        for e in range(starts[v], ends[v]):
            counts[neighbours[e]] += 1


@kernel
def follow_majority(
    starts: Ints, neighbours: Ints, before: Ints, after: Ints, votes: Ints, first: int, last: int
) -> None:
    """Give each node the commonest of its neighbours' labels; the lowest, if several are.

    `votes` is a blank ballot. Labels that share a slot pool their votes, which costs some locality.
    """
    final = len(neighbours) - 1
    for v in range(first, last):
        leader = np.int64(1 << 32) - before[v]  # votes in the high half; in the low, lowest wins
        for e in range(starts[v], starts[v + 1]):
            prefetch(before, neighbours[min(e + AHEAD, final)])
            label = before[neighbours[e]]
            votes[label % BALLOT] += 1 << 32
            leader = max(leader, votes[label % BALLOT] - label)
        for e in range(starts[v], starts[v + 1]):
            votes[before[neighbours[e]] % BALLOT] = 0
        after[v] = -leader & 0xFFFFFFFF


@kernel
def adopt_from_sources(starts: Ints, neighbours: Ints, labels: Ints, lead: Ints) -> None:
    """Boyer and Moore's majority vote among the nodes that link to each, in one pass.

    A row of `lead` holds the label that is ahead at a node, and by how much.
    """
    final = len(neighbours) - 1
    for v in range(len(labels)):
        for e in range(starts[v], starts[v + 1]):
            prefetch(lead, 2 * neighbours[min(e + AHEAD, final)])
            u = neighbours[e]
            lead[u, 0] = lead[u, 0] if lead[u, 1] else labels[v]
            lead[u, 1] += 2 * (lead[u, 0] == labels[v]) - 1


@kernel
def copy_rows(
    starts: Ints, neighbours: Ints, values: Floats | None, rank: Ints,
    new_starts: Ints, new_neighbours: Ints, new_values: Floats, first: int, last: int,
) -> None:  # fmt: skip
    """Write some rows at their new places, with the nodes renumbered by `rank`."""
    final = len(neighbours) - 1
    for v in range(first, last):
        prefetch(new_starts, rank[min(v + 16, last - 1)])
        prefetch(new_neighbours, new_starts[rank[min(v + 8, last - 1)]])
        to = new_starts[rank[v]] - starts[v]
        for e in range(starts[v], starts[v + 1]):
            prefetch(rank, neighbours[min(e + AHEAD, final)])
            new_neighbours[to + e] = rank[neighbours[e]]
            if values is not None:
                new_values[to + e] = values[e]


@kernel
def append_transpose(
    starts: Ints, ends: Ints, neighbours: Ints, values: Floats | None,
    cursors: Ints, new_neighbours: Ints, new_values: Floats, first: int, last: int,
) -> None:  # fmt: skip
    """For each entry (v, u), write v at row u's cursor, and advance that."""
    final = len(neighbours) - 1
    for v in range(first, last):
        for e in range(starts[v], ends[v]):
            prefetch(cursors, neighbours[min(e + AHEAD, final)])
            prefetch(new_neighbours, cursors[neighbours[min(e + AHEAD // 2, final)]])
            to = cursors[neighbours[e]]
            cursors[neighbours[e]] += 1
            new_neighbours[to] = v
            if values is not None:
                new_values[to] = values[e]


@kernel
def join_rows(starts: Ints, neighbours: Ints, with_owner: bool, parent: Ints) -> None:
    """Union-find: join the nodes in each row, and its owner if asked. Leaves `parent` flat."""
    final = len(neighbours) - 1
    for v in range(len(parent)):
        if starts[v] == starts[v + 1]:
            continue
        root = _root(parent, np.uint32(v) if with_owner else neighbours[starts[v]])
        for e in range(starts[v], starts[v + 1]):
            prefetch(parent, neighbours[min(e + AHEAD, final)])
            if parent[neighbours[e]] != root:
                other = _root(parent, neighbours[e])
                root, other = min(root, other), max(root, other)
                parent[other] = root
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]  # a parent comes before its child, so it is done already


@kernel
def _root(parent: Ints, v: np.uint32) -> np.uint32:
    while parent[v] != v:
        parent[v] = parent[parent[v]]
        v = parent[v]
    return v
