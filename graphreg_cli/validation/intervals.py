"""How far a measured share may lie from the true one."""

import math
from collections.abc import Callable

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
