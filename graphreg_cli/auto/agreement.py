"""How alike the classes are at the two ends of some edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.far import by_rows, fetched_sample, inner
from graphreg_cli.runtime.rowwise import row_sums

FEWEST_EDGES = 10
CONTRARY = 4
"""A few edges that happen to agree have no spread. So many imagined ones keep them in doubt."""
CLEAR_PATTERN = 6.0
"""In standard errors. The statistic is a sum of squares, so its tail is long."""


@dataclass(frozen=True)
class Estimate:
    """The default knows nothing."""

    value: float = 0.0
    error: float = np.inf

    def __and__(self, other: Self) -> Self:
        """What both say together: each counts by its precision."""
        if not (precisions := np.array([self.error, other.error]) ** -2.0).any():
            return self
        total = float(precisions.sum())
        return type(self)(float(precisions @ [self.value, other.value]) / total, total**-0.5)

    def widened(self, factor: float) -> Self:
        return type(self)(self.value, factor * self.error)


@dataclass(frozen=True)
class Agreement:
    likeness: Estimate = Estimate()
    """The correlation between the two ends."""
    slope: Estimate = Estimate()
    """How much that grows with the logarithm of the edge's weight."""
    pattern: float = 0.0
    """On the same scale, how much one end says of the other in any way; 0 unless that is clear."""
    weighted: Estimate = Estimate()
    """The likeness if each edge counts as much as it weighs."""

    @classmethod
    def of(cls, owners: Ints, weights: Floats, near: Floats, far: Floats) -> Self:
        """`near` and `far` have a row an edge: that end's class probabilities, less their mean.

        `owners` are the near ends. Edges with one owner are correlated, so errors are clustered.
        """
        if len(owners) < FEWEST_EDGES or not (near.any() and far.any()):
            return cls()
        near, far = (x / np.sqrt(np.square(x, dtype=float).sum() / len(x)) for x in (near, far))
        products, squares = _row_sums(near * far), _row_sums(near * near + far * far)
        owners, weights = fetched_sample(owners), fetched_sample(weights)
        likeness = float(products.mean())
        pulls = products - likeness * squares / 2  # each edge's influence on the correlation
        distinct, owner = np.unique(owners, return_inverse=True)

        def error(shares: Floats) -> float:
            spread = np.square(np.bincount(owner, shares * pulls)).sum()
            return float(np.sqrt(spread + CONTRARY * shares @ shares / len(distinct)))

        logs, slope, weighted = np.log(weights), Estimate(), Estimate()
        if np.ptp(logs):
            shares = (logs - logs.mean()) / (logs.var() * len(logs))
            slope = Estimate(float(shares @ pulls), error(shares))
            shares = weights / weights.sum()
            weighted = Estimate(float(shares @ products), error(shares))
        evenly = np.full(len(owners), 1 / len(owners))
        return cls(Estimate(likeness, error(evenly)), slope, _pattern(near, far), weighted)


def _row_sums(x: Floats) -> Floats:
    """A cluster's client gets one number for each edge, and never its two rows."""
    sums: Floats = fetched_sample(by_rows(row_sums, x))
    return sums[:, 0]


def _pattern(near: Floats, far: Floats) -> float:
    """The size of the class-to-class covariance, beyond what chance gives it."""
    near, far = near - near.mean(axis=0), far - far.mean(axis=0)
    excess = np.square(inner(near, far)).sum() - _row_sums(near * near) @ _row_sums(far * far)
    most = np.linalg.norm(inner(near, near)) * np.linalg.norm(inner(far, far))
    return (
        float(np.sqrt(excess / most)) if excess > CLEAR_PATTERN * 2**0.5 * most / len(near) else 0.0
    )
