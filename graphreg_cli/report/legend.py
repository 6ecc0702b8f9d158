"""The classes as the page knows them: largest first, each with a colour and a shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints

COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#e3d526", "#882255", "#8c8c2e",
)  # fmt: skip
"""For colour-blind readers: Okabe and Ito's with a deeper yellow, and three after Paul Tol's."""
GREY, PALE = "#737b85", "#c3c8ce"
MARKED = 50
"""The classes that have a mark, and a row in each matrix, of their own."""


def _polygon(corners: int, radii: Sequence[float], turn: float = 0) -> Floats:
    angles = 2 * np.pi * (np.arange(corners) / corners + turn)
    points = np.resize(radii, corners)[:, None] * np.c_[np.sin(angles), np.cos(angles)]
    return np.asarray(points.round(2) + 0.0)


SHAPES = (
    _polygon(20, [1]),
    _polygon(4, [1.25], turn=1 / 8),
    _polygon(3, [1.4]),
    _polygon(4, [1.3]),
    _polygon(3, [1.4], turn=1 / 2),
    _polygon(10, [1.45, 0.7]),
    _polygon(8, [1.5, 0.6], turn=1 / 8),
)
"""Of about equal area. Their count has no factor in common with the colours', so no pair recurs."""


@dataclass(frozen=True)
class Mark:
    name: str
    colour: str
    shape: int = 0
    is_class: bool = True


@dataclass(frozen=True)
class Legend:
    order: Ints
    """The classes, largest first."""
    marks: list[Mark]
    """One for each of the first classes, one for all the rest if any, and a last for no label."""
    slot: Ints
    """Each class's place among `marks`. Its last entry serves the label -1."""

    @classmethod
    def of(cls, names: Sequence[str], sizes: Ints) -> Self:
        order = np.argsort(-sizes, kind="stable")
        marks = [
            Mark(names[c], COLOURS[place % len(COLOURS)], place % len(SHAPES))
            for place, c in enumerate(order[:MARKED])
        ]
        if len(names) > MARKED:
            marks.append(Mark("other classes", GREY, is_class=False))
        slot = np.r_[np.minimum(np.argsort(order), MARKED), len(marks)]
        return cls(order, [*marks, Mark("no label", PALE, is_class=False)], slot)

    @property
    def has_others(self) -> bool:
        return len(self.order) > MARKED

    def mark(self, label: int) -> Mark:
        return self.marks[int(self.slot[label])]

    def tally(self, rows: Ints, columns: Ints) -> Ints:
        """How often each pair of slots occurs."""
        size = len(self.marks)
        return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)
