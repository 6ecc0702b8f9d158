"""The names that people give columns, and how a header is told from a row of data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graphreg_cli.io.tables.numbers import is_number

Row: TypeAlias = list[str]

TITLE_ROWS = 20
"""How far down a header is looked for."""

_NODE_WORDS = ("node", "vertex", "id", "protein", "gene", "user")


def _ends(words: str, *marks: str) -> list[str]:
    plain = [word + tail for word in words.split() for tail in ("", "id", "node", "nodeid", "name")]
    return plain + [word + mark for word in _NODE_WORDS for mark in marks]


FAMILIAR = {
    "source": _ends("source src from start origin sender citing", "1", "a", "from"),
    "target": _ends(
        "target tgt dst dest destination to end receiver recipient cited", "2", "b", "to"
    ),
    "weight": [
        *("weight", "weights", "edgeweight", "wt", "w", "strength", "similarity", "score"),
        *("combinedscore", "value", "count", "frequency", "rating"),
    ],
    "direction": ["type", "direction"],
    "id": ["node", "id", "nodeid", "nodes", "vertex", "vertexid", "name", "nodename", "sample"],
    "label": [
        *("label", "labels", "class", "classlabel", "category", "group", "community"),
        *("cluster", "topic", "type", "target"),
    ],
    "share": ["share", "prior", "fraction", "proportion", "percent", "percentage", "count"],
}
"""By role, the likeliest first, as `folded` spells them."""

_UNMISTAKABLE = {"node", "id", "nodeid", "label", "class", "category", "weight"}
_MISSING = {"", "na", "null", "none"}


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def familiar_column(
    header: Sequence[str], role: str, taken: Sequence[int | None] = ()
) -> int | None:
    names = [None if at in taken else folded(name) for at, name in enumerate(header)]
    return next((names.index(name) for name in FAMILIAR[role] if name in names), None)


def ids_recur(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell of this row's text turns up again, as ids do and column names do not."""
    cells = {cell for cell in row if cell and not is_number(cell)}
    return any(not cells.isdisjoint(other) for other in below if other != row)


@dataclass(frozen=True)
class Expected:
    """What a table should hold, and what the user has said about it."""

    roles: tuple[str, ...]
    """The columns that it cannot do without."""
    named: tuple[str | None, ...] = ()
    """The values of the column options. A name, unlike a number, implies a header."""
    header: bool | None = None
    delimiter: str | None = None
    likely_delimiter: str | None = None
    """Tried first, and dropped if it does not fit."""
    encoding: str | None = None
    format: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    prefix: str = ""
    """What starts the names of the options for this table, such as `labels-`."""

    @property
    def least_width(self) -> int:
        return len(self.roles)

    @property
    def no_header_flag(self) -> str:
        return f"--no-{self.prefix}header"

    def flag(self, name: str) -> str:
        return f"--{self.prefix}{name}"

    def has_every_role(self, row: Row) -> bool:
        return all(familiar_column(row, role) is not None for role in self.roles)

    def is_named_by(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether this row holds the names that were given, or familiar ones."""
        names = {folded(cell) for cell in row}
        if any(name and not name.isdecimal() and folded(name) in names for name in self.named):
            return True
        if len(row) > 1 and all(cell.startswith("#") for cell in row):
            return False  # hashtags
        if self.has_every_role(row):
            # node1 and node2 are as often the ids of a small example.
            stem = re.fullmatch(r"(\w+?)[\W_]?[1aA]", row[0])
            series = stem and re.compile(re.escape(stem[1]) + r"[\W_]?(\d+|[a-zA-Z])")
            return not (series and any(series.fullmatch(c) for r in below for c in r[:2]))
        # In an edge list, `node` or `class` may well be an id.
        sure = names & (_UNMISTAKABLE if "source" not in self.roles else set())
        return bool(sure) and not ids_recur(row, below) and len(row) >= self.least_width

    def is_text_above_numbers(self, row: Row, below: Sequence[Row]) -> bool:
        if not below:
            return False
        counting = [str(n) for n in range(len(row))]
        if len(row) > 2 and (
            row == ["", *counting[:-1]] or (row == counting and self.least_width == 1)
        ):
            return True  # as pandas names columns
        worded = len(row) > self.least_width and all(c and not is_number(c) for c in row[1:])
        if worded and not row[0] and all(other[0] for other in below):
            return True  # the unnamed index of a data frame
        numeric = [cell for at, cell in enumerate(row) if _is_numeric(below, at)]
        names = [cell for cell in numeric if not is_number(cell) and folded(cell) not in _MISSING]
        if not names or 2 * sum(map(is_number, numeric)) >= len(numeric):
            return False
        return any(folded(name) in FAMILIAR["weight"] for name in names) or not ids_recur(
            row, below
        )


def _is_numeric(rows: Sequence[Row], at: int) -> bool:
    """A stray bad cell is for the reader to report; it does not unmake the header."""
    cells = [row[at] for row in rows if at < len(row) and row[at]]
    numbers = sum(map(is_number, cells))
    return numbers > 0 and (numbers == len(cells) or (at > 1 and 2 * numbers >= len(cells)))
