"""A sheet that `suggest` wrote, and that a person has filled in."""

from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.content import content
from graphreg_cli.data.join import Features
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import shown
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.numbers import is_date, is_number, parse_numbers
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime.arrays import positions, texts

SHEET_COLUMNS = "node", "predicted", "confidence", "gain", "reason", "label"
_NO_ANSWER = {
    "",
    "skip",
    "skipped",
    "unsure",
    "notsure",
    "unknown",
    "unclear",
    "todo",
    "tbd",
    "na",
    "idk",
    "dontknow",
}


def check_sheet(
    table: Table, sheet: Labels, others: list[Labels], features: Features | None
) -> None:
    """`others` are the labels from other files."""
    known = {name for labels in others for name in pc.unique(labels.classes).to_pylist()} - {""}
    for name in sorted({*sheet.classes.to_pylist()} - known - {""}):
        line, near = (
            table.line(sheet.classes.to_pylist().index(name)),
            get_close_matches(name, known, 1, 0.8),
        )
        new = f"line {line} has the new class {shown(name)}"
        if near or folded(name) in _NO_ANSWER:
            remedy = (
                f"did you mean {shown(near[0])}?"
                if near
                else "if that is no answer, empty the cell"
            )
            table.warn("doubtful-class", f"{new}; {remedy}")
        elif len(known) > 1:
            table.hint(new)
    if features and features.numbered and len(sheet.ids) == len(table):
        _check_rows(table, sheet, features)


def _check_rows(table: Table, sheet: Labels, features: Features) -> None:
    """Rows that have no ids are known by their numbers, which change if the table gains a row."""
    rows = positions(sheet.ids, among=features.ids)
    now = content(Attributes(features.columns, np.arange(len(features.ids))), rows, SHEET_COLUMNS)
    same = [
        [*map(_are_same, table.spelt(table.names.index(name)).to_pylist(), cells.to_pylist())]
        for name, cells in now.items()
        if name in table.names
    ]
    if same and (moved := (np.mean(same, axis=0) < 0.75) & ~is_empty(sheet.classes)).any():
        row = int(moved.argmax())
        table.warn(
            "doubtful-row",
            f"line {table.line(row)} is not what row {sheet.ids[row].as_py()} of the features now"
            " holds; give the table that the sheet was made from, and in future give its rows ids",
        )


def _are_same(saved: str, current: Any) -> bool:
    """A spreadsheet may have rounded a number, or rewritten a date or a boolean."""
    if is_number(saved) and is_number(current):
        one, other = (
            parse_numbers(pa.chunked_array([texts([c.replace(",", ".")])]), ".")[0]
            for c in (saved, current)
        )
        return not abs(one - other) > 1e-3 * abs(other)
    return folded(saved) == folded(current) or (is_date(saved) and is_date(current))
