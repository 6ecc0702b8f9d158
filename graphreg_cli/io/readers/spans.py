"""Edges in shards, for a cluster. The first span settles how all are read, and then any can be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.edge_columns import EdgeColumns, edge_columns
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.edges import read_edges, whole_rows
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.profiles import Profile
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, open_file, reported_under
from graphreg_cli.io.tables.headings import familiar
from graphreg_cli.io.tables.numbers import evident_mark
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.parts import Parts, Span
from graphreg_cli.io.text import line_blocks
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

PARQUET_ROWS = 1 << 18
"""About as many as a block of text holds."""


@dataclass(frozen=True)
class Plan:
    parts: Parts
    names: list[str]
    columns: EdgeColumns
    reading: Reading
    unweighted: bool
    signed: str | None


def plan_shards(inputs: Inputs, seeds: pa.Array | None, journal: Journal) -> Plan:
    with reported_under(inputs.main):
        parts = Parts(str(inputs.main), inputs.edge_files, edge_table(inputs), journal)
        with open_file(parts.first) as source:
            table = parts.table(journal, [next(cut(parts, source), Span(parts.first))])
        table.load(EdgeTable("", ColumnOptions(inputs), Clock(inputs)).wanted(table))
        columns = edge_columns(table, inputs, seeds)
    if columns.weight is not None and not inputs.decimal and parts.layout:
        # The decimal mark must be the same in every span, so it is fixed if only one fits here.
        cells = Profile(table, columns.weight).all_cells
        parts.options = replace(parts.options, decimal=evident_mark(cells))
    reading = table.reading(**vars(columns))
    return Plan(parts, table.names, columns, reading, inputs.unweighted, inputs.signed)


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
        place, before = place + len(block), before + lines


def read_span(plan: Plan, span: Span, journal: Journal) -> tuple[list[EdgeList], int]:
    """The span's edges, as one list or none, and the number of rows that they came from."""
    table = plan.parts.table(journal, [span])
    added = [name for name in table.names if name not in plan.names]
    weight = familiar(added, "weight")
    with reported_under(span.path):
        if weight is not None and plan.columns.weight is None and not plan.unweighted:
            cause = f"it has a column {shown(added[weight])}, which {plan.parts.first} lacks"
            raise InputError(cause, "write all shards alike, or add --unweighted")
        table.names = plan.names
        table.load(plan.columns.used)
        edges = read_edges(whole_rows(table, plan.columns), plan.columns, plan.signed)
    return [edges] * bool(len(table)), len(table)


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
