"""Numbers as people write them: with a decimal point or comma, and perhaps grouped digits."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError
from graphreg_cli.runtime.arrays import Floats, Mask, to_arrow, to_numpy

_MINUS = "\u2212"
_GAPS = " \u00a0\u202f'\u2019"
_NUMBER = re.compile(
    rf"[-+{_MINUS}]?((\d+((,\d\d)*[.,{_GAPS}]\d{{3}})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
NUMBER = f"(?i)^({_NUMBER.pattern})$"
"""For Arrow."""
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\w{1,3}\3(\d\d){1,2})([ T].*)?|.*\d:\d\d:\d\d.*"
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_date(cell: str) -> bool:
    """Or a time of day."""
    return bool(_DATE.fullmatch(cell[:40]))


def parse_numbers(
    cells: pa.ChunkedArray,
    decimal: str | None,
    european: bool = False,
    line: Callable[[int], int] = int,
) -> Floats:
    """NaN stands for a cell that is no number. `european` settles 1,234 as a decimal.

    `line` gives the line of a cell, for an error.
    """
    if (plain := plain_numbers(cells, decimal or ("," if european else "."))) is not None:
        return plain
    mark = decimal or decimal_mark(cells, european, line)
    valid = matching(cells, _pattern(mark))
    bare = pc.replace_substring_regex(cells.filter(to_arrow(valid)), f"[^-0-9eE{_MINUS}{mark}]", "")
    bare = pc.replace_substring(pc.replace_substring(bare, mark, "."), _MINUS, "-")
    values = np.full(len(cells), np.nan)
    values[valid] = to_numpy(bare.cast(pa.float64()))
    return values


def plain_numbers(cells: pa.ChunkedArray, mark: str) -> Floats | None:
    """Most columns of numbers need only a cast."""
    if mark != ".":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    # Casting a chunk at a time reuses its memory. Fresh memory costs as much as the parsing.
    values = np.empty(len(cells))
    start = 0
    with suppress(pa.ArrowInvalid):
        for chunk in cells.chunks:
            values[start : start + len(chunk)] = to_numpy(chunk.cast(pa.float64()))
            start += len(chunk)
        return values
    return None


def _pattern(mark: str) -> str:
    group = "," if mark == "." else "."
    whole = rf"(\d+|[1-9]\d{{0,2}}(,\d\d)*([{group}{_GAPS}]\d{{3}})+)"  # India writes 12,34,567
    return rf"^[-+{_MINUS}]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def evident_mark(cells: pa.ChunkedArray) -> str | None:
    """The decimal mark that more cells call for. A cell such as 1,234 fits both and has no say."""
    point, comma = (matching(cells, _pattern(mark)) for mark in ".,")
    for_point, for_comma = np.sum(point & ~comma), np.sum(comma & ~point)
    return "." if for_point > for_comma else "," if for_comma else None


def decimal_mark(cells: pa.ChunkedArray, european: bool, line: Callable[[int], int]) -> str:
    if mark := evident_mark(cells):
        return mark
    unusual = matching(cells, _pattern(".")) & matching(cells, r"\." if european else ",")
    if unusual.any():
        row = int(unusual.argmax())
        cause = f"{cells[row].as_py()!r} may have a decimal mark or a thousands separator"
        remedy = "say which mark is the decimal one: --decimal . or --decimal ,"
        raise InputError(cause, remedy, line=line(row))
    return "," if european else "."


def matching(cells: pa.ChunkedArray, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(cells, pattern))
