"""A sheet that `suggest` wrote, and that a person has filled in."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from difflib import get_close_matches

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.content import content
from graphreg_cli.data.join import Features
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import shown
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.numbers import is_date
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime.arrays import positions

SHEET_COLUMNS = "node", "predicted", "confidence", "gain", "reason", "label"
_NO_ANSWER = r"|skip(ped)?|unsure|notsure|unknown|unclear|todo|tbd|na|idk|dontknow"


def is_sheet(table: Table) -> bool:
    """The person may have deleted the columns that were of no use to them."""
    has = table.has_column
    return has("node") and has("label") and (has("predicted") or has("gain"))


def check_sheet(
    table: Table, sheet: Labels, files: list[Labels], features: Features | None
) -> None:
    """`files` are all the labels, the sheet's included."""
    others = (pc.unique(file.classes).to_pylist() for file in files if file is not sheet)
    known = {name for names in others for name in names} - {""}
    given = sheet.classes.to_pylist()
    for name in () if sheet.are_numbers else sorted({*given} - known - {""}):
        new = f"line {sheet.line(given.index(name))} has the new class {shown(name)}"
        if near := get_close_matches(name, known, 1, 0.8):
            table.warn("doubtful-class", f"{new}; did you mean {shown(near[0])}?")
        elif re.fullmatch(_NO_ANSWER, folded(name)):
            table.warn("doubtful-class", f"{new}; if that is no answer, empty the cell")
        elif len(known) > 1 and given.count(name) == 1:
            table.warn(
                "doubtful-class", f"{new}, which no other row has; if it is a slip, correct it"
            )
        elif len(known) > 1:
            table.hint(new)
    if features and features.numbered and len(sheet.ids) == len(table):
        _check_rows(table, sheet, features)


def _check_rows(table: Table, sheet: Labels, features: Features) -> None:
    """Rows that have no ids are known by their numbers, which change if the table gains a row."""
    rows = positions(sheet.ids, among=features.ids)
    taken = (*SHEET_COLUMNS, *("low", "high") * sheet.are_numbers)
    now = content(Attributes(features.columns, np.arange(len(features.ids))), rows, taken)
    for name in filter(table.names.__contains__, now):
        saved = table.spelt(table.names.index(name)).to_pylist()
        same = np.array([*map(_are_same, saved, now[name].to_pylist())], bool)
        if (moved := ~same & ~is_empty(sheet.classes)).any():
            row = int(moved.argmax())
            table.warn(
                "doubtful-row",
                f"line {table.line(row)} is not what row {sheet.ids[row].as_py()} of the features"
                f" now holds in column {shown(name)}; give the table that the sheet was made from,"
                " and in future give its rows ids",
            )
            return


def _are_same(saved: str, current: str) -> bool:
    """A spreadsheet may have rounded a number, or rewritten a date or a boolean."""
    with suppress(ValueError, ArithmeticError):
        digits = Decimal(saved.replace(",", "."))
        number = float(current)
        last_place = 10.0 ** int(digits.as_tuple().exponent)
        rounding = min(last_place / 2, abs(number) / 1000)
        return math.isclose(digits, number, rel_tol=1e-13, abs_tol=1.01 * rounding)
    if is_date(saved) and is_date(current):
        return _day_fields(saved) <= _day_fields(current)
    return saved.casefold() == current.casefold()


def _day_fields(date: str) -> set[int]:
    return {int(field[-2:]) for field in re.findall(r"\d+", re.split("[ T]", date)[0])}
