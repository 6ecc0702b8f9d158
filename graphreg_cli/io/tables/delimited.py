"""Delimited text into columns of strings, a block of whole lines at a time.

Arrow parses each block that is regular, and `csv` any other, so an odd line slows only its own
block. Every row keeps its line number, and nothing is read twice: a pipe is as good as a file.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from graphreg_cli.errors import InputError
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Ints, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import thread_count

SPACES = " \t\r\n\u00a0\ufeff"
"""Dropped from around a cell. The last is a byte-order mark, which `cat` leaves in mid-file."""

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


@dataclass(frozen=True)
class Piece:
    """The rows of one block. Blank rows and comments are gone."""

    columns: list[pa.Array]
    lines: range | Ints
    """Each row's line, counting from 1 at the start of the block."""
    line_count: int
    commented: Sequence[int] = ()
    """The lines of comments that have as many cells as a row."""


def line_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Cut a stream at line ends. A line past the limit ends it, for `parse_block` to refuse."""
    rest = b""
    for piece in pieces:
        data = rest + piece
        if len(data) > limits.LINE_BYTES and not re.search(rb"[\r\n]", data[: limits.LINE_BYTES]):
            yield data[: limits.LINE_BYTES + 1]
            return
        cut = _after_line_end(data, len(data) - data.endswith(b"\r"))
        if b'"' in data:
            cut = _outside_quotes(data, cut)
        if cut:
            yield data[:cut]
        rest = data[cut:]
    if rest:
        yield rest


def _after_line_end(data: bytes, before: int) -> int:
    feed = data.rfind(b"\n", 0, before)
    return max(feed, data.rfind(b"\r", feed + 1, before)) + 1


def _outside_quotes(data: bytes, cut: int) -> int:
    """Step back from a line end inside a quoted cell. A stray quote long ago moves nothing."""
    earlier, quotes = cut, data.count(b'"', 0, cut)
    while quotes % 2 and cut - earlier < 1 << 16:
        start = _after_line_end(data, data.rfind(b'"', 0, earlier))
        earlier, quotes = start, quotes - data.count(b'"', start, earlier)
    return earlier if cut - earlier < 1 << 16 else cut


def parse_blocks(
    blocks: Iterable[bytes], dialect: Dialect, wanted: Sequence[int], lines_before: int
) -> Iterator[tuple[int, Piece]]:
    """Each block's rows, after how many lines. Threads parse while this one reads ahead."""
    pending: deque[Future[Piece]] = deque()

    def finished(backlog: int) -> Iterator[tuple[int, Piece]]:
        nonlocal lines_before
        while len(pending) > backlog:
            with lines_after(lines_before):
                piece = pending.popleft().result()
            yield lines_before, piece
            lines_before += piece.line_count

    with ThreadPoolExecutor(thread_count()) as pool:
        for block in blocks:
            pending.append(pool.submit(parse_block, block, dialect, wanted))
            yield from finished(backlog=thread_count())
        yield from finished(backlog=0)


@contextmanager
def lines_after(before: int) -> Iterator[None]:
    """Turn the line in a block's error into the line in the file."""
    try:
        yield
    except InputError as error:
        error.line = before + (error.line or 1)
        raise


def parse_block(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> Piece:
    """The wanted columns of some whole lines of UTF-8."""
    check_is_text(block)
    piece = _parse_regular(block, dialect, wanted) or _parse_awkward(block, dialect, wanted)
    blank = np.ones(len(piece.lines), bool)
    for column in piece.columns:
        blank &= to_numpy(pc.binary_length(column)) == 0
        if not blank.any():
            return piece
    columns = [column.filter(to_arrow(~blank)) for column in piece.columns]
    lines = piece.lines
    kept = np.flatnonzero(~blank) + 1 if isinstance(lines, range) else lines[~blank]
    return replace(piece, columns=columns, lines=kept)


def check_is_text(block: bytes) -> None:
    if (at := block.find(b"\0")) >= 0:
        raise _not_utf8(block, at)
    if len(block) > limits.LINE_BYTES and not re.search(rb"[\r\n]", block[: limits.LINE_BYTES]):
        cause = f"the line is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
        raise InputError(cause, "put each row on a line of its own", line=1)


def text_lines(block: bytes) -> list[str]:
    """The lines with their ends. Unlike `str.splitlines`, only CR and LF end a line."""
    return io.StringIO(decoded(block), newline="").readlines()


def decoded(block: bytes) -> str:
    try:
        return block.decode()
    except UnicodeDecodeError as error:
        raise _not_utf8(block, error.start) from error


def _not_utf8(block: bytes, at: int) -> InputError:
    remedy = "save it as UTF-8, or name its encoding: --encoding cp1252 or utf-16, say"
    return InputError("this is not UTF-8 text", remedy, line=len(block[: at + 1].splitlines()))


def _parse_regular(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> Piece | None:
    """Arrow's reading, where it is sure to agree with `_parse_awkward`: one row a line."""
    delimiter = dialect.delimiter
    if delimiter == " ":
        spaced, block = block, _single_spaced(block)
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
                column_types=dict.fromkeys(chosen, pa.string()), include_columns=chosen
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [c.chunk(0) if c.num_chunks == 1 else pa.concat_arrays(c.chunks) for c in table]
    if any(space.encode()[:1] in block for space in set(SPACES) - {delimiter, "\r", "\n"}) or (
        b'"' in block
    ):
        columns = [pc.utf8_trim(column, SPACES) for column in columns]
    return Piece(columns, range(1, len(table) + 1), len(table))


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


def _parse_awkward(block: bytes, dialect: Dialect, wanted: Sequence[int]) -> Piece:
    lines = text_lines(block)
    numbers: list[int] = []
    commented = []
    columns: list[list[str]] = [[] for _ in wanted]
    for line, cells in split_rows(lines, dialect.delimiter):
        if is_comment(lines[line - 1]):
            if len(cells) == dialect.width > 1 and dialect.delimiter != " ":
                commented.append(line)
            continue
        if not any(cells):
            continue
        spare = [cell for cell in cells[dialect.width :] if cell]
        if spare and not re.match(_COMMENT, spare[0]):
            cause = f"the row has {len(cells)} cells where {dialect.width} are expected"
            remedy = "put quotes around a cell that holds the delimiter, or name the --delimiter"
            raise InputError(cause, remedy, line=line)
        numbers.append(line)
        for column, position in zip(columns, wanted, strict=True):
            column.append(cells[position] if position < len(cells) else "")
    arrays = [texts(column).cast(pa.string()) for column in columns]
    return Piece(arrays, np.array(numbers, np.int64), len(lines), commented)


def is_comment(line: str) -> bool:
    """`# note` is a comment anywhere. `#tag` may be an id."""
    return bool(re.match(_COMMENT, line.lstrip(" \t\ufeff")))


def split_rows(
    lines: Sequence[str], delimiter: str, lenient: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and trimmed cells. `lenient` takes a stray quote as text."""
    at = 0
    while at < len(lines):
        line, taken = lines[at], 1
        cells = None
        if '"' in line and not is_comment(line):
            cells, taken = _quoted_row(lines, at, delimiter)
            # Tab- and space-separated files are seldom quoted, so there a quote may be just text.
            if cells is None and not lenient and delimiter not in "\t ":
                cause = "a quote is not closed, or text follows the closing quote"
                raise InputError(cause, 'write a quote inside a quoted cell as ""', line=at + 1)
        if cells is None:
            cells = re.split("[ \t]+", line.strip(" \t\r\n")) if delimiter == " " else None
            cells = cells or line.split(delimiter)
        yield at + 1, [cell.strip(SPACES) for cell in cells]
        at += taken


def _quoted_row(lines: Sequence[str], at: int, delimiter: str) -> tuple[list[str] | None, int]:
    """The row that starts on this line, and how many lines it takes."""
    first = lines[at].lstrip("\ufeff")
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
