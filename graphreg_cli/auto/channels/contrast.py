"""The relations that would work against the others in a sum, such as foes beside friends.

The sum's guesses owe nothing to their edges, so those edges show which class each joins to which.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.mixing import MIXING
from graphreg_cli.auto.channels.region import REGION
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import by_rows, inner
from graphreg_cli.runtime.rowwise import centred

GUESS_GAIN, ROUNDS = 1.5, 6


@once
def _matrices(graph: PreparedGraph) -> list[csr_array]:
    apart = [
        replace(relation, strength=1.0).apply(graph.dataset.relations[relation.name])
        for relation in graph.problem.choice.relations
        if relation.is_apart
    ]
    return [r.weights for r in apart] + [r.weights.T.tocsr() for r in apart if r.directed]


def _messages(seeded: SeededGraph, name: str, links: csr_array, guesses: Floats) -> Any:
    """How much likelier each class makes the classes of a node's neighbours, as a logarithm."""
    around = links @ guesses
    table = seeded.statistics.of(name, lambda: inner(guesses, around) + 1)
    lift = table * table.sum() / np.outer(table.sum(axis=1), table.sum(axis=0))
    return around @ np.log(lift.T)


def _scores(seeded: SeededGraph) -> Block:
    backend, graph = seeded.backend, seeded.graph
    is_alike = any(r.strength and r.joins == "alike" for r in graph.problem.choice.relations)
    start = (REGION if is_alike else MIXING).scores(seeded)
    messages = backend.zeros(start)
    for turn in range(ROUNDS * bool(_matrices(graph))):  # in a fold, no relation may be apart
        logits = backend.map_rows(lambda own, more: GUESS_GAIN * own + more, start, messages)
        guesses = backend.get(seeded.beliefs(logits, 1))
        each = enumerate(_matrices(graph))
        total = sum(_messages(seeded, f"contrast {turn} {at}", w, guesses) for at, w in each)
        messages = backend.put(by_rows(centred, total), graph.dtype)
    return messages


def reached_by_contrast(seeded: SeededGraph) -> Any:
    return sum(links @ seeded.connected for links in _matrices(seeded.graph)) > 0


CONTRAST = Channel(
    "contrast",
    "the classes that the other relations join a node to",
    _scores,
    lambda problem: any(relation.is_apart for relation in problem.choice.relations),
    Classes,
    family="region",
    default_weight=0.7,
)
