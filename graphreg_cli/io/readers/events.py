"""The times and the other columns of a table of edges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column, Kind
from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.history import Events, History
from graphreg_cli.data.relations import Links
from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.cells import are_missing
from graphreg_cli.io.readers.columns import as_evidence, read_columns
from graphreg_cli.io.readers.profiles import typed_name
from graphreg_cli.io.readers.times import Times, dated_columns, read_time, read_times
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.durations import duration
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.relations import distinct
from graphreg_cli.runtime.arrays import Floats, to_numpy
from graphreg_cli.runtime.journal import NOT_FUTURE, Journal

FIRST_CELLS = 200


@dataclass
class Clock:
    """All the times of a run are dates, or all are step numbers."""

    inputs: Inputs
    dated: bool | None = None
    convention: str = ""
    as_of: float = np.inf

    def read(self, table: Table, at: int) -> np.ndarray:
        times = read_times(table, at, self.convention if table.options.role != "edges" else "")
        if self.dated is None:
            self.dated, self.convention = times.dated, times.convention
            if self.inputs.as_of:
                self.as_of = self._checked(
                    read_time(self.inputs.as_of, self.convention), "--as-of"
                )[0]
        return self._checked(times, table.title)

    def _checked(self, times: Times, where: str) -> np.ndarray:
        if times.dated != self.dated:
            own, theirs = ("dates", "step numbers")[:: 1 if times.dated else -1]
            raise InputError(
                f"it gives {own}, and the edges have {theirs}", f"give {theirs}", where
            )
        return times.values

    def history(self, links: Sequence[Links]) -> History:
        inputs, events, horizon = self.inputs, [], None
        assert isinstance(links[0].edges, NumberedEdges)
        ranks = np.argsort(to_numpy(pc.sort_indices(links[0].edges.ids)))
        for name, each in zip(distinct([each.name for each in links]), links, strict=True):
            edges = each.edges
            assert isinstance(edges, NumberedEdges)
            sources, targets = (edges.sources, edges.targets)[:: -1 if inputs.reverse else 1]
            ones = np.ones(len(sources))
            times = -np.inf * ones if each.times is None else each.times
            weights = ones if edges.weights is None else np.abs(edges.weights)
            directed = edges.directed and not (inputs.undirected or each.has_via)
            events.append(
                Events(name, sources, targets, times, weights, each.columns, directed).in_order(
                    ranks
                )
            )
        now = self.as_of if inputs.as_of else max(e.times.max(initial=-np.inf) for e in events)
        if inputs.horizon:
            count, unit = duration(inputs.horizon)
            if count and bool(unit) != self.dated:
                kind, example = (
                    ("dates", f"{count:g}d") if self.dated else ("step numbers", f"{count:g}")
                )
                raise UsageError(
                    f"the times are {kind}, so give a horizon such as --horizon {example}"
                )
            horizon = count * (unit or 1)
        return History(
            (*events,), bool(self.dated), float(now) if inputs.time_column else 0, horizon
        )


def hint_at_times(table: Table, taken: Collection[int | None], inputs: Inputs) -> None:
    """For a table of edges in which no column of times was named."""
    if not (found := dated_columns(table, [*taken])):
        if inputs.time_column:
            table.hint("it has no times, so its edges are taken as always true")
        return
    message, option = (
        f"column {(name := typed_name(table, found[0]))} holds times, which were ignored",
        f"--time-column {name}",
    )
    if inputs.time_column:
        table.warn("doubtful-column", f"{message}, so the future would leak in; add {option}")
    else:
        table.hint(f"{message}, {NOT_FUTURE}; {option} uses them")


def evidence_in(
    table: Table, columns: Sequence[int], inputs: Inputs, times: Floats | None
) -> tuple[list[Column], list[ColumnReading]]:
    """A further date is left out, since it may tell of what came after the event."""
    ignored, codes = (
        {table.find("", name) for name in names if table.has_column(name)}
        for names in (inputs.ignore_column, inputs.category_column)
    )
    told: dict[int, Kind] = {at: "category" for at in columns if at in codes}
    wanted = [at for at in columns if at not in ignored]
    early = {} if times is None else _first_kinds(table, wanted, times)
    found, kept = read_columns(table, wanted, early | told), []
    accounts = []
    for at in columns:
        column = as_evidence(table, at, found[at], at not in told) if at in found else "ignored"
        kind = column.kind if isinstance(column, Column) else column
        is_used = kind in ("number", "boolean", "category")
        if is_used and isinstance(column, Column):
            kept.append(column)
        elif inputs.edge_column and kind != "ignored":
            table.warn("unused-column", f"column {shown(table.name(at))} is left out as {kind}")
        accounts.append(ColumnReading(table.name(at), kind, is_used))
    return kept, accounts


def _first_kinds(table: Table, columns: Sequence[int], times: Floats) -> dict[int, Kind]:
    """A written column's earliest cells settle its kind, so that later rows change no answer."""
    kinds: dict[int, Kind] = {}
    for at in (at for at in columns if table.columns[at].type == pa.string()):
        if len(rows := np.flatnonzero(~are_missing(table.cells(at)))):
            count = min(FIRST_CELLS, len(rows) - 1)
            last = np.partition(times[rows], count)[count]
            first = table.take(rows[times[rows] <= last])
            first.journal, first.conventions = Journal(allowed=table.journal.allowed), {}
            kind = read_columns(first, [at], {})[at].kind
            kinds[at] = kind if kind in ("number", "date") else "category"
    return kinds


def check_events(
    inputs: Inputs, readings: Sequence[Reading], is_dated: bool, journal: Journal
) -> None:
    """Once every file is read. A misspelt --ignore-column could let the answer itself in."""
    read = {folded(column.name) for file in readings for column in file.attributes or ()}
    for name in (*inputs.ignore_column, *inputs.category_column, *inputs.text_column):
        if folded(name) not in read:
            raise InputError(f"there is no further column {shown(name)}", "check its spelling")
    if inputs.time_column and inputs.features is not None:
        journal.hint("the features have no dates, so they are taken as always true")
    if inputs.time_column and not is_dated:
        journal.hint(f"the seeds have no dates, {NOT_FUTURE}; give them a column called time")
