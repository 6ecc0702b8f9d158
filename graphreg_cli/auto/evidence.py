"""What the channels say about some nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, Self

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.contrast import CONTRAST, reached_by_contrast
from graphreg_cli.auto.learning import training_rows
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.views import own, rows_of_nodes
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.caching import forget
from graphreg_cli.validation.advantages import without_rows

Evidence = dict[str, Floats]
"""What each channel and trait says, by name. Each array has a row for each node."""


def rows_of(evidence: Evidence, kept: Mask | Ints) -> Evidence:
    return {name: rows[kept] for name, rows in evidence.items()}


@dataclass(frozen=True)
class Examples:
    """The rows that a blend is fitted on: hidden seeds, and for a ranking some unlisted nodes."""

    seeds: Ints
    """Positions among the problem's seeds, or -1 for a node that is no seed."""
    truth: Any
    """Their classes, or their numbers as the target's scores."""
    importance: Floats
    groups: Ints
    """A blend that judges one group is fitted on the others."""
    evidence: Evidence

    def take(self, kept: Mask) -> Self:
        arrays = self.seeds[kept], self.truth[kept], self.importance[kept], self.groups[kept]
        return type(self)(*arrays, rows_of(self.evidence, kept))


def read(
    seeded: SeededGraph,
    channels: Sequence[Channel],
    nodes: Ints,
    use: Callable[[Channel, Block], None] = lambda channel, block: None,
) -> Evidence:
    """The evidence about these nodes. `use` is shown each whole block, before it is freed."""
    evidence, first = {}, [channel.family for channel in channels].index
    for _, family in groupby(sorted(channels, key=lambda c: first(c.family)), attrgetter("family")):
        for channel in family:
            block = channel.scores(seeded)
            if channel.family == "attributes" and _favours_seeds(seeded.graph):
                seeded.backend.assign(block, rows_of_nodes(seeded.graph) < 0, 0)
            use(channel, block)
            evidence[channel.name] = seeded.backend.gather(block, nodes)
            del block
        forget(seeded)
    return evidence


def _favours_seeds(graph: PreparedGraph) -> bool:
    """If the table favours the seeds, no hidden one can show what it says of a node with no row."""
    return graph.statistics.of("favours seeds", lambda: len(without_rows(graph.problem)) > 0)


def reached(seeded: SeededGraph, seeds: Seeds) -> Mask:
    """The nodes that some channel can speak about, from these seeds."""
    graph, problem = seeded.graph, seeded.graph.problem
    found = problem.seeded(graph.components, seeds.nodes)
    if isinstance(problem.target, Classes) and CONTRAST.applies_to(problem):
        found |= reached_by_contrast(seeded)
    if graph.dataset.attributes and seeded.statistics.of(
        "learns from attributes", lambda: bool(training_rows(seeded, own))
    ):
        found |= rows_of_nodes(graph) >= 0
    return found
