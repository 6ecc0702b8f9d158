"""A table with a row of attributes for each node."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Column, Kind
from graphreg_cli.data.convert import numbered_ids
from graphreg_cli.data.join import Features
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.readers.columns import Unused, as_evidence, read_columns, read_known_columns
from graphreg_cli.io.readers.first_rows import among, settle_header
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.keys import distinct_ids, first_ids
from graphreg_cli.io.readers.label_numbers import labels_in
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.profiles import Profile, profiles
from graphreg_cli.io.readers.row_ids import id_column
from graphreg_cli.io.readers.slips import doubt_last_row
from graphreg_cli.io.readers.table_options import feature_table, side_table
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.io.source import InMemory, Source, open_source, reported_under
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.opening import every_column, load_table, read_table
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import TextTable
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

_LISTED_COLUMNS = 100
"""In a wider table, the many columns of one kind are reported as one."""


def load_features(
    inputs: Inputs, clues: Clues, headings: list[str], journal: Journal
) -> tuple[Features, list[Reading]]:
    """The ids in the `clues` are the edges' if there are any. `headings` are their names there."""
    path = inputs.features
    options = feature_table(inputs)
    if (habits := clues.habits) and habits.features:
        options = habits.features.applied_to(options)
    if path in inputs.parts:
        table = load_table(path, inputs.parts, options, journal)
    else:
        with open_source(path, journal.progress) as source:
            if (form := format_of(source, options.format)) in ("npy", "npz", "matrix"):
                return _array_rows(source, form, inputs, journal)
            table = read_table(source, options, journal, every_column)
    if inputs.ids is not None:
        raise UsageError("--ids is for an array; a table has its ids in a column, see --id-column")
    with reported_under(path):
        # The columns of an array, or of word2vec's format, were joined into one.
        if habits and [column[:2] for column in habits.columns] != [("features", "vector")]:
            features, reading = _known_rows(table, inputs, clues, habits)
        else:
            features, reading = _table_rows(table, inputs, clues, headings)
    return features, [reading]


def _known_rows(
    table: Table, inputs: Inputs, clues: Clues, habits: Habits
) -> tuple[Features, Reading]:
    """Only a model's own columns are read, and nothing about them is guessed."""
    assert habits.features
    if not len(table):
        raise InputError("there is no row of features", "give a row for each node")
    name = inputs.id_column or habits.features.columns.get("id", "none")
    alone = not habits.edges
    # A frame of new rows needs no ids, since nothing is joined to it.
    is_nameless = name != "none" and alone and bool(table.index) and not table.has_column(name)
    node = (
        next(iter(table.index), None) if name == "none" or is_nameless else table.find("id", name)
    )
    ids = numbered_ids(len(table)) if node is None else distinct_ids(table, node)
    columns = read_known_columns(table, habits.columns)
    label = _label_column(table, inputs, clues)
    accounts = _accounts(table, dict(enumerate(columns)))
    reading = replace(
        table.reading(id=node, label=label), features=len(columns), attributes=accounts
    )
    numbered = node is None or is_nameless or (alone and Profile(table, node).counts_rows)
    return Features(ids, columns, _labels(table, label, ids, inputs), numbered), reading


def _label_column(table: Table, inputs: Inputs, clues: Clues) -> int | None:
    """With other labels, --label-column may name a column of their file only."""
    name = inputs.label_column
    is_needed = clues.classes is None and not (clues.habits and inputs.labels)
    is_own = name and (is_needed or table.has_column(name))
    return table.find("label", name) if is_own else None


def _labels(table: Table, label: int | None, ids: pa.Array, inputs: Inputs) -> Labels | None:
    """The table is of no use afterwards."""
    if label is None:
        return None
    table.columns = {label: table.columns[label], -1: pa.chunked_array([ids])}
    rows = table.unnested(label)
    return labels_in(rows, rows.columns[-1], label, inputs)


def _array_rows(
    source: Source | InMemory, form: str, inputs: Inputs, journal: Journal
) -> tuple[Features, list[Reading]]:
    from graphreg_cli.io.readers.matrices import read_feature_array

    named = inputs.ignore_column or inputs.text_column or inputs.category_column
    if named or (inputs.label_column and not (inputs.labels or inputs.edges is not None)):
        raise UsageError("an array has no named columns: give labels in --labels")
    features = read_feature_array(source, form)
    rows = len(features.ids)
    account = _account(features.columns[0])
    reading = Reading(role="features", format=form, rows=rows, features=account.length)
    reading = source.identify(replace(reading, attributes=(account,)))
    if inputs.ids is None:
        return features, [reading]
    table = load_table(inputs.ids, inputs.parts, side_table(inputs, "ids"), journal)
    if len(table) != rows:
        cause = f"there are {len(table):,} ids for {rows:,} rows of features"
        raise InputError(cause, "give one id for each row, below the heading id", table.title)
    ids = distinct_ids(table, column := first_ids(table, inputs.id_column))
    return replace(features, ids=ids, numbered=False), [reading, table.reading(id=column)]


def _table_rows(
    table: Table, inputs: Inputs, clues: Clues, headings: list[str]
) -> tuple[Features, Reading]:
    alone = inputs.edges is None
    nodes = clues.ids
    classes = clues.classes
    label = _label_column(table, inputs, clues)
    ignored = [table.find("ignore", name) for name in _own(inputs.ignore_column, table, inputs)]
    told = _told_kinds(table, inputs, [label, *ignored])
    if len(table) < 1 + alone:
        raise InputError("there are fewer than two rows of features", "give a row for each node")
    if inputs.id_column == "none":
        node = table.index[0] if table.about.format == "frame" else None
    elif inputs.id_column:
        if (node := table.find("id", inputs.id_column)) in (*told, *ignored):
            raise UsageError("the --id-column has another use too; keep one")
    else:
        free = profiles(table, [label, *ignored, *told])
        found = (
            id_column(free, nodes, [clues.heading, *headings], alone)
            if len(table.names) > 1
            else None
        )
        node = found.at if found else None
    if node is None and table.keys and table.faults and not inputs.id_column:
        raise next(iter(table.faults.values()))  # The rows have lost their numbers.
    if node is not None:
        settle_header(table, node, among(nodes))
        doubt_last_row(table, node)
    ids = numbered_ids(len(table)) if node is None else distinct_ids(table, node)

    numbered = node is None or (alone and Profile(table, node).counts_rows)
    skipped = {node, label, *ignored, *table.index}
    used = [
        at for at in table.columns if at in told or not (at in skipped or _is_margin(table, at))
    ]
    read = _read(table, used, told, classes, alone)
    columns = [column for column in read.values() if isinstance(column, Column)]
    if not columns:
        why = "".join(f"; {shown(table.name(at))} is left out as {read[at]}" for at in [*read][:3])
        raise InputError(
            f"there is no column of features{why}", "check --delimiter and --id-column"
        )
    accounts = _accounts(table, read | {at: "ignored" for at in ignored if at is not None})
    reading = replace(table.reading(id=node, label=label), features=len(columns))
    if alone and _are_points(table, read):  # stored booleans count as numbers
        columns = [replace(column, kind="number") for column in columns]
    if isinstance(table, TextTable) and table.layout.stated_rows and _are_points(table, read):
        columns = [Column("features", "vector", np.column_stack([c.values for c in columns]))]
        accounts = (_account(columns[0]),)  # word2vec's format
    labels = _labels(table, label, ids, inputs)
    return Features(ids, (*columns,), labels, numbered), replace(reading, attributes=accounts)


def _own(names: Sequence[str], table: Table, inputs: Inputs) -> list[str]:
    """The others may be columns of the edges."""
    return [name for name in names if table.has_column(name) or not inputs.has_events]


def _told_kinds(table: Table, inputs: Inputs, left_out: Sequence[int | None]) -> dict[int, Kind]:
    told: dict[int, Kind] = {}
    kind: Kind
    for kind in ("text", "category"):
        for name in _own(getattr(inputs, f"{kind}_column"), table, inputs):
            at = table.find(kind, name)
            if at is None or at in left_out or told.setdefault(at, kind) != kind:
                raise UsageError(f"column {shown(name)} is given two uses; keep one")
    return told


def _read(
    table: Table, used: list[int], told: dict[int, Kind], classes: pa.Array | None, alone: bool
) -> dict[int, Column | Unused]:
    """A column called `class` is no evidence if it holds the answers, or stands among points."""
    suspects = [
        at for at in used if folded(table.names[at]) in ("label", "class") and at not in told
    ]
    columns = read_columns(table, [at for at in used if at not in suspects], told)
    read: dict[int, Column | Unused] = {**columns}
    points = alone and _are_points(table, read)
    for at in suspects:
        if classes is None or points or 2 * Profile(table, at).count_of(classes) > len(classes):
            read[at], name = "labels", shown(table.name(at))
            table.hint(f"column {name} was not used as a feature; --category-column {name} uses it")
        else:
            columns |= read_columns(table, [at], told)
    if not points:
        read |= {at: as_evidence(table, at, c, guessed=at not in told) for at, c in columns.items()}
    return dict(sorted(read.items()))


def _are_points(table: Table, read: dict[int, Column | Unused]) -> bool:
    """Whether every cell is a number. The rows are then points, and all their columns count."""
    columns = {at: column for at, column in read.items() if column != "labels"}
    return bool(columns) and all(
        isinstance(column, Column)
        and (column.kind == "number" or table.columns[at].type == pa.bool_())
        and not column.missing.any()
        for at, column in columns.items()
    )


def _is_margin(table: Table, at: int) -> bool:
    """Whether a column comes first and numbers the rows, or has neither a name nor a value."""
    column = Profile(table, at)
    if at == 0 and (
        column.is_index or (len(table) >= 10 and column.is_numbering and column.is_unique)
    ):
        return True
    return not column.name and not len(column.all_cells)


def _account(column: Column) -> ColumnReading:
    length = column.values.shape[1] if column.kind == "vector" else None
    return ColumnReading(column.name, column.kind, missing=int(column.missing.sum()), length=length)


def _accounts(table: Table, read: dict[int, Column | Unused]) -> tuple[ColumnReading, ...]:
    each = [
        _account(found)
        if isinstance(found, Column)
        else ColumnReading(table.name(at), found, False)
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
