"""The small tables: labels, lists of nodes, and class shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.row_ids import distinct_ids
from graphreg_cli.io.readers.table_options import label_table, side_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.header import has_known_names
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.opening import table_at
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Floats, positions, texts
from graphreg_cli.runtime.journal import Journal


def load_labels(
    path: str | InMemory, inputs: Inputs, journal: Journal, role: str = "labels"
) -> tuple[Labels, Reading]:
    """A label file's rows, for `match_labels`. Any such file is read with the same options."""
    with table_at(path, inputs.parts, label_table(inputs, role), journal) as (table, identify):
        # The options may name columns of the features, and a label file may happen to share a
        # name. What `suggest` wrote is understood whatever the other files call theirs.
        suggested = all(map(table.has_column, ("node", "predicted", "gain", "label")))
        node, label = inputs.id_column, inputs.label_column
        if (suggested or inputs.features) and not table.has_column(node):
            node = None
        theirs = inputs.features and label and not label.isdecimal() and table.has_column("label")
        if (suggested or theirs) and not table.has_column(label):
            label = "label"
        further = folded(label or "") == "label" and (suggested or label != inputs.label_column)
        ids, classes = _label_columns(table, node, label, inputs.multi_label)
        labels = replace(_labels(table, ids, classes), further=further)
        return labels, identify(table.reading(id=ids, label=classes))


def load_nodes(path: str | InMemory, inputs: Inputs, journal: Journal) -> tuple[pa.Array, Reading]:
    options = side_table(inputs, "nodes", ("id",))
    with table_at(path, inputs.parts, options, journal) as (table, identify):
        column = table.positions[0] if (found := table.find("id")) is None else found
        table.load([column])
        ids = pc.unique(table.ids(column, "node").cast(pa.large_string()))
        return ids, identify(table.reading(id=column))


def load_row_ids(
    path: str | InMemory, rows: int, inputs: Inputs, journal: Journal
) -> tuple[pa.Array, Reading]:
    """An id for each row of an array, in order."""
    with table_at(path, inputs.parts, side_table(inputs, "ids", ("id",)), journal) as opened:
        table, identify = opened
        column = table.find("id", inputs.id_column if table.has_column(inputs.id_column) else None)
        table.load([column := table.positions[0] if column is None else column])
        if table.loaded_rows != rows:
            cause = f"there are {table.loaded_rows:,} ids for {rows:,} rows of features"
            raise InputError(cause, "give one id for each row, below the heading id")
        return distinct_ids(table, column), identify(table.reading(id=column))


def load_priors(
    path: str | InMemory, class_names: Sequence[str], inputs: Inputs
) -> tuple[Floats, Reading]:
    """Each class's share of the nodes, from a table of counts, fractions or percentages."""
    options = side_table(inputs, "priors", ("label", "share"))
    with table_at(path, inputs.parts, options, Journal()) as (table, identify):
        return _shares(table, class_names), identify(table.reading())


def _label_columns(
    table: Table, node: str | None, label: str | None, several: bool
) -> tuple[int, int]:
    classes = table.find("label", label)
    ids = table.find("id", node, [classes])
    free = [at for at in table.positions if at not in (ids, classes)]
    unnamed = [at for at in free if table.header and folded(table.names[at]) in ("", "unnamed0")]
    if len(free) > (ids, classes).count(None):
        free.sort(key=lambda at: at in unnamed and at not in table.beside)
        if ids is None and 0 in unnamed and _index_holds_ids(table, free[0], several):
            ids = free.pop(free.index(0))
    if ids == classes is not None:
        raise InputError("ids and labels are one column", "check --id-column and --label-column")
    if ids is None:
        ids = free.pop(0)
        if len(free) > (classes is None):
            _doubt_row_numbers(table, ids, free[0])
    guessed = classes is None
    classes = free.pop(0) if classes is None else classes
    others = [at for at in free if any(row[at] for row in table.sample)]
    name = shown(table.name(classes))
    if not label and (better := _better_classes(table, classes, others)) is not None:
        other = shown(table.name(better))
        table.warn(
            "doubtful-column",
            f"column {name} was read as the labels, but has a class for nearly every seed;"
            f" --label-column {other} reads that instead, and --label-column {name} confirms it",
        )
    elif guessed and others and others[0] not in unnamed:
        message = f"of several columns, {name} was read as the labels"
        table.warn("doubtful-column", f"{message}; --label-column confirms or changes that")
    return ids, classes


def _index_holds_ids(table: Table, rival: int, may_repeat: bool) -> bool:
    """A data frame's index holds the ids, unless a named column looks as much like them."""
    index, other = Looks.of(table, 0), Looks.of(table, rival)
    repeats = 4 * len(other.values) <= 3 * len(other.cells) and not (may_repeat and index.numeric)
    fits = repeats or other.fractional or (other.numeric and not index.numeric)
    return fits and bool(index.cells)  # else it is a sheet's margin


def _doubt_row_numbers(table: Table, ids: int, rival: int) -> None:
    """Row numbers would pass for numbered nodes. Other ids would not be found in the graph."""
    used, other = Looks.of(table, ids), Looks.of(table, rival)
    numbered = len(other.integers) > 3 and other.distinct and not other.may_be_dated
    if numbered and used.integers[:1] in ([0], [1]) and used.counts_rows:
        name, instead = shown(table.name(ids)), shown(table.name(rival))
        table.warn(
            "doubtful-column",
            f"column {name} was read as the ids, but numbers the rows;"
            f" --id-column {instead} reads that instead, and --id-column {name} confirms it",
        )


def _better_classes(table: Table, classes: int, others: list[int]) -> int | None:
    """A column that groups the seeds, where this one holds names or measurements."""
    used = Looks.of(table, classes)
    if len(used.cells) < 4 or len(used.values) < 0.9 * len(used.cells):
        return None
    for at in others:
        other = Looks.of(table, at)
        # graphreg's own status column tells the labelled rows from the rest, and no more.
        groups = {row[at] for row in table.sample if row[classes] and row[at]}
        if 2 <= len(groups) <= 0.7 * len(used.cells) and not (other.fractional or other.dated):
            return at
    return None


def _labels(table: Table, node: int, label: int) -> Labels:
    table.load([node, label])
    ids, classes = table.ids(node, "node"), table.classes(label)
    header = table.header
    known = header and has_known_names(list(header), [], table.options)
    # Below a title, even a header that was promised may be a seed.
    below_title = header and table.base_reading.skipped_lines
    settled = bool(known) or (table.options.header is not None and not below_title)
    return Labels(
        ids,
        classes,
        table.source.name,
        table.line,
        may_have_header=not settled and header is None,
        heading=header[node] if header else None,
        guessed_header=not settled,
    )


def _shares(table: Table, class_names: Sequence[str]) -> Floats:
    amount = table.find("share")
    name = table.find("label", None, [amount])
    free = (at for at in table.positions if at not in (name, amount))
    name = next(free) if name is None else name
    amount = next(free) if amount is None else amount
    table.load([name, amount])
    names = table.ids(name, "class")
    if pc.any(pc.ends_with(table.cells(amount), "%")).as_py():
        table.columns[amount] = pc.utf8_rtrim(table.cells(amount), "% \u00a0")
    if table.header is None and len(names) and not is_number(table.cells(amount)[0].as_py()):
        raise InputError(
            "the first row is not understood", "head the columns class,share", line=table.line(0)
        )
    shares = table.numbers([amount], "share", "give a count, a fraction or a percentage")[0]
    classes = positions(names, among=texts(class_names))
    repeats = np.ones(len(classes), bool)
    repeats[np.unique(classes, return_index=True)[1]] = False
    for bad, fault, remedy in (
        (classes < 0, "has no seed", "spell it as the labels do, or remove the row"),
        (repeats, "is listed twice", "keep one row"),
        (shares <= 0, "has a share that is not positive", "give it a positive one"),
    ):
        if bad.any():
            raise table.error(
                bad, f"the class {shown(names[int(bad.argmax())].as_py())} {fault}", remedy
            )
    if absent := set(class_names) - set(names.to_pylist()):
        raise InputError(f"the class {shown(min(absent))} has no share", "add a row for it")
    ordered = shares[np.argsort(classes)] / shares.max()
    priors: Floats = ordered / ordered.sum()
    return priors
