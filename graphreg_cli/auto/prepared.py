"""The graph as the channels use it. No fold's seeds affect it, so all folds share it."""

from collections.abc import Callable
from functools import partial, reduce, wraps
from typing import Any, TypeVar, cast

import numpy as np
from scipy.sparse import csc_array

from graphreg_cli.auto.rowwise import NOISE, reciprocal
from graphreg_cli.backends.protocol import Block, Links, Operator
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.runtime.arrays import Floats, inverse_root
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Diffusion, class_blocks

FLOAT32_TOL = 1e-4
"""Finer solves need float64."""
NUMBERS_AT_ONCE = 1 << 19
"""In the blocks of one solve. They then stay in the cache, and add little to the memory."""

Function = TypeVar("Function", bound=Callable[..., Any])


def once(function: Function) -> Function:
    """Keep each result as long as the first argument lives: a `PreparedGraph` or `SeededGraph`."""

    @wraps(function)
    def remembered(owner: Any, *arguments: Any) -> Any:
        if (key := (function, *arguments)) not in owner.results:
            owner.results[key] = function(owner, *arguments)
        return owner.results[key]

    return cast(Function, remembered)


class PreparedGraph:
    def __init__(self, problem: Problem, tol: float, max_iter: int) -> None:
        self.dataset, self.backend, self.solver = problem.dataset, problem.backend, problem.solver
        self.tol, self.max_iter, self.results = tol, max_iter, dict[Any, Any]()
        self.dtype = self.backend.fast_dtype if tol >= FLOAT32_TOL else np.float64
        self.convergence = Convergence("residual", 0.0, tol, 0)
        """Of every solve so far."""
        self.sides: tuple[Links, ...] = ("out", "in") if self.backend.directed else ("both",)
        """The kinds of link that a node has."""
        self.components = self.backend.components()
        # Scores are 0 in every component that has no seed, so those can share one number.
        self._groups = problem.seeded_groups(self.components)
        self._group_count = int(self._groups.max()) + 1
        self._group_rows = self.backend.put(self._groups[:, None], np.int32)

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
        entries = self.dataset.graph.entries
        mean = self.backend.degrees("out").sum() / entries if entries else 1
        return self.backend.degrees(links) / float(mean)

    def times_degree(self, x: Block, exponent: float, links: Links = "both") -> Block:
        return self.backend.map_rows(np.multiply, x, self._degree_power(links, exponent))

    def spread(self, sources: Block, alpha: float, siblings: Links | None = None) -> Block:
        """(I - αS)⁻¹ sources, over √degree so that a hub does not score high in every class.

        S is that of `smooth2`, or of `directed` among the nodes that share links on one side.
        """
        backend, scale = self.backend, self._degree_power(siblings or "both", -0.5)
        similarity = self._similarity(siblings)
        diffusion = Diffusion(backend, similarity, alpha, self.max_iter, self.solver)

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

    def lift(self, scores: Block) -> Block:
        """Each class's scores over their mean in the component: many seeds are no advantage."""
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

    def standard_scores(self, x: Block) -> Block:
        """Each column less its mean, over its standard deviation."""
        backend = self.backend
        mean = (self.column_sums(x) / backend.size).astype(x.dtype)
        x = backend.map_rows(lambda rows: rows - mean, x)
        backend.combine(0, x, 1 / (np.sqrt(backend.dots(x, x) / backend.size) + NOISE), x)
        return x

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
