"""A table with a row of attributes for each node."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column, Kind
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.columns import Unused, as_evidence, read_columns
from graphreg_cli.io.readers.row_ids import IdSearch, distinct_ids
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.io.tables.text import TextTable
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import positions, texts, to_arrow, to_numpy

_LISTED_COLUMNS = 100
"""In a wider table, the many columns of one kind are reported as one."""


@dataclass(frozen=True)
class Features:
    ids: pa.Array
    """Distinct, as `large_string`."""
    columns: tuple[Column, ...]
    labels: Labels | None = None
    numbered: bool = False
    """Whether the ids only count the rows, since none were found."""


def read_features(
    table: Table, inputs: Inputs, seeds: Labels | None, nodes: pa.Array | None
) -> tuple[Features, Reading]:
    """`nodes` are the ids of the graph that the table describes, if there is one."""
    # With seeds, --label-column may name a column of the label file only.
    labelled = inputs.label_column and (not seeds or table.has_column(inputs.label_column))
    label = table.find("label", inputs.label_column) if labelled else None
    ignored = [table.find("ignore", name) for name in inputs.ignore_column]
    told = _told_kinds(table, inputs, [label, *ignored])
    left_out = [label, *ignored, *(table.index if inputs.id_column == "none" else ())]
    table.load([at for at in range(table.width) if at == label or at not in left_out])
    if table.loaded_rows < (2 if nodes is None else 1):
        raise InputError("there are fewer than two rows of features", "give a row for each node")
    search = IdSearch(table, [*left_out, *told], seeds, nodes)
    if (node := search.column(inputs.id_column)) in told:
        raise UsageError("the --id-column cannot also be read as text or as a category")
    ids = distinct_ids(table, node)
    _doubt_rows(table, node, label, ids, seeds, nodes)

    skipped = {node, label, *table.index}
    used = [
        at for at in table.columns if at in told or not (at in skipped or _is_margin(table, at))
    ]
    read = _read(table, used, told, ids, seeds, alone=nodes is None)
    columns = [column for column in read.values() if isinstance(column, Column)]
    if not columns:
        why = "".join(f"; {shown(table.name(at))} is left out as {read[at]}" for at in [*read][:3])
        raise InputError(
            f"there is no column of features{why}", "check --delimiter and --id-column"
        )
    if node and isinstance(read.get(0), Column):
        _doubt_row_numbers(table)
    accounts = _accounts(table, read | {at: "ignored" for at in ignored if at is not None})
    reading = replace(table.reading(id=node, label=label), features=len(columns))
    if nodes is None and _are_points(table, read):  # stored booleans count as numbers
        columns = [replace(column, kind="number") for column in columns]
    stated = isinstance(table, TextTable) and table.layout.stated_rows is not None
    if stated and _are_points(table, read):  # word2vec's format
        columns = [Column("features", "vector", np.column_stack([c.values for c in columns]))]
        accounts = (account_of(columns[0]),)

    labels = None
    if label is not None:
        classes = table.classes(label)
        labels = Labels(pa.chunked_array([ids]), classes, table.source.name, table.line)
    table.columns.clear()  # the labels keep the table alive, to name its lines
    numbered = node is None and inputs.id_column is None
    return Features(ids, (*columns,), labels, numbered), replace(reading, attributes=accounts)


def _told_kinds(table: Table, inputs: Inputs, left_out: Sequence[int | None]) -> dict[int, Kind]:
    told: dict[int, Kind] = {}
    given: dict[Kind, Iterable[str]] = {
        "text": inputs.text_column,
        "category": inputs.category_column,
    }
    for kind, names in given.items():
        for name in names:
            at = table.find(kind, name)
            if at is None or at in left_out or told.setdefault(at, kind) != kind:
                raise UsageError(f"column {shown(name)} is given two uses; keep one")
    return told


def _read(
    table: Table,
    used: list[int],
    told: dict[int, Kind],
    ids: pa.Array,
    seeds: Labels | None,
    alone: bool,
) -> dict[int, Column | Unused]:
    suspects = [at for at in used if folded(table.names[at]) in ("label", "class")]
    suspects = [at for at in suspects if at not in told]
    columns = read_columns(table, [at for at in used if at not in suspects], told)
    read: dict[int, Column | Unused] = {**columns}
    points = alone and _are_points(table, read)
    for at in suspects:
        if seeds and not points and not _holds_the_labels(table.cells(at), ids, seeds):
            columns |= read_columns(table, [at], told)
            continue
        read[at], name = "labels", shown(table.name(at))
        table.warn(
            "doubtful-column",
            f"column {name} was not used as a feature; confirm with --label-column or"
            f" --ignore-column, or use it with --category-column {name}",
        )
    if not points:
        read |= {at: as_evidence(table, at, c, guessed=at not in told) for at, c in columns.items()}
    return dict(sorted(read.items()))


def _are_points(table: Table, read: dict[int, Column | Unused]) -> bool:
    """Whether every cell is a number. The rows are then points, and all their columns count."""
    columns = {at: column for at, column in read.items() if column != "labels"}
    return bool(columns) and all(
        isinstance(column, Column)
        and (column.kind == "number" or (column.kind == "boolean" and _is_stored(table, at)))
        and not column.missing.any()
        for at, column in columns.items()
    )


def _is_stored(table: Table, at: int) -> bool:
    return (values := table.stored_numbers(at)) is not None and not np.isnan(values).any()


def _holds_the_labels(cells: pa.ChunkedArray, ids: pa.Array, seeds: Labels) -> bool:
    rows = positions(seeds.ids, among=ids)
    known = np.flatnonzero((rows >= 0) & ~is_empty(seeds.classes))
    own, given = cells.take(to_arrow(rows[known])), seeds.classes.take(to_arrow(known))
    same = to_numpy(pc.equal(own, given.cast(own.type)))[~is_empty(own)]
    return bool(same.sum() >= 0.8 * len(same))


def _is_margin(table: Table, at: int) -> bool:
    """Whether a column is a data frame's index, or has neither a name nor a value."""
    name = table.names[at]
    if at == 0 and table.header and folded(name) in ("", "unnamed0") and name.isascii():
        return True
    filled = name or any(row[at] for row in table.sample)
    return not filled and bool(is_empty(table.cells(at)).all())


def _doubt_rows(
    table: Table,
    node: int | None,
    label: int | None,
    ids: pa.Array,
    seeds: Labels | None,
    nodes: pa.Array | None,
) -> None:
    last = ids[-1].as_py()
    written = table.columns if isinstance(table, TextTable) else ()
    at_end = [table.cells(at)[-1].as_py() for at in written if at not in (node, label)]
    cut = isinstance(table, TextTable) and table.first_short == table.line(len(ids) - 1)
    note = isinstance(table, TextTable) and " " in last and " " not in ids[0].as_py()
    if folded(last) in ("total", "grandtotal", "sum") or (note and not any(at_end)):
        message = f"line {table.line(len(ids) - 1)} was read as a node called {shown(last)}"
        table.warn("doubtful-row", f"{message}; if it is a row of totals or a note, remove it")
    elif cut and not all(at_end):
        message = f"only the last row, line {table.line(len(ids) - 1)}, has too few cells"
        table.warn("doubtful-row", f"{message}; if the file was cut short, fetch it again")
    known = seeds.ids if seeds and nodes is None else nodes
    guessed = isinstance(table, TextTable) and table.options.header is None
    if guessed and node is not None and known is not None and (heading := table.names[node]):
        is_node = (positions(known, among=texts([heading])) >= 0).any()
        if is_node and not (positions(ids, among=texts([heading])) >= 0).any():
            table.warn(
                "doubtful-header",
                f"the first row was read as a header, but {shown(heading)} is a node;"
                f" {table.options.no_header_flag} reads it as a row",
            )


def _doubt_row_numbers(table: Table) -> None:
    if Looks.of(table, 0).integers[:20] in ([*range(20)], [*range(1, 21)]):
        message = f"column {shown(table.name(0))} was read as a feature, but numbers the rows"
        table.warn("doubtful-column", f"{message}; --ignore-column leaves it out")


def account_of(column: Column) -> ColumnReading:
    length = column.values.shape[1] if column.kind == "vector" else None
    return ColumnReading(column.name, column.kind, missing=int(column.missing.sum()), length=length)


def _accounts(table: Table, read: dict[int, Column | Unused]) -> tuple[ColumnReading, ...]:
    each = [
        account_of(found)
        if isinstance(found, Column)
        else ColumnReading(table.name(at), found, used=False)
        for at, found in sorted(read.items())
    ]
    if len(each) <= _LISTED_COLUMNS:
        return (*each,)
    merged = []
    for kind, group in groupby(sorted(each, key=lambda c: c.kind), lambda c: c.kind):
        if len(same := [*group]) <= _LISTED_COLUMNS // 2 or kind == "vector":
            merged += same
        else:
            missing = sum(column.missing or 0 for column in same) if same[0].used else None
            merged.append(replace(same[0], last=same[-1].name, count=len(same), missing=missing))
    return (*merged,)
