"""The numbers in cells of text, with any units. NaN stands for a cell that holds none."""

import re
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.readers.cell_dates import DATE
from graphreg_cli.io.readers.cells import CURRENCY, are_missing, are_words, blanked, mostly
from graphreg_cli.io.tables.numbers import (
    NUMBER,
    decimal_mark,
    evident_mark,
    matching,
    parse_numbers,
    plain_numbers,
)
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import BLANK, string
from graphreg_cli.runtime.arrays import (
    Floats,
    positions,
    texts,
    to_arrow,
    to_numpy,
)
from graphreg_cli.runtime.threads import in_parallel

_NAN = string("nan")

_AMOUNT = (
    r"^(?P<before>\D{0,9}\pL\.|\D{0,12}?)"
    r"(?P<number>\.?\d(?:[\d.,'’ \x{a0}\x{202f}]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<after>.{0,30})$"
)
_NO_CENTS = r"(\d)[.,/][-–—]+"
"""As in `CHF 558.-`."""
_SIGNS = "-−–(▲△▼▽"
_MINUS = r"^[-−–]|\PL[-−–]#|#\s*(?i:dr)$"
"""These are signs even if every cell has one."""
_NO_UNIT = rf"^\+|[{_SIGNS})%\s\x{{a0}}\x{{202f}}]|\b(?i:cr|dr)$|(\pL\pL)s\b"
_CURRENCY_CODE = rf"^[-−(]?(\pL{{1,3}}\.?[ \x{{a0}}]|\pL{{2,3}}\.|{CURRENCY}|[~≈])"
_ADDRESS = r"^([12]?\d?\d\.){3}[12]?\d?\d$"
_TIME = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<hours>\d\d?):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?$"
)


def read_numbers(
    table: Table, columns: Sequence[int], required: Collection[int] = ()
) -> dict[int, Floats]:
    """Those of the columns that hold numbers. One whose decimal mark is unclear has the others'.

    A column that has a convention already is read by it, however few of its cells fit. One that is
    `required` but does not fit is read as plain numbers, to show which cells are not.
    """
    european = table.about.delimiter == "semicolon"
    usual = table.options.decimal or ("," if european else ".")
    written, templates, numbers = {}, {}, {}
    for at in columns:
        stored = np.isfinite(table.mixed.get(at, np.nan))
        written[at] = blanked(table.cells(at), stored) if stored.any() else table.cells(at)
    plain = dict(
        zip(columns, in_parallel(partial(_cast, mark=usual), written.values()), strict=True)
    )
    for at in (at for at in columns if plain[at] is None):
        cells = written.pop(at)
        known = table.conventions.get(at)
        if not (known or at in table.mixed) and are_words(cells):
            continue
        if known == ":" or (not known and _are_times(cells)):
            numbers[at] = _times(cells)
            table.conventions[at] = ":"
        elif known or not mostly(cells, matching(cells, f"{DATE}|{_ADDRESS}")):
            bare, template = _without_template(cells, known and known[1:])
            fitting = matching(bare, NUMBER) | np.isfinite(table.mixed.get(at, np.nan))
            if known or mostly(table.cells(at), fitting):
                written[at], templates[at] = bare, template

    marks = {} if table.options.decimal else _decimal_marks(table, written, templates, european)
    for at, cells in written.items():
        own = table.conventions.get(at) or marks.get(at, usual) + templates.get(at, "")
        table.conventions[at] = own
        if (values := plain[at]) is None or own[0] != usual:
            values = parse_numbers(cells, own[0])
        if at in table.mixed:
            values = np.where(np.isnan(values), table.mixed[at], values)
        numbers[at] = values
    for at in (at for at in columns if at in required and at not in numbers):
        table.conventions[at] = f"{table.options.decimal or '.'}#"
        numbers |= read_numbers(table, [at])
    return numbers


def _decimal_marks(
    table: Table, written: dict[int, pa.ChunkedArray], templates: dict[int, str], european: bool
) -> dict[int, str]:
    """For the columns that may not have the usual one. Only bare numbers can be too unclear."""
    marks = {}
    amounts = [at for at in templates if templates[at] != "#"]
    if any(at in table.conventions for at in written):
        return {}
    awkward = (european or matching(written[at], r"\d[^\deE.+-]|\..*\.").any() for at in templates)
    if any(awkward):
        every = pa.chunked_array([chunk for cells in written.values() for chunk in cells.chunks])
        shared = evident_mark(every)
        for at, cells in written.items():
            if shared or at not in amounts:
                marks[at] = (
                    evident_mark(cells) or shared or decimal_mark(cells, european, table.line)
                )
    for at in amounts:
        # Beside `850 €`, the mark in `34.678 €` parts the thousands.
        is_short = matching(cells := written[at], r"^-?\d{3}$")
        if is_short.any() and matching(cells, "[.,]").any() and not evident_mark(cells):
            marks[at] = "." if matching(cells, ",").any() else ","
    return marks


def _cast(cells: pa.ChunkedArray, mark: str) -> Floats | None:
    if (values := plain_numbers(cells, mark)) is not None:
        return values
    return plain_numbers(blanked(cells, are_missing(cells), _NAN), mark)


def _are_times(cells: pa.ChunkedArray) -> bool:
    """Beside `1:02:03`, the cell `3:45` may be in minutes or in hours."""
    is_time = matching(cells, _TIME)
    return mostly(cells, is_time) and np.ptp(matching(cells, ":.*:")[is_time].astype(int)) == 0


def _times(cells: pa.ChunkedArray) -> Floats:
    """Times of day and durations, in days."""
    *fields, half = pc.extract_regex(cells, _TIME).flatten()
    days, hours, minutes, seconds = (parse_numbers(pc.coalesce(f, BLANK), ".") for f in fields)
    half = pc.coalesce(half, BLANK)
    hours = np.where(matching(half, "."), hours % 12 + 12 * matching(half, "[pP]"), hours)
    return np.asarray(
        np.nan_to_num(days) + (hours + minutes / 60 + np.nan_to_num(seconds) / 3600) / 24
    )


def _without_template(cells: pa.ChunkedArray, known: str | None) -> tuple[pa.ChunkedArray, str]:
    """The signed number in each cell that has the usual text around it, and that template.

    In it, # stands for the number. It starts with the marks that are no signs in this column.
    """
    amount, no_unit, minus_sign = _AMOUNT, _NO_UNIT, _MINUS
    if pc.all(pc.string_is_ascii(cells)).as_py():  # Compiling \pL takes longer than a few rows do.
        amount, no_unit, minus_sign = (
            pattern.replace(r"\pL", "[A-Za-z]").replace(r"\PL", "[^A-Za-z]")
            for pattern in (amount, no_unit, minus_sign)
        )
    parts = pc.extract_regex(pc.replace_substring_regex(cells, _NO_CENTS, r"\1"), amount)
    before, number, after = (pc.coalesce(pc.struct_field(parts, at), BLANK) for at in range(3))
    around = pc.binary_join_element_wise(before, after, string("#"))
    forms = pc.replace_substring_regex(around, no_unit, r"\1")
    is_number = matching(number, ".")
    if not (template := known):
        usual = _usual_form(*(c.filter(to_arrow(is_number)) for c in (forms, before, number)))
        own = texts([usual] if any(map(str.isalpha, usual)) else [usual, "#"])
        alike = around.filter(to_arrow(is_number & (positions(forms, among=own) >= 0)))
        # What every cell has is no sign, as in `(120 reviews)`. Nor is ▲ beside ▼.
        shared = (mark for mark in _SIGNS if pc.all(pc.match_substring(alike, mark)).as_py())
        template = "".join(shared) + "▲△" * bool(matching(alike, "[▼▽]").any()) + usual
    fits = is_number & (positions(forms, among=texts([template.lstrip(_SIGNS), "#"])) >= 0)
    signs = (re.escape(mark) for mark in _SIGNS if mark not in template)
    negative = to_arrow(matching(around, "|".join([minus_sign, *signs])))
    minus = pc.if_else(negative, string("-"), BLANK)
    return blanked(pc.binary_join_element_wise(minus, number, BLANK), ~fits), template


def _usual_form(forms: pa.ChunkedArray, before: pa.ChunkedArray, numbers: pa.ChunkedArray) -> str:
    counted = pc.value_counts(forms)
    distinct = counted.field("values")
    counts = to_numpy(counted.field("counts"))
    # Bare numbers go with any one currency.
    is_money = matching(distinct, r"^#?[A-Z]{0,2}\p{Sc}#?$")
    counts = counts + is_money * counts[matching(distinct, "^#$")].sum()
    usual: str = pc.max(distinct.filter(to_arrow(counts == counts.max(initial=0)))).as_py() or "#"
    # Whole numbers after a word, as in `store 4`, are codes. So is `E13.3`, whose width is fixed.
    if usual[0] != "#" and not matching(before, rf"\p{{Sc}}|{_CURRENCY_CODE}").any():
        widths = pc.binary_length(pc.replace_substring_regex(numbers, r"\..*", ""))
        is_fixed = usual[1] == "#" and len(pc.unique(widths)) == 1
        return "#" if is_fixed or not matching(numbers, r"[.,]\d").any() else usual
    # A phrase, or a further number, is a unit only if every cell has it.
    is_loose = len(usual.encode()) > 16 or re.search(r"\d", usual)
    is_shared = matching(distinct, "^#$").sum() + 1 == len(distinct) and len(pc.unique(numbers)) > 1
    return usual if not is_loose or (is_shared and len(usual.encode()) <= 24) else "#"
