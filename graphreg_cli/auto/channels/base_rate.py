"""The base rate of each class."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.backends.protocol import Block


def _scores(seeded: SeededGraph) -> Block:
    # These are the rates among all the seeds. A fold's own counts would betray what it hides.
    logits = seeded.statistics.of("share", seeded.target.base_rates).astype(seeded.graph.dtype)
    return seeded.backend.map_rows(lambda y: np.broadcast_to(logits, y.shape), seeded.y)


SHARE = Channel("share", "how common each class is among the seeds", _scores, signed=True)
"""`--balance` turns it off. Its weight may be negative, to undo the other channels' bias."""
