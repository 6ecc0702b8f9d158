"""Which character separates a table's cells, judged from its first lines."""

from collections import Counter
from collections.abc import Sequence

from graphreg_cli.io.tables.delimited import Row, split, usual
from graphreg_cli.io.tables.header import TITLE_ROWS, has_known_names
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import TableOptions

DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
"""In order of preference: the earlier ones are the less likely to occur inside a cell."""


def likeliest_delimiter(lines: Sequence[str], options: TableOptions) -> str:
    """The one that reveals a familiar header; else the one that splits most regularly."""
    candidates = dict.fromkeys(filter(None, [options.likely_delimiter, *DELIMITERS]))
    tables = {delimiter: split(lines, delimiter) for delimiter in candidates}
    # Headings such as `From Account` hold familiar words, but a mark on every line parts them.
    is_marked = any(_regularity(rows) == 1 for mark, rows in tables.items() if mark != " ")
    for delimiter, rows in tables.items():
        width = usual(map(len, rows[len(rows) // 2 :]))
        for at, row in enumerate(rows[:TITLE_ROWS]):
            fits = len(row) >= width > 1 and (delimiter != " " or not (at or is_marked))
            if fits and has_known_names(row, rows[at + 1 :], options):
                return delimiter

    spaced = tables.pop(" ")
    marks = [d for d, rows in tables.items() if 2 * sum(len(r) > 1 for r in rows) >= len(rows)]
    if not marks:
        # A list of nodes may have one column, and its ids may hold spaces.
        numbered = 2 * _regularity(spaced) >= 1 and any(map(is_number, spaced[-1][0::2]))
        return " " if options.least_width > 1 or numbered else "\t"
    best = max(marks, key=lambda delimiter: _regularity(tables[delimiter]))
    if _regularity(spaced) == 1 and _spaces_fit_better(spaced, best, tables[best]):
        return " "
    return best


def rival_delimiter(lines: Sequence[str], delimiter: str, rows: list[Row]) -> str | None:
    """Another that splits every line in two, where the chosen one leaves text unexplained."""
    if not any(cell and not is_number(cell) for row in rows for cell in row[2:3]):
        return None
    others = (other for other in DELIMITERS if other != delimiter)
    return next((d for d in others if all(len(row) == 2 for row in split(lines, d))), None)


def _regularity(rows: list[Row]) -> float:
    """The share of rows that have the usual number of cells, if that is at least two."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) / len(rows)


def _spaces_fit_better(spaced: list[Row], mark: str, marked: list[Row]) -> bool:
    width = usual(map(len, marked))
    spaced_width = len(spaced[0])
    if mark == "\t":  # tabs and spaces, mixed
        numbers = all(is_number(cell) for row in spaced for cell in row)
        uneven = _regularity(marked) < 1 and width == spaced_width
        return uneven or (numbers and width == 2 < spaced_width)
    commas = [(at, cell) for row in spaced for at, cell in enumerate(row) if mark in cell]
    first_number = 2 if spaced_width == 3 else 1
    decimal = all(at >= first_number and is_number(cell) for at, cell in commas)
    return mark == "," and spaced_width > 2 and decimal
