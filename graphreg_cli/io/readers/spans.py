"""Edges in shards. The first shard settles how all are read, and then any span of any can be."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.readers.edges import EdgeColumns, edge_columns, read_edges
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, open_file
from graphreg_cli.io.tables.delimited import split_rows
from graphreg_cli.io.tables.header import TITLE_ROWS, filled_cells, has_known_names
from graphreg_cli.io.tables.layout import Layout
from graphreg_cli.io.tables.numbers import parse_numbers
from graphreg_cli.io.tables.opening import open_table
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import TextTable
from graphreg_cli.io.text import line_blocks
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal, Notice

PARQUET_ROWS = 1 << 18
"""About as many as a block of text holds."""


@dataclass(frozen=True)
class FirstShard:
    """How the first shard with rows is read, and so how all are."""

    path: str
    options: TableOptions
    layout: Layout | None
    """None for Parquet."""
    header: tuple[str, ...] | None
    columns: EdgeColumns
    reading: Reading


@dataclass(frozen=True)
class Span:
    """Some whole rows of a shard. Places count bytes of UTF-8 in text, and rows in Parquet."""

    path: str
    start: int = 0
    stop: int = 1 << 62
    lines_before: int = 0
    lines: int = 0


def load_shards(inputs: Inputs, journal: Journal) -> tuple[EdgeList, list[Reading]]:
    first, notes = first_shard(inputs, journal), Journal()
    lists, readings = [], []
    for number, path in enumerate(inputs.edge_files, 1):
        with open_file(path) as source:
            found, rows = read_span(first, source, Span(path), notes)
            readings.append(source.identify(replace(first.reading, rows=rows)))
        lists += found
        journal.progress(number / len(inputs.edge_files))
    warn_once(notes.warnings, journal)
    if not lists:
        raise no_edges(inputs)
    return joined(lists), readings


def first_shard(inputs: Inputs, journal: Journal) -> FirstShard:
    options = edge_table(inputs)
    for path in inputs.edge_files:
        with open_file(path) as source:
            if not source.peek(1):
                continue
            kind = format_of(source, options.format)
            if kind not in ("text", "parquet"):
                raise InputError(f"this is a {kind} file", "shards are delimited text or Parquet")
            if kind == "parquet":
                table: Table = ParquetTable(source, options, journal, range(0))
            else:
                table = open_table(source, options, journal)
            if table.sample:
                columns = edge_columns(table, inputs.unweighted)
                options = replace(options, decimal=options.decimal or _decimal(table, columns))
                layout = table.layout if isinstance(table, TextTable) else None
                reading = table.reading(**vars(columns))
                return FirstShard(path, options, layout, table.header, columns, reading)
    raise no_edges(inputs)


def no_edges(inputs: Inputs) -> InputError:
    cause = "no edges were found there"
    return InputError(cause, "check the path or the pattern", str(inputs.edges))


def warn_once(notices: Iterable[Notice], journal: Journal) -> None:
    """A thousand shards may share one fault. The first stands for all."""
    told = set()
    for notice in notices:
        if notice.code not in told:
            told.add(notice.code)
            journal.warn(notice.code, notice.message)


def _decimal(table: Table, columns: EdgeColumns) -> str | None:
    """The decimal mark, if only one fits the first weights."""
    if columns.weight is None:
        return None
    cells = pa.chunked_array([texts(row[columns.weight] for row in table.sample)])
    marks = [mark for mark in ".," if np.isfinite(parse_numbers(cells, mark)).all()]
    return marks[0] if len(marks) == 1 else None


def cut(first: FirstShard, source: Source) -> list[Span]:
    """A whole shard in short spans, which takes one pass over it and no parsing."""
    if not _has_rows(first, source):
        return []
    if first.layout is None:
        count = ParquetTable(source, first.options, Journal(), range(0)).row_count
        bounds = pairwise([*range(0, count, PARQUET_ROWS), count])
        return [Span(source.path, start, stop, start, stop - start) for start, stop in bounds]
    spans, place, before = [], 0, 0
    for block in line_blocks(source.utf8(first.options.encoding)):
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        if b"\r" in block:
            lines += block.count(b"\r") - block.count(b"\r\n")
        spans.append(Span(source.path, place, place + len(block), before, int(lines)))
        place, before = place + len(block), before + int(lines)
    return spans


def read_span(
    first: FirstShard, source: Source, span: Span, journal: Journal
) -> tuple[list[EdgeList], int]:
    """The span's edges, as one list or none, and the number of rows that they came from."""
    if not _has_rows(first, source):
        return [], 0
    if first.layout is None:
        table: Table = ParquetTable(source, first.options, journal, range(span.start, span.stop))
        columns = _by_name(first, table)
    else:
        table, columns = _text_span(first, first.layout, source, span, journal), first.columns
    edges = read_edges(table, columns, from_top=span.path == first.path and span.start == 0)
    return [edges] if edges else [], table.loaded_rows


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


def _has_rows(first: FirstShard, source: Source) -> bool:
    if not source.peek(1):
        return False
    kind, usual = format_of(source, first.options.format), first.reading.format
    if kind != usual:
        raise _unlike(first, f"this is a {kind} file, and not {usual}")
    return True


def _unlike(first: FirstShard, cause: str, line: int | None = None) -> InputError:
    remedy = "write all shards alike, or name them with a pattern that leaves this file out"
    return InputError(f"{cause} as in {first.path}", remedy, line=line)


def _by_name(first: FirstShard, table: Table) -> EdgeColumns:
    assert first.header and table.header
    places: dict[str, Any] = dict(vars(first.columns))
    for role, at in vars(first.columns).items():
        if at is not None:
            if first.header[at] not in table.header:
                raise _unlike(first, f"there is no column {shown(first.header[at])}")
            places[role] = table.header.index(first.header[at])
    return EdgeColumns(**places)


def _text_span(
    first: FirstShard, layout: Layout, source: Source, span: Span, journal: Journal
) -> TextTable:
    blocks = line_blocks(source.utf8_between(first.options.encoding, span.start, span.stop))
    skip = span.lines_before
    if span.start == 0:
        top = next(blocks, b"")
        lines = top[: 1 << 21].splitlines(keepends=True)[: len(layout.preamble) + TITLE_ROWS]
        skip = _lines_above_data(first, layout, [line.decode(errors="replace") for line in lines])
        blocks = chain([top[sum(map(len, lines[:skip])) :]], blocks)
    return TextTable(source, first.options, journal, layout, blocks, skip)


def _lines_above_data(first: FirstShard, layout: Layout, lines: list[str]) -> int:
    """A shard may repeat the first one's preamble, have its own above the header, or have none."""
    if layout.preamble and lines[: len(layout.preamble)] == layout.preamble:
        return len(layout.preamble)
    bare = [line.lstrip("#% ") for line in lines]
    numbered = list(split_rows(bare, layout.dialect.delimiter, lenient=True))
    rows = [(line, row) for line, row in numbered if any(row)]
    names = [name for name in first.header or () if name]
    for line, row in rows[: len(layout.preamble) + 2] if names else ():
        is_header = [cell for cell in row if cell] == names
        above = [cells for at, cells in rows if at < line and lines[at - 1] == bare[at - 1]]
        if is_header and all(filled_cells(cells) < len(names) for cells in above):
            return line
    data = [(line, row) for line, row in rows if lines[line - 1] == bare[line - 1]]
    for line, row in data[:1] if first.options.header is not False else ():
        reordered = sorted(filter(None, row)) == sorted(names)
        if reordered or has_known_names(row, [below for _, below in data[1:]], first.options):
            usual = shown(", ".join(names)) if names else "absent"
            raise _unlike(first, f"the header is {shown(', '.join(row))}, and not {usual}", line)
    return next((at for at, line in enumerate(lines) if line not in layout.preamble), len(lines))
