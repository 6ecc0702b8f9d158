"""The base rate of each class."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.backends.protocol import Block


def _scores(seeded: SeededGraph) -> Block:
    logs = np.log(seeded.class_sizes / seeded.class_sizes.mean()).astype(seeded.graph.dtype)
    return seeded.backend.map_rows(lambda y: np.broadcast_to(logs, y.shape), seeded.y)


SHARE = Channel("share", "how common each class is among the seeds", _scores, is_base_rate=True)
