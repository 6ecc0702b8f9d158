"""How far to trust the predicted labels, judging by the tests on hidden ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.intervals import Interval, effective_count, wilson
from graphreg_cli.validation.quality import Predictions

FEWEST_IN_A_BIN = 12
MOST_BINS = 10


@dataclass
class Shares:
    """Accuracies for a chart, each with its place on the x-axis and its number of tests."""

    x: Floats
    accuracy: Floats
    tested: Ints


@dataclass
class Rare:
    """How well the other classes are found when one class dominates, which accuracy would hide."""

    dominant: int
    recall: float
    precision: float | None
    least_f1: float
    """The low end of a 95% interval for F1."""
    beats_chance: bool
    """Whether the nodes that are given a rare class have it more often than other nodes do."""

    @classmethod
    def of(cls, found: Predictions, dominant: int, interval: Interval) -> Self:
        rare = np.arange(found.truth.shape[1]) != dominant
        weights = found.worth
        members, flagged = (x @ rare > 0 for x in (found.truth, found.chosen))
        hits = members & found.right
        alarms = flagged.sum()
        true, predicted, both = weights @ members, weights @ flagged, weights @ hits
        chance = found.truth.sum(axis=0)[rare].max() / len(weights)
        return cls(
            dominant,
            both / true,
            both / predicted if alarms else None,
            interval(2 * both / (true + predicted), effective_count(weights[members | flagged]))[0],
            alarms and interval(hits.sum() / alarms, alarms)[0] > chance,
        )


@dataclass
class Trust:
    """The accuracy on the tested nodes that were given a label, since a blank misleads nobody."""

    tested: int
    answered: int
    right: int
    lone: float
    """The share of classes that could not be tested, as with one seed. They count as wrong."""
    accuracy: float
    interval: list[float]
    guessing: float
    """The accuracy of giving every node the commonest class."""
    reliability: Shares
    rare: Rare | None

    @classmethod
    def of(
        cls,
        found: Predictions,
        lone: float = 0.0,
        interval: Interval = wilson,
        multi_label: bool = False,
    ) -> Self | None:
        """This is None if the tests are too few to mean much."""
        kept = np.flatnonzero(found.answered)
        if len(kept) < FEWEST_TO_ESTIMATE or lone > 0.5:
            return None
        kept = kept[np.argsort(-found.confidence[kept], kind="stable")]
        confidence, right, truth = found.confidence[kept], found.right[kept], found.truth[kept]
        weights = found.worth[kept]
        dominant = None if multi_label else found.dominant
        commonest = (weights * (np.diff(truth.indptr) == 1) @ truth).max()

        # A bin ends only where the confidence changes, or the nodes' order would sway it.
        ends = np.r_[np.flatnonzero(np.diff(confidence)) + 1, len(kept)]
        hits, mass = np.r_[0, np.cumsum(right)], np.r_[0, np.cumsum(confidence)]
        bins = np.clip(len(kept) // FEWEST_IN_A_BIN, 2, MOST_BINS)
        edges = np.r_[0, _evenly_spaced(ends, len(kept) // bins, bins)]
        sizes = np.diff(edges)
        tested = len(found.answered)
        accuracy = (1 - lone) * np.average(right, weights=weights)
        return cls(
            tested,
            len(kept),
            right.sum(),
            lone,
            accuracy,
            interval(accuracy, effective_count(weights)),
            (1 - lone) * commonest / weights.sum(),
            Shares(np.diff(mass[edges]) / sizes, np.diff(hits[edges]) / sizes, sizes),
            None if dominant is None else Rare.of(found, dominant, interval),
        )

    @property
    def grade(self) -> str:
        """The grade goes by the interval's low end, so that a few lucky tests earn little."""
        low = self.interval[0]
        if low <= self.guessing and not (self.rare and self.rare.beats_chance):
            return "unproven"
        if self.rare:
            low = min(low, self.rare.least_f1)
        return "strong" if low >= 0.85 else "fair" if low >= 0.6 else "weak"


def _evenly_spaced(ends: Ints, first: int, count: int) -> Ints:
    """Up to `count` of `ends`, evenly spaced from `first` to the last."""
    return np.unique(ends[np.searchsorted(ends, np.linspace(first, ends[-1], count))])
