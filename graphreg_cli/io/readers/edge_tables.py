"""A table of edges as the relations that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.relations import OWN, Links
from graphreg_cli.errors import InputError, escaped, shown
from graphreg_cli.io.readers.adjacency import read_named_matrix
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edges import (
    EdgeColumns,
    edge_columns,
    loaded_edges,
    read_edges,
    undirected_rows,
)
from graphreg_cli.io.readers.hints import hint_at_kinds, hint_at_relations
from graphreg_cli.io.readers.slips import (
    check_is_no_labels,
    check_is_no_result,
    doubt_header,
    doubt_table_of_nodes,
)
from graphreg_cli.io.readers.via import doubt_empty_cells, linked_columns
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Mask, positions, texts, to_arrow


def read_relations(
    table: Table, name: str, options: ColumnOptions, seeds: Labels | None
) -> tuple[list[Links], Reading]:
    """`name` is that of the file's relation."""
    inputs, via, parting = options.inputs, dict[int, str](), None
    if inputs.several:
        doubt_header(table, inputs.header)
    if inputs.related:
        named = (
            options.one(name, f"{role}_column", table.names)
            for role in ("source", "target", "weight")
        )
        table.options = replace(table.options, named=(*named,))
        via = _via_columns(table, name, options)
        if given := options.one(name, "relation_column", table.names):
            parting = table.find("relation", given)
    if not via and parting is None:
        return _one_relation(table, name, inputs, seeds)

    if not table.sample:
        raise _no_edges()
    taken = [*via] + ([] if parting is None else [parting])
    if via:
        first, *others = linked_columns(table, [*via], taken)
        main = edge_columns(table, inputs.unweighted, taken, first)
        # The amount of a payment says nothing of the device that it was made from.
        weight = main.weight if main.target in via else None
        pairs = [main, *(EdgeColumns(*ends, weight, None) for ends in others)]
    else:
        pairs = [main := edge_columns(table, inputs.unweighted, taken)]
    if parting in (*via, *main.used) or main.weight in via:
        raise InputError("one column was given two uses", "check --via and the column options")
    table.load([*{*main.used, *taken}])
    if main.source not in via and main.target not in via:
        hint_at_kinds(table, (main.source, main.target))
    if parting is None:
        hint_at_relations(table, [*main.used, *taken])
    relations = []
    for columns in pairs:
        kinds = via.get(columns.source, OWN), via.get(columns.target, OWN)
        if columns.target in via:
            doubt_empty_cells(table, columns.source, columns.target)
        edges, undirected = loaded_edges(table, columns, via), undirected_rows(table, columns)
        for value, rows in _groups(table, parting):
            notes = [value] * bool(value) + [kinds[1]] * bool(pairs[1:] and kinds[1])
            base = notes.pop(0) if value and not inputs.several else name
            title = escaped(f"{base} ({', '.join(notes)})" if notes else base)
            relations.append(_links(title, edges, kinds, rows, undirected))
    reading = table.reading(**vars(main), relation=parting)
    through = {"via": ", ".join(map(table.name, via))} if via else {}
    return relations, replace(reading, columns=(reading.columns or {}) | through)


def _one_relation(
    table: Table, name: str, inputs: Inputs, seeds: Labels | None
) -> tuple[list[Links], Reading]:
    if (matrix := read_named_matrix(table, inputs.unweighted)) is not None:
        return [Links(name, matrix)], table.reading()
    if unsure := inputs.several and not table.options.named[1] and table.find("source") is None:
        check_is_no_result(table, name)
    columns = edge_columns(table, inputs.unweighted)
    if (edges := read_edges(table, columns)) is None:
        raise _no_edges()
    if unsure and seeds:
        check_is_no_labels(table, name, columns.target, seeds.classes)
    if unsure:
        doubt_table_of_nodes(table, name, columns.source, columns.target)
    return [Links(name, edges)], table.reading(**vars(columns))


def _no_edges() -> InputError:
    return InputError("the file holds no edges", "if its one row is an edge, add --no-header")


def _via_columns(table: Table, name: str, options: ColumnOptions) -> dict[int, str]:
    """Each with its kind of node, which is called as the user first called it."""
    via: dict[int, str] = {}
    for given, own in options.applying(name, "via", table.names).items():
        at = table.find("via", own)
        assert at is not None
        kind = own
        if own.isdecimal():
            kind = table.names[at] or (f"column {own}" if given == own else f"{name}:{own}")
        via.setdefault(at, options.kinds.setdefault(folded(kind), escaped(kind)))
    if not options.inputs.several:
        options.check("via")
    return via


def _groups(table: Table, column: int | None) -> Iterator[tuple[str, Mask]]:
    """Each value of the column of relations, and its rows."""
    if column is None:
        yield "", np.ones(table.loaded_rows, bool)
        return
    cells = table.cells(column)
    if (missing := is_empty(cells)).any():
        raise table.error(
            missing, f"the relation (column {table.name(column)}) is missing", "fill it in"
        )
    yield from relations_among(cells, table.name(column))


def relations_among(cells: pa.Array | pa.ChunkedArray, column: str) -> Iterator[tuple[str, Mask]]:
    """In alphabetical order, so that the order of the rows has no say."""
    if len(found := pc.unique(cells)) > limits.RELATIONS:
        cause = f"{shown(column)} names {len(found):,} relations; the limit is {limits.RELATIONS}"
        raise InputError(cause, "check --relation-column, or merge the rare ones")
    values: Sequence[str] = sorted(found.to_pylist())
    numbers = positions(cells, among=texts(values))
    return ((value, numbers == at) for at, value in enumerate(values))


def _links(
    name: str, edges: EdgeList, kinds: tuple[str, str], rows: Mask, undirected: Mask
) -> Links:
    """Of these rows, those that have both ends."""
    if kinds == (OWN, OWN):
        return Links(name, with_directions(_some(edges, rows), undirected[rows]))
    empty = rows & (is_empty(edges.sources) | is_empty(edges.targets))
    lone = edges.sources.filter(to_arrow(empty)) if kinds[0] == OWN else None
    return Links(name, _some(edges, rows & ~empty), kinds, lone, int(empty.sum()))


def _some(edges: EdgeList, rows: Mask) -> EdgeList:
    if rows.all():
        return edges
    kept, weights = to_arrow(rows), None if edges.weights is None else edges.weights[rows]
    return EdgeList(edges.sources.filter(kept), edges.targets.filter(kept), weights)
