"""Numbers that lie too far from the rest of their column to be measurements, such as -9999."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats

FAR = 10
"""A fence lies at least this many times as far from the middle as the last ordinary value."""
FEW_VALUES, FEW_ROWS = 20, 20
"""Fewer distinct values show a column's range less surely, and fewer rows hardly show it."""
MOST_FAR = 3
"""More distinct values than this on one side are a cluster, and no codes."""
_LARGEST = np.finfo(float).max


@dataclass(frozen=True)
class Fences:
    """For each column of a table: the bounds of its ordinary values, and their mean."""

    low: Floats
    high: Floats
    mean: Floats
    far: Floats
    """One of the values that lay outside the bounds, or NaN if none did."""

    @classmethod
    def fit(cls, table: Floats) -> Self:
        return cls(*np.array([*map(_fenced, table.T)]).T)

    @classmethod
    def side_by_side(cls, parts: Iterable[Self]) -> Self:
        return cls(*np.hstack([[*vars(part).values()] for part in parts]))

    def masked(self, table: Floats) -> Floats:
        """With NaN for each value outside the fences."""
        outside = (table < self.low) | (table > self.high)
        return np.where(outside, np.nan, table) if outside.any() else table

    def filled(self, table: Floats) -> Floats:
        """With the mean for each value that is outside the fences, or missing."""
        inside = (table >= self.low) & (table <= self.high)
        return table if inside.all() else np.where(inside, table, self.mean)


@np.errstate(all="ignore")
def _fenced(column: Floats) -> tuple[float, ...]:
    """Each distinct value counts once, so a code is found however many rows have it."""
    values, counts = np.unique(column[np.isfinite(column)].astype(float), return_counts=True)
    if not (size := len(values)):
        return -_LARGEST, _LARGEST, 0.0, np.nan
    offsets = values - (middle := values[size // 2])
    spread = np.partition(np.abs(offsets), size // 2)[size // 2] or abs(middle) or 1
    factor = FAR * max(1, FEW_VALUES / size) if len(column) >= FEW_ROWS else 1e6

    def reach(outward: Floats) -> float:
        """The fence of the first value that the next one passes. A long tail moves it out."""
        last = np.maximum(outward[-1 - np.clip(size // 4, 1, MOST_FAR) :], spread)
        fences = last * np.maximum(factor, last / spread)
        return float(fences[np.r_[last[1:] > fences[:-1], True].argmax()])

    # Zero is always ordinary: many columns are 0 wherever they do not apply.
    low = np.clip(middle - reach(-offsets[::-1]), -_LARGEST, 0)
    high = np.clip(middle + reach(offsets), 0, _LARGEST)
    # A whole number that recurs, and is the only negative one and well apart, is a placeholder.
    is_lone = size > 4 and values[0] < 0 <= values[1] and values[0] % 1 == 0 and counts[0] > 1
    if is_lone and values[1] - values[0] >= FAR * np.median(np.diff(values[1:])):
        low = max(low, values[0] / 2)
    counts *= (values >= low) & (values <= high)
    mean = (values * (counts / counts.sum())).sum()
    return low, high, mean, np.r_[values[counts == 0], np.nan][0]
