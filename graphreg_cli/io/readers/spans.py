"""Edges in shards. The first shard settles how all are read, and then any span of any can be."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.edges import EdgeColumns, edge_columns, read_edges
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, open_file, reported_under
from graphreg_cli.io.tables.numbers import parse_numbers
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.parts import Model, PartsTable, Span, first_part, no_rows
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import line_blocks
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal, Notice

PARQUET_ROWS = 1 << 18
"""About as many as a block of text holds."""


@dataclass(frozen=True)
class FirstShard:
    """How the first shard with rows is read, and so how all are."""

    model: Model
    columns: EdgeColumns
    reading: Reading
    unweighted: bool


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
    for hint in notes.hints:
        journal.hint(hint)
    if not lists:
        raise no_edges(inputs)
    return joined(lists), readings


def first_shard(inputs: Inputs, journal: Journal) -> FirstShard:
    table = first_part(str(inputs.main), inputs.edge_files, edge_table(inputs), journal)
    with reported_under(table.model.path):
        columns = edge_columns(table, inputs.unweighted)
    source, target, _ = table.options.named
    ends = table.find("source", source), table.find("target", target)
    if ends == (None, None) and columns.source >= table.model.width:
        key = shown(table.name(columns.source))
        header = "" if table.header else ", with --header if each file starts with one"
        table.warn(
            "doubtful-column",
            f"the folders' key {key} was read as the source; --source-column {key} confirms that"
            f" and --target-column {key} changes it{header}",
        )
    options = replace(table.options, decimal=inputs.decimal or _decimal(table, columns))
    model = replace(table.model, options=options)
    return FirstShard(model, columns, table.reading(**vars(columns)), inputs.unweighted)


def no_edges(inputs: Inputs) -> InputError:
    return no_rows(str(inputs.main), "edges")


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
    if not (model := first.model).has_rows(source):
        return []
    if model.format == "parquet":
        count = ParquetTable(source, model.options, Journal(), range(0)).row_count
        bounds = pairwise([*range(0, count, PARQUET_ROWS), count])
        return [Span(source.path, start, stop, start, stop - start) for start, stop in bounds]
    spans, place, before = [], 0, 0
    for block in line_blocks(source.utf8(model.options.encoding)):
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
    if not (model := first.model).has_rows(source):
        return [], 0
    part = model.open(source, span, journal)
    added = [name for name in part.names if name not in (model.header or ())]
    weight = model.options.familiar_column(added, "weight")
    if weight is not None and first.columns.weight is None and not first.unweighted:
        cause = f"it has a column {shown(added[weight])}, which {model.path} lacks"
        raise InputError(cause, "write all shards alike, or add --unweighted")
    table = PartsTable(model, part, [part], journal)
    edges = read_edges(table, first.columns, from_top=span.path == model.path and span.start == 0)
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
