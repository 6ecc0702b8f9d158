"""Delimited text into columns of strings, a block of whole lines at a time.

Arrow parses each block that is regular, and `csv` any other, so an odd line slows only its own
block. Every row keeps its line number, and nothing is read twice: a pipe is as good as a file.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from graphreg_cli.errors import InputError
from graphreg_cli.io.formulas import unescaped
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.text import BYTE_ORDER_MARK, SPACES, check_is_text, text_lines
from graphreg_cli.io.typed import string, strings
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Ints, Mask, to_arrow, to_numpy

Row: TypeAlias = list[str]

SAMPLE_ROWS = 200
"""This many rows show a table's layout."""
_COMMENT = r"[#%]+( |\r|\n|$)"
_COMMENT_LINE = r"(^|[\r\n])([ \t]|\xef\xbb\xbf)*" + _COMMENT

csv.field_size_limit(limits.LINE_BYTES)


@dataclass(frozen=True)
class Dialect:
    """All that is needed to parse any run of a file's data lines."""

    delimiter: str
    """A space stands for any run of spaces and tabs."""
    width: int
    """The cells in a row. A shorter row is padded; a longer one is bad input."""
    vectors: bool = False
    """Whether rows are a word and its numbers, as in word2vec's format. The word may be # or %."""


@dataclass(frozen=True)
class ParsedBlock:
    """The rows of one block. Blank rows and comments are gone."""

    columns: list[pa.Array]
    lines: range | Ints
    """Each row's line, counting from 1 at the start of the block."""
    line_count: int
    commented: Sequence[int] = ()
    """The lines of comments that have as many cells as a row."""
    short: Sequence[int] = ()
    """The lines of rows that were padded."""

    def rows_equal_to(self, row: Row) -> Mask:
        equal = np.ones(len(self.lines), bool)
        for column, cell in zip(self.columns, row, strict=True):
            if equal.any():
                equal &= to_numpy(pc.equal(column, string(cell)))
        return equal

    def without(self, rows: Mask) -> "ParsedBlock":
        if not rows.any():
            return self
        columns = [column.filter(to_arrow(~rows)) for column in self.columns]
        lines = np.flatnonzero(~rows) + 1 if isinstance(self.lines, range) else self.lines[~rows]
        return replace(self, columns=columns, lines=lines)


def parse_block(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> ParsedBlock:
    """The wanted columns of some whole lines of UTF-8."""
    check_is_text(block)
    parsed = _parse_regular(block, dialect, wanted) or _parse_awkward(block, dialect, wanted)
    if b"'" in block:
        parsed = replace(parsed, columns=[*map(unescaped, parsed.columns)])
    return parsed.without(parsed.rows_equal_to([""] * len(wanted)))


def _parse_regular(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> ParsedBlock | None:
    """Arrow's reading, where it is sure to agree with `_parse_awkward`: one row a line."""
    delimiter = dialect.delimiter
    if delimiter == " ":
        spaced = block
        block = _single_spaced(block)
        if b'"' in block and block != spaced:
            return None
    if (b"#" in block or b"%" in block) and _matches(block, _COMMENT_LINE):
        return None
    if b'"' in block:
        gap = rf"\x{ord(delimiter):02x}"
        cell = rf'("([^"\r\n]|"")*"| *([^" \xef\r\n{gap}][^\r\n{gap}]*)?)'
        if not _matches(block, rf"^({cell}[\r\n{gap}])*{cell}$"):
            return None
    names = [str(column) for column in range(dialect.width)]
    chosen = [names[column] for column in wanted]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(chosen, pa.string()),
                include_columns=chosen,
                check_utf8=not block.isascii(),
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [c.chunk(0) if c.num_chunks == 1 else pa.concat_arrays(c.chunks) for c in table]
    if any(space.encode()[:1] in block for space in set(SPACES) - {delimiter, "\r", "\n"}) or (
        b'"' in block
    ):
        columns = [pc.utf8_trim(column, SPACES) for column in columns]
    return ParsedBlock(columns, range(1, len(table) + 1), len(table))


def _matches(block: bytes, pattern: str) -> bool:
    """Arrow's regular expressions take linear time, and let other threads run."""
    buffers = [None, pa.py_buffer(np.array([0, len(block)], np.int64)), pa.py_buffer(block)]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _single_spaced(block: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    data = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    for neighbour in (slice(2, None), slice(None, -2)):
        gap = np.pad((data == 32) | (data == 10) | (data == 13), 1, constant_values=True)
        spare = (data == 32) & gap[neighbour]
        data = data[~spare] if spare.any() else data
    return data.tobytes()


def _parse_awkward(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> ParsedBlock:
    lines = text_lines(block)
    numbers: list[int] = []
    commented, short = [], []
    columns: list[list[str]] = [[] for _ in wanted]
    for line, cells in split_rows(lines, dialect.delimiter):
        is_vector = dialect.vectors and len(cells) == dialect.width and is_number(cells[-1])
        if is_comment(lines[line - 1]) and not (is_vector and is_number(cells[len(cells) > 1])):
            if len(cells) == dialect.width > 1 and dialect.delimiter != " ":
                commented.append(line)
            continue
        if not any(cells):
            continue
        spare = [cell for cell in cells[dialect.width :] if cell]
        if spare and not re.match(_COMMENT, spare[0]):
            cause = f"the row has {len(cells)} cells where {dialect.width} are expected"
            remedy = (
                "put quotes around a cell that holds the delimiter, give each column a name in"
                " the header, or name the --delimiter"
            )
            raise InputError(cause, remedy, line=line)
        numbers.append(line)
        short += [line] * (len(cells) < dialect.width)
        for column, position in zip(columns, wanted, strict=True):
            column.append(cells[position] if position < len(cells) else "")
    arrays = [strings(column) for column in columns]
    return ParsedBlock(arrays, np.array(numbers, np.int64), len(lines), commented, short)


def is_comment(line: str) -> bool:
    """`# note` is a comment anywhere. `#tag` may be an id."""
    return bool(re.match(_COMMENT, line.lstrip(" \t" + BYTE_ORDER_MARK)))


def split_rows(
    lines: Sequence[str], delimiter: str, lenient: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each row's first line number and trimmed cells. `lenient` takes a stray quote as text."""
    at = 0
    while at < len(lines):
        line = lines[at]
        taken = 1
        cells = None
        if '"' in line and not is_comment(line):
            cells, taken = _quoted_row(lines, at, delimiter)
            # Tab- and space-separated files are seldom quoted, so there a quote may be just text.
            if cells is None and not lenient and delimiter not in "\t ":
                cause = "a quote is not closed, or text follows the closing quote"
                remedy = 'write a quote inside a quoted cell as ""'
                if len(lines) > (end := at + limits.CELL_LINES) and _is_open(lines[at:end]):
                    cause = f"a quoted cell runs on past the limit of {limits.CELL_LINES:,} lines"
                    remedy = "close its quote; or shorten it, or save the table as Parquet"
                raise InputError(cause, remedy, line=at + 1)
        if cells is None:
            cells = re.split("[ \t]+", line.strip(" \t\r\n")) if delimiter == " " else None
            cells = cells or line.split(delimiter)
        yield at + 1, [cell.strip(SPACES) for cell in cells]
        at += taken


def _is_open(lines: Sequence[str]) -> bool:
    """Whether no later line closes a quote that the first leaves open."""
    return lines[0].count('"') % 2 == 1 and '"' not in "".join(lines[1:]).replace('""', "")


def split(lines: Sequence[str], delimiter: str) -> list[Row]:
    return [cells for _, cells in split_rows(lines, delimiter, lenient=True)]


def usual(widths: Iterable[int]) -> int:
    return next((width for width, _ in Counter(widths).most_common(1)), 0)


def _quoted_row(lines: Sequence[str], at: int, delimiter: str) -> tuple[Row | None, int]:
    """The row that starts on this line, and how many lines it takes."""
    first = lines[at].lstrip(BYTE_ORDER_MARK)
    if delimiter == " ":
        first = first.replace("\t", " ").strip(" \r\n")
    tight = re.sub(f'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', first)
    end = at + 1 if delimiter == " " else min(len(lines), at + limits.CELL_LINES)
    for start in (first, tight):
        following = (lines[n] if n > at else start for n in range(at, end))
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            continue
        # Two stray quotes in a tab-separated file must not swallow the rows between them.
        if not (delimiter == "\t" and reader.line_num > 1 and "\t" in "".join(cells)):
            return cells, reader.line_num
    return None, 1
