"""Reading any stretch of any shard, in the form that the first shard has settled for all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.readers.edges import EdgeColumns, edge_columns, loaded_edges
from graphreg_cli.io.source import BLOCK_BYTES, Source, open_source
from graphreg_cli.io.tables import delimited
from graphreg_cli.io.tables.header import TITLE_ROWS, Expected, Row
from graphreg_cli.io.tables.layout import Layout
from graphreg_cli.io.tables.numbers import parse_numbers
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.table import Table, TextTable, open_table
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

PARQUET_ROWS = 1 << 18
"""About as many as a block of text holds."""


@dataclass(frozen=True)
class Form:
    """What all shards have in common."""

    expected: Expected
    header: tuple[str, ...] | None
    layout: Layout | None
    """None for Parquet."""
    columns: EdgeColumns
    how: dict[str, Any]
    """For the summary."""
    model: str
    """The shard that settled this."""
    preamble: list[str]
    """Its lines above the data."""
    sample: list[Row]


@dataclass(frozen=True)
class Span:
    """Some whole rows of a shard. Places count bytes of UTF-8 in text, and rows in Parquet."""

    path: str
    start: int = 0
    stop: int = 1 << 62
    lines_before: int = 0
    lines: int = 0


@contextmanager
def open_shard(path: str) -> Iterator[Source]:
    with open_source(path) as source:
        assert isinstance(source, Source)
        yield source


def settle_form(
    name: str, shards: Sequence[str], expected: Expected, unweighted: bool, journal: Journal
) -> Form:
    """From the top of the first shard that has rows. `expected.named` are the column options."""
    for path in shards:
        with open_shard(path) as source:
            if not source.peek(1):
                continue
            kind = expected.format or format_of(source)
            if kind not in ("text", "parquet"):
                raise InputError(f"this is a {kind} file", "shards are delimited text or Parquet")
            if kind == "parquet":
                table: Table = ParquetTable(source, expected, journal, range(0))
            else:
                table = open_table(source, replace(expected, format=kind), journal)
            if table.sample:
                return _form_of(table, path, unweighted)
    raise no_edges(name)


def no_edges(name: str) -> InputError:
    return InputError("no edges were found there", "check the path or the pattern", name)


def _form_of(table: Table, path: str, unweighted: bool) -> Form:
    start, end, weight = table.expected.named
    columns, expected = edge_columns(table, start, end, weight, unweighted), table.expected
    if columns.weight is not None and not expected.decimal:
        cells = pa.chunked_array([texts(row[columns.weight] for row in table.sample)])
        marks = [mark for mark in ".," if np.isfinite(parse_numbers(cells, mark)).all()]
        expected = replace(expected, decimal=marks[0] if len(marks) == 1 else None)
    used = {role: table.name(at) for role, at in vars(columns).items() if at is not None}
    how = table.how | {"header": table.header is not None, "columns": used}
    layout, preamble = (
        (table.layout, table.preamble) if isinstance(table, TextTable) else (None, [])
    )
    return Form(expected, table.header, layout, columns, how, path, preamble, table.sample)


def cut(form: Form, source: Source) -> list[Span]:
    """A whole shard in short spans, which takes one pass over it and no parsing."""
    if not _has_rows(form, source):
        return []
    if form.layout is None:
        count = ParquetTable(source, form.expected, Journal(), range(0)).row_count
        bounds = pairwise([*range(0, count, PARQUET_ROWS), count])
        return [Span(source.path, start, stop, start, stop - start) for start, stop in bounds]
    spans, place, before = [], 0, 0
    for block in delimited.line_blocks(source.utf8(form.expected.encoding)):
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        if b"\r" in block:
            lines += block.count(b"\r") - block.count(b"\r\n")
        spans.append(Span(source.path, place, place + len(block), before, int(lines)))
        place, before = place + len(block), before + int(lines)
    return spans


def read_span(
    form: Form, source: Source, span: Span, journal: Journal
) -> tuple[list[EdgeList], int]:
    """The span's edges, as one list or none, and the number of rows that they came from."""
    if not _has_rows(form, source):
        return [], 0
    # What is doubtful about a table is judged where its form was.
    is_top = span.path == form.model and span.start == 0
    expected, columns = form.expected, form.columns
    if form.header is None and not is_top:
        expected = replace(expected, header=False)
    if form.layout is None:
        table: Table = ParquetTable(source, expected, journal, range(span.start, span.stop))
        columns = _by_name(form, table)
    else:
        table = _TextSpan(source, expected, journal, form, span)
    table.load([at for at in vars(columns).values() if at is not None])
    if not (rows := len(table.columns[columns.source])):
        return [], 0
    return [loaded_edges(table, columns, expected.named[2] is not None or not is_top)], rows


def joined(lists: Sequence[EdgeList]) -> EdgeList:
    """One list with the rows of all."""
    weights = [part.weights for part in lists if part.weights is not None]
    edges = EdgeList(
        pa.chunked_array([chunk for part in lists for chunk in part.sources.chunks], pa.string()),
        pa.chunked_array([chunk for part in lists for chunk in part.targets.chunks], pa.string()),
        np.concatenate(weights) if weights else None,
    )
    undirected = np.array([not part.directed for part in lists], bool)
    return with_directions(edges, undirected.repeat([len(part.sources) for part in lists]))


def _has_rows(form: Form, source: Source) -> bool:
    if not source.peek(1):
        return False
    kind, usual = form.expected.format or format_of(source), form.how["format"]
    if kind != usual:
        raise _unlike(form, f"this is a {kind} file, and not {usual}")
    return True


def _unlike(form: Form, cause: str, line: int | None = None) -> InputError:
    remedy = "write all shards alike, or name them with a pattern that leaves this file out"
    return InputError(f"{cause} as in {form.model}", remedy, line=line)


def _by_name(form: Form, table: Table) -> EdgeColumns:
    assert form.header and table.header
    places: dict[str, Any] = dict(vars(form.columns))
    for role, at in vars(form.columns).items():
        if at is not None:
            if form.header[at] not in table.header:
                raise _unlike(form, f"there is no column {shown(form.header[at])}")
            places[role] = table.header.index(form.header[at])
    return EdgeColumns(**places)


class _TextSpan(TextTable):
    """A text table that is told its layout."""

    def __init__(
        self, source: Source, expected: Expected, journal: Journal, form: Form, span: Span
    ) -> None:
        Table.__init__(self, source, expected, journal)
        assert form.layout
        self._blocks = delimited.line_blocks(_bytes_of(source, expected.encoding, span))
        skip = span.lines_before
        if span.start == 0:
            top = next(self._blocks, b"").removeprefix("\ufeff".encode())
            lines = top[: 1 << 21].splitlines(keepends=True)[: len(form.preamble) + TITLE_ROWS]
            skip = _lines_above_data(form, [line.decode(errors="replace") for line in lines])
            self._blocks = chain([top[sum(map(len, lines[:skip])) :]], self._blocks)
        self.layout, self.width = replace(form.layout, skip=skip), form.layout.dialect.width
        self.header, self.sample, self.how = form.header, form.sample, form.how


def _lines_above_data(form: Form, lines: list[str]) -> int:
    """A shard may repeat the first one's preamble, have its own above the header, or have none."""
    assert form.layout
    if form.preamble and lines[: len(form.preamble)] == form.preamble:
        return len(form.preamble)
    bare = [line.lstrip("#% ") for line in lines]
    numbered = list(delimited.split_rows(bare, form.layout.dialect.delimiter, lenient=True))
    rows = [(line, row) for line, row in numbered if any(row)]
    names = [name for name in form.header or () if name]
    for line, row in rows[: len(form.preamble) + 2] if names else ():
        is_header = [cell for cell in row if cell] == names
        above = [cells for at, cells in rows if at < line and lines[at - 1] == bare[at - 1]]
        if is_header and all(sum(map(bool, cells)) < len(names) for cells in above):
            return line
    data = [(line, row) for line, row in rows if lines[line - 1] == bare[line - 1]]
    for line, row in data[:1] if form.expected.header is not False else ():
        reordered = sorted(filter(None, row)) == sorted(names)
        if reordered or form.expected.is_named_by(row, [below for _, below in data[1:]]):
            usual = shown(", ".join(names)) if names else "absent"
            raise _unlike(form, f"the header is {shown(', '.join(row))}, and not {usual}", line)
    return next((at for at, line in enumerate(lines) if line not in form.preamble), len(lines))


def _bytes_of(source: Source, encoding: str | None, span: Span) -> Iterator[bytes]:
    if span.start and not source.compression and not encoding:
        with Path(source.path).open("rb") as file:
            file.seek(span.start)
            for place in range(span.start, span.stop, BLOCK_BYTES):
                yield file.read(min(BLOCK_BYTES, span.stop - place))
        return
    place = 0  # there is no way into the middle but from the start
    for piece in source.utf8(encoding):
        yield piece[max(0, span.start - place) : span.stop - place]
        if (place := place + len(piece)) >= span.stop:
            return
