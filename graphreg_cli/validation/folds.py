"""The one way in which seeds are hidden, so that they can judge what the others predict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Fit, HeldOutScores
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.advantages import originals, without_rows
from graphreg_cli.validation.hashing import id_hashes

FEWEST_HIDDEN = 6
"""Below this, even a clean sweep by one candidate could be chance (2⁻⁵ < 0.05)."""
ENOUGH_HIDDEN = 1000
"""These measure an accuracy to about a point, so further folds are skipped."""
ENOUGH_OF_THE_REST = 400
"""But not before so many are of other classes than the largest: a rare class needs every seed."""
GROUPS = FOLDS - 1
"""With no factor in common with the number of folds, groups split even a single fold evenly."""
PERIOD_STARTS = 0.5, 0.7, 0.85
"""Of dated seeds, these shares come before each period that is tested."""
LARGE_CLASS = 100
"""Chance alone gives each fold a fair share of so many seeds."""


@dataclass(frozen=True)
class Fold:
    trial: Problem
    """The problem without these seeds."""
    hidden: Seeds
    """In a random order."""
    positions: Ints
    """Where they stand among all the seeds."""
    groups: Ints
    """Their places in another split, for judging what is learnt from hidden seeds."""
    rowless: Ints = field(default_factory=lambda: np.empty(0, int))
    """Those of their nodes that are to be judged as if they had no row in the table."""


def hold_out(
    problem: Problem,
    random_seed: int,
    count: int = FOLDS,
    *,
    every_fold: bool = False,
    lone_seeds: bool = False,
    like_others: bool = True,
    enough: int = ENOUGH_HIDDEN,
) -> list[Fold]:
    """Deal the seeds into `count` folds, and hide each in turn.

    Unless `every_fold` is wanted, there are only as many as an estimate needs, and none if the
    seeds are too few for one. A class's only seed stays in sight, unless `lone_seeds`.

    To judge the seeds `like_others` is to deny them any advantage over the unlabelled nodes.
    """
    if problem.dataset.dates and (later := later_folds(problem)):
        return later
    seeds = problem.seeds
    stand_ins = originals(problem) if like_others else seeds.nodes
    rowless = without_rows(problem) if like_others else seeds.nodes[:0]
    pairs, unit = np.unique(np.c_[stand_ins, seeds.classes], axis=0, return_inverse=True)
    units = Seeds(pairs[:, 0], pairs[:, 1], seeds.names)
    turn, fold_of, group_of = _split(problem.graph, units, count, random_seed)[:, unit]
    if not lone_seeds:
        fold_of[np.isin(stand_ins, units.nodes[units.alone])] = -1
    # Copies are hidden together, and are one test.
    order = np.argsort(turn, kind="stable")
    order = order[every_fold | (stand_ins == seeds.nodes)[order]]
    if not every_fold and np.count_nonzero(fold_of[order] >= 0) < FEWEST_HIDDEN:
        return []
    folds: list[Fold] = []
    for number in np.unique(fold_of[order][fold_of[order] >= 0]):
        if every_fold or not _are_enough(folds, enough):
            hidden = seeds.subset(at := order[fold_of[order] == number])
            trial = problem.trial(seeds.subset(fold_of != number))
            folds.append(
                Fold(trial, hidden, at, group_of[at], np.intersect1d(hidden.nodes, rowless))
            )
    return folds


def later_folds(problem: Problem) -> list[Fold]:
    """Hide the later seeds, period by period, and show only those that were known before each."""
    assert problem.dataset.dates
    seeds = problem.seeds
    folds = []
    dates, known = (times[seeds.nodes] for times in problem.dataset.dates)
    starts = np.unique(np.quantile(dates, PERIOD_STARTS, method="lower"))
    for start, stop in pairwise([*starts, np.inf]):
        shown = seeds.subset(known <= start)
        at = np.flatnonzero((start <= dates) & (dates < stop))
        if len(shown) >= 2 * FEWEST_HIDDEN:
            folds.append(Fold(problem.trial(shown), seeds.subset(at), at, at % GROUPS))
    return folds


def _split(graph: Graph, seeds: Seeds, count: int, random_seed: int) -> Ints:
    """Three rows: each seed's turn in a random order, its fold, and its group."""
    # A large class is split by hash, so that one seed more or less moves no other. Small ones,
    # and nodes with several classes, are dealt.
    large = (seeds.counts[seeds.classes] >= LARGE_CLASS) & (seeds.node_count == len(seeds))
    drawn = id_hashes(graph, seeds.nodes, random_seed)
    small = seeds.subset(~large)
    dealing = shuffled(graph, small, random_seed)
    split = np.array([drawn, drawn % count, drawn % GROUPS])
    split[1:, ~large] = [_dealt(small, dealing, parts) for parts in (count, GROUPS)]
    if not large.any():
        split[0] = np.argsort(dealing)
    return split


def has_rare_class(seeds: Seeds) -> bool:
    """Whether the seeds are many, and yet those outside the largest class are few."""
    rest = len(seeds) - int(seeds.counts.max())
    return len(seeds) >= ENOUGH_HIDDEN and rest < ENOUGH_OF_THE_REST and seeds.values is None


def enough_of(folds: list[Fold]) -> list[Fold]:
    """The first of them that together measure an accuracy to about a point."""
    enough = (n for n in range(1, len(folds)) if _are_enough(folds[:n], ENOUGH_HIDDEN))
    return folds[: next(enough, None)]


def _are_enough(folds: Sequence[Fold], enough: int) -> bool:
    counts = sum((fold.hidden.counts for fold in folds), np.zeros(1, int))
    if folds and folds[0].hidden.values is not None:  # squared errors vary more than hits do
        return bool(counts.sum() >= 2 * enough)
    return bool(counts.sum() >= max(enough, counts.max() + ENOUGH_OF_THE_REST))


def held_out_scores(folds: Sequence[Fold], fit: Callable[[Problem], Fit]) -> HeldOutScores:
    """What a method makes of the hidden seeds that it can tell about. There must be a fold."""

    def judged(fold: Fold) -> tuple[Ints, Floats, Ints]:
        found = fit(fold.trial).with_copies_alike()
        nodes = fold.hidden.nodes
        kept = found.reached[nodes] & ~np.isin(nodes, found.undecided)
        return fold.positions[kept], found.scores[nodes[kept]], fold.groups[kept]

    return HeldOutScores(*map(np.concatenate, zip(*map(judged, folds), strict=True)))


def shuffled(graph: Graph, seeds: Seeds, random_seed: int) -> Ints:
    """The seeds' positions in a random order that depends on their ids, not on any row order."""
    nodes, owner = np.unique(seeds.nodes, return_inverse=True)
    turn = np.empty(len(nodes), int)
    turn[graph.id_order(nodes)] = np.random.default_rng(random_seed).permutation(len(nodes))
    return np.lexsort((seeds.classes, turn[owner]))


def _dealt(seeds: Seeds, order: Ints, folds: int) -> Ints:
    """Each seed's fold. Classes are dealt out in turn, like cards, so every fold has its share."""
    order = order[np.argsort(seeds.classes[order], kind="stable")]
    # A node with several classes goes whole into one fold, or it would give itself away.
    _, first, owner = np.unique(seeds.nodes[order], return_index=True, return_inverse=True)
    fold = np.empty(len(seeds), int)
    fold[order] = np.argsort(np.argsort(first))[owner] % folds
    return fold
