"""Delimited text as a Table."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from graphreg_cli.io.source import Source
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
        title: str,
        options: TableOptions,
        journal: Journal,
        layout: Layout,
        blocks: Iterator[bytes],
        lines_before: int,
    ) -> None:
        """`blocks` are whole lines of data, from any place in the file."""
        super().__init__(title, options, journal, "text")
        self.layout, self._blocks, self._lines_before = layout, blocks, lines_before
        self.names = [*layout.names]
        self.headed = layout.headed
        self.guessed = layout.guessed
        self.sample, delimiter = layout.sample, layout.dialect.delimiter
        self.about = replace(
            self.about,
            encoding=options.encoding or "utf-8",
            delimiter=DELIMITERS.get(delimiter, delimiter),
            skipped_lines=len(layout.preamble) - layout.headed,
        )

    def load(self, wanted: Sequence[int]) -> None:
        blocks: list[ParsedBlock] = []
        places: list[tuple[int, int, range | Ints]] = []
        """For each block: the rows before it, the lines before it, and its rows' lines."""
        rows = 0
        before = self._lines_before
        short = list[int]()
        commented = list[int]()
        parse = partial(parse_block, dialect=self.layout.dialect, wanted=wanted)
        parsed = in_advance(parse, self._blocks)
        while True:
            with lines_after(before):
                if (block := next(parsed, None)) is None:
                    break
            commented += [before + line for line in block.commented]
            short += [before + line for line in block.short]
            blocks.append(block := self._without_headers(block, wanted, before))
            places.append((rows, before, block.lines))
            rows = rows + len(block.lines)
            before = before + block.line_count
        for at, column in enumerate(wanted):
            self.columns[column] = pa.chunked_array([b.columns[at] for b in blocks], pa.string())

        def line(row: int) -> int:
            rows, before, lines = places[bisect_right(places, row, key=lambda p: p[0]) - 1]
            return before + int(lines[row - rows])

        self.line, self.short = line, short
        if (stated := self.layout.stated_rows) not in (None, rows):
            message = f"the first line counts {stated:,} rows, but {rows:,} were read"
            self.warn("doubtful-row", f"{message}; fetch the file again, or correct the count")
        if commented:
            message = f"line {commented[0]} was skipped as a comment"
            self.hint(f"{message}; if it is a row, put its first cell in quotes")

    def _without_headers(
        self, block: ParsedBlock, wanted: Sequence[int], before: int
    ) -> ParsedBlock:
        """Files joined by `cat` repeat their header. The edge 0,1 is no copy of `,0,1`."""
        names = [self.names[column] for column in wanted]
        if not self.headed or self.options.header or all(map(str.isdecimal, names)):
            return block
        if (repeats := block.rows_equal_to(names)).any():
            line = before + block.lines[int(repeats.argmax())]
            remedy = f"{self.options.flag('header')} reads it as data"
            self.warn(
                "repeated-header", f"line {line} repeats the header and was skipped; {remedy}"
            )
        return block.without(repeats)


def open_text(source: Source, options: TableOptions, journal: Journal) -> TextTable:
    """A whole file, whose first megabyte settles its layout."""
    blocks = line_blocks(source.utf8(options.encoding))
    top = b""
    while len(top) < 1 << 20 and (block := next(blocks, b"")):
        with lines_after(len(top.splitlines())):
            check_is_text(block)
        top += block
    end = top.find(b"\n", 1 << 20) + 1
    layout = find_layout(text_lines(top[: end or None]), options)
    data = chain([top[len("".join(layout.preamble).encode()) :]], blocks)
    table = TextTable(source.name, options, journal, layout, data, len(layout.preamble))
    if layout.doubt:
        table.warn(*layout.doubt)
    return table
