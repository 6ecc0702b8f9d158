"""The numbers, dates and vectors in a table's cells. NaN stands for a cell that holds none."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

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
    plain_numbers,
)
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.io.typed import BLANK, floats, lengths
from graphreg_cli.runtime.arrays import (
    Floats,
    Ints,
    Mask,
    positions,
    text,
    texts,
    to_arrow,
    to_numpy,
)
from graphreg_cli.runtime.threads import in_parallel

if TYPE_CHECKING:
    import pandas as pd

_NO_VALUE = r"NA N/A NaN NaT null None nil <NA> \N ? - -- . #N/A #DIV/0! #VALUE! #NUM!"
_MISSING = texts(
    {"", *(spell(mark) for mark in _NO_VALUE.split() for spell in (str, str.lower, str.upper))}
).cast(pa.string())
_NAN = text("nan").cast(pa.string())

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
_CURRENCY = "USD|EUR|GBP|CHF|RM|R[ps]|kr"
_CURRENCY_CODE = rf"^[-−(]?(\pL{{1,3}}\.?[ \x{{a0}}]|\pL{{2,3}}\.|{_CURRENCY}|[~≈])"
_ADDRESS = r"^([12]?\d?\d\.){3}[12]?\d?\d$"
_TIME = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<hours>\d\d?):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?$"
)

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(\d\d){1,2}"
DATE = (
    rf"^([A-Z][a-z]+,? )?(\d{{4}}[-/.年년] ?(\d\d?|{_MONTH})[-/.月월] ?\d\d?[日일.]?"
    rf"|\d{{4}}-(0\d|1[0-2])$|\d{{8}}T\d{{4,6}}Z?"
    rf"|\d\d?([-/]\d\d?[-/]|\.\d\d?\.){_YEAR}"
    rf"|{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}|{_MONTH}[- ]({_DAY},? )?{_YEAR}|{_MONTH} +{_DAY})"
    rf"([-,:]?[ T]?(at )?\d\d?(:|\.\d\d\.)\d\d[-+:.,\dA-Zamp ]*(\(.*\))?)?$"
)
"""What is worth giving to the library, which would also take `1.2.3` or `May` for a date."""
_FIGURE = rf"^\d|\d\D|[^\w]\d|^({_CURRENCY}|{_MONTH})\d"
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
_WRAPPING = r"np\.\w+|\w+=[\w.':<>]+|^[A-Za-z]+ ?[(\[]|[\[\](){},;|\s]"
"""What a list of numbers may be written with, as in `array([1, 2], dtype=int64)`."""
_LIST = r"^(([-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|nan|inf)|\.\.\.|…)( +|$))*$"


def are_missing(cells: pa.ChunkedArray) -> Mask:
    """Among numbers, dates or booleans. As a category, NA may be North America."""
    return to_numpy(pc.is_in(cells, value_set=_MISSING))


def are_words(cells: pa.ChunkedArray | pa.Array) -> bool:
    """Whether none can be a number, a date or a list: `red` and `v12` cannot.

    The patterns that would show it take milliseconds to compile, for each of thousands of columns.
    """
    return not matching(cells, _FIGURE).any()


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
    written, templates, numbers = {}, {}, {}
    for at in columns:
        stored = np.isfinite(table.mixed.get(at, np.nan))
        written[at] = _blanked(table.cells(at), stored) if stored.any() else table.cells(at)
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
    return plain_numbers(_blanked(cells, are_missing(cells), _NAN), mark)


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


def _blanked(cells: pa.ChunkedArray, rows: Mask, blank: pa.Scalar = BLANK) -> pa.ChunkedArray:
    return pc.if_else(to_arrow(rows), blank, cells)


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
    around = pc.binary_join_element_wise(before, after, text("#").cast(pa.string()))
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
    minus = pc.if_else(negative, text("-").cast(pa.string()), BLANK)
    return _blanked(pc.binary_join_element_wise(minus, number, BLANK), ~fits), template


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

    cells = _blanked(table.cells(at), ~matching(table.cells(at), DATE))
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


def written_lists(
    table: Table, at: int, missing: Mask, some: pa.Array, told: bool
) -> pa.ChunkedArray | None:
    """From cells such as `[0.5, 1]`, `0.5 1` or `20 x 18 cm`. `some` are a sample of them."""
    cells = table.cells(at)
    number = r"(\d+(?:\.\d+)?)"
    forms = (pc.unique(pc.replace_substring_regex(c, number, "#")) for c in (some[:20], cells))
    if all(map(_are_measures, forms)):
        cells = pc.replace_substring_regex(cells, rf"\D*{number}\D*", r"\1 ")
    elif not (told or matching(_unwrapped(some[:: len(some) // 20 + 1]), _LIST).any()):
        return None
    bare = _unwrapped(cells)
    is_list = matching(bare, _LIST) & ~missing
    if not (told or mostly(cells, is_list)):
        return None
    if (cut := is_list & matching(bare, r"\d\.? +(\.\.\.|…)")).any():
        cause = f"the list in column {shown(table.name(at))} is cut short with '...'"
        raise table.error(cut, cause, "save every number, as in Parquet, or add --ignore-column")
    if not told and (_are_dialled(some) or matching(bare, r"(^| )0\d").any()):
        return None
    with suppress(pa.ArrowInvalid):
        bare = _blanked(bare, ~is_list | is_empty(bare), pa.nulls(1, bare.type)[0])
        return pc.ascii_split_whitespace(bare).cast(pa.large_list(pa.float64()))
    return None


def _are_dialled(cells: pa.Array) -> bool:
    """The number of a telephone or a card starts with +, or is groups of a fixed width."""
    widths = pc.binary_length(cells.filter(to_arrow(matching(cells, r"^[\d ()]*\d{3}[\d ]*$"))))
    is_fixed = 2 * len(widths) > len(cells) and len(pc.unique(widths)) == 1
    return is_fixed or bool(matching(cells, r"^\+[\d ()]+$").any())


def _are_measures(forms: pa.Array) -> bool:
    """Whether all cells differ only in numbers that are parted as in `157/98`."""
    forms = forms.filter(to_arrow(~are_missing(forms)))
    return len(forms) == 1 and bool(matching(forms, r"^#([\pL ]{0,9}[x×/] ?#)+[\pL ]{0,9}$")[0])


def _unwrapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    spaced = pc.replace_substring_regex(cells.cast(pa.large_string()), _WRAPPING, " ")
    return pc.utf8_trim_whitespace(spaced)


def read_vectors(table: Table, at: int, lists: pa.ChunkedArray) -> Floats | None:
    """A row for each list. Lists in many lengths, of whole or recurring numbers, are tags."""
    counts = lengths(lists)
    numbers = floats(pc.list_flatten(lists))
    name = shown(table.name(at))
    present = counts > 0
    width = int(np.bincount(counts[present], minlength=1).argmax())
    if (odd := present & (counts != width)).any():
        are_tags = not (numbers % 1).any() or 2 * len(np.unique(numbers)) <= len(numbers)
        if 10 * odd.sum() > present.sum() and are_tags:
            return None
        cause = f"column {name} has a list of {counts[odd][0]:,} numbers among lists of {width:,}"
        remedy = f"give every list the same length, or add --ignore-column {name}"
        raise table.error(odd, cause, remedy)
    vectors = numbers.reshape(int(present.sum()), width)
    if not present.all():
        given = vectors
        vectors = np.full((len(lists), width), np.nan, vectors.dtype)
        vectors[present] = given
    if (bad := ~np.isfinite(vectors).all(axis=1) & ~np.isnan(vectors).all(axis=1)).any():
        cause = f"a list in column {name} holds a value that is not a finite number"
        raise table.error(np.asarray(bad), cause, "correct it, or leave the whole cell empty")
    return vectors
