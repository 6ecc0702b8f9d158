"""Means over a node's neighbours, for each relation and direction apart."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.rowwise import reciprocal
from graphreg_cli.runtime.sparse import row_lengths, with_entries

MOST_WALKS = 8
"""If the relations and their directions are more, their sum stands for them."""


@dataclass(frozen=True)
class Walk:
    """A step along a link, and then one back against a link: to a device and its other users."""

    step: csr_array
    back: csr_array
    returning: Floats
    """For each node, the chance that the two steps end where they began."""

    @classmethod
    def along(cls, step: csr_array, back: csr_array) -> "Walk":
        return cls(step, back, step @ _link_shares(back)[:, None])


def _link_shares(links: csr_array) -> Floats:
    return reciprocal(row_lengths(links).astype(np.float32))


def _averaging(links: csr_array) -> csr_array:
    """Every link counts alike, whatever it weighs."""
    shares = np.repeat(_link_shares(links), row_lengths(links))
    return with_entries(links, shares)


@once
def walks(graph: PreparedGraph) -> list[Walk]:
    relations, found = [*graph.dataset.relations.values()], []
    if sum(1 + relation.directed for relation in relations) > MOST_WALKS:
        relations = [graph.problem.graph]
    for relation in relations:
        out = by_rows(_averaging, relation.weights)
        into = by_rows(_averaging, relation.weights.T.tocsr()) if relation.directed else out
        found += [Walk.along(out, into), *[Walk.along(into, out)] * relation.directed]
    return found
