"""Arrays and tables with a row for each node, which a cluster keeps on its workers.

There they act as NumPy's arrays do, for arithmetic, comparisons, indexing and sums. The functions
here say the rest in a way that suits both places. On one machine they add nothing to the work.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.runtime.arrays import Ints, to_arrow, to_numpy
from graphreg_cli.runtime.threads import row_ranges

Outcome = TypeVar("Outcome")
Rows = TypeVar("Rows")


class Far(ABC):
    """Rows that lie elsewhere, in consecutive pieces."""

    @abstractmethod
    def fetch(self) -> Any: ...

    @abstractmethod
    def by_pieces(self, function: Callable[[Any], Outcome]) -> list[Outcome]: ...


class FarWork(Far):
    """Those that can be worked on where they lie."""

    @abstractmethod
    def by_rows(self, function: Callable[..., Any], *others: Any) -> Any: ...

    @abstractmethod
    def by_parts(self, function: Callable[[int, Any], Outcome], size: int) -> list[Outcome]: ...

    @abstractmethod
    def order(self) -> Any: ...

    @abstractmethod
    def taken_from(self, rows: Any) -> Any: ...


def fetched(rows: Rows) -> Rows:
    """All of them in this process, which then needs memory for every node."""
    return cast(Rows, rows.fetch()) if isinstance(rows, Far) else rows


def by_pieces(function: Callable[[Any], Outcome], rows: Any) -> list[Outcome]:
    """The function's small outcome for each piece, in order. One machine has one piece."""
    return rows.by_pieces(function) if isinstance(rows, Far) else [function(rows)]


def picked(choose: Callable[[pa.Array], pa.Array], ids: pa.Array) -> pa.Array:
    """The few ids that a function chooses, from whichever ids it is shown."""
    return pa.concat_arrays(by_pieces(choose, ids))


def by_rows(function: Callable[..., Rows], first: Any, *others: Any) -> Rows:
    """What a function makes from the same rows of each array. It stays where `first` is."""
    if isinstance(first, FarWork):
        return cast(Rows, first.by_rows(function, *others))
    return function(first, *map(fetched, others))


def by_parts(
    function: Callable[[int, Any], Outcome], rows: Any, size: int, here: bool = False
) -> list[Outcome]:
    """The function's small outcome for each run of so many rows, given its number and the rows.

    If it must run `here`, the runs are fetched one at a time.
    """
    if isinstance(rows, FarWork) and not here:
        return rows.by_parts(function, size)
    parts = row_ranges(max(1, len(rows)), size)  # no rows still make one part
    return [function(number, rows[part]) for number, part in enumerate(parts)]


def order_of(keys: pa.Table) -> Ints:
    """The positions that sort a table by one column after another."""
    if isinstance(keys, FarWork):
        return cast(Ints, keys.order())
    rising = [(name, "ascending") for name in keys.column_names]
    return to_numpy(pc.sort_indices(keys, rising)).view(int)


def taken(rows: Any, positions: Ints) -> Any:
    """A copy of some rows, whether NumPy or Arrow holds them. It lies where `positions` does."""
    if isinstance(positions, FarWork):
        return positions.taken_from(rows)
    if isinstance(rows, np.ndarray):
        return rows.take(positions, axis=0)
    return rows.take(to_arrow(positions))
