"""How good a ranking is, in the only terms that a list of members can support."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from graphreg_cli.fitting.fit import Places
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.far import by_pieces
from graphreg_cli.validation.intervals import from_seeds
from graphreg_cli.validation.quality import count_above

TOP = 100


def places(hidden: Floats, rivals: Floats) -> Floats:
    """The rank of each hidden seed, were it alone among the rivals. A tie gives the middle one."""

    return np.asarray(1 + sum(by_pieces(partial(count_above, hidden), rivals)))


def top_of(candidates: int) -> int:
    """100, or 1% if that is more; but no more than a tenth, or chance would find most seeds."""
    return max(1, candidates // 100, min(TOP, candidates // 10))


@dataclass(frozen=True)
class Finds:
    name: str
    found: float
    """How many of the hidden seeds came back in the top."""
    recall: float
    interval: list[float] | None
    median_rank: float

    @classmethod
    def of(cls, name: str, ranks: Floats, candidates: int) -> Self:
        """A seed that is not reached comes after every candidate."""
        found = int(np.sum(ranks <= top_of(candidates)))
        median = np.median(ranks.clip(max=candidates + 1))
        recall = found / len(ranks)
        return cls(name, found, recall, from_seeds(recall, len(ranks)), float(median))


@dataclass(frozen=True)
class Recovery:
    """With no seed held out, there is a reason and no figure."""

    held_out: int = 0
    top: int | None = None
    found: float | None = None
    recall: float | None = None
    interval: list[float] | None = None
    by_chance: float | None = None
    by_degree: float | None = None
    """What ranking by the number of links finds. None for a table, which has no links."""
    reason: str | None = None

    @classmethod
    def of(cls, places: Places) -> Self:
        ranks, by_degree, candidates = places.ranks, places.by_degree, places.candidates
        if places.doubt:
            return cls(reason=places.doubt)
        if not len(ranks):
            return cls(
                reason="it takes two seeds to hide one" if candidates else "no node is ranked"
            )
        top = top_of(candidates)
        own = Finds.of("", ranks, candidates)
        chance = round(len(ranks) * top / (candidates + 1), 2)
        degree = None if by_degree is None else Finds.of("", by_degree, candidates).found
        return cls(len(ranks), top, own.found, own.recall, own.interval, chance, degree)

    @property
    def beats_chance(self) -> bool:
        return bool(self.interval and self.interval[0] * self.held_out > (self.by_chance or 0))

    @property
    def account(self) -> str:
        if self.reason:
            return f"The ranking could not be tested: {self.reason}."
        degree = "" if self.by_degree is None else f", and ranking by degree {self.by_degree:,}"
        return (
            f"{self.found:,} of {self.held_out:,} hidden seeds came back in the top {self.top:,};"
            f" chance would find {self.by_chance:,.1f}{degree}."
            + " That is not clearly better than chance."
            * (not self.beats_chance)
        )
