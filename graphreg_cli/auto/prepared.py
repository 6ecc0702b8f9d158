"""The graph as the channels use it. No fold's seeds affect it, so all folds share it."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csc_array

from graphreg_cli.backends.protocol import Block, Links, Operator
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.rowwise import inverse_scale, reciprocal
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Diffusion, class_blocks
from graphreg_cli.validation.hashing import HASH_LIMIT, all_id_hashes

FLOAT32_TOL = 1e-4
"""Finer solves need float64."""
NUMBERS_AT_ONCE = 1 << 19
"""The blocks of one solve hold this many numbers, so they stay in the cache."""

Statistic = TypeVar("Statistic")


class Statistics(dict[str, Any]):
    """Means, scales and coefficients, by name. A fit computes them, and its model reuses them."""

    def of(self, name: str, compute: Callable[[], Statistic]) -> Statistic:
        if name not in self:
            self[name] = compute()
        found: Statistic = self[name]
        return found


class PreparedGraph:
    def __init__(
        self, problem: Problem, tol: float, max_iter: int, statistics: Statistics | None = None
    ) -> None:
        self.problem, self.dataset, self.backend = problem, problem.dataset, problem.backend
        self.tol, self.max_iter, self.statistics = tol, max_iter, Statistics(statistics or {})
        self.dtype = self.backend.fast_dtype if tol >= FLOAT32_TOL else np.float64
        self.convergence = Convergence.unsolved(tol)
        """The account of every solve so far."""
        self.sides: tuple[Links, ...] = ("out", "in") if self.backend.directed else ("both",)
        """The kinds of link that a node has."""
        self.components = self.backend.components()
        # Scores are 0 in every component that has no seed, so those can share one number.
        self._groups = problem.seeded_groups(self.components)
        self._group_count = int(self._groups.max()) + 1
        self._group_rows = self.backend.put(self._groups[:, None], np.int32)

    @cached_property
    def hashes(self) -> Ints:
        return all_id_hashes(self.problem.graph)

    def sample(self, count: int) -> Ints:
        """A sample of about this many of the nodes that get a row and have a link or attributes."""
        graph, kept = self.problem.graph, self.statistics.of
        limit = kept(f"sample {count}", lambda: int(HASH_LIMIT * min(1, count / graph.row_count)))
        nodes: Ints = np.flatnonzero(self.problem.with_data & (self.hashes < limit))
        nodes = nodes[nodes >= graph.via]
        # Nodes that come after the fit and have no path to a seed must change no other's answer.
        apart, hashes = self._groups[nodes] == 0, self.hashes[nodes]
        nodes = nodes[~apart | np.isin(hashes, kept(f"apart {count}", lambda: hashes[apart]))]
        return np.take(nodes, np.argsort(self.hashes[nodes]))

    def column(self, values: Floats) -> Block:
        """One number a node, as a block."""
        return self.backend.put(values[:, None], self.dtype)

    @once
    def link_counts(self, side: Links) -> Floats:
        return self.backend.degrees(side, weighted=False)

    @property
    def total_links(self) -> Floats:
        return reduce(np.add, map(self.link_counts, self.sides))

    @once
    def degrees(self, links: Links) -> Floats:
        """In units of the mean weight, which keeps them within float32's range."""
        entries = self.problem.graph.entries
        mean = self.backend.degrees("out").sum() / entries if entries else 1
        return self.backend.degrees(links) / self.statistics.of("mean weight", lambda: float(mean))

    def times_degree(self, x: Block, exponent: float, links: Links = "both") -> Block:
        return self.backend.map_rows(np.multiply, x, self._degree_power(links, exponent))

    def spread(self, sources: Block, alpha: float, siblings: Links | None = None) -> Block:
        """(I - αS)⁻¹ sources, over √degree so that a hub does not score high in every class.

        S is that of `smooth2`, or of `directed` among the nodes that share links on one side.
        """
        backend, scale = self.backend, self._degree_power(siblings or "both", -0.5)
        similarity = self._similarity(siblings)
        diffusion = Diffusion(backend, similarity, alpha, self.max_iter, self.problem.solver)

        def solved(b: Block) -> Block:
            solution = diffusion.solve(b, self.tol)
            self.record(solution.convergence)
            return backend.map_rows(lambda x, by: np.maximum(x, 0) * by, solution.x, scale)

        def part(classes: range) -> Block:
            return backend.map_rows(lambda x: x[:, classes.start : classes.stop], sources)

        blocks = list(class_blocks(backend.size, sources.shape[1], NUMBERS_AT_ONCE))
        if len(blocks) == 1:
            return solved(sources)
        return backend.map_rows(lambda *parts: np.hstack(parts), *map(solved, map(part, blocks)))

    def record(self, convergence: Convergence) -> None:
        self.convergence = self.convergence.then(convergence)
        self.convergence.require()

    def neighbour_mean(self, x: Block, links: Links = "both") -> Block:
        """For each node, the weighted mean of its neighbours' rows."""
        return self._average(links)(x)

    def neighbour_sum(self, x: Block, side: Links) -> Block:
        """For each node, the sum of its neighbours' rows, whatever the links weigh."""
        return self._sum(side)(x)

    def smoothed(self, x: Block) -> Block:
        """What the neighbours, and theirs, hold: this flattens the spike around each seed."""
        average = self._average("both")
        return average(average(x, plus=x), 0.5)

    def lift(self, scores: Block, links: Links = "both") -> Block:
        """Each column over its degree-weighted mean, so that many seeds are no advantage."""
        total = self.column_sums(self.times_degree(scores, 1, links))
        volume = self.statistics.of(f"volume {links}", lambda: max(1, self.degrees(links).sum()))
        factors = reciprocal((total / volume).astype(self.dtype))
        return self.backend.map_rows(lambda rows: rows * factors, scores)

    def local_lift(self, scores: Block) -> Block:
        """The same, with the mean taken in each component."""
        return self.times_by_component(scores, reciprocal(self.component_means(scores)))

    def component_means(self, x: Block) -> Floats:
        """A row a component: the degree-weighted mean of its nodes' rows."""
        count = self._group_count

        def add_up(rows: Floats, groups: Any, shares: Floats) -> Any:
            members = shares[:, 0], groups[:, 0], np.arange(len(rows) + 1)
            return csc_array(members, shape=(count, len(rows))) @ rows

        sums = self.backend.sum_rows(add_up, x, self._group_rows, self._component_shares())
        return sums.astype(self.dtype)

    def times_by_component(self, x: Block, factors: Floats) -> Block:
        """`factors` has the rows of `component_means`."""
        return self.backend.map_rows(
            lambda rows, groups: rows * factors.take(groups[:, 0], axis=0), x, self._group_rows
        )

    def column_sums(self, x: Block) -> Floats:
        return self.backend.sum_rows(lambda rows: np.einsum("ij->j", rows, dtype=np.float64), x)

    def moments(self, x: Block, weights: Block) -> Floats:
        """Each column's weighted mean, and its weighted mean square."""

        def sums(rows: Floats, shares: Floats) -> Floats:
            weighted = rows * shares
            return np.array([np.einsum("ij->j", weighted), np.einsum("ij,ij->j", weighted, rows)])

        return self.backend.sum_rows(sums, x, weights)

    def standard_scores(self, x: Block, statistics: Statistics, name: str) -> Block:
        """Each column less its mean, over its standard deviation."""
        evenly = self.backend.blank(1) + 1 / self.backend.size
        mean, square = statistics.of(name, lambda: self.moments(x, self.backend.put(evenly)))
        scale = inverse_scale(np.maximum(square - mean**2, 0)).astype(x.dtype)
        mean = mean.astype(x.dtype)
        return self.backend.map_rows(lambda rows: (rows - mean) * scale, x)

    @once
    def _degree_power(self, links: Links, exponent: float) -> Block:
        degrees = self.degrees(links)
        roots = np.sqrt(degrees) if exponent > 0 else inverse_root(degrees)
        return self.column(roots ** abs(2 * exponent))

    @once
    def _component_shares(self) -> Block:
        degrees = self.degrees("both")
        totals = np.bincount(self._groups, degrees).astype(float)
        factors = by_rows(partial(np.take, reciprocal(totals)), self._groups)
        return self.backend.put((degrees * factors)[:, None])

    @once
    def _similarity(self, siblings: Links | None) -> Operator:
        if siblings is None:
            return smooth2.similarity(self.backend)
        gamma = float(siblings == "in")
        return directed.similarity(self.backend, gamma, *directed.scales(self.backend))

    @once
    def _average(self, links: Links) -> Operator:
        scale = reciprocal(self.backend.degrees(links))
        return self.backend.operator(links, scale, np.ones_like(scale))

    @once
    def _sum(self, side: Links) -> Operator:
        ones = self.backend.blank() + 1
        return self.backend.operator(side, ones, ones, weighted=False)
