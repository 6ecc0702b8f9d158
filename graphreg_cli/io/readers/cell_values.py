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
from graphreg_cli.io.tables.numbers import (
    NUMBER,
    decimal_mark,
    evident_mark,
    matching,
    parse_numbers,
)
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import BLANK, floats, lengths
from graphreg_cli.runtime.arrays import Floats, Mask, positions, text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_parallel

_NO_VALUE = r"NA N/A NaN NaT null None nil <NA> \N ? - -- . #N/A #DIV/0! #VALUE! #NUM!"
_MISSING = texts(
    {"", *(spell(mark) for mark in _NO_VALUE.split() for spell in (str, str.lower, str.upper))}
).cast(pa.string())

_AMOUNT = (
    r"^(?P<before>\D{0,9}\pL\.|\D{0,12}?)"
    r"(?P<number>\.?\d(?:[\d.,'’ \x{a0}\x{202f}]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<after>\D{0,14}|\D{0,9}\pL[23])$"
)
_NEGATIVE = r"^[^#]*[-−–(]|#[-−]|[-−]$|#\s*(?i:dr)$"
_SIGN_OR_CURRENCY = r"^\+|[-−–()%\s\x{a0}\x{202f}]|[A-Z]{0,2}\p{Sc}|\b(?i:cr|dr)$"
_CURRENCY_CODE = r"^[-−(]?(\pL{1,3}\.?[ \x{a0}]|\pL{2,3}\.|USD|EUR|GBP|[~≈])"

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th)?"
DATE = (
    rf"^([A-Z][a-z]+,? )?(\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d{{4}}-(0\d|1[0-2])$"
    rf"|\d\d?[-/]\d\d?[-/](\d\d){{1,2}}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|{_DAY}[-/ ]?{_MONTH}[-/, ]*(\d\d){{1,2}}|{_MONTH}[- ]({_DAY},? )?\d{{4}}|{_MONTH} +{_DAY})"
    rf"([,:]?[ T]?(at )?\d\d?:\d\d[-+:.,\dA-Zamp ]*)?$"
)
_WRAPPING = r"np\.\w+|\w+=[\w.':<>]+|^[A-Za-z]+ ?[(\[]|[\[\](){},;|\s]"
"""What a list of numbers may be written with, as in `array([1, 2], dtype=int64)`."""


def are_missing(cells: pa.ChunkedArray) -> Mask:
    """Among numbers, dates or booleans. As a category, NA may be North America."""
    return to_numpy(pc.is_in(cells, value_set=_MISSING))


def mostly(cells: pa.ChunkedArray, fitting: Mask) -> bool:
    """Whether the cells that do not fit are strays: few, or a few words beside many values."""
    strays = ~fitting & ~are_missing(cells)
    fit, unfit = int(fitting.sum()), int(strays.sum())
    if not fit or (unfit < fit and unfit <= max(3, fit // 20)):
        return bool(fit)
    values, words = (len(pc.unique(cells.filter(to_arrow(rows)))) for rows in (fitting, strays))
    return values >= 10 * words > 0


def read_numbers(table: Table, columns: Sequence[int]) -> dict[int, Floats]:
    """Those of the columns that hold numbers. One whose decimal mark is unclear has the others'.

    A column that has a convention already is read by it, however few of its cells fit.
    """
    european = table.about.delimiter == "semicolon"
    usual = table.options.decimal or ("," if european else ".")
    written, templates = {}, {}
    for at in columns:
        stored = np.isfinite(table.mixed.get(at, np.nan))
        written[at] = _blanked(table.cells(at), stored) if stored.any() else table.cells(at)
    plain = dict(
        zip(columns, in_parallel(partial(_cast, mark=usual), written.values()), strict=True)
    )
    for at in (at for at in columns if plain[at] is None):
        known = table.conventions.get(at)
        written[at], templates[at] = _without_template(written[at], known and known[1:])
        fitting = matching(written[at], NUMBER) | np.isfinite(table.mixed.get(at, np.nan))
        if known is None and not mostly(table.cells(at), fitting):
            del written[at], templates[at]

    marks = dict.fromkeys(written, usual)
    awkward = (european or matching(written[at], r"\d[^\deE.+-]|\..*\.").any() for at in templates)
    if not (table.options.decimal or table.conventions) and any(awkward):
        every = pa.chunked_array([chunk for cells in written.values() for chunk in cells.chunks])
        shared = decimal_mark(every, european, lambda n: table.line(n % len(table)))
        marks = {at: evident_mark(cells) or shared for at, cells in written.items()}
    numbers = {}
    for at, cells in written.items():
        own = table.conventions[at] = table.conventions.get(at) or marks[at] + templates.get(at, "")
        if (values := plain[at]) is None or own[0] != usual:
            values = parse_numbers(cells, own[0])
        numbers[at] = np.where(np.isnan(values), table.mixed.get(at, np.nan), values)
    return numbers


def _cast(cells: pa.ChunkedArray, mark: str) -> Floats | None:
    """Most columns of numbers need no more than this."""
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        return to_numpy(cells.cast(pa.float64()))
    with suppress(pa.ArrowInvalid):
        return floats(_blanked(cells, are_missing(cells), pa.nulls(1, pa.string())[0]))
    return None


def _blanked(cells: pa.ChunkedArray, rows: Mask, blank: pa.Scalar = BLANK) -> pa.ChunkedArray:
    return pc.if_else(to_arrow(rows), blank, cells)


def _without_template(cells: pa.ChunkedArray, usual: str | None) -> tuple[pa.ChunkedArray, str]:
    """The signed number in each cell that has the usual text around it, and that text.

    In that template, # stands for the number, and signs and currency symbols are left out.
    """
    parts = pc.extract_regex(cells, _AMOUNT)
    before, number, after = (pc.coalesce(pc.struct_field(parts, at), BLANK) for at in range(3))
    around = pc.binary_join_element_wise(before, after, text("#").cast(pa.string()))
    forms = pc.replace_substring_regex(around, _SIGN_OR_CURRENCY, "")
    is_number = matching(number, ".")
    if not usual:
        counts = pc.value_counts(forms.filter(to_arrow(is_number))).to_pylist()
        usual = max(((c["counts"], c["values"]) for c in counts), default=(0, "#"))[1]
        # Whole numbers after a word, as in `C17` or `store 4`, are codes. A phrase is no unit.
        is_code = not usual.startswith("#") and not (
            matching(before, _CURRENCY_CODE).any() or matching(number, r"[.,]\d").any()
        )
        usual = "#" if is_code or len(usual.encode()) > 16 else usual
    fits = is_number & (positions(forms, among=texts([usual, "#"])) >= 0)
    signs = pc.if_else(to_arrow(matching(around, _NEGATIVE)), text("-").cast(pa.string()), BLANK)
    return _blanked(pc.binary_join_element_wise(signs, number, BLANK), ~fits), usual


def read_dates(table: Table, at: int) -> Floats:
    """As days since 1970. The column as a whole settles whether the day or the month is first."""
    import pandas as pd

    cells = _blanked(table.cells(at), ~matching(table.cells(at), DATE))
    written = distinct = pc.unique(cells)
    for pattern, replacement in (
        (r"^(\d\d?[-/. ]\w+[-/. ])([0-4]\d)\b", r"\120\2"),
        (r"^(\d\d?[-/. ]\w+[-/. ])([5-9]\d)\b", r"\119\2"),
        (r"^(\d+)年(\d+)月(\d+)日?", r"\1-\2-\3"),
        (r"(:\d\d(?: [AP]M)?) [A-Z]{3,4}\b", r"\1"),  # The names of time zones are ambiguous.
    ):
        written = pc.replace_substring_regex(written, pattern, replacement)
    dates = written.to_pandas()
    fields = dates.str.extract(r"^(\d\d?)([-/.])(\d\d?)\b").dropna()
    day_first, month_first = (int((fields[n].astype(int) > 12).sum()) for n in (0, 2))
    order = (
        "day" if day_first > month_first or (not month_first and "." in {*fields[1]}) else "month"
    )
    undecided = not (table.conventions.get(at) or day_first or month_first) and order == "month"
    # If either field never varies, both orders sort the dates alike.
    if undecided and min(fields[0].nunique(), fields[2].nunique()) > 1:
        table.warn(
            "doubtful-column",
            f"the dates in column {shown(table.name(at))}, such as {shown(dates[fields.index[0]])},"
            " fit the month first or the day first; write them as 2024-03-01",
        )
    order = table.conventions[at] = table.conventions.get(at) or order
    days = np.full(len(dates), np.nan)
    is_iso = dates.str.match(r"\d{4}").to_numpy(bool)
    with warnings.catch_warnings(action="ignore"):
        for rows, dayfirst in (
            (is_iso, False),
            (~is_iso & (dates != "").to_numpy(bool), order == "day"),
        ):
            # One format is far quicker, but some dates may have a time and some not.
            usual = rows.any() and pd.tseries.api.guess_datetime_format(dates[rows].min(), dayfirst)
            for form in filter(None, (usual, "mixed")):
                times = pd.to_datetime(dates[rows], "coerce", dayfirst, utc=True, format=form)
                since = times.dt.tz_convert(None).to_numpy("datetime64[ms]") - np.datetime64(
                    0, "ms"
                )
                days[rows] = since / np.timedelta64(1, "D")
                rows = rows & np.isnan(days)
    return days[positions(cells, among=distinct)]


def stored_days(values: pa.ChunkedArray) -> Floats:
    """From dates or timestamps."""
    times = values if pa.types.is_timestamp(values.type) else values.cast(pa.timestamp("s"))
    in_a_day = 86_400 * 1000 ** ("s", "ms", "us", "ns").index(times.type.unit)
    return np.asarray(floats(times.cast(pa.int64())) / in_a_day)


def written_lists(table: Table, at: int) -> pa.ChunkedArray | None:
    """From cells such as `[0.5, 1]` or `0.5 1`. None unless they all hold numbers alone."""
    cells = table.cells(at).cast(pa.large_string())
    given = cells.filter(to_arrow(~are_missing(table.cells(at))))[:1].to_pylist()
    if not all(
        re.fullmatch(r"([-+.\d\s…eE]|nan|inf)*", re.sub(_WRAPPING, " ", c[:5000])[:999])
        for c in given
    ):
        return None
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, _WRAPPING, " "))
    if (cut := matching(bare, r"\d\.? +(\.\.\.|…)")).any():
        cause = f"the list in column {shown(table.name(at))} is cut short with '...'"
        raise table.error(cut, cause, "save every number, as in Parquet, or add --ignore-column")
    if matching(bare, r"(^| )0\d").any():  # as in a telephone number
        return None
    bare = _blanked(bare, are_missing(bare.cast(pa.string())), pa.nulls(1, bare.type)[0])
    with suppress(pa.ArrowInvalid):
        return pc.ascii_split_whitespace(bare).cast(pa.large_list(pa.float64()))
    return None


def read_vectors(table: Table, at: int, lists: pa.ChunkedArray) -> Floats | None:
    """A row for each list. Lists of whole numbers in many lengths are tags, and give None."""
    counts, numbers, name = lengths(lists), floats(pc.list_flatten(lists)), shown(table.name(at))
    present = counts > 0
    width = int(np.bincount(counts[present], minlength=1).argmax())
    if (odd := present & (counts != width)).any():
        if 10 * odd.sum() > present.sum() and not (numbers % 1).any():
            return None
        cause = f"column {name} has a list of {counts[odd][0]:,} numbers among lists of {width:,}"
        remedy = f"give every list the same length, or add --ignore-column {name}"
        raise table.error(odd, cause, remedy)
    vectors = numbers.reshape(int(present.sum()), width)
    if not present.all():
        given, vectors = vectors, np.full((len(lists), width), np.nan, vectors.dtype)
        vectors[present] = given
    if (bad := ~np.isfinite(vectors).all(axis=1) & ~np.isnan(vectors).all(axis=1)).any():
        cause = f"a list in column {name} holds a value that is not a finite number"
        raise table.error(np.asarray(bad), cause, "correct it, or leave the whole cell empty")
    return vectors
