"""Which nodes to label next: those that stand for the most doubt.

A node's doubt counts as settled by as much as it resembles the labelled node that is most like it.
Each pick is the one that settles the most: the greedy answer to facility location. The picks thus
cover every kind of node, and `auto` can learn from them as it would from a random sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.analysis.order import STEP, tie_broken
from graphreg_cli.analysis.resemblance import resemblance
from graphreg_cli.auto.prepared import FLOAT32_TOL, PreparedGraph
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.diffusion import MAX_ITER

LEAST_DOUBT = 0.1
"""A method can be sure and wrong, about a whole cluster that has no seed."""
SAMPLE, PICKS_A_SAMPLE = 2000, 500
MOST_LABELLED = 4000
"""A sample is compared with only so many. Among more, doubt alone shows where labels lack."""
ROOM_TO_EXPLORE = 3


@dataclass(frozen=True)
class Pick:
    node: int
    gain: float


def choose(problem: Problem, fit: Fit | None, doubt: Floats, count: int) -> list[Pick]:
    """Up to `count` unlabelled nodes, each the best given those before it."""
    graph = PreparedGraph(problem, FLOAT32_TOL, MAX_ITER)
    hashes = graph.hashes
    seeds = np.unique(problem.seeds.nodes)
    doubt = LEAST_DOUBT + (1 - LEAST_DOUBT) * doubt
    doubt[seeds] = doubt[: problem.graph.via] = 0
    count = min(count, int(np.count_nonzero(doubt)))
    labelled = seeds[np.argsort(hashes[seeds])]
    left = doubt.copy()
    picks: list[Pick] = []
    while len(picks) < count:
        nodes, stands_for = _sample(left, hashes)
        with threadpool_limits(1):  # dense algebra's own threads would vary the rounding
            alike = resemblance(graph, fit, nodes, labelled[:MOST_LABELLED])
            best = _greedy(nodes, alike, left[nodes], stands_for)
            picks += islice(best, min(PICKS_A_SAMPLE, count - len(picks)))
        latest = [pick.node for pick in picks[-PICKS_A_SAMPLE:]]
        labelled = np.r_[latest, labelled]
        left[latest] = 0
        problem.journal.progress(len(picks) / count)
    # A component with no seed may hold a class that nobody has seen, which no gain can foretell.
    seedless = ~problem.seeded(graph.components) & (doubt > 0)
    if count >= ROOM_TO_EXPLORE and seedless.any() and not any(seedless[p.node] for p in picks):
        picks[-1] = _heart_of_largest(graph, doubt, seedless)
    return picks


def _sample(doubt: Floats, hashes: Ints) -> tuple[Ints, Floats]:
    """Nodes drawn in proportion to their doubt, and the doubt that each stands for.

    This is priority sampling (Duffield, Lund and Thorup, 2007). Their hashes put them in order.
    """
    priority = doubt / ((hashes + 1.0) / (hashes.max() + 1.0))
    bar = np.partition(priority, -SAMPLE - 1)[-SAMPLE - 1] if len(doubt) > SAMPLE else 0
    nodes = np.flatnonzero(priority > bar)
    nodes = nodes[np.argsort(hashes[nodes])]
    return nodes, np.maximum(doubt[nodes], bar)


def _greedy(nodes: Ints, alike: Floats, doubt: Floats, stands_for: Floats) -> Iterator[Pick]:
    """A pick settles its own doubt, and that of others where it beats the labelled nodes."""
    places = np.arange(len(nodes))
    settled = alike[:, len(nodes) :].max(axis=1, initial=0)
    alike = alike[:, : len(nodes)]
    np.fill_diagonal(alike, 0)

    def settles(rows: Ints) -> Floats:
        return np.asarray(stands_for[rows] @ np.maximum(alike[rows] - settled[rows, None], 0))

    gains = doubt + settles(places)
    while True:
        best = tie_broken(gains, places).argmax()
        yield Pick(int(nodes[best]), float(gains[best]))
        alike[best, best], gains[best] = 1, 0
        won = np.flatnonzero(alike[:, best] > settled)
        gains -= settles(won)
        settled[won] = alike[won, best]
        gains += settles(won)


def _heart_of_largest(graph: PreparedGraph, doubt: Floats, among: Mask) -> Pick:
    """The best-linked node of the one among some components that holds the most doubt."""
    sizes = np.bincount(graph.components, doubt)[graph.components] * among
    nodes = np.flatnonzero(sizes >= (1 - STEP) * sizes.max())
    nodes = nodes[np.argsort(graph.hashes[nodes])]
    best = nodes[tie_broken(graph.degrees("both")[nodes], np.arange(len(nodes))).argmax()]
    return Pick(int(best), float(sizes[best]))
