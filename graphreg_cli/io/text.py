"""A stream of UTF-8 as blocks of whole lines, and what makes one not text."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from graphreg_cli.errors import InputError
from graphreg_cli.runtime import limits

BYTE_ORDER_MARK = "\ufeff"
"""`Source` drops it from the start of a file. Where `cat` leaves one further on, it is a space."""
SPACES = " \t\r\n\u00a0" + BYTE_ORDER_MARK
"""Dropped from around a cell."""


def line_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Cut a stream at line ends. A line past the limit ends it, for `check_is_text` to refuse."""
    rest = b""
    for piece in pieces:
        data = rest + piece
        if _starts_too_long(data):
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


def _starts_too_long(data: bytes) -> bool:
    return len(data) > limits.LINE_BYTES and not re.search(rb"[\r\n]", data[: limits.LINE_BYTES])


def _after_line_end(data: bytes, before: int) -> int:
    feed = data.rfind(b"\n", 0, before)
    return max(feed, data.rfind(b"\r", feed + 1, before)) + 1


def _outside_quotes(data: bytes, cut: int) -> int:
    """Step back from a line end inside a quoted cell. A stray quote long ago moves nothing."""
    earlier = cut
    quotes = data.count(b'"', 0, cut)
    while quotes % 2 and cut - earlier < 1 << 16:
        start = _after_line_end(data, data.rfind(b'"', 0, earlier))
        earlier, quotes = start, quotes - data.count(b'"', start, earlier)
    return earlier if cut - earlier < 1 << 16 else cut


@contextmanager
def lines_after(before: int) -> Iterator[None]:
    """Turn the line in a block's error into the line in the file."""
    try:
        yield
    except InputError as error:
        error.line = error.line and before + error.line
        raise


def check_is_text(block: bytes) -> None:
    if (at := block.find(b"\0")) >= 0:
        raise _not_utf8(block, at)
    if _starts_too_long(block):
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
    line = len(block[: at + 1].splitlines())
    is_wide = block.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide and re.search(rb"[\x01-\x08\x0e-\x19]|\0{4}", block[max(0, at - 99) : at + 999]):
        cause = "this is binary data: a damaged file, or one of a kind that is not read"
        return InputError(cause, "fetch it again, or export its data as CSV", line=line)
    # --encoding for a label file alone would garble the ids of a graph that is in UTF-8.
    remedy = (
        "save it as UTF-8, or name its encoding: --encoding cp1252 or utf-16, say, for all the"
        " files, or --labels-encoding for a file of labels alone"
    )
    return InputError("this is not UTF-8 text", remedy, line=line)
