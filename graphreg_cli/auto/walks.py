"""Means over a node's neighbours, for each relation and direction apart."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.dataset import local
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import reciprocal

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
    return reciprocal(np.diff(links.indptr).astype(np.float32))


def _averaging(links: csr_array) -> csr_array:
    """Every link counts alike, whatever it weighs."""
    shares = np.repeat(_link_shares(links), np.diff(links.indptr))
    return csr_array((shares, links.indices, links.indptr), links.shape)


@once
def walks(graph: PreparedGraph) -> list[Walk]:
    relations, found = [*graph.dataset.relations.values()], []
    if sum(1 + relation.directed for relation in relations) > MOST_WALKS:
        relations = [graph.problem.graph]
    for relation in map(local, relations):
        out = _averaging(relation.weights)
        into = _averaging(relation.weights.T.tocsr()) if relation.directed else out
        found += [Walk.along(out, into), *[Walk.along(into, out)] * relation.directed]
    return found
