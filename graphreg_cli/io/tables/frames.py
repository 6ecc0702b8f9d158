"""A pandas frame as a Table, so that it meets the same rules as a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from graphreg_cli.io.objects import as_text, encoded
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime.arrays import Floats, to_arrow
from graphreg_cli.runtime.journal import Journal


class FrameTable(Table):
    def __init__(self, held: InMemory, options: TableOptions, journal: Journal) -> None:
        self._held, self._frame = held, held.content
        names = self._frame.columns
        bare = options.unnamed_if_numbered and names.dtype.kind == "i" and not any(options.named)
        bare &= len(names) != len(self._frame) or {*names} != {*self._frame.index}  # a matrix?
        reading = Reading(role=options.role, format=held.format)
        super().__init__(held, replace(options, header=not bare), journal, reading)
        # The index is a column for each level. Frames of features may have tuples for ids.
        index = self._frame.index
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        self._levels = [index.to_flat_index()] if options.role == "features" else levels
        self.width = len(names) + len(self._levels)
        self.index = tuple(range(len(names), self.width))
        self._names = (
            *([""] * len(names) if bare else map(as_text, names)),
            *(as_text(level.name) for level in self._levels),
        )
        self.header = None if bare else self._names
        top = self._frame.iloc[:SAMPLE_ROWS].itertuples(index=False, name=None)
        rows = zip(top, *(level[:SAMPLE_ROWS] for level in self._levels), strict=True)
        self.sample = [[*map(as_text, (*row, *labels))] for row, *labels in rows]

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {column: self._series(column) for column in wanted}

    def cells(self, column: int) -> pa.ChunkedArray:
        values = self.columns[column]
        if isinstance(values, pa.ChunkedArray):
            return values
        if values.dtype.kind not in "iuf":
            return _column(encoded(map(as_text, values.tolist())))
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        return _column(encoded(map(as_text, distinct.tolist())).take(to_arrow(codes)))

    def ids(self, column: int, role: str) -> pa.ChunkedArray:
        spelling = self._held.classes if role == "class" else self._held.ids
        self.columns[column] = _column(spelling.of_each(self._series(column)))
        return super().ids(column, role)

    def classes(self, column: int) -> pa.ChunkedArray:
        return _column(self._held.classes.of_each(self._series(column)))

    def row_names(self) -> pa.Array:
        ids = self._held.ids.of_each(self._frame.index)
        if (missing := is_empty(ids)).any():
            raise self.error(missing, "the id in the index is missing", "fill it in")
        return ids

    def stored_numbers(self, column: int) -> Floats | None:
        values = self._series(column)
        if values.dtype.kind in "biuf":
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
        return np.array([v if isinstance(v, Real | Decimal) else np.nan for v in values], float)

    def typed(self, column: int) -> pa.ChunkedArray | None:
        with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):  # of mixed types
            values = pa.array(self._series(column), from_pandas=True)
            return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        return None

    def exact_up_to(self, column: int) -> float:
        kind = self._series(column).dtype
        return 2.0 ** (53 if kind.itemsize == 8 else 24) if kind.kind == "f" else np.inf

    def _series(self, column: int) -> pd.Series:
        if column in self.index:
            return pd.Series(self._levels[self.index.index(column)])
        return self._frame.iloc[:, column]


def _column(cells: pa.Array) -> pa.ChunkedArray:
    """As `string`, like a file's, in chunks that are far below that type's 2 GB."""
    step = 1 << 16
    pieces = (pa.concat_arrays([cells[at : at + step]]) for at in range(0, len(cells), step))
    return pa.chunked_array([piece.cast(pa.string()) for piece in pieces], pa.string())
