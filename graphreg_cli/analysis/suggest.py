"""Which nodes to label next: those whose label would clear up the most doubt.

A random walk starts at every node, carrying the doubt about its label, and ends at the first
labelled node that it meets. A candidate's gain is the doubt that would end there. With C the
inverse of I - αS on the unlabelled nodes, g the degrees and d the doubts,

    gain(v) = √g(v) · (C G^(-1/2) d)(v) / C(v, v).

This is akin to Σ-optimality (Ma, Garnett and Schneider, 2013). One solve gives every numerator,
which bounds the gain since C(v, v) ≥ 1. Only a shortlist gets the solves for its part of C.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphreg_cli.analysis.order import STEP, alphabetical, tie_broken
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, inverse_root
from graphreg_cli.solvers.diffusion import Diffusion

ALPHA = 0.99
"""A walk gives up after about 1/(1-α) steps."""
TOL = 0.01
LEAST_DOUBT = 0.1
"""A method can be sure and wrong, about a whole cluster that has no seed."""
HUBS_FROM = 0.85
"""The quantile of degree above which a node's gain is discounted."""
FAINTEST = 0.01
"""Degrees are raised to this share of the median, so a walk from an outlier soon gives up."""
SHORTLIST = 16
ROOM_TO_EXPLORE = 3
FEWEST_ROUNDS, MOST_ROUNDS = 2, 10
EDGE_BUDGET = 5_000_000
"""Edges times rounds. A large graph gets fewer rounds, and picks more nodes in each."""


@dataclass(frozen=True)
class Pick:
    node: int
    gain: float


def choose(problem: Problem, doubt: Floats, count: int) -> list[Pick]:
    """Up to `count` unlabelled nodes, each the best given those before it."""
    walks = _Walks(problem, LEAST_DOUBT + (1 - LEAST_DOUBT) * doubt)
    count = min(count, int(np.sum(walks.free & walks.own)))
    rounds = int(np.clip(EDGE_BUDGET // max(1, problem.graph.edges), FEWEST_ROUNDS, MOST_ROUNDS))
    picks: list[Pick] = []
    for left in range(rounds, 0, -1):
        if quota := -((len(picks) - count) // left):
            picks += walks.pick(quota)
            problem.journal.progress(len(picks) / count)
    # A component with no seed may hold a class that nobody has seen, which no gain can foretell.
    seedless = walks.own & ~problem.seeded(walks.components)
    if count >= ROOM_TO_EXPLORE and seedless.any() and not any(seedless[p.node] for p in picks):
        picks[-1] = walks.heart_of_largest(seedless)
    return picks


def _typicality(degrees: Floats) -> Floats:
    """1, or less for a hub: it links to all classes and stands badly for its own."""
    usual = np.quantile(degrees[degrees > 0], HUBS_FROM) if degrees.any() else 1.0
    return np.asarray(np.square(usual / np.maximum(usual, degrees)))


class _Walks:
    def __init__(self, problem: Problem, doubt: Floats) -> None:
        self.backend, self.weights = problem.backend, problem.backend.rows("out")
        self.own: Mask = np.arange(problem.graph.size) >= problem.graph.via
        """Walks only pass through the nodes of other kinds."""
        self.doubt = doubt * self.own
        self.places = alphabetical(problem.graph.ids)
        self.components = self.backend.components()
        degrees = self.backend.degrees("both")
        # An outlier's faint links would make its term the only one that the solver attends to.
        least = FAINTEST * np.median(degrees[degrees > 0]) if degrees.any() else 0
        self.degrees = np.where(degrees > 0, np.maximum(degrees, least), 0)
        self.typical = _typicality(self.degrees)
        self.free: Mask = np.ones(problem.graph.size, bool)
        self.free[problem.seeds.nodes] = False
        self.visits = np.ones(problem.graph.size)
        """C(v, v) as last solved for, or else its lower bound."""

    def pick(self, quota: int) -> list[Pick]:
        scale = inverse_root(self.degrees) * self.free
        diffusion = Diffusion(self.backend, self.backend.operator("both", scale, scale), ALPHA)
        # Any positive degree serves a node with no links, whose walk goes nowhere.
        roots = np.sqrt(np.where(self.degrees > 0, self.degrees, self.degrees.max() or 1))
        doubt = self.doubt * self.free
        arriving = self._solve(diffusion, (doubt / roots)[:, None])[:, 0]
        at_most = np.bincount(self.components, doubt)[self.components]
        estimates = np.clip(roots * arriving / self.visits, doubt, at_most)

        shortlist = self._peaks(estimates * self.typical, max(quota, SHORTLIST))
        if quota > SHORTLIST:  # no two peaks are linked, and that must do for variety
            picks = [Pick(node, float(estimates[node])) for node in shortlist.tolist()]
        else:
            units = np.zeros((len(doubt), len(shortlist)), self.backend.fast_dtype)
            units[shortlist, np.arange(len(shortlist))] = 1
            c = self._solve(diffusion, units)[shortlist]
            self.visits[shortlist] = c.diagonal()
            picks = list(self._greedy(shortlist, roots[shortlist], arriving[shortlist], c, quota))
        self.free[[pick.node for pick in picks]] = False
        return picks

    def heart_of_largest(self, among: Mask) -> Pick:
        """The best-linked node of the one among some components that holds the most doubt."""
        sizes = np.bincount(self.components, self.doubt)[self.components] * among
        nodes = np.flatnonzero(sizes >= (1 - STEP) * sizes.max())
        best = nodes[tie_broken(self.degrees[nodes], self.places[nodes]).argmax()]
        return Pick(int(best), float(sizes[best]))

    def _greedy(
        self, nodes: Ints, roots: Floats, arriving: Floats, c: Floats, quota: int
    ) -> Iterator[Pick]:
        """Labelling a node takes its row and column out of C⁻¹: a rank-one change to C."""
        for _ in range(quota):
            gains = np.maximum(roots * arriving / np.maximum(c.diagonal(), 1), self.doubt[nodes])
            best = tie_broken(gains * self.typical[nodes], self.places[nodes]).argmax()
            yield Pick(int(nodes[best]), float(gains[best]))
            rest = np.arange(len(nodes)) != best
            caught = c[rest, best] / max(c[best, best], 1)
            arriving = arriving[rest] - caught * arriving[best]
            c = c[rest][:, rest] - np.outer(caught, c[best, rest])
            nodes, roots = nodes[rest], roots[rest]

    def _peaks(self, estimates: Floats, count: int) -> Ints:
        """The best free nodes that beat all their neighbours, and then the best of the others."""
        free = self.free & self.own
        keys = tie_broken(estimates * free, self.places)
        w, beaten = self.weights, np.zeros(len(keys), bool)
        sources = np.arange(len(keys), dtype=w.indices.dtype).repeat(np.diff(w.indptr))
        beaten[np.where(keys[sources] < keys[w.indices], sources, w.indices)] = True
        peaks, others = (np.flatnonzero(free & kind) for kind in (~beaten, beaten))
        if len(peaks) < count:
            peaks = np.r_[peaks, others[np.argsort(-keys[others])[: count - len(peaks)]]]
        return peaks[np.argsort(-keys[peaks])[:count]]

    def _solve(self, diffusion: Diffusion, sources: Floats) -> Floats:
        solution = diffusion.solve(self.backend.put(sources, sources.dtype), TOL)
        solution.convergence.require()
        return self.backend.get(solution.x)
