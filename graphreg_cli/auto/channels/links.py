"""A ridge regression from each node's list of neighbours to its class."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.regression import ridge_dual
from graphreg_cli.backends.protocol import Block, Links
from graphreg_cli.runtime.arrays import Ints, inverse_root

RIDGE = 0.3
"""The penalty, as a share of a seed's mean likeness to itself."""


def predictions(seeded: SeededGraph) -> Block:
    """With the intercept, a node that shares no neighbour with a seed goes to the classes whose
    seeds have few links to share."""
    graph, backend, nodes = seeded.graph, seeded.backend, seeded.nodes
    # Halfway between counting shared neighbours and taking their cosine.
    scale, y = np.sqrt(inverse_root(graph.total_links)), seeded.given.astype(float)
    own, sides = scale[nodes, None], {side: _lists(seeded, side) for side in graph.sides}
    lists = hstack([lists for _, lists in sides.values()], format="csr")
    shared = lists[:, np.bincount(lists.indices) > 1]
    likeness, in_common = (own**2 * np.diff(x.indptr)[:, None] for x in (lists, shared))
    rows, penalty = diags_array(own[:, 0]) @ shared, RIDGE * float(likeness.mean())
    dual = own * ridge_dual(graph, rows, y, penalty, graph.tol, likeness - in_common)

    sums = backend.zeros(seeded.y)
    for side, (neighbours, lists) in sides.items():
        votes = backend.scatter(neighbours, lists.T @ dual.astype(graph.dtype))
        backend.combine(1, graph.neighbour_sum(votes, side), 1, sums)
    intercept = (y - own * backend.gather(sums, nodes)).mean(0).astype(graph.dtype)
    return backend.map_rows(lambda x, by: x * by + intercept, sums, graph.column(scale))


def _lists(seeded: SeededGraph, side: Links) -> tuple[Ints, csr_array]:
    """The seeds' neighbours on one side, and a row for each seed with 1 for each of its own."""
    rows = seeded.backend.rows(side, seeded.nodes)
    neighbours, columns = np.unique(rows.indices, return_inverse=True)
    ones = np.ones(rows.nnz, seeded.graph.dtype)
    return neighbours, csr_array((ones, columns, rows.indptr), (rows.shape[0], len(neighbours)))


LINKS = Channel(
    "links",
    "the particular neighbours that a node has",
    lambda seeded: seeded.standardised(predictions(seeded)),
    family="links",
)
