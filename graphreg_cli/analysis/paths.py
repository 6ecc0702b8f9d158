"""The strongest chain of links between a seed and a node.

K = (1-α) Σₖ (αS)ᵏ adds up all walks, each weighted by the product of its entries of αS. The walk
with the largest product is a shortest path, if an entry x costs -log x.
"""

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import dijkstra

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root

FIRST_LIMIT = 8.0
"""The search first goes only this far, which is about three links, to find a near seed quickly."""
DRAW = 1e-9
"""Two costs that differ by less than this count as equal."""


class Paths:
    def __init__(self, problem: Problem, alpha: float, gamma: float | None) -> None:
        self.graph = problem.graph
        self.weights = problem.backend.rows("out")
        if gamma is None:
            self.costs = _costs(problem.backend.rows("both"), alpha)
            return
        none = csr_array(self.weights.shape)
        # A step of `directed` passes through a hub or an authority, so it is two half steps here.
        # The graph has three copies of the nodes: themselves, as hubs, and as authorities.
        from_hub, to_authority = (
            _costs(self.weights, (alpha * share) ** 0.5) if share else none
            for share in (gamma, 1 - gamma)
        )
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
        limit = FIRST_LIMIT
        distances = np.full(self.graph.size, np.inf)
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
        """Walk down to distance 0. The ids break ties, so that the order of the rows does not."""
        costs, size = self.costs, self.graph.size
        walk = [here]
        while distances[here] > 0:
            row = slice(*costs.indptr[here : here + 2])
            onward = costs.indices[row]
            total = costs.data[row] + distances[onward]
            best = onward[(total <= total.min() + DRAW) & (distances[onward] < distances[here])]
            ids = self.graph.ids_of(best % size).to_pylist()
            here = min(zip(ids, best.tolist(), strict=True))[1]
            walk.append(here % size)
        return walk


def _costs(w: csr_array, factor: float) -> csr_array:
    """-log of each entry of `factor` times the normalised w."""
    entries = inverse_root(w.sum(axis=1)).repeat(np.diff(w.indptr))
    entries *= w.data
    entries *= factor * inverse_root(w.sum(axis=0))[w.indices]
    costs = -np.log(np.maximum(entries, np.finfo(float).tiny))
    return csr_array((np.maximum(costs, DRAW, out=costs), w.indices, w.indptr), w.shape)
