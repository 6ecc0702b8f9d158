"""Boosted trees on a node's attributes, and on means over the nodes one and two links away.

The means are of attributes, of the seeds' classes, and of a linear model's guesses and errors. A
node is left out of its own means, so a seed looks to the trees as any other node will.
"""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.boosting import Booster
from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.learning import SAMPLE, training_rows
from graphreg_cli.auto.ridge import ridge
from graphreg_cli.auto.views import features, own
from graphreg_cli.auto.walks import walks
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.threads import in_parallel

MOST_DENSE, MOST_COMPONENTS = 24, 8
"""These limit the attributes that the trees may use."""
RIDGE, MOST_TRAINED, ROWS_AT_ONCE = 1.0, 50_000, 1 << 15
DECIMALS = 4
"""Taking a seed out of its own mean leaves a rounding error, which must not betray its class."""


@dataclass(frozen=True)
class Guesser:
    """A linear model on some features of a node, and on their means over its neighbours."""

    features: Ints
    coefficients: Floats
    intercept: Floats
    shares: Floats
    """Each class's share of the seeds. Guesses and classes are measured from it."""


@dataclass(frozen=True)
class FittedTrees:
    booster: Booster
    scale: Floats


class Descriptions:
    """What the trees are told of any nodes."""

    def __init__(self, seeded: SeededGraph, guesser: Guesser) -> None:
        graph, (seeds, y), shares = seeded.graph, _examples(seeded), guesser.shares
        self.walks = walks(graph)
        x = graph.backend.get(features(graph, own))[:, guesser.features]
        first, *others = (x @ c for c in np.split(guesser.coefficients, 1 + len(self.walks)))
        guesses = first + sum(w.step @ part for w, part in zip(self.walks, others, strict=True))
        guesses = np.clip(guesses + guesser.intercept, -shares, 1 - shares)
        known = np.zeros((len(x), 1 + 2 * len(shares)), np.float32)
        known[seeds] = np.c_[np.ones(len(seeds)), y - shares, y - shares - guesses[seeds]]
        self.values = np.hstack([x, guesses, known])
        self.plain_width = x.shape[1] + guesses.shape[1]
        """How many columns of `values` every node has. The others are 0 except at seeds."""
        self.backwards = in_parallel(lambda walk: walk.back @ self.values, self.walks)
        self.traits = graph.backend.get(degree_traits(graph))

    def of(self, nodes: Ints) -> Floats:
        """Its own values, their two means for each walk, and its degrees."""
        own_values = self.values[nodes]
        parts = [own_values[:, : self.plain_width]]
        for walk, backward in zip(self.walks, self.backwards, strict=True):
            step = walk.step[nodes]
            farther = step @ backward - walk.returning[nodes] * own_values
            parts += [*self._among_seeds(step @ self.values), *self._among_seeds(farther)]
        return np.round(np.hstack([*parts, self.traits[nodes]], dtype=np.float32), DECIMALS)

    def _among_seeds(self, means: Floats) -> tuple[Floats, Floats]:
        """Classes are averaged over the seeds alone. How many of the nodes are seeds is dropped."""
        plain, share, known = np.hsplit(means, [self.plain_width, self.plain_width + 1])
        classes, errors = np.hsplit(known, 2)
        return plain, np.hstack([classes / (share + 0.01), errors])


def _examples(seeded: SeededGraph) -> tuple[Ints, Floats]:
    """The seeds, and a column for each class. With two classes, the second column is enough."""
    nodes, y = seeded.examples
    return nodes, (y / row_sums(y))[:, int(y.shape[1] == 2) :].astype(np.float32)


def _logits(columns: Floats) -> Floats:
    """Centred logits for every class, from the booster's columns, which are the last axis."""
    if columns.shape[-1] == 1:
        return np.concatenate([-columns, columns], axis=-1) / 2
    return np.asarray(columns - columns.mean(axis=-1, keepdims=True))


def _guesser(seeded: SeededGraph) -> Guesser | None:
    if not (rows := training_rows(seeded, own)):
        return None
    graph, (nodes, y), kept = seeded.graph, _examples(seeded), rows.leading(MOST_DENSE)
    kept = kept[kept < rows.dense + MOST_COMPONENTS]
    x, shares = graph.backend.get(features(graph, own))[:, kept], y.mean(axis=0)
    near = np.hstack([x[nodes], *(walk.step[nodes] @ x for walk in walks(graph))])
    return Guesser(kept, *ridge(near, y - shares, RIDGE), shares)


def _scores(seeded: SeededGraph) -> Block:
    graph, backend, statistics = seeded.graph, seeded.backend, seeded.statistics
    if not (guesser := statistics.of("guesser", lambda: _guesser(seeded))):
        return backend.zeros(seeded.y)
    described = Descriptions(seeded, guesser)

    def grown() -> FittedTrees:
        seeds, y = _examples(seeded)
        booster = Booster.fit(described.of(seeds[:MOST_TRAINED]), y[:MOST_TRAINED])
        usual = _logits(booster(described.of(graph.sample(SAMPLE))))
        return FittedTrees(booster, Classes.scale(usual.mean(0), np.square(usual).mean(0)))

    trees = statistics.of("trees", grown)
    nodes = np.arange(backend.size) if seeded.wanted is None else seeded.wanted
    pieces = np.array_split(nodes, 1 + len(nodes) // ROWS_AT_ONCE)
    logits = np.vstack(in_parallel(lambda some: _logits(trees.booster(described.of(some))), pieces))
    return backend.scatter(nodes, Classes.standardised(logits, trees.scale).astype(graph.dtype))


def feature_effects(
    seeded: SeededGraph, nodes: Ints, signs: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """The table's features that the trees use, what they add, what their means add, and what the
    seeds around each node add."""
    described, trees = _described(seeded), seeded.statistics["trees"]
    effects = trees.scale * _logits(trees.booster.contributions(described.of(nodes)))
    effects, used = np.einsum("ifc,ic->if", effects, signs), seeded.statistics["guesser"].features
    plain, means = described.plain_width, 2 * len(described.walks)
    width = described.values.shape[1] - 1  # without the share of seeds
    around = effects[:, plain : plain + means * width].reshape(len(nodes), means, width).sum(axis=1)
    return used, effects[:, : len(used)], around[:, : len(used)], around[:, plain:].sum(axis=1)


@once
def _described(seeded: SeededGraph) -> Descriptions:
    return Descriptions(seeded, seeded.statistics["guesser"])


def _may_help(problem: Problem) -> bool:
    dataset, seeds = problem.dataset, problem.seeds
    most_classes = min(sizes.TREES_UP_TO_CLASSES, len(seeds) // sizes.TREES_FROM_SEEDS_A_CLASS)
    return len(seeds.names) <= most_classes and dataset.has_edges and dataset.attributes is not None


TREES = Channel(
    "trees", "rules about a node and the nodes around it", _scores, _may_help, Classes, "attributes"
)
