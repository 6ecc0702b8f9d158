"""A pandas frame as a Table, so that it meets the same rules as a file."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from graphreg_cli.io import typed
from graphreg_cli.io.objects import as_text, encoded
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.journal import Journal

ROWS_PER_CHUNK = 1 << 16
"""A chunk of text must stay far below 2 GB."""


class FrameTable(Table):
    def __init__(self, held: InMemory, options: TableOptions, journal: Journal) -> None:
        super().__init__(held.name, options, journal, held.format)
        self._held, names, index = held, held.content.columns, held.content.index
        numbered = options.lists_edges and names.dtype.kind == "i" and not any(options.named)
        self.headed = not numbered or (
            len(names) == len(index) and {*names} == {*index}
        )  # a matrix
        self._own = [series for _, series in held.content.items()]
        # The index is a column for each level. Frames of features may have tuples for ids.
        levels = [*map(index.get_level_values, range(index.nlevels))]
        self._levels = [index.to_flat_index()] if options.role == "features" else levels
        self.index = range(len(names), len(names) + len(self._levels))
        self.names = [as_text(name) * self.headed for name in names]
        self.names += [as_text(level.name) for level in self._levels]

    def load(self, wanted: Sequence[int]) -> None:
        for at in wanted:
            series = self._series(at)
            values = None
            if isinstance(series.dtype, pd.SparseDtype):
                series = series.sparse.to_dense()
            objects = series.tolist() if series.dtype.kind not in "iufMm" else []
            if tuple not in map(type, objects):  # a tuple is one id, where a list is several
                with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
                    values = _chunked(pa.array(series, from_pandas=True))
            if values is not None and (not objects or typed.is_list(values)):
                self.columns[at] = values
                continue
            objects = objects or series.tolist()
            is_text = values is not None and str(values.type) in ("string", "large_string")
            cells = values if is_text else _chunked(encoded(map(as_text, objects)))
            self.columns[at] = self._spelt[at] = typed.spelt_column(cells)
            if values is None:
                numbers = [v if isinstance(v, Real | Decimal) else np.nan for v in objects]
                self.mixed[at] = np.array(numbers, float)
            elif not is_text:
                self.columns[at] = values

    def ids(self, column: int, role: str, required: bool = True) -> pa.ChunkedArray:
        """The caller's own objects are noted, so that they can be given back."""
        spelling = self._held.classes if role == "class" else self._held.ids
        series = self._series(column)
        if series.dtype == object:
            series = (one for v in series for one in (v if type(v) in (list, np.ndarray) else [v]))
        if role != "via node":  # Those get no row, and device 7 is not account 7.
            spelling.note(series)
        return super().ids(column, role, required)

    def _series(self, column: int) -> pd.Series:
        if column in self.index:
            return pd.Series(self._levels[self.index.index(column)])
        return self._own[column]


def _chunked(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    batches = pa.table([values], [""]).to_batches(ROWS_PER_CHUNK)
    return pa.chunked_array([pa.concat_arrays(batch.columns) for batch in batches], values.type)
