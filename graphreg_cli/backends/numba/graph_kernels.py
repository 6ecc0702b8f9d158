"""Compiled passes over a graph in CSR form: `neighbours[starts[v] : starts[v + 1]]` is row v."""

import numpy as np

from graphreg_cli.backends.numba.block_kernels import PREFETCH_DISTANCE
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import prefetch

VOTE_SLOTS = 1 << 12


@kernel
def _upcoming(neighbours: Ints, edge: int) -> int:
    """The far end of an edge that a pass will soon reach, so that its data can be prefetched."""
    return neighbours[min(edge + PREFETCH_DISTANCE, len(neighbours) - 1)]  # type: ignore[no-any-return]


@kernel
def follow_majority(
    starts: Ints, neighbours: Ints, before: Ints, after: Ints, votes: Ints, rows: slice
) -> None:
    """Give each node the commonest label among its neighbours, or the lowest if several tie.

    `votes` is zero on entry and on exit. Labels that share one of its slots pool their votes, which
    only costs a little locality.
    """
    for v in range(rows.start, rows.stop):
        # The high 32 bits count votes. Subtracting the label makes the lowest one win a tie.
        leader = np.int64(1 << 32) - before[v]
        for e in range(starts[v], starts[v + 1]):
            prefetch(before, _upcoming(neighbours, e))
            label = before[neighbours[e]]
            votes[label % VOTE_SLOTS] += 1 << 32
            leader = max(leader, votes[label % VOTE_SLOTS] - label)
        for e in range(starts[v], starts[v + 1]):
            votes[before[neighbours[e]] % VOTE_SLOTS] = 0
        after[v] = -leader & 0xFFFFFFFF


@kernel
def adopt_from_sources(starts: Ints, neighbours: Ints, labels: Ints, lead: Ints) -> None:
    """Hold Boyer and Moore's one-pass majority vote among the nodes that link to each node.

    A row of `lead` holds the label that is ahead at that node, and by how many votes.
    """
    for v in range(len(labels)):
        for e in range(starts[v], starts[v + 1]):
            prefetch(lead, 2 * _upcoming(neighbours, e))
            u = neighbours[e]
            lead[u, 0] = lead[u, 0] if lead[u, 1] else labels[v]
            lead[u, 1] += 2 * (lead[u, 0] == labels[v]) - 1


@kernel
def copy_rows(
    starts: Ints, neighbours: Ints, values: Floats | None, rank: Ints,
    new_starts: Ints, new_neighbours: Ints, new_values: Floats, rows: slice,
) -> None:  # fmt: skip
    """Copy some rows into a matrix in which each node v has become `rank[v]`."""
    for v in range(rows.start, rows.stop):
        prefetch(new_starts, rank[min(v + 16, rows.stop - 1)])
        prefetch(new_neighbours, new_starts[rank[min(v + 8, rows.stop - 1)]])
        shift = new_starts[rank[v]] - starts[v]
        for e in range(starts[v], starts[v + 1]):
            prefetch(rank, _upcoming(neighbours, e))
            new_neighbours[shift + e] = rank[neighbours[e]]
            if values is not None:
                new_values[shift + e] = values[e]


@kernel
def append_transpose(
    starts: Ints, neighbours: Ints, values: Floats | None, lengths: Ints,
    cursors: Ints, new_neighbours: Ints, new_values: Floats,
) -> None:  # fmt: skip
    """For each of the first `lengths[v]` entries (v, u) of a row, write v at row u's cursor."""
    for v in range(len(lengths)):
        for e in range(starts[v], starts[v] + lengths[v]):
            prefetch(cursors, _upcoming(neighbours, e + PREFETCH_DISTANCE))
            prefetch(new_neighbours, cursors[_upcoming(neighbours, e)])
            to = cursors[neighbours[e]]
            cursors[neighbours[e]] += 1
            new_neighbours[to] = v
            if values is not None:
                new_values[to] = values[e]


@kernel
def join_rows(starts: Ints, neighbours: Ints, with_owner: bool, parent: Ints) -> None:
    """Union-find: join the nodes in each row v, and v itself if `with_owner`.

    Afterwards `parent` holds each node's root, which is the lowest node of its set.
    """
    for v in range(len(parent)):
        if starts[v] == starts[v + 1]:
            continue
        root = _root(parent, np.uint32(v) if with_owner else neighbours[starts[v]])
        for e in range(starts[v], starts[v + 1]):
            prefetch(parent, _upcoming(neighbours, e))
            if parent[neighbours[e]] != root:
                other = _root(parent, neighbours[e])
                root, other = min(root, other), max(root, other)
                parent[other] = root
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]  # A parent is lower than its child, so it is already done.


@kernel
def _root(parent: Ints, v: np.uint32) -> np.uint32:
    """Find the root of a node's set, and halve the path to it on the way."""
    while parent[v] != v:
        parent[v] = parent[parent[v]]
        v = parent[v]
    return v
