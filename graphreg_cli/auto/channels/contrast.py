"""The relations that would work against the others in a sum, such as foes beside friends.

The sum's guesses owe nothing to their edges, so those edges show which class each joins to which.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.mixing import MIXING
from graphreg_cli.auto.channels.region import REGION
from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.auto.rowwise import centred
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import Floats, Mask

GUESS_GAIN, ROUNDS = 1.5, 6


@once
def _matrices(graph: PreparedGraph) -> list[csr_array]:
    apart = graph.dataset.apart
    return [r.weights for r in apart] + [r.weights.T.tocsr() for r in apart if r.directed]


def _messages(links: csr_array, guesses: Floats) -> Floats:
    """How much likelier each class makes the classes of a node's neighbours, as a logarithm."""
    around = links @ guesses
    table = guesses.T @ around + 1
    lift = table * table.sum() / np.outer(table.sum(axis=1), table.sum(axis=0))
    return np.asarray(around @ np.log(lift.T))


def _scores(seeded: SeededGraph) -> Block:
    backend, graph = seeded.backend, seeded.graph
    is_alike = any(say.weight and say.joins == "alike" for say in graph.dataset.says)
    start = (REGION if is_alike else MIXING).scores(seeded)
    said = backend.zeros(start)
    for _ in range(ROUNDS):
        logits = backend.map_rows(lambda own, more: GUESS_GAIN * own + more, start, said)
        guesses = backend.get(seeded.beliefs(logits, 1))
        total = np.sum([_messages(links, guesses) for links in _matrices(graph)], axis=0)
        said = backend.put(centred(total), graph.dtype)
    return said


def _reaches(seeded: SeededGraph) -> Mask:
    return np.asarray(sum(links @ seeded.connected for links in _matrices(seeded.graph)) > 0)


CONTRAST = Channel(
    "contrast",
    "the classes that the other relations join a node to",
    _scores,
    lambda dataset: bool(dataset.apart),
    family="region",
    reaches=_reaches,
    usual_weight=0.7,
)
