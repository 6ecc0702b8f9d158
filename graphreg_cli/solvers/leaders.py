"""The two best scores in each row, which are all that a label and its confidence depend on."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.threads import in_parallel, row_ranges

TIE = 1e-9
"""Two scores that agree to this relative precision are equal."""


@dataclass(frozen=True)
class Leaders:
    winner: Ints
    """The class with the best score. In a tie, it is the first such class."""
    best: Floats
    second: Floats
    total: Floats
    """The sum of the row's magnitudes."""

    @classmethod
    def blank_like(cls, rows: Floats) -> Self:
        """With no class entered yet, and stored wherever these rows are."""
        blanks = np.int32(0), -np.inf, -np.inf, 0.0
        return cls(*(by_rows(partial(_filled, value), rows) for value in blanks))

    @classmethod
    def of(cls, scores: Floats) -> Self:
        leaders = cls.blank_like(scores)
        leaders.enter(scores)
        return leaders

    def enter(self, scores: Floats, first_class: int = 0) -> None:
        """Take account of more columns of scores, whose classes start at `first_class`."""
        by_rows(partial(_enter, first_class), *vars(self).values(), scores)

    def rows(self, nodes: Ints | Mask) -> Self:
        return type(self)(*(array[nodes] for array in vars(self).values()))

    def revise(self, nodes: Ints, scores: Floats) -> None:
        """Replace some nodes' leaders with those of new rows of scores."""
        for name, values in vars(self.of(scores)).items():
            getattr(self, name)[nodes] = values

    def in_doubt(self, error: Floats) -> Ints:
        """The rows in which so large an error in each score could hide the winner, or a tie."""
        return np.flatnonzero(np.maximum(self.margin, self.tied * np.abs(self.best)) < 2 * error)

    @property
    def margin(self) -> Floats:
        return self.best - self.second

    @property
    def tied(self) -> Mask:
        return self.margin <= TIE * np.abs(self.best)


def _filled(value: Any, rows: Floats) -> Any:
    return np.full(len(rows), value)


def _enter(first_class: int, *arrays: Any) -> None:
    def enter_rows(rows: slice) -> None:
        winner, best, second, total, scores = (array[rows] for array in arrays)
        for number, column in enumerate(scores.T.copy(), first_class):
            winner += (column > best) * (np.int32(number) - winner)  # This is faster than a mask.
            np.maximum(second, np.minimum(best, column), out=second)
            np.maximum(best, column, out=best)
            total += np.abs(column)

    in_parallel(enter_rows, row_ranges(len(arrays[0]), 1 << 15))
