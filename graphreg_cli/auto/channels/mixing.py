"""A block model: how well the classes around a node fit those around each class's seeds."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.siblings import AUTHORITY, HUB
from graphreg_cli.backends.protocol import Block, Links
from graphreg_cli.data.target import Classes
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import NOISE, row_sums

GUESS_GAIN = 1.5


@once
def profiles(seeded: SeededGraph) -> list[Block]:
    """For each side, the mix of classes among a node's neighbours there.

    Siblings guess those classes, since they are alike whether or not linked nodes are.
    """
    both = seeded.backend.map_rows(np.add, HUB.scores(seeded), AUTHORITY.scores(seeded))
    guesses = seeded.beliefs(seeded.standardised("siblings", both), GUESS_GAIN)
    return [seeded.graph.neighbour_mean(guesses, side) for side in seeded.graph.sides]


def _likelihoods(seeded: SeededGraph, profile: Block, side: Links) -> Block:
    graph, counts = seeded.graph, seeded.graph.link_counts(side)
    linked = max(1, int(np.count_nonzero(counts)))
    usual = seeded.statistics.of(f"usual mix {side}", lambda: graph.column_sums(profile) / linked)
    # Half a seed of the usual profile keeps a class with few seeds from being too sure.
    mixes = seeded.class_sums(profile) + usual / 2 + NOISE
    logs, mean = np.log(mixes / row_sums(mixes)).T.astype(graph.dtype), usual.astype(graph.dtype)
    independent = graph.column(np.sqrt(counts))  # links are far from independent
    return seeded.backend.map_rows(lambda x, n: (x - mean) @ logs * n, profile, independent)


def _scores(seeded: SeededGraph) -> Block:
    sides = zip(profiles(seeded), seeded.graph.sides, strict=True)
    total, *others = (_likelihoods(seeded, *side) for side in sides)
    for other in others:
        seeded.backend.combine(1, other, 1, total)
    return seeded.standardised("mixing", total)


def _mixes(seeded: SeededGraph) -> Block:
    roots = seeded.backend.map_rows(lambda *sides: np.sqrt(np.hstack(sides)), *profiles(seeded))
    return seeded.graph.standard_scores(roots, seeded.statistics, "mixes")


MIXING = Channel(
    "mixing", "which classes link to which", _scores, serves=Classes, family="siblings"
)
NEIGHBOUR_CLASS_TRAITS = Channel(
    "mixes",
    "the classes that it links to and is linked from",
    _mixes,
    lambda problem: len(problem.seeds.names) <= sizes.MOST_CLASSES_IN_PAIRS,
    family="siblings",
)
