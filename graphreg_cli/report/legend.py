"""The classes as the page shows them: the largest first, each with a colour and a shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.markers import MarkerStyle

from graphreg_cli.runtime.arrays import Ints

COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#e3d526", "#882255", "#8c8c2e",
)  # fmt: skip
"""Colour-blind readers can tell these apart. They are Okabe and Ito's, and three of Paul Tol's."""
GREY, PALE = "#737b85", "#c3c8ce"
MARKERS = "os^Dv*X"
"""matplotlib's markers. With 7 shapes and 10 colours, the first 70 combinations all differ."""
SHAPES = [
    np.round(2 * marker.get_transform().transform(marker.get_path().vertices), 2)
    for marker in map(MarkerStyle, MARKERS)
]
"""The same markers as polygons, which the page draws beside the names of classes."""
MARKED = 50
"""This many classes have a mark of their own, and a row of their own in each matrix."""


@dataclass
class Mark:
    name: str
    colour: str
    shape: int = 0
    is_class: bool = True


@dataclass
class Legend:
    order: Ints
    """The classes, the largest first."""
    marks: list[Mark]
    """One for each of the largest classes, one for the others if any, and one for no label."""
    slot: Ints
    """Each class's index in `marks`. The last entry is for the label -1."""

    @classmethod
    def of(cls, names: Sequence[str], sizes: Ints) -> Self:
        order = np.argsort(-sizes, kind="stable")
        marks = [
            Mark(names[c], COLOURS[place % len(COLOURS)], place % len(MARKERS))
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
