"""What the top of a table says about the rest: its delimiter, its header and where data starts."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from graphreg_cli.errors import InputError
from graphreg_cli.io.tables.delimited import SPACES, Dialect, is_comment, split_rows
from graphreg_cli.io.tables.delimiters import (
    DELIMITERS,
    likeliest_delimiter,
    rival_delimiter,
    split,
    usual,
)
from graphreg_cli.io.tables.header import TITLE_ROWS, Expected, Row, ids_recur
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.runtime import limits

SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 1 << 17

Warn = Callable[[str, str], None]


@dataclass(frozen=True)
class Layout:
    """Settled once from the top of a file, and then good for any part of it."""

    dialect: Dialect
    skip: int
    """The lines before the first row of data."""
    header: tuple[str, ...] | None


def survey(lines: Sequence[str], expected: Expected, warn: Warn) -> tuple[Layout, list[Row]]:
    """The layout, and the first rows of data, from the first lines of a file."""
    lines, named = list(lines), expected.delimiter
    if lines and (hint := re.fullmatch(r'"?sep=([\t -!#-~])"?\s*', lines[0])):  # Excel's own
        lines[0], named = "", named or hint[1]
    marked = next((n for n, line in enumerate(lines) if not _is_marked(line)), len(lines))
    top = _sampled(lines[marked:]) or _sampled(lines)
    if any(line.count(mark) > 10 * limits.COLUMNS for line in top for mark in DELIMITERS):
        raise _too_wide()  # before the cost of trying each delimiter
    delimiter = named or (likeliest_delimiter(top, expected) if top else ",")
    lines[:marked] = _without_comments(lines[:marked], top, delimiter, expected, warn)

    every_row = split_rows(lines, delimiter, lenient=True)
    filled = ((n, row) for n, row in every_row if any(row) and not is_comment(lines[n - 1]))
    numbered = list(islice(filled, len(_sampled(lines))))
    if not numbered:
        raise InputError("the file holds no rows", "check the command that wrote it")
    starts, rows = [line for line, _ in numbered], [row for _, row in numbered]
    at = _header_row(rows, expected)
    first = 0 if at is None else at + 1
    data = rows[first:]
    width = max(usual(map(len, data)), expected.least_width)
    header = None
    if at is None:
        if delimiter in "\t " and any(is_number(cell) for row in data for cell in row[2:3]):
            width = max(width, 3)  # so that a missing weight is reported as one
        if not named and (rival := rival_delimiter(top, delimiter, data)):
            chosen, flag = DELIMITERS.get(delimiter, delimiter), expected.flag("delimiter")
            message = f"cells were split at each {chosen}, but {DELIMITERS[rival]} fits too"
            warn("doubtful-delimiter", f"{message}; {flag} settles it")
    else:
        header = _names(rows[at], data, width, quoted=lines[starts[at] - 1].startswith('"'))
        width = max(len(header), expected.least_width)
        if any(_filled(row) == _filled(rows[at]) > 1 for row in rows[:at]):
            message = f"the lines above line {starts[at]} were taken for a title and skipped"
            warn("doubtful-header", f"{message}; {expected.no_header_flag} reads them")
    if width > limits.COLUMNS:
        raise _too_wide()
    skip = starts[first] - 1 if data else len(lines)
    layout = Layout(
        Dialect(delimiter, width), skip, tuple(_padded(header, width)) if header else None
    )
    return layout, [_padded(row, width) for row in data]


def _too_wide() -> InputError:
    cause = f"a line has more than the limit of {limits.COLUMNS:,} columns"
    return InputError(cause, "put each row on a line of its own, or give features as .npy or .npz")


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


def _without_comments(
    marked: list[str], top: list[str], delimiter: str, expected: Expected, warn: Warn
) -> list[str]:
    """The leading lines that start with # or %: comments are blanked, and a header is unmarked."""
    body = split(top, delimiter)
    if not body:
        return marked
    width = usual(map(len, body))
    tagged = any(_is_marked(cell) for row in body for cell in row if cell)
    headed = not _is_marked(top[0]) and _header_row(body, expected) is not None
    named = headed and any(expected.is_named_by(row, body[1:]) for row in body[:1])
    numeric = all(is_number(cell) for row in body for cell in row[:2])
    kept = [""] * len(marked)
    for at in reversed(range(len(marked))):
        bare = marked[at].lstrip("#%" + SPACES)
        [names], [cells] = split([bare], delimiter), split([marked[at]], delimiter)
        fits = len(cells) == width and not is_comment(marked[at])
        if len(names) == width and bare and not named and expected.header is not False:
            is_id = tagged and (ids_recur(cells, body) or not expected.has_every_role(names))
            is_id = is_id or any(_is_marked(cell) for cell in cells[1:] if cell)
            forced = expected.header and fits and numeric
            if forced or (not is_id and not headed and expected.is_named_by(names, body)):
                kept[at] = bare
                break
        if fits and not headed and (tagged or not numeric or expected.header is False):
            kept[at] = marked[at]
        elif fits and not headed and is_number(cells[-1]):
            message = f"line {at + 1} looks like a row, but was skipped as a comment"
            warn("doubtful-comment", f"{message}; {expected.no_header_flag} reads it")
    return kept


def _header_row(rows: list[Row], expected: Expected) -> int | None:
    """Which row is the header. Those above it are a title."""
    if expected.header is False:
        return None
    width = usual(map(_filled, rows[len(rows) // 2 :]))
    for at, row in enumerate(rows[:TITLE_ROWS]):
        above, below = rows[:at], rows[at + 1 :]
        if any(_filled(title) >= max(width, 2) or width == 1 for title in above):
            # Only a full set of familiar names can be a header under rows that might be data.
            sure = len(expected.roles) > 1 and at < 6 and expected.has_every_role(row)
            if sure and not any(ids_recur(other, below) for other in [*above, row]):
                return at
        elif expected.is_named_by(row, below) and (any(row[1:]) or width == 1):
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


def _names(header: Row, data: list[Row], width: int, quoted: bool) -> Row:
    """A name for each column of the data, where the header has too few."""
    if not any(any(row[len(header) :]) for row in data):
        return _padded(header, max(width, len(header)))  # each row ends with a delimiter
    if quoted and len(header) + 1 == width:
        return ["", *header]  # R gives its column of row names no heading
    return header


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _padded(row: Row, width: int) -> Row:
    return [*row[:width], *[""] * (width - len(row))]
