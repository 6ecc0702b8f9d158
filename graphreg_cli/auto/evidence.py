"""What the channels say: about every node, and about seeds that were hidden from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.channels.mixing import profiles
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.validation.folds import FEWEST_HIDDEN, Fold, has_rare_class, hold_out
from graphreg_cli.validation.likeness import unlabelled_sample

MOST_PROFILED = 50
"""With more classes than this, a class-to-class matrix has too many entries to learn."""
MOST_EXAMPLES = 3000
"""A blend has few weights, so more seeds of one fold would only cost time."""
FINE_FOLDS, MOST_ENTRIES_FOR_FINE_FOLDS = 9, 2_000_000
"""With a rare class, which of its seeds are hidden together sways the blend. Smaller folds sway it
less, but each costs a pass over the graph."""


@dataclass(frozen=True)
class Evidence:
    """Blocks, or arrays of some of their rows."""

    names: tuple[str, ...]
    parts: Sequence[Block]
    """The scores of each named channel; then the traits, which a class's own rule may weigh."""

    def __getitem__(self, name: str) -> Block:
        return self.parts[self.names.index(name)]

    def each(self, change: Callable[[Block], Block]) -> Self:
        return type(self)(self.names, [*map(change, self.parts)])

    def stacked(self, names: Sequence[str]) -> Floats:
        """Channel × node × class."""
        return np.stack([self[name] for name in names], dtype=np.float64)

    @property
    def links(self) -> Floats:
        """The traits that no seed affects: each node's degrees, and its neighbours'."""
        return np.asarray(self.parts[len(self.names)], np.float64)

    @property
    def traits(self) -> Floats:
        """Node × trait: its degrees, and the classes that it links to and is linked from."""
        return np.hstack(self.parts[len(self.names) :], dtype=np.float64)


@dataclass(frozen=True)
class Examples:
    """Hidden seeds to fit a blend on."""

    seeds: Ints
    """Positions among the problem's seeds."""
    classes: Ints
    importance: Floats
    groups: Ints
    """A blend that judges one group is fitted on the others."""
    evidence: Evidence
    unlabelled: Evidence | None = None
    """About some nodes that are not seeds, from the same folds."""

    def take(self, kept: Mask) -> "Examples":
        rows, importance = self.evidence.each(lambda x: x[kept]), self.importance[kept]
        return Examples(self.seeds[kept], self.classes[kept], importance, self.groups[kept], rows)


def gather(seeded: SeededGraph, channels: Sequence[Channel]) -> tuple[Evidence, Mask]:
    """The evidence about every node, and the nodes that some channel reaches."""
    graph, parts = seeded.graph, [channel.scores(seeded) for channel in channels]
    parts.append(degree_traits(graph))
    mixes = [*profiles(seeded)] if len(seeded.seeds.names) <= MOST_PROFILED else []
    reached = reduce(np.logical_or, (channel.reaches(seeded) for channel in channels))
    # Memory is at its peak here, so each working block goes as soon as it can.
    if not seeded.is_explained:
        seeded.results.clear()
    while mixes:
        parts.append(graph.standard_scores(graph.backend.map_rows(np.sqrt, mixes.pop(0))))
    return Evidence(tuple(channel.name for channel in channels), parts), reached


def hidden_examples(
    problem: Problem, graph: PreparedGraph, channels: Sequence[Channel], random_seed: int
) -> Examples | None:
    """None if too few seeds can be hidden and still be reached."""
    seeds = problem.seeds
    fine = has_rare_class(seeds) and problem.graph.entries < MOST_ENTRIES_FOR_FINE_FOLDS
    folds = hold_out(problem, random_seed, FINE_FOLDS if fine else FOLDS)
    sample = unlabelled_sample(problem, random_seed)

    def examples(number: int, fold: Fold) -> list[Block]:
        nodes, others = fold.hidden.nodes, sample[number :: len(folds)]
        seeded = SeededGraph(graph, fold.trial, seeds.counts, np.r_[nodes, others])
        evidence, reached = gather(seeded, channels)
        problem.journal.progress((number + 1) / (len(folds) + 1))
        kept = np.isin(nodes, nodes[reached[nodes]][:MOST_EXAMPLES])
        asked = np.r_[nodes[kept], others[reached[others]]]
        rows = [graph.backend.gather(part, asked) for part in evidence.parts]
        return [fold.positions[kept], fold.groups[kept], np.arange(len(asked)) < kept.sum(), *rows]

    found = [examples(*numbered) for numbered in enumerate(folds)]
    if sum(len(positions) for positions, *_ in found) < FEWEST_HIDDEN:
        return None
    hidden, groups, is_seed, *parts = map(np.concatenate, zip(*found, strict=True))
    evidence = Evidence(tuple(channel.name for channel in channels), parts)
    own, others = evidence.each(lambda x: x[is_seed]), evidence.each(lambda x: x[~is_seed])
    return Examples(hidden, seeds.classes[hidden], seeds.strengths[hidden], groups, own, others)
