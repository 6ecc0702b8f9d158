"""A short propagation from the seeds, and a vote among the neighbours that it labels."""

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.prepared import once
from graphreg_cli.auto.rowwise import (
    FAINT,
    faint_log,
)
from graphreg_cli.backends.protocol import Block

ALPHA = 0.8
GUESS_GAIN = 3


@once
def _near(seeded: SeededGraph) -> Block:
    return seeded.standardised(seeded.graph.lift(seeded.graph.spread(seeded.y, ALPHA)), faint_log)


def _vote(seeded: SeededGraph) -> Block:
    guesses = seeded.beliefs(seeded.standardised(seeded.graph.smoothed(_near(seeded))), GUESS_GAIN)
    votes = seeded.graph.neighbour_mean(guesses)
    return seeded.standardised(votes, lambda shares: faint_log(shares, 3 * FAINT))


NEAR = Channel("near", "the seeds a few links away", _near, family="near")
VOTE = Channel("vote", "the likely classes of a node's neighbours", _vote, family="near")
