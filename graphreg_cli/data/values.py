"""A number as the target, and the scale on which it is learnt."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphreg_cli.data.target import Classes, Seeds, Target
from graphreg_cli.runtime.arrays import Floats, Ints

SLIGHT_SKEW = 1.3
"""Skew up to this is left as it is. The longer the tail, the more fully it is removed, since the
causes of such numbers usually multiply rather than add."""
BENDS = np.logspace(-3, 9, 49)
GRADES = "low", "middle", "high"


@dataclass(frozen=True)
class Warp:
    """From numbers in any unit to standard scores with little skew, and back.

    The seeds' range is mapped to t from 0 to 1, where the long tail is, and t to log(1 + bend · t).
    Beyond that range the curve goes straight on, so that no estimate can explode.
    """

    origin: float = 0.0
    span: float = 1.0
    """It is negative if the long tail is the low one."""
    bend: float = float(BENDS[0])
    mean: float = 0.0
    deviation: float = 1.0
    """It has the sign of the span, so that scores rise with the numbers."""
    floor: float = -np.inf
    """0 if no seed is negative, as with prices and counts."""
    count: int = 2
    """How many numbers it was fitted on."""

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """They must not all be equal."""
        values = np.sort(values)
        low, high = float(values[0]), float(values[-1])
        origin, end = (low, high) if _skew((values - low) / (high - low)) >= 0 else (high, low)
        t = (values - origin) / (end - origin)
        allowed = SLIGHT_SKEW**2 / max(_skew(t), SLIGHT_SKEW) ** 1.5
        # Counts are bent no more than by log(1 + count), or their zeros would sink out of sight.
        for bend in BENDS[BENDS * np.quantile(t[t > 0], 0.05) <= 1.5].tolist():
            if _skew(bent := np.log1p(bend * t)) <= allowed:
                break
        deviation = float(np.copysign(bent.std(), end - origin))
        floor = 0.0 if low >= 0 else -np.inf
        return cls(origin, end - origin, bend, float(bent.mean()), deviation, floor, len(t))

    def scores(self, values: Floats) -> Floats:
        inside = (t := (values - self.origin) / self.span).clip(0, 1)
        bent = np.log1p(self.bend * inside) + (t - inside) / (inside + 1 / self.bend)
        return np.asarray((bent - self.mean) / self.deviation)

    def values(self, scores: Floats) -> Floats:
        inside = (bent := scores * self.deviation + self.mean).clip(0, np.log1p(self.bend))
        t = (np.expm1(inside) + (bent - inside) * np.exp(inside)) / self.bend
        return np.asarray(np.maximum(self.origin + self.span * t, self.floor))

    def lift(self, estimates: Floats, truth: Floats) -> float:
        """What to add to the estimates' scores to make them right on average, and not in median."""
        means = np.array([truth.mean(), estimates.mean()])
        return float(np.subtract(*self.scores(means)))


def grades(values: Floats, count: int = len(GRADES)) -> Ints:
    """Which of so many grades each is in. They are as even as equal numbers allow."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((count * (counts.cumsum() - counts / 2) / len(values)).astype(int)[place])


def _skew(x: Floats) -> float:
    return float(np.mean(((x - x.mean()) / x.std()) ** 3))


@dataclass(frozen=True)
class Values(Target):
    """Each node has a number. Evidence and logits are estimates of it, as the warp's scores."""

    warp: Warp = Warp()

    @classmethod
    def of(cls, seeds: Seeds) -> Self:
        return cls(seeds, warp=Warp.fit(seeds.numbers))

    @property
    def numbers(self) -> Floats:
        """The seeds' own."""
        return self.seeds.numbers

    def entries(self, seeds: Seeds) -> Floats:
        return self.warp.scores(seeds.numbers)

    def graded(self) -> Classes:
        """With the numbers in about equal classes, for the steps that need those."""
        held, classes = np.unique(grades(self.numbers), return_inverse=True)
        names = tuple(GRADES[grade] for grade in held)
        return Classes(replace(self.seeds, classes=classes, names=names, values=None))

    def base_rates(self) -> Floats:
        return np.zeros(1)

    def scores(self, logits: Floats, /) -> Floats:
        return self.warp.values(logits)

    def logits(self, scores: Floats) -> Floats:
        return self.warp.scores(scores)

    @staticmethod
    def loss(logits: Floats, truth: Floats) -> tuple[Floats, Floats]:
        errors = logits - truth[:, None]
        return errors[:, 0] ** 2 / 2, errors
