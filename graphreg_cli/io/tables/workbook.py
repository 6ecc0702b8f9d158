"""A sheet of an Excel workbook. It is laid out as text is, but its numbers stay numbers."""

import csv
import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import fromstring

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.source import Source, as_input_error, check_expansion
from graphreg_cli.io.tables.delimited import is_comment
from graphreg_cli.io.tables.header import TITLE_ROWS, names_every_role
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.text import TextTable, open_text
from graphreg_cli.io.typed import spelt
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.journal import Journal

_EXCEL_ROWS = 1 << 20
_MERGED_DOWN = rb'mergeCell ref="([A-Z]+)(\d+):\1(\d{1,7})"'
_ESCAPE = re.compile(r"_x(005F|00[01][0-9A-F]|FFF[EF])_")
"""How a workbook stores a character that XML cannot hold, and the _ of text that looks so."""


class SheetTable(TextTable):
    """The named sheet, or the first that shows a table."""

    def __init__(self, source: Source, options: TableOptions, journal: Journal) -> None:
        self._numbers: dict[int, dict[int, float]] = defaultdict(dict)
        """By column, and then by line."""
        self._unsaved: dict[int, dict[int, str]] = defaultdict(dict)
        """Likewise, the address of each formula that has no value."""
        with (
            as_input_error("this is not a sound xlsx workbook", "save it again, or as CSV"),
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
        ):
            book = _Book(source.whole(), data_only=True)
            title = book.choose(options.sheet, options.flag("sheet"))
            content = self._as_text(book, title)
        text = open_text(source, replace(options, delimiter=","), journal, iter([content]))
        vars(self).update(vars(text))
        self.base_reading = replace(
            self.base_reading, format="xlsx", sheet=title, encoding=None, delimiter=None
        )
        if self.header and names_every_role(list(self.header), options):
            for at in {*self._unsaved} & {*range(self.width)} - {self.find("weight")}:
                for row in self.sample:  # so that a column of notes is not taken for numbers
                    row[at] = "" if row[at] == "0" else row[at]

    def load(self, wanted: Sequence[int]) -> None:
        super().load(wanted)
        for column in wanted:
            unsaved = self._unsaved[column]
            for line in filter(unsaved.get, self._lines if unsaved else ()):
                cause = f"the formula in cell {unsaved[line]} has no saved value"
                remedy = "recalculate and save the workbook in a spreadsheet, or write the value"
                raise InputError(cause, remedy, line=line)

    def stored_numbers(self, column: int) -> Floats | None:
        return np.array([self._numbers[column].get(line, np.nan) for line in self._lines], float)

    def exact_up_to(self, column: int) -> float:
        """Excel keeps fifteen digits, and other writers those of a double."""
        long = (number for number in self._numbers[column].values() if abs(number) > 1e15)
        return 2.0**53 if any(number % 10 for number in long) else 1e15

    @cached_property
    def _lines(self) -> list[int]:
        return [*map(self.line, range(self.loaded_rows))]

    def _as_text(self, book: "_Book", title: str) -> bytes:
        unsaved, text, line = book.unsaved_formulas(title), io.StringIO(), 1
        plain, quoting = csv.writer(text), csv.writer(text, quoting=csv.QUOTE_ALL)
        for row in book.unmerged_rows(title):
            cells = [*map(book.spelt, row)]
            for at, cell in enumerate(row):
                if unsaved and (address := getattr(cell, "coordinate", "")) in unsaved:
                    # It holds its place in the layout, and is an error only if it is read.
                    cells[at], self._unsaved[at][line] = "0", address
                elif type(cell.value) in (int, float):
                    self._numbers[at][line] = cell.value
            while cells and not cells[-1]:
                cells.pop()
            # Only a cell that stands alone is a comment here.
            (quoting if cells[1:] and is_comment(cells[0]) else plain).writerow(cells)
            line += 1 + len(re.findall(r"\r\n?|\n", ",".join(cells)))
            check_expansion(len(book.content), text.tell())
        return text.getvalue().encode()


class _Book(ExcelReader):  # type: ignore[misc]
    def __init__(self, content: bytes, data_only: bool) -> None:
        super().__init__(io.BytesIO(content), read_only=True, data_only=data_only)
        self.content = content
        self.read()
        self._escapes = not self._holds("docProps/", rb"(?i)openpyxl")  # it writes text as it is

    def read_strings(self) -> None:
        """With their escapes, of which openpyxl would undo a half."""
        if part := self.package.find(SHARED_STRINGS):
            strings = fromstring(self.archive.read(part.PartName[1:])).iterfind("{*}si")
            self.shared_strings = [Text.from_tree(string).content for string in strings]

    def choose(self, title: str | None, flag: str) -> str:
        """A sheet of notes, with one cell to a row, is passed over."""
        titles = [sheet.title for sheet in self.wb.worksheets]
        if title and title not in titles:
            choice = ", ".join(map(shown, titles))
            raise InputError(f"there is no sheet {shown(title)}", f"give {flag} one of {choice}")
        visible: list[str] = [name for name in titles if self.wb[name].sheet_state == "visible"]
        return title or next(filter(self._has_table, visible), visible[0])

    def rows(self, title: str) -> Iterator[Sequence[Any]]:
        self.wb[title].reset_dimensions()  # the size that a sheet claims is often wrong
        return islice(self.wb[title].iter_rows(), _EXCEL_ROWS)

    def unmerged_rows(self, title: str) -> Iterator[Sequence[Any]]:
        """A cell that spans rows counts in each, as when pandas writes a grouped frame."""
        spans = re.findall(_MERGED_DOWN, self.archive.read(self.wb[title]._worksheet_path))
        last_rows = {(column + top).decode(): int(last) for column, top, last in spans}
        above: Sequence[Any] = ()
        for number, row in enumerate(self.rows(title), 1):
            if last_rows and any(cell.value is not None for cell in row):
                above = row = [
                    upper if last_rows.get(getattr(upper, "coordinate", ""), 0) >= number else cell
                    for upper, cell in zip_longest(above, row, fillvalue=EMPTY_CELL)
                ]
            yield row

    def spelt(self, cell: Any) -> str:
        value = None if cell.data_type == "e" else cell.value
        if isinstance(value, str):
            return (
                _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value) if self._escapes else value
            )
        return str(value).upper() if isinstance(value, bool) else spelt(value)

    def unsaved_formulas(self, title: str) -> set[str]:
        """A program that writes a formula saves no value, or 0 and a request to recalculate."""
        if not self._holds("xl/worksheets/", rb"<(\w+:)?f[\s>]"):
            return set()
        written = _Book(self.content, data_only=False).rows(title)
        cells = [
            cell
            for rows in zip(self.rows(title), written, strict=True)
            for cell, formula in zip(*rows, strict=True)
            if formula.data_type == "f"
        ]
        stale = self._holds("xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"')
        stale &= all(cell.value == 0 and cell.data_type == "n" for cell in cells)
        return {c.coordinate for c in cells if stale or (c.value is None and c.data_type != "str")}

    def _has_table(self, title: str) -> bool:
        top = islice(self.rows(title), TITLE_ROWS)
        return any(sum(cell.value is not None for cell in row) > 1 for row in top)

    def _holds(self, folder: str, pattern: bytes) -> bool:
        names = (name for name in self.archive.namelist() if name.startswith(folder))
        return any(re.search(pattern, self.archive.read(name)) for name in names)
