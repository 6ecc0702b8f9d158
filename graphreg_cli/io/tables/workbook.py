"""A sheet of an Excel workbook. Its header is found as in text, but its numbers stay numbers."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.source import Source, as_input_error, check_expansion
from graphreg_cli.io.tables.delimited import SAMPLE_ROWS, is_comment
from graphreg_cli.io.tables.header import TITLE_ROWS, has_known_names, header_row
from graphreg_cli.io.tables.layout import NoRowsError
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import spelt, strings
from graphreg_cli.runtime.journal import Journal

_EXCEL_ROWS = 1 << 20
_MERGED_DOWN = rb'mergeCell ref="([A-Z]+)(\d+):\1(\d{1,7})"'
_ESCAPE = r"_x(005F|00[01][0-9A-F]|FFF[EF])_"
"""How a workbook stores a character that XML cannot hold, and the _ of text that looks so."""


class SheetTable(Table):
    """The named sheet, or the first that shows a table."""

    def __init__(self, source: Source, options: TableOptions, journal: Journal) -> None:
        super().__init__(source.name, options, journal, "xlsx")
        with (
            as_input_error("this is not a sound xlsx workbook", "save it again, or as CSV"),
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
        ):
            sheet = _Sheet(source.whole(), options)
            rows = dict(sheet.rows())
        if not rows:
            raise NoRowsError("the file holds no rows", f"check {options.flag('sheet')}")
        top = [[*map(sheet.spelt, row)] for row in islice(rows.values(), SAMPLE_ROWS)]
        at = header_row(top, options)
        names = [] if at is None else top[at]
        lines = [*rows][0 if at is None else at + 1 :]
        width = max(len(names), options.least_width, *(len(rows[line]) for line in lines))
        check_expansion(len(sheet.content), 8 * width * len(lines))
        for column in range(width):
            values = [rows[line][column] if column < len(rows[line]) else None for line in lines]
            self._add(column, values, lines, sheet)
        self.names = [*names, *[""] * (width - len(names))]
        self.headed = at is not None
        self.guessed = options.header is None and not has_known_names(names, top, options)
        self.line = lines.__getitem__
        self.about = replace(self.about, sheet=sheet.title, skipped_lines=at or 0)

    def _add(self, column: int, values: list[Any], lines: list[int], sheet: "_Sheet") -> None:
        self.columns[column] = pa.chunked_array([strings(map(sheet.spelt, values))])
        self.mixed[column] = np.array(
            [v if type(v) in (int, float) else np.nan for v in values], float
        )
        for value, line in zip(values, lines, strict=True):
            if isinstance(value, _Unsaved):
                cause = f"the formula in cell {value} has no saved value"
                remedy = "recalculate and save the workbook in a spreadsheet, or write the value"
                self.faults.setdefault(column, InputError(cause, remedy, self.title, line))


class _Unsaved(str):
    """The address of a formula that has no value. It is an error only if its column is used."""

    __slots__ = ()


class _Sheet:
    def __init__(self, content: bytes, options: TableOptions) -> None:
        self.content = content
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        # openpyxl has undone the escape of _ in shared strings, so only a line's end is sure there.
        is_shared = self._holds("xl/sharedStrings", b"<si") or self._holds("docProps/", b"penpyxl")
        self._escape = re.compile("_x(000D)_" if is_shared else _ESCAPE)
        sheets = {sheet.title: sheet for sheet in self._book(data_only=True).worksheets}
        if (title := options.sheet) and title not in sheets:
            remedy = f"give {options.flag('sheet')} one of {', '.join(map(shown, sheets))}"
            raise InputError(f"there is no sheet {shown(title)}", remedy)
        visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
        self._sheet = sheets[title] if title else next(filter(_has_table, visible), visible[0])
        self.title: str = self._sheet.title

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """The number and the values of each row that is neither blank nor a comment."""
        # A cell that spans rows counts in each, as when pandas writes a grouped frame.
        spans = re.findall(_MERGED_DOWN, self._archive.read(self._sheet._worksheet_path))
        last_rows = {(column + top).decode(): int(last) for column, top, last in spans}
        unsaved = self._unsaved_formulas()
        above = list[Any]()
        size = 0
        for number, row in enumerate(_rows(self._sheet), 1):
            check_expansion(len(self.content), size := size + len(row))
            if last_rows and any(cell.value is not None for cell in row):
                above = row = [
                    upper if last_rows.get(_address(upper), 0) >= number else cell
                    for upper, cell in zip_longest(above, row)
                ]
            values = [cell and (None if cell.data_type == "e" else cell.value) for cell in row]
            for at, cell in enumerate(row if unsaved else ()):
                values[at] = _Unsaved(_address(cell)) if _address(cell) in unsaved else values[at]
            while values and not spelt(values[-1]):
                values.pop()
            if values[1:] or (values and not is_comment(spelt(values[0]))):
                yield number, values

    def spelt(self, value: Any) -> str:
        if isinstance(value, _Unsaved):
            return "0"  # This holds its place in the layout.
        if isinstance(value, str):
            value = self._escape.sub(lambda code: chr(int(code[1], 16)), value)
        return str(value).upper() if isinstance(value, bool) else spelt(value)

    def _unsaved_formulas(self) -> set[str]:
        """A program that writes a formula saves no value, or 0 and a request to recalculate."""
        if not self._holds("xl/worksheets/", rb"<(\w+:)?f[\s>]"):
            return set()
        cells = [
            cell
            for rows in zip(_rows(self._sheet), _rows(self._book(False)[self.title]), strict=True)
            for cell, formula in zip(*rows, strict=True)
            if formula.data_type == "f"
        ]
        stale = self._holds("xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"')
        stale &= all(cell.value == 0 and cell.data_type == "n" for cell in cells)
        return {c.coordinate for c in cells if stale or (c.value is None and c.data_type != "str")}

    def _book(self, data_only: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(self.content), read_only=True, data_only=data_only)

    def _holds(self, folder: str, pattern: bytes) -> bool:
        names = (name for name in self._archive.namelist() if name.startswith(folder))
        return any(re.search(pattern, self._archive.read(name)) for name in names)


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # the size that a sheet claims is often wrong
    return islice(sheet.iter_rows(), _EXCEL_ROWS)


def _has_table(sheet: Any) -> bool:
    """A sheet of notes has one cell to a row."""
    top = islice(_rows(sheet), TITLE_ROWS)
    return any(sum(cell.value is not None for cell in row) > 1 for row in top)


def _address(cell: Any) -> str:
    return getattr(cell, "coordinate", "")
