"""Hub and authority propagation. On an undirected graph they are one and the same."""

from functools import partial

from graphreg_cli.auto.channel import Channel, SeededGraph, needs_edges
from graphreg_cli.backends.protocol import Block, Links
from graphreg_cli.data.target import Classes
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import FAINT, faint_log

ALPHA = 0.8


@once
def _propagated(seeded: SeededGraph, side: Links) -> Block:
    lift = seeded.graph.lift(seeded.graph.spread(seeded.y, ALPHA, siblings=side), side)
    return seeded.standardised(f"siblings {side}", lift, partial(faint_log, floor=10 * FAINT))


HUB = Channel(
    "hub",
    "the seeds that link to the same nodes",
    lambda seeded: _propagated(seeded, seeded.graph.sides[0]),
    needs_edges,
    Classes,
    family="siblings",
)
AUTHORITY = Channel(
    "authority",
    "the seeds that are linked from the same nodes",
    lambda seeded: _propagated(seeded, seeded.graph.sides[-1]),
    needs_edges,
    Classes,
    family="siblings",
)
