"""What a method is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphreg_cli.backends import backend_for
from graphreg_cli.backends.protocol import Backend
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Seeds, Target
from graphreg_cli.fitting.graph_choice import PLAIN_SUM, GraphChoice
from graphreg_cli.runtime.arrays import Ints, Mask
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import Solution, conjugate_gradients


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    target: Target
    backend: Backend
    """It holds the graph that the method follows."""
    journal: Journal
    needs_scores: bool = True
    """If not, a method may save memory by returning only each node's leading classes."""
    explained: Sequence[int] = ()
    """The nodes for which a method that blends several channels should give each one's part."""
    asked: Ints | None = None
    """If only some nodes' answers will be read, those. A method may then be rough elsewhere."""
    solver: Callable[..., Solution] = conjugate_gradients
    """Or something that wraps it, such as a checkpoint."""
    folds: int | None = None
    """How many folds to test a ranking on, if the user has said."""
    choice: GraphChoice = PLAIN_SUM
    chosen_graph: Graph | None = None
    """What that choice gives, once one has been made."""
    all_seeds: Seeds | None = None
    """In a trial: the seeds before any were hidden."""

    @classmethod
    def in_process(cls, dataset: Dataset, target: Target, journal: Journal) -> Self:
        graph = dataset.graph
        return cls(
            dataset,
            target,
            backend_for(graph.weights, graph.directed, len(target.seeds.names)),
            journal,
        )

    @property
    def graph(self) -> Graph:
        return self.chosen_graph or self.dataset.graph

    @property
    def seeds(self) -> Seeds:
        return self.target.seeds

    @property
    def with_data(self) -> Mask:
        """The nodes that have a link or a row of attributes."""
        known = self.backend.degrees("both") > 0
        if attributes := self.dataset.attributes:
            known |= attributes.rows_by_node(self.graph.size) >= 0
        return known

    def stand_ins(self, nodes: Ints) -> Ints:
        """Where to read these nodes' scores, so that identical rows get one answer.

        A table's graph links a few of a row's copies far more than the rest, and picks them by id.
        So all take the scores of the least linked copy that is no seed, if there is one.
        """
        if (points := self.graph.points) is None:
            return nodes
        rows = np.setdiff1d(np.flatnonzero(points >= 0), self.seeds.nodes)
        rows = rows[np.argsort(self.backend.degrees("both")[rows], kind="stable")]
        held, first = np.unique(points[rows], return_index=True)
        chosen = np.full(points.max() + 2, -1)
        chosen[held] = rows[first]
        return np.where(chosen[points[nodes]] >= 0, chosen[points[nodes]], nodes)

    def following(self, choice: GraphChoice) -> Self:
        """The same problem on another graph of its nodes."""
        if choice == self.choice:
            return replace(self, choice=choice)  # equal choices may differ in what they measured
        dataset = choice.dataset(self.dataset)
        return replace(self.on(choice.graph(dataset)), dataset=dataset, choice=choice)

    def on(self, graph: Graph) -> Self:
        if graph is self.graph:
            return self
        backend = backend_for(graph.weights, graph.directed, len(self.seeds.names))
        return replace(self, chosen_graph=graph, backend=backend)

    def with_seeds(self, seeds: Seeds) -> Self:
        return replace(self, target=replace(self.target, seeds=seeds))

    def trial(self, seeds: Seeds) -> Self:
        """The same problem with these seeds alone, and silent."""
        plain = replace(self, journal=Journal(), needs_scores=True, asked=None, explained=())
        return replace(plain, all_seeds=self.all_seeds or self.seeds).with_seeds(seeds)

    def seeded(self, groups: Ints, seeds: Ints | None = None) -> Mask:
        """The nodes whose group, such as a component, holds a seed, or one of those given."""
        return self.seeded_groups(groups, seeds) > 0

    def seeded_groups(self, groups: Ints, seeds: Ints | None = None) -> Ints:
        """Those groups, numbered in order from 1. All other nodes get 0."""
        held = np.unique(groups[self.seeds.nodes if seeds is None else seeds])

        def numbered(own: Ints) -> Ints:
            numbers = np.zeros(int(held.max(initial=0)) + 2, np.int32)
            numbers[held] = np.arange(1, len(held) + 1)
            return numbers.take(own, mode="clip")

        numbers: Ints = by_rows(numbered, groups)
        return numbers
