"""A sheet of an Excel workbook, as comma-separated text: the same rules then apply to both."""

import csv
import datetime
import io
import warnings
from itertools import islice

from graphreg_cli.errors import InputError, shown
from graphreg_cli.formats.delimited import is_comment
from graphreg_cli.formats.source import as_input_error, check_expansion

_EXCEL_ROWS = 1 << 20


def sheet_as_text(content: bytes, name: str | None, flag: str) -> tuple[str, bytes]:
    """The title and the text of the named sheet, or of the first visible one."""
    import openpyxl

    with as_input_error("this is not a sound xlsx workbook", "save it again, or as CSV"):
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            name = name or next(s.title for s in book.worksheets if s.sheet_state == "visible")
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


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
