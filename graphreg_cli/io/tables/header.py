"""Telling a table's header from a title above it and from the rows of data below."""

import re
from collections.abc import Sequence
from itertools import permutations, starmap

from graphreg_cli.io.tables.delimited import Row, usual
from graphreg_cli.io.tables.headings import are_opposites, familiar, folded, only_counts
from graphreg_cli.io.tables.numbers import is_date, is_number
from graphreg_cli.io.tables.options import TableOptions

TITLE_ROWS = 20
"""How far down a header is looked for."""

_MISSING = {"", "na", "null", "none"}
_NEVER_DATA = {"node", "id", "nodeid", "label", "class", "category", "weight"}
"""Except in an edge list, where `node` or `class` may well be an id."""


def header_row(rows: list[Row], options: TableOptions) -> int | None:
    """Which row is the header. Those above it are a title."""
    if options.header is False:
        return None
    width = usual(map(filled_cells, rows[len(rows) // 2 :]))
    if _heads_a_matrix(rows[0], rows[1:]):
        return 0
    for at in range(min(TITLE_ROWS, len(rows))):
        if _is_header_by_name(rows, at, width, options):
            return at
    first = _title_length(rows, width)
    for at, row in enumerate(rows[first : first + 3], first):
        below = rows[at + 1 :]
        if _is_text_above_numbers(row, below, options) or _heads_a_matrix(row, below):
            return at
        if filled_cells(row) >= width:  # a full row that is no header starts the data
            break
    row = rows[first]
    below = rows[first + 1 :]
    worded = not any(map(is_number, row)) and not ids_recur(row, below)
    if worded and options.lists_edges and any(starmap(are_opposites, permutations(row[:30], 2))):
        return first
    if worded and options.role == "features" and _heads_words(row, below):
        return first
    if not options.header:
        return None
    # A row of data is never spent as the header because the line above it is short.
    one_short = filled_cells(rows[0]) + 1 == width and " " not in rows[0][0]
    return first if worded and (options.lists_edges or not one_short) else 0


def stated_rows(rows: list[Row], options: TableOptions) -> int | None:
    """word2vec starts with the number of vectors and their length."""
    top = re.fullmatch(r"(\d{1,15}) (\d{1,9}) *", " ".join(rows[0]))
    if options.role != "features" or top is None:
        return None
    return int(top[1]) if 2 < int(top[2]) + 1 == usual(map(filled_cells, rows[1:])) else None


def names_rows(names: Sequence[str], row_names: Sequence[str]) -> bool:
    """Whether columns with these names are those of a matrix whose rows start with these."""
    enough = len(set(row_names)) == len(row_names) >= min(len(names), 4) > 1
    return enough and all(names) and set(row_names) <= set(names)


def _heads_words(row: Row, below: Sequence[Row]) -> bool:
    """Where no column is numbers: a header has no sentence, and does not start as u1 above u2."""
    stem = re.fullmatch(r"(\D*)\d.*", row[0])
    series = stem and all(re.match(re.escape(stem[1]) + r"\d", other[0]) for other in below)
    return not series and len({*row}) == len(row) and all(len(cell.split()) < 6 for cell in row)


def _heads_a_matrix(row: Row, below: Sequence[Row]) -> bool:
    """With or without a cell in the corner. A few numbered edges may look like one by chance."""
    sides = [other[0] for other in below]
    corner = not below or len(below[0]) <= len(row)
    names = [name for name in row[corner:] if name]
    by_chance = len(names) < 4 and corner and is_number(row[0])
    if by_chance or len(set(names)) < len(names) or not names_rows(names, sides):
        return False
    return all(is_number(cell) for cell in below[0][2:] + below[1][1:2] if cell.strip("-NA"))


def _is_header_by_name(rows: list[Row], at: int, width: int, options: TableOptions) -> bool:
    above = rows[:at]
    row = rows[at]
    below = rows[at + 1 :]
    if not any(width == 1 or filled_cells(other) >= max(width, 2) for other in above):
        return has_known_names(row, below, options) and (any(row[1:]) or width == 1)
    # The rows above might be data. Only a full set of familiar names, near the top, outweighs that.
    full_set = len(options.required) > 1 and at < 6 and names_every_role(row, options)
    return full_set and not any(ids_recur(other, below) for other in [*above, row])


def _title_length(rows: list[Row], width: int) -> int:
    """How many rows at the top are too narrow for the table. A header may be one cell short."""
    least = 0 if width < 2 else max(2, width - 1)
    widths = (filled_cells(row) + (len(row) == 2 and not row[0]) for row in rows[:TITLE_ROWS])
    return next((at for at, cells in enumerate(widths) if cells >= least), 0)


def filled_cells(row: Row) -> int:
    return sum(map(bool, row))


def ids_recur(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell of this row's text turns up again, as ids do and column names do not."""
    cells = {cell for cell in row if cell and not is_number(cell)}
    return any(not cells.isdisjoint(other) for other in below if other != row)


def names_every_role(row: Row, options: TableOptions) -> bool:
    return all(familiar(row, role) is not None for role in options.required)


def has_known_names(row: Row, below: Sequence[Row], options: TableOptions) -> bool:
    """Whether this row holds the names that were given, or familiar ones."""
    names = {folded(cell) for cell in row}
    if any(name and not name.isdecimal() and folded(name) in names for name in options.named):
        return True
    if len(row) > 1 and all(cell.startswith("#") for cell in row):
        return False  # hashtags
    if names_every_role(row, options):
        # node1 and node2 are as often the ids of a small example.
        stem = re.fullmatch(r"(\w+?)[\W_]?[1aA]", row[0])
        series = stem and re.compile(re.escape(stem[1]) + r"[\W_]?(\d+|[a-zA-Z])")
        return not (series and any(series.fullmatch(c) for r in below for c in r[:2]))
    sure = names & _NEVER_DATA and not options.lists_edges
    return bool(sure) and not ids_recur(row, below) and len(row) >= options.least_width


def _is_text_above_numbers(row: Row, below: Sequence[Row], options: TableOptions) -> bool:
    if not below:
        return False
    counting = [str(n) for n in range(len(row))]
    if row == counting and len(row) > 1:  # pandas numbers the columns that have no names
        worded = any(not any(is_number(c) for r in below for c in r[at : at + 1]) for at in (0, 1))
        numbered_ids = options.least_width > 1 and any(is_number(other[0]) for other in below)
        if (len(row) > 2 and options.least_width == 1) or (worded and not numbered_ids):
            return True
    if row[1:] and only_counts(row) and not is_number(row[0]):
        ids_alike = any(re.fullmatch(r"\D+\d+", cell) for other in below for cell in other[:2])
        if not ids_recur(row, below) and (row[0].startswith("_") or not ids_alike):
            return True
    if not row[0] and len(row) > 1 + options.lists_edges:  # the unnamed index of a data frame
        worded = all(c and not is_number(c) for c in row[1:]) and all(r[0] for r in below)
        if row[1:] == counting[:-1] or (worded and (len(row) > 2 or not ids_recur(row, below))):
            return True
    numeric = [cell for at, cell in enumerate(row) if _is_numeric(below, at)]
    words = [cell for cell in numeric if not (is_number(cell) or is_date(cell))]
    names = [cell for cell in words if folded(cell) not in _MISSING]
    if not names or 2 * len(words) <= len(numeric):
        return False
    return familiar(names, "weight") is not None or not ids_recur(row, below)


def _is_numeric(rows: Sequence[Row], at: int) -> bool:
    """A stray bad cell is for the reader to report; it does not unmake the header."""
    cells = [row[at] for row in rows if at < len(row) and row[at]]
    numbers = sum(is_number(cell) or (at < 2 and is_date(cell)) for cell in cells)
    return numbers > 0 and (numbers == len(cells) or (at > 1 and 2 * numbers >= len(cells)))
