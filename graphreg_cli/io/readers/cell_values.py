"""The numbers, dates and vectors in a table's cells. NaN stands for a cell that holds none."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import shown
from graphreg_cli.io.tables.numbers import NUMBER, decimal_mark, matching, parse_numbers
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import Floats, Mask, text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_parallel

_NO_VALUE = r"NA N/A NaN NaT null None nil <NA> \N ? - -- . #N/A #DIV/0! #VALUE! #NUM!"
_MISSING = texts(
    {"", *(spell(mark) for mark in _NO_VALUE.split() for spell in (str, str.lower, str.upper))}
).cast(pa.string())
_UNIT = r"^(-?)[$€£¥₹][ \x{a0}]?|[ \x{a0}\x{202f}]?[$€£¥₹%]$"
"""What a spreadsheet writes around an amount."""
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    rf"^([A-Z][a-z]+, )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/ ]{_MONTH}[-/ ](\d\d){{1,2}}"
    rf"|\d\d?[-/]\d\d?[-/](\d\d){{1,2}}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|{_MONTH} \d\d?,? \d{{4}})(,?[ T]\d\d?:\d\d[-+:.\dA-Z ]*)?$"
)
VECTOR = r"^\[\s*[-+.\d][-+.\deE,\s]*\]$"


def are_missing(cells: pa.ChunkedArray) -> Mask:
    """Among numbers, dates or booleans. As a category, NA may be North America."""
    return to_numpy(pc.is_in(cells, value_set=_MISSING))


def mostly(cells: pa.ChunkedArray, fitting: Mask) -> bool:
    """Whether the cells that do not fit are strays: few, or a few words beside many values."""
    strays = ~fitting & ~are_missing(cells)
    fit, unfit = int(fitting.sum()), int(strays.sum())
    if unfit < fit and unfit <= max(3, fit // 20):
        return True
    values, words = (len(pc.unique(cells.filter(to_arrow(rows)))) for rows in (fitting, strays))
    return values >= 10 * words > 0


def read_numbers(table: Table, columns: Sequence[int]) -> dict[int, Floats]:
    """Those of the columns that hold numbers. They share one decimal mark."""
    european = table.base_reading.delimiter == "semicolon"
    usual = table.options.decimal or ("," if european else ".")
    stored, written, parsed = {}, {}, {}
    for at in columns:
        if (values := table.stored_numbers(at)) is None:
            written[at] = table.cells(at)
            continue
        stored[at] = values
        if np.isnan(values).any():
            written[at] = _blanked(table.cells(at), ~np.isnan(values), "")
    casts = in_parallel(partial(_cast, mark=usual), written.values())
    for at, plain in zip([*written], casts, strict=True):
        if plain is not None:
            parsed[at] = plain
        elif mostly(cells := table.cells(at), matching(_bare(cells), NUMBER)):
            written[at] = _bare(written[at])
        else:
            del written[at]
            stored.pop(at, None)

    mark, awkward = usual, [cells for at, cells in written.items() if at not in parsed]
    if not table.options.decimal and any(_calls_for_a_vote(cells, usual) for cells in awkward):
        every = pa.chunked_array([chunk for cells in written.values() for chunk in cells.chunks])
        mark = decimal_mark(every, european, lambda n: table.line(n % table.loaded_rows))
    for at, cells in written.items():
        table.conventions[at] = mark
        values = parsed[at] if at in parsed and mark == usual else parse_numbers(cells, mark)
        stored[at] = np.where(np.isnan(stored[at]), values, stored[at]) if at in stored else values
    return stored


def read_known_numbers(table: Table, at: int) -> Floats:
    """From a column that is known to hold numbers, however few of its cells do."""
    written = parse_numbers(_bare(table.cells(at)), table.conventions[at] or ".")
    stored = table.stored_numbers(at)
    return written if stored is None else np.where(np.isnan(stored), written, stored)


def _cast(cells: pa.ChunkedArray, mark: str) -> Floats | None:
    """Most columns of numbers need no more than this."""
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        return to_numpy(cells.cast(pa.float64()))
    with suppress(pa.ArrowInvalid):
        return to_numpy(_blanked(cells, are_missing(cells), "nan").cast(pa.float64()))
    return None


def _blanked(cells: pa.ChunkedArray, rows: Mask, blank: str) -> pa.ChunkedArray:
    return pc.if_else(to_arrow(rows), text(blank).cast(pa.string()), cells)


def _bare(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(cells, _UNIT, r"\1")


def _calls_for_a_vote(cells: pa.ChunkedArray, usual: str) -> bool:
    return usual == "," or bool((matching(cells, NUMBER) & ~matching(cells, _PLAIN)).any())


def read_dates(table: Table, at: int, cells: pa.ChunkedArray) -> Floats:
    """As days since 1970. The column as a whole settles whether the day or the month is first."""
    import pandas as pd

    cells = _blanked(cells, ~(dated := matching(cells, DATE)), "")
    for years, century in (("[0-4]", 20), ("[5-9]", 19)):
        short = rf"^(\d\d?[-/. ]\w+[-/. ])({years}\d)\b"
        cells = pc.replace_substring_regex(cells, short, rf"\1{century}\2")
    written, first = cells.to_pandas(), cells[int(dated.argmax())].as_py()

    def days(some: pd.Series, form: str, dayfirst: bool) -> Floats:
        times = pd.to_datetime(some, format=form, dayfirst=dayfirst, errors="coerce", utc=True)
        since = times.dt.tz_convert(None).to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
        return np.array(since / np.timedelta64(1, "D"))

    day_first, month_first = (
        int(matching(cells, f"^{before}(1[3-9]|2\\d|3[01])[-/.]").sum())
        for before in ("", r"\d\d?[-/.]")
    )
    dayfirst = day_first > month_first or (not month_first and bool(re.match(r"\d\d?\.", first)))
    known = table.conventions.get(at)
    dayfirst = table.conventions.setdefault(at, "day" if dayfirst else "month") == "day"
    with warnings.catch_warnings(action="ignore"):
        form = pd.tseries.api.guess_datetime_format(first, dayfirst) or "mixed"
        if np.isnan(days(written[dated][:20], "mixed", dayfirst)).all():
            return np.full(len(cells), np.nan)  # codes such as 40-47-84
        values = days(written, "ISO8601" if re.match(r"\d{4}", first) else form, dayfirst)
        # One format is far quicker, but a column may have some dates with a time and some without.
        rest = dated & np.isnan(values)
        values[rest] = days(written[rest], "mixed", dayfirst)
    if re.match(r"\d\d?[-/]\d", first) and not (known or day_first + month_first):
        table.warn(
            "doubtful-column",
            f"the dates in column {shown(table.name(at))}, such as {shown(first)}, were read with"
            " the month first, but the day first fits too; write them as 2024-03-01",
        )
    return values


def stored_days(values: pa.ChunkedArray) -> Floats:
    """From dates or timestamps."""
    times = values if pa.types.is_timestamp(values.type) else values.cast(pa.timestamp("s"))
    in_a_day = 86_400 * 1000 ** ("s", "ms", "us", "ns").index(times.type.unit)
    return np.asarray(floats(times.cast(pa.int64())) / in_a_day)


def floats(values: pa.ChunkedArray) -> Floats:
    nan = to_arrow(np.array([np.nan], np.float32 if values.type == pa.float32() else float))[0]
    return to_numpy(pc.coalesce(values.cast(nan.type, safe=False), nan))


def written_lists(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """From cells such as [0.5, 1], which is how a list is saved in CSV."""
    cells = cells.cast(pa.large_string())
    bare = pc.utf8_trim(pc.replace_substring(cells, ",", " "), "[] \t\r\n")
    bare = pc.if_else(to_arrow(matching(cells, VECTOR)), bare, pa.nulls(1, cells.type)[0])
    with suppress(pa.ArrowInvalid):
        return pc.ascii_split_whitespace(bare).cast(pa.large_list(pa.float64()))
    return None


def read_vectors(table: Table, at: int, lists: pa.ChunkedArray) -> Floats:
    """A row for each list of numbers. An empty list is a missing one."""
    lengths = np.nan_to_num(floats(pc.list_value_length(lists))).astype(int)
    present, name = lengths > 0, shown(table.name(at))
    width = int(lengths[present.argmax()])
    if (odd := present & (lengths != width)).any():
        cause = f"column {name} has a list of {lengths[odd][0]:,} numbers after one of {width:,}"
        remedy = f"give every list the same length, or add --ignore-column {name}"
        raise table.error(odd, cause, remedy)
    vectors = floats(pc.list_flatten(lists)).reshape(int(present.sum()), width)
    if not present.all():
        given, vectors = vectors, np.full((len(lists), width), np.nan, vectors.dtype)
        vectors[present] = given
    if (bad := ~np.isfinite(vectors).all(axis=1) & ~np.isnan(vectors).all(axis=1)).any():
        cause = f"a list in column {name} holds a value that is not a finite number"
        raise table.error(np.asarray(bad), cause, "correct it, or leave the whole cell empty")
    return vectors
