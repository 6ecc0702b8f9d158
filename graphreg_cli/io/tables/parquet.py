"""A Parquet file as a Table. Its numbers stay numbers until they are wanted as ids."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io import typed
from graphreg_cli.io.source import Source, as_input_error, check_expansion
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.lakes import current_columns
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import to_arrow
from graphreg_cli.runtime.journal import Journal

_NO_NAME = r"^__(index_level_\d+|null_dask_index)__$"
"""What pandas and Dask call an index that has none."""
_PROBED_ROWS = 16


class ParquetTable(Table):
    def __init__(
        self, source: Source, options: TableOptions, journal: Journal, rows: range | None = None
    ) -> None:
        """With `rows`, only those are loaded, and the rest of the file stays on the disk."""
        super().__init__(source.name, options, journal, "parquet")
        content = source.whole() if rows is None or source.compression else None
        with _as_unsound():
            stored = pa.OSFile(source.path) if content is None else pa.BufferReader(content)
            # In nanoseconds, Spark's timestamps overflow after the year 2262.
            self._file = parquet.ParquetFile(
                stored, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
            self._size, self.row_count = stored.size(), int(self._file.metadata.num_rows)
            self._rows = range(self.row_count)[
                slice(None) if rows is None else slice(rows.start, rows.stop)
            ]
            names = self._file.schema_arrow.names
            current = current_columns(source.path) or names  # A lake's table may have dropped some.
            self._stored = [name for name in names if name in current]
            self.names = [re.sub(_NO_NAME, "", name).strip() for name in self._stored]
            self._read_pandas_notes(self._file.schema_arrow.pandas_metadata or {})
        start = self._rows.start
        self.line = lambda row: start + row + 1

    def _read_pandas_notes(self, notes: dict[str, Any]) -> None:
        """Which columns are categories, and which the index. One of even steps is only noted."""
        noted = notes.get("columns", [])
        self._categories = {c["name"] for c in noted if c["pandas_type"] == "categorical"}
        self._steps: dict[int, range] = {}
        for level in notes.get("index_columns", []):
            if level in self._stored:
                self.index = [*self.index, self._stored.index(level)]
            elif isinstance(level, dict) and level["name"] not in self._stored:
                self.index = [*self.index, at := len(self.names)]
                self._steps[at] = range(level["start"], level["stop"], level["step"])
                self.names.append(typed.spelt(level["name"]))
                # The note outlives a filter, and is copied whole into each partition.
                if len(self._steps[at]) != self.row_count:
                    cause = "the data frame's index was not saved with these rows"
                    self.faults[at] = InputError(cause, "write the table again after reset_index()")

    def load(self, wanted: Sequence[int]) -> None:
        names = {at: self._stored[at] for at in wanted if at < len(self._stored)}
        with _as_unsound():
            batches = [*self._batches([*{*names.values()}])]
            table = (
                pa.Table.from_batches(batches) if batches else self._file.schema_arrow.empty_table()
            )
            self.columns = {at: self._column(table[name], name) for at, name in names.items()}
        del self._file
        for at, steps in self._steps.items():
            ids = steps.start + steps.step * np.arange(self._rows.start, self._rows.stop)
            self.columns[at] = pa.chunked_array([to_arrow(ids)])

    def _column(self, values: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        """Parquet keeps a dictionary only for text. pandas notes the other categories."""
        is_category = name in self._categories or pa.types.is_dictionary(values.type)
        values = pa.chunked_array([*map(typed.plain, values.chunks or [pa.nulls(0)])])
        if re.match(r"(\w*list<\w*: )*\w*(string|binary)", str(values.type)):
            cells = typed.spelt_column(values)
            if (pc.max(pc.binary_length(cells)).as_py() or 0) > limits.LINE_BYTES:
                limit = f"the limit of {limits.LINE_BYTES >> 20} MiB"
                raise InputError(f"a cell in column {shown(name)} is over {limit}", "shorten it")
            values = values if typed.is_list(values) else cells
        return values.dictionary_encode() if is_category else values

    def _batches(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        """Repeated values take no room in the file, so it is unpacked in modest batches."""
        start, stop, place, size = self._rows.start, self._rows.stop, 0, 0
        probe = next(self._file.iter_batches(_PROBED_ROWS, columns=names), None)
        rows = 1 + (_PROBED_ROWS << 24) // max(probe.nbytes if probe else 0, 1 << 10)
        for group in range(self._file.num_row_groups):
            end = place + self._file.metadata.row_group(group).num_rows
            for batch in self._file.iter_batches(rows, [group], names) if end > start else ():
                if place >= stop:
                    return
                if place + len(batch) > start:
                    batch.validate(full=True)
                    check_expansion(self._size, size := size + batch.nbytes)
                    yield batch[max(0, start - place) : min(len(batch), stop - place)]
                place += len(batch)
            place = end


def _as_unsound() -> Any:
    return as_input_error("this is not a sound Parquet file", "write it again")
