"""Arrays and tables with a row for each node, which a cluster keeps on its workers.

Such rows are called *far*. They support NumPy's arithmetic, comparisons, indexing and sums. The
functions here express other operations in a way that works for far and local rows alike. On one
machine they add no work.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import issparse

from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow, to_numpy
from graphreg_cli.runtime.threads import row_ranges

Outcome = TypeVar("Outcome")
Rows = TypeVar("Rows")


class Far(ABC):
    """Rows that another process holds, in consecutive pieces."""

    @abstractmethod
    def fetch(self) -> Any: ...

    @abstractmethod
    def by_pieces(self, function: Callable[..., Outcome], *lists: Any) -> list[Outcome]:
        """The function is given each piece, and that piece's item of each list."""

    @abstractmethod
    def by_rows(self, function: Callable[..., Rows], *others: Any) -> Rows: ...


class FarWork(Far):
    """Far rows that the workers can pass to each other."""

    @abstractmethod
    def by_parts(self, function: Callable[[int, Any], Outcome], size: int) -> list[Outcome]: ...

    @abstractmethod
    def order(self) -> Ints: ...

    @abstractmethod
    def taken_from(self, rows: Any) -> Any: ...


def fetched(rows: Rows) -> Rows:
    """The rows in this process, which then needs memory for every node."""
    return cast(Rows, rows.fetch()) if isinstance(rows, Far) else rows


def fetched_sample(rows: Any) -> Any:
    """The same for an array whose length does not grow with the graph, such as the seeds' rows."""
    return np.concatenate(rows.by_pieces(np.asarray)) if isinstance(rows, Far) else rows


def by_pieces(function: Callable[..., Outcome], rows: Any, *others: Any) -> list[Outcome]:
    """The function's result for each piece, which should be small. Local rows are one piece."""
    return rows.by_pieces(function, *others) if isinstance(rows, Far) else [function(rows, *others)]


def inner(a: Floats, b: Floats) -> Any:
    """aᵀ b."""
    return sum(by_pieces(lambda a, b: a.T @ b, a, b))


def picked(choose: Callable[[pa.Array], pa.Array], ids: pa.Array) -> pa.Array:
    """The few ids that a function chooses. It may be shown them a piece at a time."""
    return pa.concat_arrays(by_pieces(choose, ids))


def by_rows(function: Callable[..., Rows], first: Any, *others: Any) -> Rows:
    """Apply a row-wise function to arrays of equal length. The result is far if `first` is."""
    if isinstance(first, Far):
        return first.by_rows(function, *others)
    return function(first, *map(fetched, others))


def by_parts(
    function: Callable[[int, Any], Outcome], rows: Any, size: int, here: bool = False
) -> list[Outcome]:
    """Call `function(number, rows)` on each run of `size` rows. Its results should be small.

    If it must run `here`, the runs are fetched one at a time.
    """
    if isinstance(rows, FarWork) and not here:
        return rows.by_parts(function, size)
    parts = row_ranges(max(1, len(rows)), size)  # An empty table still makes one part.
    return [function(number, fetched(rows[part])) for number, part in enumerate(parts)]


def order_of(keys: pa.Table) -> Ints:
    """The positions that sort a table by one column after another."""
    if isinstance(keys, FarWork):
        return keys.order()
    rising = [(name, "ascending") for name in keys.column_names]
    return to_numpy(pc.sort_indices(keys, rising)).view(int)


def taken(rows: Any, positions: Ints) -> Any:
    """A copy of some rows, from NumPy, SciPy or Arrow. It is far if `positions` is."""
    if isinstance(positions, FarWork):
        return positions.taken_from(rows)
    if isinstance(rows, np.ndarray):
        return rows.take(positions, axis=0)
    return rows[positions] if issparse(rows) else rows.take(to_arrow(positions))
