"""A ridge regression from each node's list of neighbours to its class."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.regression import sparse_ridge
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import inverse_root

RIDGE = 0.3
"""The penalty, as a share of a seed's mean likeness to itself."""


def predictions(seeded: SeededGraph) -> Block:
    """With the intercept, a node that shares no neighbour with a seed goes to the classes whose
    seeds have few links to share."""
    graph, backend, nodes, y = (
        seeded.graph,
        seeded.backend,
        seeded.nodes,
        seeded.given.astype(float),
    )
    # Halfway between counting shared neighbours and taking their cosine.
    scale = np.sqrt(inverse_root(graph.total_links))
    lists = hstack([backend.rows(side, nodes).sign() for side in graph.sides], format="csr")
    used, columns = np.unique(lists.indices, return_inverse=True)
    lists = csr_array((lists.data, columns, lists.indptr), (len(nodes), len(used)))
    rows = diags_array(scale[nodes]) @ lists
    penalty = RIDGE * float(np.square(rows.data).sum()) / len(y)
    coefficients = sparse_ridge(graph, rows, y, penalty, graph.tol).astype(graph.dtype)

    sums, (side_of, neighbours) = backend.zeros(seeded.y), np.divmod(used, backend.size)
    for number, side in enumerate(graph.sides):
        votes = backend.scatter(neighbours[side_of == number], coefficients[side_of == number])
        backend.combine(1, graph.neighbour_sum(votes, side), 1, sums)
    intercept = (y - scale[nodes, None] * backend.gather(sums, nodes)).mean(0).astype(graph.dtype)
    return backend.map_rows(lambda x, by: x * by + intercept, sums, graph.column(scale))


LINKS = Channel(
    "links",
    "the particular neighbours that a node has",
    lambda seeded: seeded.standardised(predictions(seeded)),
)
