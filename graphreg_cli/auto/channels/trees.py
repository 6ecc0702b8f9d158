"""Boosted trees on a node's attributes, and on means over the nodes one and two links away.

The means are of attributes, of the seeds' classes, and of a linear model's guesses and errors. A
node is left out of its own means, so a seed looks to the trees as any other node will.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphreg_cli.auto.boosting import Booster
from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.learning import SAMPLE, TrainingRows, learning_channel, training_rows
from graphreg_cli.auto.ridge import ridge
from graphreg_cli.auto.views import features, own
from graphreg_cli.auto.walks import walks
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Members, Target
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, ratio
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.sparse import times
from graphreg_cli.runtime.threads import in_parallel

MOST_DENSE, MOST_COMPONENTS = 24, 8
"""These limit the attributes that the trees may use."""
RIDGE, MOST_TRAINED, MOST_UNLISTED, ROWS_AT_ONCE = 1.0, 50_000, 6000, 1 << 15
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
        graph, (seeds, y), shares = seeded.graph, seeded.examples, guesser.shares
        y = _averaged(seeded.target, fitted_columns(seeded.target, y))
        self.walks = walks(graph)
        x = graph.backend.get(features(graph, own))[:, guesser.features]
        first, *others = (x @ c for c in np.split(guesser.coefficients, 1 + len(self.walks)))
        guesses = first + sum(w.step @ part for w, part in zip(self.walks, others, strict=True))
        guesses += guesser.intercept
        if isinstance(seeded.target, Classes):
            guesses = guesses.clip(-shares, 1 - shares)
        known = graph.backend.blank(1 + 2 * len(shares), dtype=np.float32)
        known[seeds] = np.c_[np.ones(len(seeds)), y - shares, y - shares - guesses[seeds]]
        self.values = np.hstack([x, guesses, known])
        self.plain_width = x.shape[1] + guesses.shape[1]
        """How many columns of `values` every node has. The others are 0 except at seeds."""
        self.backwards = in_parallel(lambda walk: walk.back @ self.values, self.walks)
        self.traits = graph.backend.get(degree_traits(graph))

    def of(self, nodes: Ints | slice) -> Floats:
        """Its own values, their two means for each walk, and its degrees."""
        own_values = self.values[nodes]
        parts = [own_values[:, : self.plain_width]]
        for walk, backward in zip(self.walks, self.backwards, strict=True):
            step = walk.step[nodes]
            farther = times(step, backward) - walk.returning[nodes] * own_values
            parts += [*self._among_seeds(times(step, self.values)), *self._among_seeds(farther)]
        return np.round(np.hstack([*parts, self.traits[nodes]], dtype=np.float32), DECIMALS)

    def _among_seeds(self, means: Floats) -> tuple[Floats, Floats]:
        """Classes are averaged over the seeds alone. How many of the nodes are seeds is dropped."""
        plain, share = means[:, : self.plain_width], means[:, self.plain_width, None]
        known = means[:, self.plain_width + 1 :]
        half = known.shape[1] // 2
        return plain, np.hstack([known[:, :half] / (share + 0.01), known[:, half:]])


def fitted_columns(target: Target, y: Floats) -> Floats:
    """What trees are fitted to, from rows of Y. With two classes, the second column is enough."""
    if isinstance(target, Classes):
        y = (y / row_sums(y))[:, int(y.shape[1] == 2) :]
    return (y if isinstance(target, Values) else y.clip(0, 1)).astype(np.float32)


def _trained(target: Target, examples: Any, y: Floats) -> tuple[Any, Floats]:
    """As many of the examples as are worth their time, and their columns."""
    is_unlisted = ~y.any(axis=1) & isinstance(target, Members)
    kept = np.flatnonzero(is_unlisted * is_unlisted.cumsum() <= MOST_UNLISTED)[:MOST_TRAINED]
    return examples[kept], fitted_columns(target, y[kept])


def _averaged(target: Target, columns: Floats) -> Floats:
    """Those that may be guessed and averaged: none for a ranking, where each is another fold."""
    return columns[:, :0] if isinstance(target, Members) else columns


def for_each_class(columns: Floats, width: int) -> Floats:
    """For each column of Y, from the booster's columns, which are the last axis."""
    is_pair = columns.shape[-1] < width
    return np.concatenate([-columns, columns], axis=-1) / 2 if is_pair else columns


def _guesser(seeded: SeededGraph) -> Guesser | None:
    if not (rows := training_rows(seeded, own)):
        return None
    graph, (nodes, y) = seeded.graph, seeded.examples
    y = _averaged(seeded.target, fitted_columns(seeded.target, y))
    kept = rows.leading(MOST_DENSE, components=MOST_COMPONENTS)
    x, shares = graph.backend.get(features(graph, own))[:, kept], y.mean(axis=0)
    near = np.hstack([x[nodes], *(times(walk.step[nodes], x) for walk in walks(graph))])
    return Guesser(kept, *ridge(near, y - shares, RIDGE), shares)


def _scores(seeded: SeededGraph) -> Block:
    graph, backend = seeded.graph, seeded.backend
    statistics, target = seeded.statistics, seeded.target
    if not (guesser := statistics.of("guesser", lambda: _guesser(seeded))):
        return backend.zeros(seeded.y)
    described = Descriptions(seeded, guesser)

    kind, width, dtype = type(target), seeded.y.shape[1], graph.dtype

    def contrasts(booster: Booster, rows: Floats) -> Floats:
        return kind.contrasts(for_each_class(booster(rows), width))

    def scores(rows: Floats) -> Floats:
        return kind.standardised(contrasts(trees.booster, rows), trees.scale).astype(dtype)

    def grown() -> FittedTrees:
        nodes, y = _trained(target, *seeded.examples)
        booster = Booster.fit(described.of(nodes), y, isinstance(target, Values))
        usual = contrasts(booster, described.of(graph.sample(SAMPLE)))
        return FittedTrees(booster, target.scale(usual.mean(0), np.square(usual).mean(0)))

    trees = statistics.of("trees", grown)
    if seeded.wanted is None and not backend.local:
        return backend.map_rows(scores, described.of(slice(None)))
    nodes = np.arange(backend.size) if seeded.wanted is None else seeded.wanted
    pieces = np.array_split(nodes, 1 + len(nodes) // ROWS_AT_ONCE)
    found = in_parallel(lambda some: scores(described.of(some)), pieces)
    return backend.scatter(nodes, np.vstack(found))


def feature_effects(
    seeded: SeededGraph, nodes: Ints, signs: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """The table's features that the trees use, what they add, what their means add, and what the
    seeds around each node add."""
    described, trees = _described(seeded), seeded.statistics["trees"]
    target, rows, classes = seeded.target, described.of(nodes), seeded.y.shape[1]
    whole, each = trees.booster(rows)[:, None], trees.booster.contributions(rows)

    def standardised(columns: Floats) -> Floats:
        contrasts = target.contrasts(for_each_class(columns, classes).reshape(-1, classes))
        return target.standardised(contrasts, trees.scale).reshape(len(nodes), -1, classes)

    effects = standardised(whole) - standardised(whole - each)
    effects, used = np.einsum("ifc,ic->if", effects, signs), seeded.statistics["guesser"].features
    plain, means = described.plain_width, 2 * len(described.walks)
    width = described.values.shape[1] - 1  # without the share of seeds
    around = effects[:, plain : plain + means * width].reshape(len(nodes), means, width).sum(axis=1)
    x, guesses = np.hsplit(rows[:, :plain], [count := len(used)])
    coefficients = seeded.statistics["guesser"].coefficients[:count]
    of_own = effects[:, :count] + shared_guesses(effects[:, count:plain], guesses, x, coefficients)
    return used, of_own, around[:, :count], around[:, plain:].sum(axis=1)


def shared_guesses(effects: Floats, guesses: Floats, x: Floats, coefficients: Floats) -> Floats:
    """What linear guesses add, shared among their features; less of it where those cancel out."""
    slopes = ratio(effects * guesses, guesses**2 + x**2 @ coefficients**2 / 10)
    return np.asarray(x * (slopes @ coefficients.T))


@once
def _described(seeded: SeededGraph) -> Descriptions:
    return Descriptions(seeded, seeded.statistics["guesser"])


@dataclass(frozen=True)
class TableTrees:
    """These see only a row and a linear guess from it, so they can score a row in no graph."""

    features: Ints
    guess: Floats
    booster: Booster
    width: int

    def __call__(self, rows: Floats) -> Floats:
        x = rows.take(self.features, axis=1)
        return for_each_class(self.booster(np.c_[x, x @ self.guess]), self.width)


def _learn(seeded: SeededGraph, rows: TrainingRows) -> TableTrees:
    kept = rows.leading(2 * MOST_DENSE, components=MOST_COMPONENTS)
    x, y = _trained(seeded.target, rows.x[:, kept], rows.y)
    guess, _ = ridge(x, _averaged(seeded.target, y), RIDGE)
    return TableTrees(
        kept,
        guess,
        Booster.fit(np.c_[x, x @ guess], y, isinstance(seeded.target, Values)),
        rows.y.shape[1],
    )


def _may_help(has_edges: bool, problem: Problem) -> bool:
    dataset, seeds = problem.dataset, problem.seeds
    most_classes = min(sizes.TREES_UP_TO_CLASSES, len(seeds) // sizes.TREES_FROM_SEEDS_A_CLASS)
    has_data = dataset.has_edges == has_edges and dataset.attributes is not None
    return has_data and len(seeds.names) <= most_classes


TREES = Channel(
    "trees",
    "rules about a node and the nodes around it",
    _scores,
    partial(_may_help, True),
    Target,
    "attributes",
)
TABLE_TREES = learning_channel(
    "table_trees", "rules about a row", own, _learn, applies_to=partial(_may_help, False)
)
