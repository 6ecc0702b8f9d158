"""What a channel is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from types import UnionType

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph, Statistics
from graphreg_cli.auto.views import View
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Members, Seeds, Target
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import row_sums, softmax

BACKGROUND = 20_000
"""This many unlisted nodes stand for all, as the counter-examples of a ranking."""
SEED_SHARE = 0.01
"""Seeds stand out in their own evidence, so each counts only this much towards its usual size."""


class SeededGraph:
    """A prepared graph, and the seeds that are in sight: all of them, or all but one fold.

    Several sets of seeds may be given. Their columns then lie side by side in every block.
    """

    def __init__(
        self,
        graph: PreparedGraph,
        *shown: Seeds,
        wanted: Ints | None = None,
        statistics: Statistics | None = None,
        target: Target | None = None,
    ) -> None:
        self.graph, self.backend, self.target = graph, graph.backend, target or graph.problem.target
        self.wanted = wanted
        """If only some nodes' scores will be read, those nodes."""
        self.statistics = Statistics() if statistics is None else statistics
        self.nodes = np.unique(np.concatenate([seeds.nodes for seeds in shown]))
        self.given: Floats = np.hstack([self._rows(seeds) for seeds in shown], dtype=graph.dtype)
        """A row for each of `nodes`, with 1 for each of its classes, or its weight in a list."""
        self.y = self.backend.scatter(self.nodes, self.given)
        self.connected = graph.problem.seeded(graph.components, self.nodes)
        """The nodes that have a path to a seed."""

    def _rows(self, seeds: Seeds) -> Floats:
        rows = np.zeros((len(self.nodes), len(seeds.names)))
        rows[np.searchsorted(self.nodes, seeds.nodes), seeds.classes] = self.target.entries(seeds)
        return rows

    @cached_property
    def examples(self) -> tuple[Ints, Floats]:
        """The nodes that a regression is fitted on, in a random order, and their rows of Y."""
        nodes = self.nodes
        if isinstance(self.target, Members):
            nodes = np.union1d(nodes, self.graph.sample(BACKGROUND))
        nodes = nodes[np.argsort(self.graph.hashes[nodes])]
        return nodes, self.backend.gather(self.y, nodes).astype(float)

    def standardised(
        self, name: str, x: Block, transform: Callable[[Floats], Floats] = np.asarray
    ) -> Block:
        """The transformed rows, at the standard size among the nodes that the seeds reach."""
        target, contrasts = self.target, self.target.contrasts
        x = self.backend.map_rows(lambda rows: contrasts(transform(rows)), x)
        scale = self.statistics.of(name, lambda: target.scale(*self.graph.moments(x, self.shares)))
        return self.backend.map_rows(partial(target.standardised, scale=scale), x)

    @cached_property
    def shares(self) -> Block:
        """Each node's weight in a mean over those that the seeds reach."""
        shares = self.connected * 1.0
        shares[self.nodes] = SEED_SHARE
        return self.backend.put((shares / shares.sum())[:, None])

    def beliefs(self, logits: Block, gain: float) -> Block:
        """Probabilities, in which the seeds are certain. A higher gain makes the others surer."""
        beliefs = self.backend.map_rows(lambda rows: softmax(gain * rows), logits)
        self.backend.assign(beliefs, self.nodes, self.given / row_sums(self.given))
        return beliefs

    def class_sums(self, x: Block) -> Floats:
        """A row for each column of Y: the sum of its seeds' rows."""
        return np.asarray(self.given.T.astype(float) @ self.backend.gather(x, self.nodes))


def needs_edges(problem: Problem) -> bool:
    return problem.dataset.has_edges


@dataclass(frozen=True)
class Channel:
    """One kind of evidence. Work that no seed affects belongs in a `once` function of the graph."""

    name: str
    meaning: str
    """In the user's words, to follow "it relied most on"."""
    scores: Callable[[SeededGraph], Block]
    """A block of the shape of Y, `standardised` so that the channels' weights can be compared."""
    applies_to: Callable[[Problem], bool] = lambda problem: True
    serves: type | UnionType = Classes | Members
    """The kinds of target that it is for."""
    family: str = ""
    """Channels that share working blocks name one family. The blocks go once it is done."""
    default_weight: float = 0.0
    """If this is not 0, the channel joins every blend, and starts with this weight."""
    signed: bool = False
    """Whether its weight may be negative."""
    view: View | None = None
    """Whose attributes it looks at, if it learns from attributes."""
