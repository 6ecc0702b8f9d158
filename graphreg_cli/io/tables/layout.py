"""What the top of a table says about the rest: its delimiter, its header and where data starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from graphreg_cli.errors import InputError
from graphreg_cli.io.tables.delimited import Dialect, Row, is_comment, split_rows, usual
from graphreg_cli.io.tables.delimiters import DELIMITERS, likeliest_delimiter, rival_delimiter
from graphreg_cli.io.tables.header import filled_cells, header_row, names_rows, stated_rows
from graphreg_cli.io.tables.marked_lines import MarkedLines, Warn, is_marked
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime import limits

SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 1 << 17


class NoRowsError(InputError):
    """For the few tables that may be empty."""


@dataclass(frozen=True)
class Layout:
    """Settled once from the top of a file, and then good for any part of it."""

    dialect: Dialect
    preamble: list[str]
    """The lines before the first row of data."""
    header: tuple[str, ...] | None
    sample: list[Row]
    """The first rows of data, none narrower than the table."""
    stated_rows: int | None = None


def find_layout(first_lines: list[str], options: TableOptions, warn: Warn) -> Layout:
    lines, named = list(first_lines), options.delimiter
    if lines and (hint := re.fullmatch(r'"?sep=([\t -!#-~])"?\s*', lines[0])):  # Excel's own
        lines[0], named = "", named or hint[1]
    marked = next((n for n, line in enumerate(lines) if not is_marked(line)), len(lines))
    top = _sampled(lines[marked:]) or _sampled(lines)
    if any(line.count(mark) > 10 * limits.COLUMNS for line in top for mark in DELIMITERS):
        raise _too_wide()  # before the cost of trying each delimiter
    delimiter = named or (likeliest_delimiter(_whole_rows(top), options) if top else ",")
    if top and marked:
        lines[:marked] = MarkedLines(top, delimiter, options).without_comments(lines[:marked], warn)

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
    width = max(usual(map(len, data)), options.least_width)
    header = None
    if at is None:
        if delimiter in "\t " and any(is_number(cell) for row in data for cell in row[2:3]):
            width = max(width, 3)  # so that a missing weight is reported as one
        if not named and (rival := rival_delimiter(top, delimiter, data)):
            chosen, flag = DELIMITERS.get(delimiter, delimiter), options.flag("delimiter")
            message = f"cells were split at each {chosen}, but {DELIMITERS[rival]} fits too"
            warn("doubtful-delimiter", f"{message}; {flag} settles it")
    elif count is not None:
        header = ["id"]
    else:
        header = _names(rows[at], data, width, lines[starts[at] - 1], options, warn)
        width = max(len(header), options.least_width)
        if any(filled_cells(row) == filled_cells(rows[at]) > 1 for row in rows[:at]):
            message = f"the lines above line {starts[at]} were taken for a title and skipped"
            remedy = (
                f"start each with '# ', or, if no line is a header, add {options.no_header_flag}"
            )
            warn("doubtful-header", f"{message}; {remedy}")
    if width > limits.COLUMNS:
        raise _too_wide()
    preamble = first_lines[: starts[first] - 1] if data else first_lines
    names = tuple(_padded(header, width)) if header else None
    sample = [_padded(row, width) for row in data]
    return Layout(Dialect(delimiter, width), preamble, names, sample, count)


def _too_wide() -> InputError:
    cause = f"a line has more than the limit of {limits.COLUMNS:,} columns"
    return InputError(cause, "put each row on a line of its own, or give features as .npy or .npz")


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


def _names(
    header: Row, data: list[Row], width: int, line: str, options: TableOptions, warn: Warn
) -> Row:
    """A name for each column of the data, where the header has too few."""
    firsts = [row[0] for row in data]
    if len(header) + 1 == width and names_rows(header, firsts):
        return ["", *header]
    if not any(any(row[len(header) :]) for row in data) or all(map(is_number, header)):
        return _padded(header, width)  # each row ends with a delimiter, or these are no names
    if len(header) + 1 != width:
        return header
    # R gives its column of row names no heading. But the last column may be the one without.
    if not line.startswith('"'):
        ids_named = options.lists_edges or options.familiar_column(header, "id") is not None
        if len(set(firsts)) < len(firsts) or (ids_named and not all(map(str.isdecimal, firsts))):
            return header
        if (
            ids_named
            and options.header is None
            and all(is_number(row[1]) for row in data if row[1:])
        ):
            message = "the header is one name short, so column 1 was skipped as R's row names"
            remedy = f"{options.flag('header')} confirms that; if not, name the last column"
            warn("doubtful-header", f"{message}; {remedy}")
    return ["", *header]


def _padded(row: Row, width: int) -> Row:
    return [*row, *[""] * (width - len(row))]
