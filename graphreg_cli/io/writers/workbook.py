"""A table as an Excel workbook. Text is stored as text, so no cell is run as a formula."""

import io
import tempfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError


def workbook(table: pa.Table, classes: Sequence[str]) -> bytes:
    """The `label` column offers the `classes`, if any, in a drop-down list."""
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="graphreg-") as scratch:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on a rerun
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        if classes:
            # A list inside the rule could hold neither a comma nor more than 255 characters.
            _fill(listed := book.add_worksheet("classes"), zip(classes))
            listed.hide()
            at = table.column_names.index("label")
            # Unless the column is formatted as text, choosing 007 gives 7, and =1+1 gives 2.
            sheet.set_column(at, at, 20, book.add_format({"num_format": "@"}))
            rule = {
                "validate": "list",
                "source": f"=classes!$A$1:$A${len(classes)}",
                "error_type": "warning",
                "error_message": "No node has this class yet. Is it a new one?",
            }
            sheet.data_validation(1, at, len(table), at, rule)
        batches = (zip(*b.to_pydict().values(), strict=True) for b in table.to_batches(10_000))
        _fill(sheet, chain([table.column_names], chain.from_iterable(batches)))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    return packed.getvalue()


def _fill(sheet: Any, rows: Iterable[Sequence[Any]]) -> None:
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if isinstance(value, int | float):
                sheet.write_number(row, column, value)
            elif value and value.startswith("<r>"):  # whole, it would be stored as markup
                sheet.write_rich_string(row, column, value[0], value[1], value[2:])
            elif value:
                sheet.write_string(row, column, value)
