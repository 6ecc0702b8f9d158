"""Which cells of a column are missing, and whether the others are mostly of one kind."""

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.tables.numbers import (
    matching,
)
from graphreg_cli.io.typed import BLANK, strings
from graphreg_cli.runtime.arrays import (
    Mask,
    to_arrow,
    to_numpy,
)

_NO_VALUE = r"NA N/A NaN NaT null None nil <NA> \N ? - -- . #N/A #DIV/0! #VALUE! #NUM!"
_MISSING = strings(
    {"", *(spell(mark) for mark in _NO_VALUE.split() for spell in (str, str.lower, str.upper))}
)
CURRENCY = "USD|EUR|GBP|CHF|RM|R[ps]|kr"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_FIGURE = rf"^\d|\d\D|[^\w]\d|^({CURRENCY}|{MONTH})\d"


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


def blanked(cells: pa.ChunkedArray, rows: Mask, blank: pa.Scalar = BLANK) -> pa.ChunkedArray:
    return pc.if_else(to_arrow(rows), blank, cells)
