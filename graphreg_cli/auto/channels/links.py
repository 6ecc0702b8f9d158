"""A ridge regression from each node's list of neighbours to its class."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.ridge import ridge_dual
from graphreg_cli.backends.protocol import Block, Links
from graphreg_cli.data.target import Target
from graphreg_cli.runtime.arrays import Ints, inverse_root
from graphreg_cli.runtime.sparse import compacted, with_entries

RIDGE = 0.3
"""The penalty, as a share of a row's mean squared length."""


def predictions(seeded: SeededGraph) -> Block:
    """With the intercept, a node that shares no neighbour with a seed goes to the classes whose
    seeds have few links to share."""
    graph, backend, (nodes, y) = seeded.graph, seeded.backend, seeded.examples
    # Halfway between counting shared neighbours and taking their cosine.
    scale = np.sqrt(inverse_root(graph.total_links))
    own, sides = scale[nodes, None], {side: _lists(seeded, side) for side in graph.sides}
    lists = hstack([lists for _, lists in sides.values()], format="csr")
    shared = lists[:, np.bincount(lists.indices) > 1]
    likeness, in_common = (own**2 * np.diff(x.indptr)[:, None] for x in (lists, shared))
    penalty = RIDGE * seeded.target.shrinkage * float(likeness.mean())
    rows = diags_array(own[:, 0]) @ shared
    dual = own * ridge_dual(graph, rows, y, penalty, graph.tol, likeness - in_common)

    sums = backend.zeros(seeded.y)
    for side, (neighbours, lists) in sides.items():
        votes = backend.scatter(neighbours, lists.T @ dual.astype(graph.dtype))
        backend.combine(1, graph.neighbour_sum(votes, side), 1, sums)
    intercept = (y - own * backend.gather(sums, nodes)).mean(0).astype(graph.dtype)
    return backend.map_rows(lambda x, by: x * by + intercept, sums, graph.column(scale))


def _lists(seeded: SeededGraph, side: Links) -> tuple[Ints, csr_array]:
    """The examples' neighbours on one side, and a row for each with 1 for its own."""
    neighbours, rows = compacted(seeded.backend.rows(side, seeded.examples[0]))
    return neighbours, with_entries(rows, np.ones(rows.nnz, seeded.graph.dtype))


LINKS = Channel(
    "links",
    "the particular neighbours that a node has",
    lambda seeded: seeded.standardised("links", predictions(seeded)),
    serves=Target,
    family="links",
)
