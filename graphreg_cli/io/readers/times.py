"""Times, however they are written, as milliseconds since 1970 or as step numbers."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.cell_dates import read_dates, stored_days
from graphreg_cli.io.tables.numbers import is_date, is_number, matching
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.typed import strings
from graphreg_cli.options.durations import DAY
from graphreg_cli.runtime.arrays import Floats

REMEDY = "write it as 2024-03-01 14:30, or remove the row"
_NAME = (
    r"(?i:(^|[\W_])(t|time|timestamp|date|datetime|ts|at|as_?of|when|day|week|step|period)|ed_on)$"
    r"|[a-z](At|Date|Time)$"
)
FAR = 25 * 365 * DAY
"""A time that lies so far from the others is likely to stand for none, or to have another unit."""
UNIX_FROM = 1e8
"""Smaller numbers are steps. Each further factor of 1000 means a finer unit than the second."""


class Times(NamedTuple):
    values: Floats
    dated: bool
    convention: str = ""


def read_times(table: Table, at: int, convention: str = "") -> Times:
    """The `convention` of other dates says whether the day or the month comes first."""
    if pa.types.is_timestamp(kind := table.columns[at].type) or pa.types.is_date(kind):
        days = stored_days(table.columns[at])
    elif 2 * sum(map(is_number, top := table.cells(at)[:99].to_pylist())) > len(top):
        usual = np.median(numbers := table.numbers(at, "time", REMEDY))
        if (packed := _packed_days(table, at, f"{usual:.0f}")) is not None:
            days = packed
        elif usual >= UNIX_FROM:
            days = numbers * 1000 / 1000 ** (np.log10(usual / UNIX_FROM) // 3) / DAY
        else:
            return Times(numbers, False)
    else:
        days = _days(table, at, convention)
    if (bad := np.isnan(days)).any():
        cell = table.cells(at)[int(bad.argmax())].as_py()
        fault = f"is {shown(cell)}, which is no time" if cell else "is missing"
        raise table.error(bad, f"the time in column {table.name(at)} {fault}", REMEDY)
    _doubt_far(table, at, times := np.rint(days * DAY))
    return Times(times, True, table.conventions.get(at, ""))


def _packed_days(table: Table, at: int, usual: str) -> Floats | None:
    """If the numbers are dates without marks, such as 20240301 or 20240301143000."""
    if not re.fullmatch(r"(19|20)\d\d(\d\d){2,5}", usual):
        return None
    form = "%Y%m%d%H%M%S"[: len(usual) - 2]
    days = stored_days(pc.strptime(table.cells(at), form, "s", error_is_null=True))
    return days if np.isnan(days).mean() < 0.1 else None


def _doubt_far(table: Table, at: int, times: Floats) -> None:
    if len(times) and (span := np.ptp(times)) > FAR:
        gaps = np.diff(distinct := np.unique(times))
        if gaps.max() > max(FAR, 0.75 * span):
            early = times <= distinct[gaps.argmax()]
            row = int((early == (early.mean() < 0.5)).argmax())
            table.warn(
                "doubtful-time",
                f"the time {shown(table.cells(at)[row].as_py())} on line {table.line(row)} is"
                f" decades from most others; correct it, or remove the row",
            )


def _days(table: Table, at: int, convention: str) -> Floats:
    for zone in None, "UTC":  # Arrow reads ISO's forms a hundred times faster than the general way.
        with suppress(pa.ArrowInvalid):
            return stored_days(table.cells(at).cast(pa.timestamp("us", zone)))
    # Dates that show their own order of day and month need not follow that of another file.
    shows_order = matching(table.cells(at), r"^(\d\d?[-/.])?(1[3-9]|[23]\d)[-/.]").any()
    if convention and (convention.startswith("year") or not shows_order):
        table.conventions[at] = convention
    days = read_dates(table, at)
    # Both orders may sort the dates alike, and yet give other lengths of time.
    is_unclear = matching(table.cells(at), r"^(0?\d|1[012])[-/](0?[2-9]|1[012])[-/]")
    if not convention and is_unclear.all() and table.conventions[at].startswith("month"):
        message = f"the dates in column {table.name(at)} fit the month first or the day first"
        table.warn("doubtful-column", f"{message}; write them as 2024-03-01")
    return days


def read_time(given: str, convention: str) -> Times:
    table = Table.of_cells(pa.chunked_array([strings([given])]), title="--as-of")
    try:
        return read_times(table, 0, convention)
    except InputError:
        raise UsageError(f"--as-of {shown(given)} is no time; write it as 2024-03-01") from None


def dated_columns(table: Table, taken: list[int | None], names: tuple[str, ...] = ()) -> list[int]:
    """Free columns that have one of these names, or else hold dates, or are named like times."""
    free = [at for at in table.own if at not in taken]
    has_sample = len(table.columns) == len(table.names) or table.about.format == "text"
    rows = table.sample[-20:] if has_sample and free else []
    dates = Counter(at for row in rows for at, cell in enumerate(row) if is_date(cell))
    return (
        [at for at in free if table.names[at] in names][:1]
        or [at for at in free if 2 * dates[at] > len(rows)]
        or [at for at in free if re.search(_NAME, table.names[at])]
    )
