"""How good a ranking is, in the only terms that a list of members can support."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.far import by_pieces
from graphreg_cli.validation.intervals import from_seeds

TOP = 100


def places(hidden: Floats, rivals: Floats) -> Floats:
    """The rank of each hidden seed, were it alone among the rivals. A tie gives the middle one."""

    def ahead(some: Floats) -> Floats:
        some = np.sort(some)
        below = np.searchsorted(some, hidden, "left") + np.searchsorted(some, hidden, "right")
        return len(some) - below / 2

    return np.asarray(1 + sum(by_pieces(ahead, rivals)))


def top_of(candidates: int) -> int:
    """100, or 1% if that is more; but no more than a tenth, or chance would find most seeds."""
    return max(1, candidates // 100, min(TOP, candidates // 10))


@dataclass(frozen=True)
class Recovery:
    """With no seed held out, there is a reason and no figure."""

    held_out: int = 0
    top: int | None = None
    found: int | None = None
    """The hidden seeds that came back in the top."""
    recall: float | None = None
    interval: list[float] | None = None
    by_chance: float | None = None
    by_degree: int | None = None
    """What ranking by the number of links finds. None for a table, which has no links."""
    reason: str | None = None

    @classmethod
    def of(cls, ranks: Floats, by_degree: Floats | None, candidates: int) -> Self:
        """From the places of the hidden seeds: infinite for one that no other seed reaches."""
        if not len(ranks) or not candidates:
            return cls(
                reason="it takes two seeds to hide one" if candidates else "no node is ranked"
            )
        top, hidden = top_of(candidates), len(ranks)
        found = int(np.sum(ranks <= top))
        chance = round(hidden * top / (candidates + 1), 2)
        degree = None if by_degree is None else int(np.sum(by_degree <= top))
        return cls(
            hidden, top, found, found / hidden, from_seeds(found / hidden, hidden), chance, degree
        )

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
