"""What the top of a table says about the rest: its delimiter, its header and where data starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from graphreg_cli.errors import InputError
from graphreg_cli.io.tables.delimited import (
    SAMPLE_ROWS,
    Dialect,
    Row,
    is_comment,
    split,
    split_rows,
    usual,
)
from graphreg_cli.io.tables.delimiters import DELIMITERS, likeliest_delimiter, rival_delimiter
from graphreg_cli.io.tables.header import has_known_names, header_row, names_rows, stated_rows
from graphreg_cli.io.tables.headings import familiar
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime import limits

SAMPLE_CHARACTERS = 1 << 17


class NoRowsError(InputError):
    """For the few tables that may be empty."""


@dataclass(frozen=True)
class Layout:
    """Settled once from the top of a file, and then good for any part of it."""

    dialect: Dialect
    preamble: list[str]
    """The lines before the first row of data."""
    names: Row
    headed: bool
    guessed: bool
    sample: list[Row]
    """The first rows of data, none narrower than the table."""
    stated_rows: int | None
    doubt: tuple[str, str] | None
    """A code and a message, if another layout fits too."""


def find_layout(first_lines: list[str], options: TableOptions) -> Layout:
    lines = list(first_lines)
    named = options.delimiter
    doubt = None
    if lines and (hint := re.fullmatch(r'"?sep=([\t -!#-~])"?\s*', lines[0])):  # Excel's own
        lines[0] = ""
        named = named or hint[1]
    marked = next((n for n, line in enumerate(lines) if not _is_marked(line)), len(lines))
    top = _sampled(lines[marked:]) or _sampled(lines)
    _check_width(max((line.count(mark) for line in top for mark in DELIMITERS), default=0) // 10)
    delimiter = named or (likeliest_delimiter(_whole_rows(top), options) if top else ",")
    if top and marked:
        lines[:marked] = _without_comments(lines[:marked], top, delimiter, options)

    every_row = split_rows(lines, delimiter, lenient=True)
    filled = ((n, row) for n, row in every_row if any(row) and not is_comment(lines[n - 1]))
    numbered = list(islice(filled, len(_sampled(lines))))
    if not numbered:
        raise NoRowsError("the file holds no rows", "check the command that wrote it")
    starts, rows = [line for line, _ in numbered], [row for _, row in numbered]
    count = stated_rows(rows, options)
    at = header_row(rows, options) if count is None else 0
    first = 0 if at is None else at + 1
    data = rows[first:]
    names = [] if at is None else rows[at] if count is None else ["id"]
    width = max(usual(map(len, data)), options.least_width)
    if at is None:
        if delimiter in "\t " and any(is_number(cell) for row in data for cell in row[2:3]):
            width = max(width, 3)  # so that a missing weight is reported as one
        if not named and (rival := rival_delimiter(top, delimiter, data)):
            both = f"at each {DELIMITERS.get(delimiter, delimiter)} or at each {DELIMITERS[rival]}"
            doubt = "doubtful-delimiter", f"cells may end {both}; give {options.flag('delimiter')}"
    elif count is None and any(any(row[len(names) :]) for row in data):
        # R gives its column of row names no heading. But the last column may be the one without.
        if len(names) + 1 == width and _has_row_names(names, data, lines[starts[at] - 1], options):
            names = ["", *names]
        if not all(map(is_number, names)):
            width = max(len(names), options.least_width)
    _check_width(width := max(width, len(names)))
    return Layout(
        Dialect(delimiter, width, vectors=options.role == "features" and delimiter == " "),
        first_lines[: starts[first] - 1] if data else first_lines,
        _padded(names, width),
        at is not None,
        (options.header is None or bool(at))
        and not (count or has_known_names(names, data, options)),
        [_padded(row, width) for row in data],
        count,
        doubt,
    )


def _check_width(width: int) -> None:
    if width > limits.COLUMNS:
        cause = f"a line has more than the limit of {limits.COLUMNS:,} columns"
        raise InputError(cause, "put each row on a line of its own, or give features as .npy")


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


def _whole_rows(top: list[str]) -> list[str]:
    """Without a quoted cell that runs on past the sample, whose lines are not rows."""
    last = max((at for at, line in enumerate(top) if '"' in line), default=0)
    opens = top[last].count('"') % 2 and re.search('(^|[,;|])"[^,;|]', top[last])
    return top[:last] if last and opens and sum(line.count('"') for line in top) % 2 else top


def _is_marked(line: str) -> bool:
    return line.lstrip(SPACES)[:1] in ("", "#", "%")


def _without_comments(
    lines: list[str], below: list[str], delimiter: str, options: TableOptions
) -> list[str]:
    """A line at the top that starts with # or % is a comment, the header, or a row like `#a,b`.

    Comments are blanked, and a header loses its mark. All above a header is a comment.
    """
    rows = split(below, delimiter)
    kept = [""] * len(lines)
    header_follows = not _is_marked(below[0]) and header_row(rows, options) is not None
    numbered = all(is_number(cell) for row in rows for cell in row[:2])
    for at, line in reversed([*enumerate(lines)]):
        bare = line.lstrip("#%" + SPACES)
        cells, names = split([line, bare], delimiter)
        if header_follows or not bare or len(names) != usual(map(len, rows)):
            continue
        is_tag = any(cells[0] in row for row in rows) or any(
            map(_is_marked, filter(None, cells[1:]))
        )
        is_named = has_known_names(names, rows, options) and not is_tag
        if options.header is not False and (is_named or (options.header and numbered)):
            kept[at] = bare
            break
        if not is_comment(line) and (not numbered or options.header is False):
            kept[at] = line
    return kept


def _has_row_names(names: Row, data: list[Row], line: str, options: TableOptions) -> bool:
    firsts = [row[0] for row in data]
    if names_rows(names, firsts) or line.startswith('"'):
        return True
    ids_named = options.lists_edges or familiar(names, "id") is not None
    distinct = len({*firsts}) == len(firsts) and not all(map(is_number, names))
    return distinct and (not ids_named or all(map(str.isdecimal, firsts)))


def _padded(row: Row, width: int) -> Row:
    return [*row, *[""] * (width - len(row))]
