"""Hub and authority propagation. On an undirected graph they are one and the same."""

from graphreg_cli.auto.channel import Channel, SeededGraph, has_real_edges
from graphreg_cli.auto.prepared import once
from graphreg_cli.auto.rowwise import (
    FAINT,
    faint_log,
    reciprocal,
)
from graphreg_cli.backends.protocol import Block, Links

ALPHA = 0.8


@once
def _propagated(seeded: SeededGraph, side: Links) -> Block:
    graph = seeded.graph
    scores = graph.spread(seeded.y, ALPHA, siblings=side)
    total = graph.column_sums(graph.times_degree(scores, 1, side))
    inverse_mean = reciprocal((total / max(1, graph.degrees(side).sum())).astype(graph.dtype))
    return seeded.standardised(scores, lambda x: faint_log(x * inverse_mean, 10 * FAINT))


HUB = Channel(
    "hub",
    "the seeds that link to the same nodes",
    lambda seeded: _propagated(seeded, seeded.graph.sides[0]),
    has_real_edges,
    family="siblings",
)
AUTHORITY = Channel(
    "authority",
    "the seeds that are linked from the same nodes",
    lambda seeded: _propagated(seeded, seeded.graph.sides[-1]),
    has_real_edges,
    family="siblings",
)
