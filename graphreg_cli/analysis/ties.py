"""Whom each relation links a node to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphreg_cli.data.dataset import local
from graphreg_cli.fitting.problem import Problem


@dataclass(frozen=True)
class Ties:
    relation: str
    weight: float
    """Of one of its links, in the graph that the method followed."""
    apart: bool
    """Whether it is not in that graph, and yet counts through the channel `contrast`."""
    nodes: int
    """Those that are linked to the node, directly or by a shared node of another kind."""
    seeds: dict[str, int]
    """How many of those are seeds, by class."""


def ties_of(problem: Problem, node: int, classes: Sequence[int]) -> list[Ties]:
    """Nothing if there is only one relation."""
    dataset, seeds, via, found = problem.dataset, problem.seeds, problem.graph.via, []
    weights = {r.name: r.strength for r in problem.choice.relations}
    apart = {r.name for r in problem.choice.relations if r.is_apart and len(seeds.names) > 1}
    for name, relation in dataset.relations.items() if len(dataset.relations) > 1 else ():
        w = local(relation).weights
        linked = np.union1d(w[[node]].indices, w[:, [node]].tocoo().row)
        linked = np.union1d(linked[linked >= via], w[linked[linked < via]].indices)
        linked = linked[(linked >= via) & (linked != node)]
        counts = seeds.subset(np.isin(seeds.nodes, linked)).counts
        by_class = {seeds.names[number]: int(counts[number]) for number in classes}
        found.append(Ties(name, weights.get(name, 1.0), name in apart, len(linked), by_class))
    return found
