"""A pandas frame as a Table, so that it meets the same rules as a file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from graphreg_cli.errors import InputError
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.header import Expected
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.objects import as_text, encoded
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.journal import Journal


class FrameTable(Table):
    def __init__(self, held: InMemory, expected: Expected, journal: Journal) -> None:
        self._held, self._frame = held, held.content
        names = self._frame.columns
        # An edge frame made from bare tuples is like a file with no header.
        bare = "source" in expected.roles and names.dtype.kind == "i" and not any(expected.named)
        super().__init__(held, replace(expected, header=not bare), journal)
        self.header = None if bare else tuple(map(as_text, names))
        self.width, self.how = len(names), {"format": held.format}
        top = self._frame.iloc[:SAMPLE_ROWS].itertuples(index=False, name=None)
        self.sample = [[*map(as_text, row)] for row in top]
        if self.width < expected.least_width:
            needs = " and ".join(expected.roles)
            raise InputError("the frame has too few columns", f"it needs {needs}")

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {column: self._frame.iloc[:, column] for column in wanted}

    def cells(self, column: int) -> pa.ChunkedArray:
        values = self.columns[column]
        if isinstance(values, pa.ChunkedArray):
            return values
        return _column(encoded(map(as_text, values.tolist())))

    def ids(self, column: int, role: str) -> pa.ChunkedArray:
        spelling = self._held.classes if role == "class" else self._held.ids
        self.columns[column] = _column(spelling.of_each(self._frame.iloc[:, column]))
        return super().ids(column, role)

    def classes(self, column: int) -> pa.ChunkedArray:
        return _column(self._held.classes.of_each(self._frame.iloc[:, column]))

    def row_names(self, count: int) -> pa.Array:
        ids = self._held.ids.of_each(self._frame.index)
        if (missing := is_empty(ids)).any():
            raise self.error(missing, "the id in the index is missing", "fill it in")
        return ids

    def numbers(self, columns: Sequence[int], what: str, remedy: str) -> Floats:
        typed = [self.columns[column] for column in columns]
        if not all(isinstance(c, pd.Series) and c.dtype.kind in "biuf" for c in typed):
            return super().numbers(columns, what, remedy)
        values = np.stack([column.to_numpy(np.float64, na_value=np.nan) for column in typed])
        return self._finite(values, columns, what, remedy)


def _column(cells: pa.Array) -> pa.ChunkedArray:
    """As `string`, like a file's, in chunks that are far below that type's 2 GB."""
    step = 1 << 16
    pieces = (pa.concat_arrays([cells[at : at + step]]) for at in range(0, len(cells), step))
    return pa.chunked_array([piece.cast(pa.string()) for piece in pieces], pa.string())
