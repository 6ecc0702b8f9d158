"""A Parquet file as a Table. Its numbers stay numbers until they are wanted as ids."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from graphreg_cli.errors import InputError
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error, check_expansion
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import is_fractional, plain, spelt, spelt_column
from graphreg_cli.runtime.arrays import Floats, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal

_NO_NAME = r"^__(index_level_\d+|null_dask_index)__$"
"""What pandas and Dask call an index that has none."""


class ParquetTable(Table):
    def __init__(
        self, source: Source, options: TableOptions, journal: Journal, rows: range | None = None
    ) -> None:
        """With `rows`, only those are loaded, and the rest of the file stays on the disk."""
        super().__init__(source, options, journal, Reading(role=options.role, format="parquet"))
        self._rows = range(1 << 62) if rows is None else rows
        content = source.whole() if rows is None or source.compression else None
        with _as_unsound():
            stored = pa.OSFile(source.path) if content is None else pa.BufferReader(content)
            self._file = parquet.ParquetFile(stored, buffer_size=1 << 20, pre_buffer=False)
            self.row_count: int = self._file.metadata.num_rows
            self._names = self._file.schema_arrow.names
            first = next(self._file.iter_batches(SAMPLE_ROWS), None)
            columns = [self._sampled(column) for column in (first.columns if first else [])]
            names = [re.sub(_NO_NAME, "", name).strip() for name in self._names]
            self._ranges: dict[int, range] = {}
            pandas = self._file.schema_arrow.pandas_metadata or {}
            noted = pandas.get("columns", [])
            self._categories = {c["name"] for c in noted if c["pandas_type"] == "categorical"}
            for level in pandas.get("index_columns", []):
                if level in self._names:
                    self.index += (self._names.index(level),)
                elif isinstance(level, dict) and level["name"] not in self._names:
                    # pandas keeps evenly spaced integers in the metadata alone. That outlives a
                    # filter, and is copied whole into each partition, so it may not fit the rows.
                    steps = range(level["start"], level["stop"], level["step"])
                    idle = rows is None and level["name"] is None and steps.start == 0
                    if len(steps) == self.row_count or not idle:
                        self._ranges[len(names)] = steps
                        self.index += (len(names),)
                        names.append(spelt(level["name"]))
                        top = range(len(first or ()))
                        columns.append([str(steps.start + steps.step * row) for row in top])
        # Repeated values take no room in the file, so it is unpacked in modest batches.
        self._packed_size = stored.size()
        self._batch_rows = 1 + (SAMPLE_ROWS << 24) // max(first.nbytes if first else 0, 1 << 12)
        self.header, self.width = tuple(names), len(names)
        self.sample = [list(row) for row in zip(*columns, strict=True)]

    def load(self, wanted: Sequence[int]) -> None:
        with _as_unsound():
            stored = [column for column in wanted if column not in self._ranges]
            names = list({self._names[column] for column in stored})
            batches, size = [], 0
            for batch in self._batches(names):
                batch.validate(full=True)
                batches.append(batch)
                size += batch.nbytes
                check_expansion(self._packed_size, size)
            table = pa.Table.from_batches(batches) if batches else self._file.read(names)
            self.columns = {column: table[self._names[column]] for column in stored}
        del self._file
        for column in self._ranges.keys() & wanted:
            steps, rows = (
                self._ranges[column],
                range(self.row_count)[self._rows.start : self._rows.stop],
            )
            ids = steps.start + steps.step * np.arange(rows.start, rows.stop)
            self.columns[column] = pa.chunked_array([to_arrow(ids)])

    def line(self, row: int) -> int:
        return self._rows.start + row + 1

    def _batches(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        start, stop, place = self._rows.start, self._rows.stop, 0
        for group in range(self._file.num_row_groups):
            if (end := place + self._file.metadata.row_group(group).num_rows) <= start:
                place = end
                continue
            size = min(self._batch_rows, 1 << 18)
            for batch in self._file.iter_batches(size, [group], names):
                if place + len(batch) > start:
                    yield batch[max(0, start - place) : min(len(batch), stop - place)]
                if (place := place + len(batch)) >= stop:
                    return

    def cells(self, column: int) -> pa.ChunkedArray:
        if column in self._ranges and len(self._ranges[column]) != self.row_count:
            cause = "the data frame's index was not saved with these rows"
            raise InputError(cause, "write the table again after reset_index()")
        cause = f"column {self.name(column)} holds neither text nor numbers"
        with as_input_error(cause, "leave it out of the file, or give --ignore-column"):
            return pa.chunked_array(map(spelt_column, self.columns[column].chunks), pa.string())

    def stored_numbers(self, column: int) -> Floats | None:
        pieces = [np.empty(0)]
        for values in map(plain, self.columns[column].chunks):
            kind = values.type
            if not (is_fractional(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
                return None
            if pa.types.is_decimal(kind):  # Arrow's direct cast is not correctly rounded
                values = values.cast(pa.string())
            numbers = values.cast(pa.float64(), safe=False)
            pieces.append(to_numpy(pc.coalesce(numbers, to_arrow(np.array([np.nan]))[0])))
        return np.concatenate(pieces)

    def typed(self, column: int) -> pa.ChunkedArray:
        values = self.columns[column]
        # Parquet keeps a dictionary only for text. pandas notes the others.
        return values.dictionary_encode() if self.names[column] in self._categories else values

    def exact_up_to(self, column: int) -> float:
        limits = {pa.float64(): 2.0**53, pa.float32(): 2.0**24}
        return next((n for kind, n in limits.items() if kind == self.columns[column].type), np.inf)

    @staticmethod
    def _sampled(column: pa.Array) -> list[str]:
        if column.type in (pa.float64(), pa.float32()):  # near enough, and quick in a wide table
            return ["" if n in (None, "nan") else n for n in column.cast(pa.string()).to_pylist()]
        try:
            return list(spelt_column(column).to_pylist())
        except (NotImplementedError, ValueError, OverflowError):  # lists and the like
            return [""] * len(column)


def _as_unsound() -> Any:
    return as_input_error("this is not a sound Parquet file", "write it again")
