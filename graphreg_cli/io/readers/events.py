"""The times and the other columns of a table of edges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column, Kind
from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.history import Events, History
from graphreg_cli.data.relations import Links
from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.columns import as_evidence, read_columns
from graphreg_cli.io.readers.profiles import typed_name
from graphreg_cli.io.readers.times import Times, dated_column, read_time, read_times
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.durations import duration
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.relations import distinct
from graphreg_cli.runtime.arrays import to_numpy
from graphreg_cli.runtime.journal import Journal

NOT_FUTURE = "so the estimate of quality is not about the future"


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
    if (at := dated_column(table, [*taken])) is None:
        if inputs.time_column:
            table.hint("it has no times, so its edges are taken as always true")
        return
    message, option = (
        f"column {(name := typed_name(table, at))} holds times, which were ignored",
        f"--time-column {name}",
    )
    if inputs.time_column:
        table.warn("doubtful-column", f"{message}, so the future would leak in; add {option}")
    else:
        table.hint(f"{message}, {NOT_FUTURE}; {option} uses them")


def evidence_in(
    table: Table, columns: Sequence[int], inputs: Inputs
) -> tuple[list[Column], list[ColumnReading]]:
    """A further date is left out, since it may tell of what came after the event."""
    ignored, codes = (
        {table.find("", name) for name in names if table.has_column(name)}
        for names in (inputs.ignore_column, inputs.category_column)
    )
    told: dict[int, Kind] = {at: "category" for at in columns if at in codes}
    found, kept = read_columns(table, [at for at in columns if at not in ignored], told), []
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
        journal.hint(f"the seeds have no dates, {NOT_FUTURE}; add a column of times to them")
