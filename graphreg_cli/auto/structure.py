"""The graph as the channels use it. Nothing here depends on the seeds, so every fold shares it."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.rowwise import NOISE, reciprocal
from graphreg_cli.backends import backend_for
from graphreg_cli.backends.protocol import Links, Operator
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Diffusion, class_blocks, inverse_root

FLOAT32_TOL = 1e-4
"""Finer solves need float64."""


class Structure:
    def __init__(self, problem: Problem, tol: float, max_iter: int) -> None:
        self.graph, self.backend = problem.graph, problem.backend
        self.tol, self.max_iter = tol, max_iter
        self.dtype = self.backend.fast_dtype if tol >= FLOAT32_TOL else np.float64
        self.convergence = Convergence("residual", 0.0, tol, 0)
        """Of every solve so far."""
        self.sides: tuple[Links, ...] = ("out", "in") if self.graph.directed else ("both",)
        """The kinds of link that a node has."""
        self.components = self.backend.components()

        w = self.graph.weights
        self.weighted = bool((w.data != 1).any())
        self.pattern = w
        """W with every weight 1."""
        counter = self.backend
        if self.weighted:
            self.pattern = csr_array((np.ones(w.nnz), w.indices, w.indptr), w.shape)
            counter = backend_for(self.pattern, self.graph.directed)

        ones = np.ones(self.graph.size)
        self.counts = {side: counter.degrees(side) for side in self.sides}
        self._adders = {side: counter.operator(side, ones, ones) for side in self.sides}
        self._counter = counter

        self.degrees: dict[Links, Floats] = {}
        """In units of the mean weight, which keeps them within float32's range."""
        self._averages: dict[Links, Operator] = {}
        every: set[Links] = {*self.sides, "both"}
        for links in sorted(every):
            degrees = self.backend.degrees(links)
            self.degrees[links] = degrees / (w.data.mean() if w.nnz else 1)
            self._averages[links] = self.backend.operator(links, reciprocal(degrees), ones)
        self._similarity = smooth2.similarity(self.backend)
        self._siblings = {
            side: directed.similarity(
                self.backend, float(side == "in"), *directed.scales(self.backend)
            )
            for side in self.sides
        }

    def column(self, values: Floats) -> Floats:
        """One number a node, ready to multiply a matrix of scores."""
        return values.astype(self.dtype)[:, None]

    def spread(self, sources: Floats, alpha: float) -> Floats:
        """`smooth2`'s (I - αS)⁻¹ sources, over √degree so that a hub is not loud in every class."""
        return self._solve(self._similarity, "both", sources, alpha)

    def spread_to_siblings(self, side: Links, sources: Floats, alpha: float) -> Floats:
        """The same with `directed`'s S, which joins the nodes that share links on that side."""
        return self._solve(self._siblings[side], side, sources, alpha)

    def _solve(self, similarity: Operator, links: Links, sources: Floats, alpha: float) -> Floats:
        diffusion = Diffusion(self.backend, similarity, alpha, self.max_iter)
        scores = np.empty(sources.shape, self.dtype)
        for classes in class_blocks(*sources.shape):
            block = np.s_[:, classes.start : classes.stop]
            solution = diffusion.solve(self.backend.put(sources[block], self.dtype), self.tol)
            self.record(solution.convergence)
            np.maximum(self.backend.get(solution.x), 0, out=scores[block])
        scores *= self.column(inverse_root(self.degrees[links]))
        return scores

    def record(self, convergence: Convergence) -> None:
        self.convergence = self.convergence.then(convergence)
        self.convergence.require()

    def neighbour_mean(self, x: Floats, links: Links = "both") -> Floats:
        """For each node, the weighted mean of its neighbours' rows."""
        return self.backend.get(self._averages[links](self.backend.put(x, self.dtype)))

    def neighbour_sum(self, x: Floats, side: Links) -> Floats:
        """For each node, the sum of its neighbours' rows, whatever the links weigh."""
        return self._counter.get(self._adders[side](self._counter.put(x, self.dtype)))

    def component_mean(self, x: Floats) -> Floats:
        """For each node, the degree-weighted mean of the rows of its component."""
        means: Floats = (self._component_weights @ x).astype(self.dtype)
        return means.take(self.components, axis=0)

    @cached_property
    def _component_weights(self) -> csr_array:
        degrees, groups = self.degrees["both"], self.components
        shares = degrees * reciprocal(np.bincount(groups, degrees).astype(float))[groups]
        return csr_array((shares, (groups, np.arange(len(groups)))))

    @cached_property
    def traits(self) -> Floats:
        """How well linked each node is, and its neighbours are, as standard scores of logarithms.

        The first columns, one for each of `sides`, count its links.
        """
        sizes = [*self.counts.values(), *(self.degrees[side] for side in self.sides)]
        around = self.neighbour_mean(self.column(np.log1p(sum(self.counts.values()))))
        return standard_scores(np.column_stack([*map(np.log1p, sizes), around]).astype(self.dtype))


def standard_scores(x: Floats) -> Floats:
    """Each column less its mean, over its standard deviation."""
    x = x - (np.einsum("ij->j", x, dtype=np.float64) / len(x)).astype(x.dtype)
    x /= (np.sqrt(np.einsum("ij,ij->j", x, x, dtype=np.float64) / len(x)) + NOISE).astype(x.dtype)
    return np.asarray(x)
