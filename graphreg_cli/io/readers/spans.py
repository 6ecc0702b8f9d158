"""Edges in shards, for a cluster. The first span settles how all are read, and then any can be."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from graphreg_cli.data.relations import Links
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.adjacency import read_named_matrix
from graphreg_cli.io.readers.edge_columns import EdgeColumns
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.profiles import Profile
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, open_file, reported_under
from graphreg_cli.io.tables.headings import familiar
from graphreg_cli.io.tables.numbers import evident_mark
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.parts import Parts, Span
from graphreg_cli.io.text import line_blocks
from graphreg_cli.runtime.journal import Journal

PARQUET_ROWS = 1 << 18
"""About as many as a block of text holds."""

Place = tuple[int, int, str]
"""Where a relation lies: its file, its pair of columns, and its value in a column of relations."""


@dataclass(frozen=True)
class Plan:
    parts: Parts
    names: list[str]
    reader: EdgeTable
    pairs: list[EdgeColumns]
    reading: Reading


def plan_shards(reader: EdgeTable, clues: Clues, journal: Journal) -> Plan:
    inputs = reader.inputs
    with reported_under(title := str(inputs.relations[reader.name])):
        parts = Parts(title, inputs.parts.get(title, [title]), reader.layout(), journal)
        table = parts.table(journal, [_first_span(parts)])
        table.load(reader.wanted(table))
        if not reader.taken and read_named_matrix(table, inputs.unweighted):
            raise InputError(
                "a cluster cannot read a matrix", "list its edges, or drop --scheduler"
            )
        # As on one machine, the rows of a lone file may show that its first line is a header.
        table.guessed = bool(parts.layout and parts.layout.guessed and title not in inputs.parts)
        rows, pairs = len(table), reader.pairs(table, clues)
        if len(table) < rows:
            parts = Parts(title, parts.paths, replace(parts.options, header=True), journal)
    main = pairs[0]
    if main.weight is not None and not inputs.decimal and parts.layout:
        # The decimal mark must be the same in every span, so it is fixed if only one fits here.
        cells = Profile(table, main.weight).all_cells
        parts.options = replace(parts.options, decimal=evident_mark(cells))
    return Plan(parts, table.names, reader, pairs, reader.reading(table, main))


def _first_span(parts: Parts) -> Span:
    for path in (parts.first, *parts.paths):
        with open_file(path) as source:
            if span := next(cut(parts, source), None):
                return span
    raise parts.no_rows()


def cut(parts: Parts, source: Source) -> Iterator[Span]:
    """A whole shard in short spans, which takes one pass over it and no parsing."""
    if not parts.has_rows(source):
        return
    if parts.format == "parquet":
        count = ParquetTable(source, parts.options, Journal(), range(0)).row_count
        for start, stop in pairwise([*range(0, count, PARQUET_ROWS), count]):
            yield Span(source.path, start, stop, start, stop - start)
        return
    place = before = 0
    for block in line_blocks(source.utf8(parts.options.encoding)):
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        if b"\r" in block:
            lines += block.count(b"\r") - block.count(b"\r\n")
        yield Span(source.path, place, place + len(block), before, lines)
        place = place + len(block)
        before = before + lines


def read_span(plan: Plan, span: Span, journal: Journal) -> tuple[dict[Place, Links], int, int]:
    """The span's relations, its number of rows, and how many of those were skipped."""
    table = plan.parts.table(journal, [span])
    reader = plan.reader
    added = [name for name in table.names if name not in plan.names]
    weight = familiar(added, "weight")
    with reported_under(span.path):
        if weight is not None and plan.pairs[0].weight is None and not reader.inputs.unweighted:
            cause = f"it has a column {shown(added[weight])}, which {plan.parts.first} lacks"
            raise InputError(cause, "write all shards alike, or add --unweighted")
        table.names = plan.names
        table.load(sorted({*reader.taken}.union(*(pair.used for pair in plan.pairs))))
        found, skipped = reader.links(table, plan.pairs) if len(table) else ({}, 0)
    file = [*reader.inputs.relations].index(reader.name)
    return {(file, *place): links for place, links in found.items()}, len(table), skipped
