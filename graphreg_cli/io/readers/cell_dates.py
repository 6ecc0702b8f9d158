"""The dates in a column, as days since 1970. NaN stands for a cell that holds none."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import shown
from graphreg_cli.io.readers.cells import MONTH, blanked
from graphreg_cli.io.tables.numbers import (
    matching,
)
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import floats
from graphreg_cli.runtime.arrays import (
    Floats,
    Ints,
    positions,
)

if TYPE_CHECKING:
    import pandas as pd

_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(\d\d){1,2}"
DATE = (
    rf"^([A-Z][a-z]+,? )?(\d{{4}}[-/.年년] ?(\d\d?|{MONTH})[-/.月월] ?\d\d?[日일.]?"
    rf"|\d{{4}}-(0\d|1[0-2])$|\d{{8}}T\d{{4,6}}Z?"
    rf"|\d\d?([-/]\d\d?[-/]|\.\d\d?\.){_YEAR}"
    rf"|{_DAY}[-/. ]*{MONTH}[-/, ]*{_YEAR}|{MONTH}[- ]({_DAY},? )?{_YEAR}|{MONTH} +{_DAY})"
    rf"([-,:]?[ T]?(at )?\d\d?(:|\.\d\d\.)\d\d[-+:.,\dA-Zamp ]*(\(.*\))?)?$"
)
"""What is worth giving to the library, which would also take `1.2.3` or `May` for a date."""
_LAST_YEAR = 2049
_RESPELLINGS = (
    (r"^\pL+,? (\d+[-/.]\d+[-/.])", r"\1"),
    (r"^(\d{4})[年년.] ?(\d+)[月월.] ?(\d+)[日일.]?", r"\1-\2-\3"),
    (r"^(\pL+-\d\d)$", r"1-\1"),  # A spreadsheet writes a month as Jan-18.
    (r"[- ](\d\d?)\.(\d\d)\.(\d\d)\b", r" \1:\2:\3"),
    (r"(\d{4}):(\d\d:)", r"\1 \2"),
    (r"(?:GMT|UTC)([-+]\d)| ?\(.*", r"\1"),  # The library would reverse this offset.
    (r"(:\d\d(?: [AP]M)?) [A-Z]{3,4}\b", r"\1"),  # The names of time zones are ambiguous.
)


def _day_order(table: Table, at: int, dates: "pd.Series[str]") -> str | None:
    """Whether the day, the month or the year comes first. None if these are versions.

    With `any`, no date has such fields, so a model's later dates must settle it themselves.
    """
    fields = dates.str.extract(r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)").dropna()
    if fields.empty:
        return "any"
    first, second, last = (fields[n].astype(int) for n in (0, 2, 3))
    day_first, month_first = (first > 12).sum(), (second > 12).sum()
    if day_first > month_first:
        # Days run through the month, and years seldom run from 2001 to about 2030.
        are_days = last.between(1, 31).all() and last.max() >= 28 and np.ptp(last) > np.ptp(first)
        return "year" if are_days else "day"
    if dates.str.fullmatch(r"(\d\.\d\d?|\d\d\.\d)\.\d\d").any():
        return None
    if month_first:
        return "month"
    if "." in {*fields[1]} or ((first == 1).all() and second.nunique() > 1):
        return "day"
    # Otherwise both orders sort the dates alike, which is enough unless a model has other dates.
    if min(first.nunique(), second.nunique()) > 1 or at in table.conventions:
        table.warn(
            "doubtful-column",
            f"the dates in column {shown(table.name(at))}, such as {shown(dates[fields.index[0]])},"
            " fit the month first or the day first; write them as 2024-03-01",
        )
    return "month"


def _last_year(years: Ints) -> int:
    """The end of the century that years of two digits lie in. It starts in their widest gap."""
    if not len(years := np.unique(years)):
        return _LAST_YEAR
    gaps = np.diff(years, append=years[0] + 100)
    latest = _LAST_YEAR - (_LAST_YEAR - years[gaps.argmax()]) % 100
    return int(min(_LAST_YEAR, latest + gaps.max() - 1))


def read_dates(table: Table, at: int) -> Floats:
    """As days since 1970. The column as a whole settles the order of the fields and the century."""
    import pandas as pd

    cells = blanked(table.cells(at), ~matching(table.cells(at), DATE))
    if at in table.conventions:  # For a model's few new rows, pandas would take most of the time.
        with suppress(pa.ArrowInvalid):
            return stored_days(cells.cast(pa.timestamp("ms")))
    written = distinct = pc.unique(cells)
    for pattern, replacement in _RESPELLINGS:
        written = pc.replace_substring_regex(written, pattern, replacement)
    dates = written.to_pandas()
    order, _, last = table.conventions.get(at, "").partition(" ")
    if order in ("", "any") and not (order := _day_order(table, at, dates) or ""):
        return np.full(len(cells), np.nan)
    lead = "" if order == "year" else r"\d\d?[-/. ]+\w+[-/. ]"
    parts = dates.str.extract(rf"^({lead})(\d\d)\b(.*)").dropna()
    years = parts[1].to_numpy(int)
    end = int(last or _last_year(years))
    dates[parts.index] = parts[0] + (end - (end - years) % 100).astype(str) + parts[2]
    table.conventions[at] = f"{order} {end}"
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
