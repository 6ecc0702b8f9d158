"""The small tables: labels, lists of nodes, and class shares."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.table_options import label_table, side_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.header import has_known_names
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
        # With features, --id-column is theirs; a label file may happen to share the name.
        theirs = inputs.features and not table.has_column(inputs.id_column)
        node, label = _label_columns(
            table, None if theirs else inputs.id_column, inputs.label_column
        )
        return _labels(table, node, label), identify(table.reading(id=node, label=label))


def load_nodes(path: str | InMemory, inputs: Inputs, journal: Journal) -> tuple[pa.Array, Reading]:
    options = side_table(inputs, "nodes", ("id",))
    with table_at(path, inputs.parts, options, journal) as (table, identify):
        column = table.positions[0] if (found := table.find("id")) is None else found
        table.load([column])
        ids = pc.unique(table.ids(column, "node").cast(pa.large_string()))
        return ids, identify(table.reading(id=column))


def load_priors(
    path: str | InMemory, class_names: Sequence[str], inputs: Inputs
) -> tuple[Floats, Reading]:
    """Each class's share of the nodes, from a table of counts, fractions or percentages."""
    options = side_table(inputs, "priors", ("label", "share"))
    with table_at(path, inputs.parts, options, Journal()) as (table, identify):
        return _shares(table, class_names), identify(table.reading())


def _label_columns(table: Table, node: str | None, label: str | None) -> tuple[int, int]:
    classes = table.find("label", label)
    ids = table.find("id", node, [classes])
    free = [at for at in table.positions if at not in (ids, classes)]
    if table.header and len(free) > (ids, classes).count(None):
        free.sort(
            key=lambda at: at not in table.beside and folded(table.names[at]) in ("", "unnamed0")
        )
    if ids == classes is not None:
        raise InputError("ids and labels are one column", "check --id-column and --label-column")
    ids = free.pop(0) if ids is None else ids
    if classes is None:
        classes = free.pop(0)
        unexplained = [at for at in free if any(row[at] for row in table.sample)]
        if unexplained and (not table.header or table.header[unexplained[0]]):
            message = f"of several columns, {shown(table.name(classes))} was read as the labels"
            table.warn("doubtful-column", f"{message}; --label-column confirms or changes that")
    return ids, classes


def _labels(table: Table, node: int, label: int) -> Labels:
    table.load([node, label])
    ids, classes = table.ids(node, "node"), table.classes(label)
    header = table.header
    known = header and has_known_names(list(header), [], table.options)
    settled = table.options.header is not None or bool(known)
    return Labels(
        ids,
        classes,
        table.source.name,
        table.line,
        may_have_header=not settled and header is None,
        guessed_heading=header[node] if header and not settled else None,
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
