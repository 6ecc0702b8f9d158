"""How far a measured share may lie from the true one."""

import math
from collections.abc import Callable

from graphreg_cli.runtime.arrays import Floats, Mask

Z95 = 1.96

Interval = Callable[[float, int], list[float]]


def wilson(share: float, trials: int) -> list[float]:
    """Wilson's 95% interval, which stays honest near 0 and 1."""
    pull = Z95**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * half) / (1 + pull) for sign in (-1, 1))
    return [max(0.0, min(low, share)), min(1.0, max(high, share))]


def from_seeds(share: float, seeds: int) -> list[float]:
    """Neighbouring seeds vote for each other, so they tend to be right or wrong in pairs."""
    return wilson(share, max(1, seeds // 2))


def effective_count(weights: Floats) -> int:
    """How many tests of equal weight would be as precise as these (Kish)."""
    return max(1, round(float(weights.sum() ** 2 / (weights @ weights))))


def difference(one: Mask, other: Mask, on_seeds: bool) -> tuple[float, list[float]]:
    """Between two shares of the same tests, with Bonett and Price's 95% interval.

    Only the tests that they disagree on add noise, so it is narrower than their own intervals.
    """
    worth = 0.5 if on_seeds else 1  # as in `from_seeds`
    trials = worth * len(one) + 2
    won, lost = ((worth * int(x.sum()) + 1) / trials for x in (one & ~other, other & ~one))
    half = Z95 * math.sqrt((won + lost - (won - lost) ** 2) / trials)
    gain = float(one.mean() - other.mean())
    return gain, [max(-1.0, won - lost - half), min(1.0, won - lost + half)]
