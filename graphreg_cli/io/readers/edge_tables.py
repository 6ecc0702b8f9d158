"""A table of edges as the relations that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.relations import OWN, Links
from graphreg_cli.errors import InputError, escaped, shown
from graphreg_cli.io.readers.adjacency import check_is_edge_list, read_named_matrix
from graphreg_cli.io.readers.edge_columns import (
    EdgeColumns,
    edge_columns,
    hint_at_options,
    wanted_columns,
)
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edges import read_edges, whole_rows
from graphreg_cli.io.readers.events import Clock, evidence_in, hint_at_times
from graphreg_cli.io.readers.first_rows import settle_header_of_edges
from graphreg_cli.io.readers.habits import Layout
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.slips import check_is_edges, doubt_empty_cells, doubt_spaces
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.readers.via import linked_columns
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Mask, positions, texts, to_arrow, to_numpy


class EdgeTable:
    """Reads one file, whose relation has this `name`."""

    def __init__(
        self, name: str, options: ColumnOptions, clock: Clock, known: Layout | None = None
    ) -> None:
        self.name, self.options, self.inputs, self.clock = name, options, options.inputs, clock
        self.known = known if known and "source" in known.columns else None
        """How a model's table of these edges was read."""
        self.via: dict[int, str] = {}
        """Each column of another kind of node, with that kind as the user first called it."""
        self.parting: int | None = None
        """The column that names each row's relation."""
        self.time: int | None = None
        self.evidence: list[int] = []
        """The columns that are summarised for each node."""
        self.accounts: dict[str, ColumnReading] = {}

    def layout(self) -> TableOptions:
        options = edge_table(self.inputs)
        named = self.options.names(self.name) if self.inputs.related else options.named
        return replace(self.known.applied_to(options) if self.known else options, named=named)

    def wanted(self, table: Table) -> Sequence[int]:
        """The columns to load."""
        if self.inputs.related:
            self._apply_options(table)
        if self.known:
            pairs = zip(table.options.named, ("source", "target", "weight"), strict=False)
            named = tuple(given or self.known.columns.get(role) for given, role in pairs)
            table.options = replace(table.options, named=named)
        if self.via or self.inputs.has_events:
            return range(len(table.names))
        if self.parting is None and table.about.format == "text":
            check_is_edge_list(table)
        return sorted({*wanted_columns(table), *self.taken})

    def _apply_options(self, table: Table) -> None:
        """Those that name a column of this file."""
        name, options = self.name, self.options
        roles = "source", "target", "weight", "relation"
        *named, relation = (options.one(name, f"{role}_column", table.names) for role in roles)
        table.options = replace(table.options, named=(*named,))
        self.parting = table.find("relation", relation) if relation else None
        if time := options.one(name, "time_column", table.names):
            self.time = table.find("time", time)
        listed = options.applying(name, "edge_column", table.names).values()
        self.evidence = [table.find("edge", column) or 0 for column in listed]
        for given, own in options.applying(name, "via", table.names).items():
            at = table.find("via", own) or 0
            kind = own
            if own.isdecimal():
                kind = table.names[at] or (f"column {own}" if given == own else f"{name}:{own}")
            self.via.setdefault(at, options.kinds.setdefault(folded(kind), escaped(kind)))
        if not self.inputs.several:
            options.check("via")

    @property
    def taken(self) -> list[int]:
        return [at for at in (*self.via, self.parting, self.time, *self.evidence) if at is not None]

    def read(self, table: Table, clues: Clues) -> tuple[list[Links], Reading]:
        if not len(table):
            remedy = "if its one row is an edge, add --no-header"
            raise InputError("the file holds no edges", remedy)
        if not self.taken and (matrix := read_named_matrix(table, self.inputs.unweighted)):
            return [Links(self.name, matrix)], table.reading()
        main, *_ = pairs = self.pairs(table, clues)
        busy = {*self.taken, *(at for ends in pairs for at in (ends.source, ends.target))}
        if self.time is not None:
            times = self.clock.read(table, self.time)
            if not len(past := np.flatnonzero(times <= self.clock.as_of)):
                raise InputError("every edge is later than --as-of", "give a later time")
            table = table.take(past) if len(past) < len(times) else table
            table.columns[self.time] = pa.chunked_array([to_arrow(times[past])])
            if not self.inputs.edge_column:
                self.evidence = [
                    at for at in (*table.own, *table.keys) if at not in busy and table.names[at]
                ]
        relations, skipped = self.links(table, pairs)
        reading = replace(self.reading(table, main), skipped_rows=skipped or None)
        return [*relations.values()], reading

    def links(
        self, table: Table, pairs: list[EdgeColumns]
    ) -> tuple[dict[tuple[int, str], Links], int]:
        """By their pair of columns and their value of `parting`. Also counts the rows skipped."""
        relations = {}
        skipped = 0
        for at, columns in enumerate(pairs):
            whole = whole_rows(table, columns, self.via)
            skipped = max(skipped, len(table) - len(whole))
            kind = self.via.get(columns.target) if pairs[1:] else None
            for value, rows in self._groups(whole):
                relations[at, value] = self._links(self._title(value, kind), rows, columns)
            self.evidence = []  # A row's cells count once, however many edges it holds.
        return relations, skipped

    def reading(self, table: Table, main: EdgeColumns) -> Reading:
        reading = table.reading(**vars(main), relation=self.parting, time=self.time)
        reading = replace(reading, attributes=(*self.accounts.values(),) or None)
        through = {"via": ", ".join(map(table.name, self.via))} if self.via else {}
        return replace(reading, columns=(reading.columns or {}) | through)

    def pairs(self, table: Table, clues: Clues) -> list[EdgeColumns]:
        """The columns of each kind of edge that a row holds."""
        via, taken = self.via, self.taken
        settle_header_of_edges(table)
        linked = linked_columns(table, [*via], taken, clues.ids) if via else []
        main = edge_columns(table, self.inputs, clues.ids, taken, next(iter(linked), None))
        if self.known and not table.options.named[2]:
            main = replace(main, weight=None)
        twice = {self.parting, self.time} & {*via, *main.used}
        if twice or main.weight in via or main.source == main.target:
            raise InputError("one column was given two uses", "check --via and the column options")
        if self.inputs.several and not taken:
            check_is_edges(table, self.name, main, clues.classes)
        for at in via:
            doubt_empty_cells(table, main.source, at)
        doubt_spaces(table, main)
        hint_at_options(
            table, main, [*taken, *({*table.own} - {*main.used} if self.inputs.has_events else ())]
        )
        # The amount of a payment says nothing of the device that it was made from.
        weight = main.weight if main.target in via else None
        if self.time is None:
            hint_at_times(table, [*taken, *main.used, *chain(*linked)], self.inputs)
        return [main, *(EdgeColumns(*ends, weight) for ends in linked[1:])]

    def _groups(self, table: Table) -> Iterator[tuple[str, Table]]:
        """Each value of the column of relations, and its rows."""
        if self.parting is None:
            yield "", table
            return
        table = table.unnested(self.parting)
        cells = table.ids(self.parting, "relation")
        for value, rows in relations_among(cells, table.name(self.parting)):
            yield value, table.take(np.flatnonzero(rows))

    def _title(self, value: str, kind: str | None) -> str:
        """Such as `logins (device)`. The relations in a lone file go by their own names."""
        notes = [*filter(None, (value, kind))]
        base = notes.pop(0) if value and not self.inputs.several else self.name
        return escaped(f"{base} ({', '.join(notes)})" if notes else base)

    def _links(self, name: str, table: Table, columns: EdgeColumns) -> Links:
        kinds = self.via.get(columns.source, OWN), self.via.get(columns.target, OWN)
        if kinds == (OWN, OWN):
            links = Links(name, read_edges(table, columns, self.inputs.signed))
            return self._with_cells(links, table)
        empty = is_empty(table.cells(columns.source)) | is_empty(table.cells(columns.target))
        lone = (
            table.ids(columns.source, "source").filter(to_arrow(empty)) if kinds[0] == OWN else None
        )
        linked = table.take(np.flatnonzero(~empty))
        edges = read_edges(linked, replace(columns, direction=None), self.inputs.signed, self.via)
        return self._with_cells(Links(name, edges, kinds, lone, int(empty.sum())), linked)

    def _with_cells(self, links: Links, table: Table) -> Links:
        times = None if self.time is None else to_numpy(table.columns[self.time])
        evidence = self.evidence if len(table) else []
        columns, accounts = evidence_in(table, evidence, self.inputs, times)
        self.accounts |= {c.name: c for c in accounts if c.used or c.name not in self.accounts}
        return replace(links, times=times, columns=(*columns,))


def relations_among(cells: pa.Array | pa.ChunkedArray, column: str) -> Iterator[tuple[str, Mask]]:
    """In alphabetical order, so that the order of the rows has no say."""
    if len(found := pc.unique(cells)) > limits.RELATIONS:
        cause = f"{shown(column)} names {len(found):,} relations; the limit is {limits.RELATIONS}"
        raise InputError(cause, "check --relation-column, or merge the rare ones")
    values: Sequence[str] = sorted(found.to_pylist())
    numbers = positions(cells, among=texts(values))
    return ((value, numbers == at) for at, value in enumerate(values))
