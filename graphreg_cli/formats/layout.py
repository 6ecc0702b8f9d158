"""What the top of a table says about the rest: its delimiter, its header and where data starts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from graphreg_cli import limits
from graphreg_cli.errors import InputError
from graphreg_cli.formats.delimited import SPACES, Dialect, is_comment, split_rows
from graphreg_cli.formats.header import Expected, Row, ids_recur
from graphreg_cli.formats.numbers import is_number

DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
"""In order of preference: the earlier ones are the less likely to occur inside a cell."""

SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 1 << 17
TITLE_ROWS = 20


@dataclass(frozen=True)
class Layout:
    """Settled once from the top of a file, and then good for any part of it."""

    dialect: Dialect
    skip: int
    """The lines before the first row of data."""
    header: tuple[str, ...] | None


@dataclass(frozen=True)
class Survey:
    layout: Layout
    sample: list[Row]
    """The first rows of data, padded to the table's width."""
    doubts: list[tuple[str, str]]
    """Warnings, as code and message."""


def survey(lines: Sequence[str], expected: Expected) -> Survey:
    """Settle the layout from the first lines of a file."""
    marked = next((n for n, line in enumerate(lines) if not _is_marked(line)), len(lines))
    hint = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None  # Excel's own
    if hint and hint[1].isascii():
        lines = ["", *lines[1:]]
    # If every line is marked, the marks belong to ids.
    top = _sampled(lines[marked:]) or _sampled(lines)
    if not top:
        raise InputError("the file holds no rows", "check the command that wrote it")
    named = expected.delimiter or (hint[1] if hint and hint[1].isascii() else None)
    delimiter = named or _likeliest_delimiter(top, expected)

    start = _first_row(lines, marked, delimiter, expected)
    numbered = _rows(lines, start, delimiter)
    rows = [cells for _, cells in numbered]
    if not rows:
        raise InputError("the file holds no rows", "check the command that wrote it")
    at = _header_row(rows, expected)
    header, data = (None, rows) if at is None else (rows[at], rows[at + 1 :])
    width = max(_usual(map(len, data)), expected.least_width)
    if header is None:
        skip = numbered[0][0] - 1
        if any(len(row) > 2 and is_number(row[2]) for row in data) and delimiter in "\t ":
            width = max(width, 3)  # so that a missing weight is reported as one
    else:
        assert at is not None
        header = [header[0].lstrip("#% "), *header[1:]]
        if len(header) + 1 == width and lines[numbered[at][0] - 1].startswith('"'):
            header = ["", *header] if any(row[-1] for row in data) else header  # R's row names
        if any(any(row[len(header) :]) for row in data) or width < len(header):
            width = max(len(header), expected.least_width)
        header = _padded(header, width)
        skip = numbered[at + 1][0] - 1 if data else len(lines)
    if width > limits.COLUMNS:
        cause = f"{width:,} columns are more than the limit of {limits.COLUMNS:,}"
        raise InputError(cause, "check the delimiter, or give features as .npy or .npz")

    doubts = []
    if at and any(_filled(row) == _filled(rows[at]) > 1 for row in rows[:at]):
        message = f"the lines above line {numbered[at][0]} were taken for a title and skipped"
        doubts.append(("doubtful-header", f"{message}; {expected.no_header_flag} reads them"))
    if header is None and not named and (rival := _rival(top, delimiter, data)):
        message = f"cells were split at each {DELIMITERS.get(delimiter, delimiter)}, but {rival}"
        doubts.append(
            ("doubtful-delimiter", f"{message} fits too; {expected.flag('delimiter')} settles it")
        )
    layout = Layout(Dialect(delimiter, width), skip, tuple(header) if header else None)
    return Survey(layout, [_padded(row, width) for row in data], doubts)


def _is_marked(line: str) -> bool:
    return line.lstrip(SPACES)[:1] in ("", "#", "%")


def _sampled(lines: Iterable[str]) -> list[str]:
    """Enough lines to judge by, and few if they are long."""
    sample: list[str] = []
    size = 0
    for line in lines:
        if line.strip(SPACES) and not is_comment(line):
            sample.append(line)
            size += len(line)
        if len(sample) == SAMPLE_ROWS or (size > SAMPLE_CHARACTERS and len(sample) > 4):
            break
    return sample


def _rows(lines: Sequence[str], start: int, delimiter: str) -> list[tuple[int, Row]]:
    """The first rows from `start` on, with their line numbers."""
    # The first line may be a header behind a comment mark.
    first = [line.lstrip("#% ") if is_comment(line) else line for line in lines[start : start + 1]]
    rest = [*first, *lines[start + 1 :]]
    rows = (
        (start + line, cells)
        for line, cells in split_rows(rest, delimiter, lenient=True)
        if any(cells) and not is_comment(rest[line - 1])
    )
    return list(islice(rows, len(_sampled(rest))))


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    return [cells for _, cells in split_rows(lines, delimiter, lenient=True)]


def _likeliest_delimiter(lines: list[str], expected: Expected) -> str:
    candidates = dict.fromkeys(filter(None, [expected.likely_delimiter, *DELIMITERS]))
    tables = {delimiter: _split(lines, delimiter) for delimiter in candidates}
    splitting = [d for d, rows in tables.items() if 2 * sum(len(r) > 1 for r in rows) >= len(rows)]
    for delimiter in splitting:
        rows = tables[delimiter]
        width = _usual(map(len, rows))
        tops = enumerate(rows[:TITLE_ROWS])
        if any(len(r) >= width > 1 and expected.is_named_by(r, rows[n + 1 :]) for n, r in tops):
            return delimiter

    spaced = tables[" "]
    marks = [delimiter for delimiter in splitting if delimiter != " "]
    if not marks:
        # A list of nodes has one column, and its ids may hold spaces.
        numbered = " " in splitting and is_number(spaced[-1][0])
        return " " if expected.least_width > 1 or numbered else "\t"
    best = max(marks, key=lambda delimiter: _regularity(tables[delimiter]))
    if _regularity(spaced) == 1:
        width, last = _usual(map(len, tables[best])), spaced[-1]
        if best == "\t" and (
            (_regularity(tables[best]) < 1 and width == len(last))
            or (width == 2 < len(last) and all(is_number(c) for row in spaced for c in row))
        ):
            return " "  # tabs and spaces, mixed
        commas = [(n, cell) for row in spaced for n, cell in enumerate(row) if "," in cell]
        if best == "," and len(last) > 2 and all(n and is_number(cell) for n, cell in commas):
            return " " if all(n > 1 for n, _ in commas) or len(last) > 3 else best  # decimal commas
    return best


def _regularity(rows: list[Row]) -> float:
    """The share of rows that have the usual number of cells, if that is at least two."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0) / len(rows)


def _rival(lines: list[str], delimiter: str, rows: list[Row]) -> str | None:
    """Another delimiter that leaves no text unexplained, where the chosen one does."""
    if not any(cell and not is_number(cell) for row in rows for cell in row[2:3]):
        return None
    for other, name in DELIMITERS.items():
        split = _split(lines, other)
        if other != delimiter and all(len(row) == 2 for row in split):
            return name
    return None


def _first_row(lines: Sequence[str], marked: int, delimiter: str, expected: Expected) -> int:
    """Where the leading comments end. A marked line that is shaped like the data is kept."""
    body = _split(_sampled(lines[marked:]) or _sampled(lines), delimiter)
    width = _usual(map(len, body))
    numeric = all(is_number(row[0]) for row in body[1:] or body)
    headed = marked < len(lines) and _header_row(body, expected) is not None
    start = marked
    for at in reversed(range(marked)):
        if not lines[at].strip(SPACES):
            continue
        [names] = _split([lines[at].lstrip("#%" + SPACES)], delimiter)
        if start == marked and len(names) == width and expected.is_named_by(names, body):
            if expected.header is not False and not (headed and not expected.header):
                return at
        if marked == len(lines):
            return (
                0
                if not is_comment(lines[0])
                else next(
                    n for n, line in enumerate(lines) if line.strip(SPACES) and not is_comment(line)
                )
            )
        [cells] = _split([lines[at]], delimiter)
        if is_comment(lines[at]) or len(cells) != width:
            break
        if (numeric or headed) and not ids_recur(cells, body) and not is_number(cells[-1]):
            return at if expected.header and not expected.is_named_by(body[0], body[1:]) else start
        start = at
    return start


def _header_row(rows: list[Row], expected: Expected) -> int | None:
    """Which row is the header. Those above it are a title."""
    if expected.header is False:
        return None
    width = _usual(map(_filled, rows[len(rows) // 2 :]))
    for at, row in enumerate(rows[:TITLE_ROWS]):
        above, below = rows[:at], rows[at + 1 :]
        if any(_filled(title) >= max(width, 2) or width == 1 for title in above):
            # Only unmistakable names can be a header under rows that might be data.
            sure = len(expected.roles) > 1 and at < 5 and expected.has_every_role(row)
            if sure and not any(ids_recur(other, below) for other in [*above, row]):
                return at
        elif expected.is_named_by(row, below) and (len(row) > 1 or width == 1):
            return at
    # One cell short is no title: a header may leave its first cell empty.
    narrow = (_filled(row) < max(2, width - 1) <= width for row in rows[:TITLE_ROWS])
    at = next((n for n, is_title in enumerate(narrow) if not is_title), 0)
    for candidate in range(at, min(at + 3, len(rows))):
        if expected.is_text_above_numbers(rows[candidate], rows[candidate + 1 :]):
            return candidate
        if _filled(rows[candidate]) >= width:
            break
    return at if expected.header else None


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _usual(widths: Iterable[int]) -> int:
    return next((width for width, _ in Counter(widths).most_common(1)), 0)


def _padded(row: Row, width: int) -> Row:
    return [*row[:width], *[""] * (width - len(row))]
