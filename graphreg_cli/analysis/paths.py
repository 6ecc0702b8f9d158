"""The strongest chain of links between a seed and a node.

K = (1-α) Σₖ (αS)ᵏ adds up all walks, each weighted by the product of its entries of αS. The walk
with the largest product is a shortest path, if an entry x costs -log x.
"""

import math

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import dijkstra

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root, to_arrow

FIRST_LIMIT = 8.0
"""The cost of about three links. The search widens from here, so a near seed is found quickly."""
DRAW = 1e-9


class Paths:
    def __init__(self, problem: Problem, alpha: float, gamma: float | None) -> None:
        self.graph, degrees = problem.graph, problem.backend.degrees
        self.weights = w = problem.backend.rows("out")
        if gamma is None:
            self.costs = _costs(
                problem.backend.rows("both"), degrees("both"), degrees("both"), alpha
            )
            return

        def half_step(share: float) -> csr_array:
            if not share:
                return csr_array(w.shape)
            return _costs(w, degrees("out"), degrees("in"), math.sqrt(alpha * share))

        # A step of `directed` passes through a hub or an authority. Each has a copy of the nodes.
        from_hub, to_authority, none = half_step(gamma), half_step(1 - gamma), csr_array(w.shape)
        self.costs = block_array(
            [
                [none, from_hub.T.tocsr(), to_authority],
                [from_hub, none, none],
                [to_authority.T.tocsr(), none, none],
            ],
            format="csr",
        )

    def to(self, node: int, starts: Ints) -> list[list[int]]:
        """The nodes on the strongest walk from each start. There must be such a walk."""
        limit, distances = FIRST_LIMIT, np.full(self.graph.size, np.inf)
        while not np.isfinite(distances[starts]).all():
            distances = dijkstra(self.costs, indices=node, limit=limit, min_only=True)
            limit *= 1.5
        return [self._descend(distances, start) for start in starts.tolist()]

    def arrow(self, one: int, other: int) -> str:
        """Which way the edge between two nodes runs."""
        if not self.graph.directed:
            return "--"
        w = self.weights
        return "<" * bool(w[other, one]) + "-" + ">" * bool(w[one, other])

    def _descend(self, distances: Floats, here: int) -> list[int]:
        """Between equal ways on, the ids decide, and not the order of the rows."""
        costs, size = self.costs, self.graph.size
        walk = [here]
        while distances[here] > 0:
            row = slice(*costs.indptr[here : here + 2])
            onward = costs.indices[row]
            total = costs.data[row] + distances[onward]
            best = onward[(total <= total.min() + DRAW) & (distances[onward] < distances[here])]
            ids = self.graph.ids.take(to_arrow(best % size)).to_pylist()
            here = min(zip(ids, best.tolist(), strict=True))[1]
            walk.append(here % size)
        return walk


def _costs(w: csr_array, row_degrees: Floats, column_degrees: Floats, factor: float) -> csr_array:
    entries = inverse_root(row_degrees).repeat(np.diff(w.indptr))
    entries *= w.data
    entries *= factor * inverse_root(column_degrees)[w.indices]
    costs = -np.log(np.maximum(entries, np.finfo(float).tiny))
    return csr_array((np.maximum(costs, DRAW, out=costs), w.indices, w.indptr), w.shape)
