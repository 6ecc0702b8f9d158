"""A short propagation from the seeds, and a vote among the neighbours that it labels."""

from functools import partial

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Members
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import FAINT, faint_log

ALPHA, RANKING_ALPHA = 0.8, 0.9
"""A ranking has no `region` channel, so this one has to reach farther."""
GUESS_GAIN = 3


@once
def _lift(seeded: SeededGraph) -> Block:
    alpha = RANKING_ALPHA if isinstance(seeded.target, Members) else ALPHA
    return seeded.graph.lift(seeded.graph.spread(seeded.y, alpha))


def _log_lift(seeded: SeededGraph, floor: float) -> Block:
    """The propagation's lift over chance. It is 0 far from the seeds, as with no links."""
    return seeded.backend.map_rows(lambda rows: np.log(1 + rows / floor), _lift(seeded))


def _near(seeded: SeededGraph) -> Block:
    """Averaged around a node, so that one link counts less."""
    return seeded.standardised("near", seeded.graph.neighbour_mean(_log_lift(seeded, 10 * FAINT)))


def _vote(seeded: SeededGraph) -> Block:
    """Where many edges are noise, guesses that are smoothed over two links are far better."""
    logits = seeded.standardised("guesses", seeded.graph.smoothed(_log_lift(seeded, FAINT)))
    votes = seeded.graph.neighbour_mean(seeded.beliefs(logits, GUESS_GAIN))
    return seeded.standardised("vote", votes, partial(faint_log, floor=3 * FAINT))


NEAR = Channel("near", "the seeds a few links away", _near, family="near")
VOTE = Channel(
    "vote", "the likely classes of a node's neighbours", _vote, serves=Classes, family="near"
)
