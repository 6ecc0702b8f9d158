"""Delimited text, workbooks and Parquet alike: see the first rows, then read some columns."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.convert import numbered_ids
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.source import InMemory, Source
from graphreg_cli.io.tables import delimited
from graphreg_cli.io.tables.delimiters import DELIMITERS
from graphreg_cli.io.tables.header import Expected, Row, familiar_column, folded
from graphreg_cli.io.tables.layout import survey
from graphreg_cli.io.tables.numbers import AmbiguousNumberError, parse_numbers
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, text, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class Lines:
    """The line of the file that each row came from, by block."""

    first_rows: list[int]
    blocks: list[tuple[int, range | Ints]]

    def __getitem__(self, row: int) -> int:
        block = bisect_right(self.first_rows, row) - 1
        before, lines = self.blocks[block]
        return before + int(lines[row - self.first_rows[block]])


class Table:
    """Call `load` once, for the columns that are needed. Cells are then trimmed text."""

    header: tuple[str, ...] | None
    sample: list[Row]
    width: int
    how: dict[str, Any]
    """For the summary."""

    def __init__(self, source: Source | InMemory, expected: Expected, journal: Journal) -> None:
        self.source, self.expected, self.journal = source, expected, journal
        self.columns: dict[int, pa.ChunkedArray] = {}

    def load(self, wanted: Sequence[int]) -> None:
        raise NotImplementedError

    def line(self, row: int) -> int:
        return row + 1

    def name(self, column: int) -> str:
        return (self.header and self.header[column]) or str(column + 1)

    def find(
        self, role: str, given: str | None = None, taken: Sequence[int | None] = ()
    ) -> int | None:
        """The column that an option names or numbers, else one with a familiar name."""
        header = self.header or ()
        if given is None:
            return familiar_column(header, role, taken)
        for spell in (str, folded):
            if spell(given) in (names := [spell(name) for name in header]) and spell(given):
                return names.index(spell(given))
        if given.isdecimal() and len(given) < 9 and 1 <= int(given) <= self.width:
            return int(given) - 1
        choice = ", ".join(map(shown, header[:12])) or f"1 to {self.width}"
        raise InputError(
            f"there is no column {shown(given)}", f"give --{role}-column one of {choice}"
        )

    def cells(self, column: int) -> pa.ChunkedArray:
        return self.columns[column]

    def ids(self, column: int, role: str) -> pa.ChunkedArray:
        """A column in which no cell may be empty."""
        cells = self.cells(column)
        if any(pc.min(pc.binary_length(chunk)).as_py() == 0 for chunk in cells.chunks):
            remedy = "fill it in; or, if the line is a title or a note, start it with '# '"
            raise self.error(
                is_empty(cells), f"the {role} (column {self.name(column)}) is missing", remedy
            )
        return cells

    def classes(self, column: int) -> pa.ChunkedArray:
        """A column of labels, in which an empty cell means none."""
        return self.cells(column)

    def row_names(self, count: int) -> pa.Array:
        """The ids of a table that has no column of them."""
        return numbered_ids(count)

    def numbers(self, columns: Sequence[int], what: str, remedy: str) -> Floats:
        """Finite numbers, one row for each of these columns."""
        chunks = [chunk for column in columns for chunk in self.cells(column).chunks]
        rows = len(self.cells(columns[0]))
        european = self.how.get("delimiter") == "semicolon"
        try:
            values = parse_numbers(pa.chunked_array(chunks, pa.string()), self._decimal(), european)
        except AmbiguousNumberError as error:
            raise InputError(error.cause, error.remedy, line=self.line(error.row % rows)) from error
        return self._finite(values.reshape(len(columns), rows), columns, what, remedy)

    def error(self, rows: Mask, cause: str, remedy: str) -> InputError:
        """Bad input on the first of these rows."""
        return InputError(cause, remedy, line=self.line(int(rows.argmax())))

    def warn(self, code: str, message: str) -> None:
        self.journal.warn(code, f"{self.source.name}: {message}")

    def reading(self, role: str, **columns: int | None) -> dict[str, Any]:
        used = {key: self.name(at) for key, at in columns.items() if at is not None}
        rows = len(next(iter(self.columns.values())))
        how = {**self.how, "header": self.header is not None, "columns": used, "rows": rows}
        return self.source.reading(role, how)

    def _decimal(self) -> str | None:
        return self.expected.decimal

    def _finite(self, values: Floats, columns: Sequence[int], what: str, remedy: str) -> Floats:
        bad = ~np.isfinite(values)
        if not bad.any():
            return values
        row = int(bad.any(axis=0).argmax())
        column = columns[int(bad[:, row].argmax())]
        cell = self.cells(column)[row].as_py()
        fault = f"is {shown(cell)}, not a finite number" if cell else "is missing"
        if row == 0 and self.header is None:
            remedy += f"; if this row is a header, add {self.expected.flag('header')}"
        raise InputError(
            f"the {what} in column {self.name(column)} {fault}", remedy, line=self.line(row)
        )


class TextTable(Table):
    def __init__(
        self, source: Source, expected: Expected, journal: Journal, pieces: Iterator[bytes]
    ) -> None:
        super().__init__(source, expected, journal)
        blocks = delimited.line_blocks(pieces)
        top = b""
        while len(top) < 1 << 20 and (block := next(blocks, b"")):
            with delimited.lines_after(len(top.splitlines())):
                delimited.check_is_text(block)
            top += block
        top = top.removeprefix("\ufeff".encode())
        end = top.find(b"\n", 1 << 20) + 1
        lines = delimited.text_lines(top[: end or None])
        self.layout, self.sample = survey(lines, expected, self.warn)
        self.header, self.width = self.layout.header, self.layout.dialect.width
        self.preamble = lines[: self.layout.skip]
        skipped = len("".join(self.preamble).encode())
        self._blocks: Iterator[bytes] = chain([top[skipped:]], blocks)
        delimiter = self.layout.dialect.delimiter
        self.how = {
            "format": "text",
            "encoding": expected.encoding or "utf-8",
            "delimiter": DELIMITERS.get(delimiter, delimiter),
            "skipped_lines": self.layout.skip - (self.header is not None),
        }

    def load(self, wanted: Sequence[int]) -> None:
        wanted = sorted(set(wanted))
        chunks: list[list[pa.Array]] = []
        self._lines, rows = Lines([], []), 0
        commented: list[int] = []
        dialect, skip = self.layout.dialect, self.layout.skip
        for before, piece in delimited.parse_blocks(self._blocks, dialect, wanted, skip):
            commented += [before + line for line in piece.commented[:1]]
            piece = self._without_headers(piece, wanted, before)
            if len(piece.lines):
                self._lines.first_rows.append(rows)
                self._lines.blocks.append((before, piece.lines))
                chunks.append(piece.columns)
                rows += len(piece.lines)
        for at, column in enumerate(wanted):
            self.columns[column] = pa.chunked_array([chunk[at] for chunk in chunks], pa.string())
        if commented:
            message = f"line {commented[0]} looks like a row, but was skipped as a comment"
            self.warn("doubtful-comment", f"{message}; to read it, put its first cell in quotes")

    def line(self, row: int) -> int:
        return self._lines[row]

    def _without_headers(
        self, piece: delimited.Piece, wanted: Sequence[int], before: int
    ) -> delimited.Piece:
        """Files joined by `cat` repeat their header."""
        if self.header is None or self.expected.header:
            return piece
        repeats = np.ones(len(piece.lines), bool)
        for column, cells in zip(wanted, piece.columns, strict=True):
            repeats &= to_numpy(pc.equal(cells, text(self.header[column]).cast(pa.string())))
            if not repeats.any():
                return piece
        lines = np.asarray(piece.lines)
        message = f"line {before + lines[repeats][0]} repeats the header and was skipped"
        self.warn("repeated-header", f"{message}; {self.expected.flag('header')} reads it as data")
        columns = [cells.filter(to_arrow(~repeats)) for cells in piece.columns]
        return delimited.Piece(columns, lines[~repeats], piece.line_count)


def is_empty(cells: pa.ChunkedArray) -> Mask:
    empty: Mask = to_numpy(pc.binary_length(cells)) == 0
    return empty


def open_table(source: Source | InMemory, expected: Expected, journal: Journal) -> Table:
    if isinstance(source, InMemory):
        from graphreg_cli.io.tables.frames import FrameTable

        return FrameTable(source, expected, journal)
    match form := expected.format or format_of(source):
        case "text":
            return TextTable(source, expected, journal, source.utf8(expected.encoding))
        case "parquet":
            from graphreg_cli.io.tables.parquet import ParquetTable

            return ParquetTable(source, expected, journal)
        case "xlsx":
            from graphreg_cli.io.tables.workbook import sheet_as_text

            sheet, content = sheet_as_text(source.whole(), expected.sheet, expected.flag("sheet"))
            table = TextTable(source, replace(expected, delimiter=","), journal, iter([content]))
            table.how = {
                "format": form,
                "sheet": sheet,
                "skipped_lines": table.how["skipped_lines"],
            }
            return table
    raise InputError(f"this is a {form} file", "give a table here: delimited text, xlsx or Parquet")
