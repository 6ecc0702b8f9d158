"""A Parquet file as a Table. Its numbers stay numbers until they are wanted as ids."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error, check_expansion
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime.arrays import Floats, text, to_numpy
from graphreg_cli.runtime.journal import Journal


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
        # Repeated values take no room in the file, so it is unpacked in modest batches.
        self._packed_size = stored.size()
        self._batch_rows = 1 + (SAMPLE_ROWS << 24) // max(first.nbytes if first else 0, 1 << 12)
        # pandas stores an unnamed index under this name.
        self.header = tuple(n.replace("__index_level_0__", "").strip() for n in self._names)
        self.width = len(self.header)
        self.sample = [list(row) for row in zip(*columns, strict=True)]
        self._check_width()

    def load(self, wanted: Sequence[int]) -> None:
        with _as_unsound():
            names = list({self._names[column] for column in wanted})
            batches, size = [], 0
            for batch in self._batches(names):
                batch.validate(full=True)
                batches.append(batch)
                size += batch.nbytes
                check_expansion(self._packed_size, size)
            table = pa.Table.from_batches(batches) if batches else self._file.read(names)
            self.columns = {column: table[self._names[column]] for column in wanted}
        del self._file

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
        cause = f"column {self.name(column)} holds neither text nor numbers"
        with as_input_error(cause, "leave it out of the file"):
            return _as_text(self.columns[column])

    def _stored_numbers(self, column: int) -> Floats | None:
        values = self.columns[column]
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
        if values.null_count or not any(kind(values.type) for kind in kinds):
            return None
        return to_numpy(values.cast(pa.float64(), safe=False))

    @staticmethod
    def _sampled(column: pa.Array) -> list[str]:
        try:
            return list(_as_text(column).to_pylist())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists and the like
            return [""] * len(column)


def _as_unsound() -> Any:
    return as_input_error("this is not a sound Parquet file", "write it again")


def _as_text(column: Any) -> Any:
    cells = pc.coalesce(column.cast(pa.string()), text("").cast(pa.string()))
    return pc.utf8_trim(cells, SPACES)
