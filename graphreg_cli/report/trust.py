"""What hidden labels say about the predicted ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.intervals import Interval, effective_count, wilson
from graphreg_cli.validation.quality import Predictions

FEWEST_IN_A_BIN = 12
MOST_BINS = 10
FEWEST_COVERED = 5
MOST_CUTS = 200


@dataclass(frozen=True)
class Shares:
    """Accuracies, each with its 95% interval and its place along a chart."""

    x: Floats
    accuracy: Floats
    intervals: Floats

    @classmethod
    def of(cls, x: Floats, right: Floats | Ints, tested: Ints) -> Self:
        accuracy = right / tested
        return cls(x, accuracy, np.array([*map(wilson, accuracy, tested)]).T)


@dataclass(frozen=True)
class Rare:
    """How the classes beside a dominant one fare. Accuracy would hide that."""

    dominant: int
    recall: float
    precision: float | None
    least_f1: float
    """The low end of a 95% interval."""
    beats_chance: bool
    """Whether nodes that are given one of these classes have it more often than others do."""

    @classmethod
    def of(cls, found: Predictions, dominant: int, interval: Interval) -> Self:
        rare, worth = np.arange(found.truth.shape[1]) != dominant, found.worth
        members, flagged = (x @ rare > 0 for x in (found.truth, found.chosen))
        hits = members & found.right
        f1 = 2 * worth[hits].sum() / (worth[members].sum() + worth[flagged].sum())
        chance = found.truth.sum(axis=0)[rare].max() / len(worth)
        alarms = int(flagged.sum())
        return cls(
            dominant,
            float(worth[hits].sum() / worth[members].sum()),
            float(worth[hits].sum() / worth[flagged].sum()) if alarms else None,
            interval(float(f1), effective_count(worth[members | flagged]))[0],
            bool(alarms and interval(hits.sum() / alarms, alarms)[0] > chance),
        )


@dataclass(frozen=True)
class Trust:
    """About the tested nodes that were given a label. A blank misleads nobody."""

    tested: int
    answered: int
    right: int
    lone: float
    """The share of the classes that could not be tested, such as those with one seed: all wrong."""
    accuracy: float
    interval: list[float]
    guessing: float
    """The accuracy of giving every node the commonest class."""
    reliability: Shares
    coverage: Shares
    cuts: Floats
    """The lowest confidence that each point of `coverage` keeps."""
    rare: Rare | None

    @classmethod
    def of(
        cls,
        found: Predictions,
        lone: float = 0.0,
        interval: Interval = wilson,
        multi_label: bool = False,
    ) -> Self | None:
        """None where the tests are too few to mean much."""
        kept = np.flatnonzero(found.answered)
        if len(kept) < FEWEST_TO_ESTIMATE or lone > 0.5:
            return None
        kept = kept[np.argsort(-found.confidence[kept], kind="stable")]
        confidence, right, truth = found.confidence[kept], found.right[kept], found.truth[kept]
        worth, dominant = found.worth[kept], None if multi_label else found.dominant
        accuracy = (1 - lone) * float(np.average(right, weights=worth))
        commonest = (truth.T @ (worth * (np.diff(truth.indptr) == 1))).max()

        # Nodes of equal confidence stay together: no threshold could part them.
        ends = np.r_[np.flatnonzero(np.diff(confidence)) + 1, len(kept)]
        hits, mass = np.r_[0, np.cumsum(right)], np.r_[0, np.cumsum(confidence)]
        bins = int(np.clip(len(kept) // FEWEST_IN_A_BIN, 2, MOST_BINS))
        edges = np.r_[0, _spread(ends, len(kept) // bins, bins)]
        sizes = np.diff(edges)
        cuts = _spread(ends, max(FEWEST_COVERED, len(kept) // 20), MOST_CUTS)
        return cls(
            len(found.answered),
            len(kept),
            int(right.sum()),
            lone,
            accuracy,
            interval(accuracy, effective_count(worth)),
            (1 - lone) * float(commonest / worth.sum()),
            Shares.of(np.diff(mass[edges]) / sizes, np.diff(hits[edges]), sizes),
            Shares.of(cuts / len(found.answered), hits[cuts], cuts),
            confidence[cuts - 1],
            None if dominant is None else Rare.of(found, dominant, interval),
        )

    @property
    def grade(self) -> str:
        """By the interval's low end, so that a few lucky tests earn little."""
        low = self.interval[0]
        if low <= self.guessing and not (self.rare and self.rare.beats_chance):
            return "unproven"
        if self.rare:
            low = min(low, self.rare.least_f1)
        return "strong" if low >= 0.85 else "fair" if low >= 0.6 else "weak"

    @property
    def surer_half(self) -> tuple[float, float, float] | None:
        """The threshold, coverage and accuracy of about half the labels, if clearly better."""
        curve = self.coverage
        half = int(np.searchsorted(curve.x, curve.x[-1] / 2))
        if curve.intervals[0, half] <= curve.accuracy[-1]:
            return None
        return float(self.cuts[half]), float(curve.x[half]), float(curve.accuracy[half])


def _spread(ends: Ints, first: int, count: int) -> Ints:
    """Up to `count` of `ends`, evenly spaced from `first` to the last."""
    return np.unique(ends[np.searchsorted(ends, np.linspace(first, ends[-1], count))])
