"""Numbers in any unit, brought to one scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats

ALIKE_SPREADS = 4
"""Columns share a unit if none varies more than this many times as much as the median one."""
MOST_MEASURED = 100_000
"""This many evenly spaced values are enough to give a column's mean and spread."""
LIMIT = 4.0
"""No standard score is larger than this."""


def share_a_unit(points: Floats) -> bool:
    """Pixels and embeddings do. Among such columns, one that varies less should count for less."""
    with np.errstate(all="ignore"):
        spreads = points.std(axis=0)
        spreads = spreads[spreads > 0]
        return not len(spreads) or bool(spreads.max() <= ALIKE_SPREADS * np.median(spreads))


@dataclass(frozen=True)
class Scaler:
    """Gives standard scores, and 0 for a missing value. The default one gives 0 for every value."""

    unit: float = 1.0
    """The largest magnitude that was fitted. Dividing by it first keeps squares finite."""
    mean: float | Floats = 0.0
    deviation: float = np.inf
    median: float = 0.0
    width: float = 0.0
    """If this is not 0, values farther than it from the median grow only as a logarithm."""
    limit: float = LIMIT

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """For one column. Ranks would tame its tails too, but would close the gaps in it."""
        known = np.sort(values[~np.isnan(values)]).astype(float)  # sums must ignore the rows' order
        if not len(known) or known[0] == known[-1]:
            return cls()
        unit = float(max(-known[0], known[-1]))
        scaled = known / unit
        if np.all((known == known[0]) | (known == known[-1])):  # a rare "yes" is no outlier
            return cls(unit, float(scaled.mean()), float(np.ptp(scaled)) / 2)
        low, median, high = scaled[(np.array([0.1, 0.5, 0.9]) * len(known)).astype(int)].tolist()
        width = max(0.8 * (high - low) or 2 * float(scaled.std()), 1e-300)
        tamer = cls(unit, median=median, width=width)
        tamed = tamer._tamed(known[:: 1 + len(known) // MOST_MEASURED])
        return replace(tamer, mean=float(tamed.mean()), deviation=float(tamed.std()) or 1.0)

    @classmethod
    def fit_together(cls, vectors: Floats) -> Self:
        """For columns that share a unit. They keep their relative sizes."""
        unit = float(np.abs(vectors).max()) or 1.0
        mean = (scaled := vectors / unit).mean(axis=0)
        return cls(unit, mean, float((scaled - mean).std()) or 1.0, limit=1e6)

    def transform(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            scores = (self._tamed(values) - self.mean) / self.deviation
        return np.asarray(np.nan_to_num(scores, copy=False).clip(-self.limit, self.limit))

    def _tamed(self, values: Floats) -> Floats:
        scaled = values / self.unit
        return _arcsinh((scaled - self.median) / self.width) if self.width else scaled


def _arcsinh(x: Floats) -> Floats:
    """In float32. Without AVX-512, NumPy's own takes five times as long."""
    size = np.minimum(np.abs(x), 1e18).astype(np.float32)
    return np.asarray(np.copysign(np.log(size + np.sqrt(size * size + 1)), x, dtype=np.float32))
