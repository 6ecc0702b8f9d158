"""How unlike a node is to those that are known not to belong."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels import columns, links, near, position
from graphreg_cli.auto.prepared import Statistics
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Seeds

LIKENESSES = near.NEAR, links.LINKS, position.POSITION, columns.COLUMNS


def _scores(seeded: SeededGraph) -> Block:
    graph, nodes = seeded.graph, seeded.target.negatives
    statistics = seeded.statistics.of("of negatives", Statistics)
    against = SeededGraph(graph, Seeds(nodes, 0 * nodes, ("negative",)), statistics=statistics)
    each = [channel.scores(against) for channel in LIKENESSES if channel.applies_to(graph.problem)]
    return seeded.standardised("negatives", graph.backend.map_rows(lambda *x: -np.sum(x, 0), *each))


NEGATIVES = Channel(
    "negatives",
    "how unlike the negatives a node is",
    _scores,
    lambda problem: len(problem.target.negatives) > 0,
)
