"""Delimited text as a Table."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa

from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, warn_about
from graphreg_cli.io.tables.delimited import ParsedBlock, parse_block
from graphreg_cli.io.tables.delimiters import DELIMITERS
from graphreg_cli.io.tables.layout import Layout, find_layout
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import check_is_text, line_blocks, lines_after, text_lines
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import in_advance


class TextTable(Table):
    def __init__(
        self,
        source: Source,
        options: TableOptions,
        journal: Journal,
        layout: Layout,
        blocks: Iterator[bytes],
        lines_before: int,
    ) -> None:
        """`blocks` are whole lines of data, from any place in the file."""
        reading = Reading(
            role=options.role,
            format="text",
            encoding=options.encoding or "utf-8",
            delimiter=DELIMITERS.get(layout.dialect.delimiter, layout.dialect.delimiter),
            skipped_lines=len(layout.preamble) - (layout.header is not None),
        )
        super().__init__(source, options, journal, reading)
        self.header, self.width, self.sample = layout.header, layout.dialect.width, layout.sample
        self.layout, self._blocks, self._lines_before = layout, blocks, lines_before
        self._places: list[tuple[int, int, range | Ints]] = []
        """For each block: the rows before it, the lines before it, and its rows' lines."""
        self.first_short: int | None = None
        """The line of the first row that has too few cells."""

    def load(self, wanted: Sequence[int]) -> None:
        kept = wanted = sorted(set(wanted))
        if self.header and all(self.header[column].isdecimal() for column in wanted):
            wanted = sorted({0, *wanted})  # else the edge 0,1 would pass for a copy of `,0,1`
        chunks: list[list[pa.Array]] = []
        commented: list[int] = []
        rows, before = 0, self._lines_before
        parse = partial(parse_block, dialect=self.layout.dialect, wanted=wanted)
        parsed = in_advance(parse, self._blocks)
        while True:
            with lines_after(before):
                block = next(parsed, None)
            if block is None:
                break
            commented += [before + line for line in block.commented[:1]]
            if block.short and self.first_short is None:
                self.first_short = before + block.short[0]
            block = self._without_headers(block, wanted, before)
            if len(block.lines):
                self._places.append((rows, before, block.lines))
                chunks.append(block.columns)
            rows, before = rows + len(block.lines), before + block.line_count
        for at, column in enumerate(wanted):
            if column in kept:
                self.columns[column] = pa.chunked_array([part[at] for part in chunks], pa.string())
        if (stated := self.layout.stated_rows) not in (None, rows):
            message = f"the first line counts {stated:,} rows, but {rows:,} were read"
            self.warn("doubtful-row", f"{message}; fetch the file again, or correct the count")
        if commented:
            message = f"line {commented[0]} looks like a row, but was skipped as a comment"
            self.warn("doubtful-comment", f"{message}; to read it, put its first cell in quotes")

    def line(self, row: int) -> int:
        block = bisect_right(self._places, row, key=lambda place: place[0]) - 1
        rows_before, lines_before, lines = self._places[block]
        return lines_before + int(lines[row - rows_before])

    def _without_headers(self, block: ParsedBlock, wanted: list[int], before: int) -> ParsedBlock:
        """Files joined by `cat` repeat their header."""
        if self.header is None or self.options.header:
            return block
        repeats = block.rows_equal_to([self.header[column] for column in wanted])
        if repeats.any():
            line = before + block.lines[int(repeats.argmax())]
            message = f"line {line} repeats the header and was skipped"
            self.warn(
                "repeated-header", f"{message}; {self.options.flag('header')} reads it as data"
            )
        return block.without(repeats)


def open_text(
    source: Source, options: TableOptions, journal: Journal, pieces: Iterator[bytes]
) -> TextTable:
    """A whole file, whose first megabyte settles its layout."""
    blocks, top = line_blocks(pieces), b""
    while len(top) < 1 << 20 and (block := next(blocks, b"")):
        with lines_after(len(top.splitlines())):
            check_is_text(block)
        top += block
    end = top.find(b"\n", 1 << 20) + 1
    warn = partial(warn_about, source, journal)
    layout = find_layout(text_lines(top[: end or None]), options, warn)
    data = chain([top[len("".join(layout.preamble).encode()) :]], blocks)
    return TextTable(source, options, journal, layout, data, len(layout.preamble))
