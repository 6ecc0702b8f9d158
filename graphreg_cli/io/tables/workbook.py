"""A sheet of an Excel workbook, as comma-separated text: the same rules then apply to both."""

import csv
import datetime
import io
import warnings
from itertools import islice
from typing import Any

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.source import as_input_error, check_expansion
from graphreg_cli.io.tables.delimited import is_comment
from graphreg_cli.io.tables.header import TITLE_ROWS

_EXCEL_ROWS = 1 << 20


def sheet_as_text(content: bytes, name: str | None, flag: str) -> tuple[str, bytes]:
    """The title and the text of the named sheet, or of the first that shows a table."""
    import openpyxl

    with as_input_error("this is not a sound xlsx workbook", "save it again, or as CSV"):
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            name = name or _first_table(book.worksheets).title
            if name not in sheets:
                choice = ", ".join(map(shown, sheets))
                raise InputError(f"there is no sheet {shown(name)}", f"give {flag} one of {choice}")
            sheets[name].reset_dimensions()  # the size that a sheet claims is often wrong
            text = io.StringIO()
            plain, quoting = csv.writer(text), csv.writer(text, quoting=csv.QUOTE_ALL)
            for row in islice(sheets[name].iter_rows(values_only=True), _EXCEL_ROWS):
                cells = [_cell(value) for value in row]
                while cells and not cells[-1]:
                    cells.pop()
                # Only a cell that stands alone is a comment here.
                (quoting if cells[1:] and is_comment(cells[0]) else plain).writerow(cells)
                check_expansion(len(content), text.tell())
        return name, text.getvalue().encode()


def _first_table(sheets: list[Any]) -> Any:
    """A sheet of notes, with one cell to a row, is passed over."""
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()
        top = islice(sheet.iter_rows(values_only=True), TITLE_ROWS)
        if any(sum(value is not None for value in row) > 1 for row in top):
            return sheet
    return visible[0]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
