"""A table of edges as the relations that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.relations import OWN, Links
from graphreg_cli.errors import InputError, escaped, shown
from graphreg_cli.io.readers.adjacency import check_is_edge_list, read_named_matrix
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edges import (
    EdgeColumns,
    edge_columns,
    hint_at_options,
    loaded_edges,
    read_edges,
    wanted_columns,
    whole_rows,
)
from graphreg_cli.io.readers.first_rows import settle_header_of_edges
from graphreg_cli.io.readers.slips import check_is_edges, doubt_empty_cells, doubt_spaces
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.readers.via import linked_columns
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Mask, positions, texts, to_arrow


class EdgeTable:
    """Reads one file, whose relation has this `name`."""

    def __init__(self, name: str, options: ColumnOptions) -> None:
        self.name, self.options, self.inputs = name, options, options.inputs
        self.via: dict[int, str] = {}
        """Each column of another kind of node, with that kind as the user first called it."""
        self.parting: int | None = None
        """The column that names each row's relation."""

    def layout(self) -> TableOptions:
        options = edge_table(self.inputs)
        return (
            replace(options, named=self.options.names(self.name))
            if self.inputs.related
            else options
        )

    def wanted(self, table: Table) -> Sequence[int]:
        """The columns to load."""
        name, options = self.name, self.options
        if self.inputs.related:
            roles = "source", "target", "weight"
            named = (options.one(name, f"{role}_column", table.names) for role in roles)
            table.options = replace(table.options, named=(*named,))
            if given := options.one(name, "relation_column", table.names):
                self.parting = table.find("relation", given)
            for given, own in options.applying(name, "via", table.names).items():
                at, kind = int(table.find("via", own) or 0), own
                if own.isdecimal():
                    kind = table.names[at] or (f"column {own}" if given == own else f"{name}:{own}")
                self.via.setdefault(at, options.kinds.setdefault(folded(kind), escaped(kind)))
            if not self.inputs.several:
                options.check("via")
        if not self._taken and table.about.format == "text":
            check_is_edge_list(table)
        return (
            range(len(table.names)) if self.via else sorted({*wanted_columns(table), *self._taken})
        )

    @property
    def _taken(self) -> list[int]:
        return [at for at in (*self.via, self.parting) if at is not None]

    def read(
        self, table: Table, seeds: pa.Array | None, classes: pa.Array | None
    ) -> tuple[list[Links], Reading]:
        """`seeds` and `classes` are the likely ids and classes in the labels."""
        inputs, via, taken = self.inputs, self.via, self._taken
        if not len(table):
            raise InputError(
                "the file holds no edges", "if its one row is an edge, add --no-header"
            )
        if not taken and (matrix := read_named_matrix(table, inputs.unweighted)) is not None:
            return [Links(self.name, matrix)], table.reading()
        settle_header_of_edges(table)
        first, *others = linked_columns(table, [*via], taken, seeds) if via else [None]
        main = edge_columns(table, inputs, seeds, taken, first)
        if self.parting in (*via, *main.used) or main.weight in via or main.source == main.target:
            raise InputError("one column was given two uses", "check --via and the column options")
        if inputs.several and not taken:
            check_is_edges(table, self.name, main, classes)
        doubt_spaces(table, main)
        hint_at_options(table, main, taken)
        # The amount of a payment says nothing of the device that it was made from.
        weight = main.weight if main.target in via else None
        relations, skipped = [], None
        for columns in [main, *(EdgeColumns(*ends, weight) for ends in filter(None, others))]:
            kinds = via.get(columns.source, OWN), via.get(columns.target, OWN)
            if columns.target in via:
                doubt_empty_cells(table, columns)
            whole = whole_rows(table, columns, via)
            skipped = skipped or max(0, len(table) - len(whole)) or None
            for value, rows in self._groups(whole):
                notes = [value] * bool(value) + [kinds[1]] * bool(others and kinds[1])
                base = notes.pop(0) if value and not inputs.several else self.name
                title = escaped(f"{base} ({', '.join(notes)})" if notes else base)
                relations.append(self._links(title, rows, columns, kinds))
        reading = table.reading(**vars(main), relation=self.parting)
        through = {"via": ", ".join(map(table.name, via))} if via else {}
        return relations, replace(
            reading, columns=(reading.columns or {}) | through, skipped_rows=skipped
        )

    def _groups(self, table: Table) -> Iterator[tuple[str, Table]]:
        """Each value of the column of relations, and its rows."""
        if self.parting is None:
            yield "", table
            return
        table = table.unnested(self.parting)
        for value, rows in relations_among(
            table.ids(self.parting, "relation"), table.name(self.parting)
        ):
            yield value, table.take(np.flatnonzero(rows))

    def _links(
        self, name: str, table: Table, columns: EdgeColumns, kinds: tuple[str, str]
    ) -> Links:
        if kinds == (OWN, OWN):
            return Links(name, read_edges(table, columns, self.inputs.signed))
        edges = loaded_edges(table, columns, self.inputs.signed, self.via)
        gaps = is_empty(edges.sources), is_empty(edges.targets)
        empty, lone = gaps[0] | gaps[1], edges.sources.filter(to_arrow(gaps[1] & ~gaps[0]))
        kept, weights = to_arrow(~empty), None if edges.weights is None else edges.weights[~empty]
        edges = EdgeList(edges.sources.filter(kept), edges.targets.filter(kept), weights)
        return Links(name, edges, kinds, lone if kinds[0] == OWN else None, int(empty.sum()))


def relations_among(cells: pa.Array | pa.ChunkedArray, column: str) -> Iterator[tuple[str, Mask]]:
    """In alphabetical order, so that the order of the rows has no say."""
    if len(found := pc.unique(cells)) > limits.RELATIONS:
        cause = f"{shown(column)} names {len(found):,} relations; the limit is {limits.RELATIONS}"
        raise InputError(cause, "check --relation-column, or merge the rare ones")
    values: Sequence[str] = sorted(found.to_pylist())
    numbers = positions(cells, among=texts(values))
    return ((value, numbers == at) for at, value in enumerate(values))
