"""The small tables: labels, lists of nodes, and class shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.first_rows import Known, settle_header
from graphreg_cli.io.readers.keys import agreeing_column, called_ids
from graphreg_cli.io.readers.profiles import Profile, listed, profiles
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Floats, positions, texts


@dataclass(frozen=True)
class Listing:
    """A table about some nodes, and the columns that the options name in it."""

    table: Table
    ids: int | None = None
    classes: int | None = None
    is_sheet: bool = False
    """Whether `suggest` wrote it."""
    further: bool = False
    """Whether it adds to the labels in the features or the graph file, or else replaces those."""

    @classmethod
    def of(cls, table: Table, inputs: Inputs) -> "Listing":
        # The options may name columns of the features, and a label file may happen to share a
        # name. What `suggest` wrote is understood whatever the other files call theirs.
        is_sheet = all(map(table.has_column, ("node", "predicted", "gain", "label")))
        node, label = inputs.id_column, inputs.label_column
        if (is_sheet or inputs.features) and not table.has_column(node):
            node = None
        theirs = inputs.features and label and not label.isdecimal() and table.has_column("label")
        if (is_sheet or theirs) and not table.has_column(label):
            label = "label"
        further = folded(label or "") == "label" and (is_sheet or label != inputs.label_column)
        ids = table.find("id", node) if node else None
        return cls(table, ids, table.find("label", label, [ids]), is_sheet, further)

    def likeliest_ids(self) -> Profile:
        """A guess that needs no graph, and so can help to read one."""
        if self.ids is not None:
            return Profile(self.table, self.ids)
        columns = profiles(self.table, [self.classes]) or profiles(self.table)
        fit = [c for c in columns if c.may_be_ids and not c.is_margin] or columns
        has_classes = self.classes is None and self.table.options.role == "labels"
        fit = fit[:-1] if has_classes and len(fit) == 2 and fit[0].is_unique else fit
        varied = max(fit, key=lambda c: (len(c.values), not c.is_numbering))
        return [*called_ids(columns), varied][0]

    def find_ids(self, known: Known, headings: Collection[str]) -> int:
        """If no column names a node, this is the first, and matching it will say so."""
        columns = profiles(self.table, [self.classes])
        if self.ids is not None or not columns:
            return self.ids or 0
        if (
            len(columns) == 2
            and self.table.options.role in ("labels", "truth")
            and self.classes is None
        ):
            columns = (
                columns[:1]
                if 2 * known(columns[0].values) > len(columns[0].values) > 2
                else columns
            )
        called = called_ids(columns, headings)
        return (agreeing_column(columns, known, called) or [*called, *columns][0]).at


def read_labels(
    listing: Listing, inputs: Inputs, known: Known, headings: Collection[str]
) -> tuple[Labels, Reading]:
    """`headings` are the names that other files have for their columns of ids."""
    table, ids = listing.table, listing.find_ids(known, headings)
    classes = _class_column(table, ids, listing.classes, inputs.label_column is not None)
    if ids == classes:
        raise InputError(
            "ids and labels are one column", "check --id-column and --label-column", table.title
        )
    settle_header(table, ids, known, classes)
    return labels_in(table.unnested(ids, classes), ids, classes), table.reading(
        id=ids, label=classes
    )


def labels_in(table: Table, ids: int, classes: int) -> Labels:
    return Labels(
        table.ids(ids, "node"), table.ids(classes, "class", False), table.title, table.line
    )


def _class_column(table: Table, ids: int, named: int | None, is_given: bool) -> int:
    """The one that puts the seeds into groups, unlike a column of their names or amounts."""
    others = profiles(table, [ids])
    if not others or (is_given and named is not None):
        return ids if named is None else named
    grouping = [
        c
        for c in others
        if c.may_be_ids and not c.is_margin and 2 <= len(c.values) <= 0.7 * len(c.cells)
    ]
    chosen = others[0] if named is None else Profile(table, named)
    is_names = len(chosen.cells) > 3 and len(chosen.values) > 0.9 * len(chosen.cells)
    if named is None and len(grouping) == 1 and (is_names or not chosen.may_be_ids):
        return grouping[0].at
    # Our own `status` tells the labelled rows from the rest, and no more.
    rivals = [
        c for c in grouping if c.at != chosen.at and c.name not in ("status", "predicted", "reason")
    ]
    if rivals and (named is None or is_names) and not table.has_column("gain"):
        table.warn(
            "doubtful-column",
            f"it is not clear which of the columns {listed([chosen, *rivals])} holds the classes;"
            f" name it, as in --label-column {shown(table.name(rivals[0].at))}",
        )
    return chosen.at


def first_ids(table: Table, given: str | None = None) -> int:
    """In a list of nodes that need not be in the graph."""
    found = table.find("id", given if table.has_column(given) else None)
    return profiles(table)[0].at if found is None else found


def read_priors(table: Table, class_names: Sequence[str]) -> Floats:
    """Each class's share of the nodes, from a table of counts, fractions or percentages."""
    amount = table.find("share")
    name = table.find("label", None, [amount])
    free = iter(
        sorted(profiles(table, [name, amount]), key=lambda c: c.is_margin and c.is_numbering)
    )
    name, amount = (next(free).at if at is None else at for at in (name, amount))
    names = table.ids(name, "class")
    if table.columns[amount].type == pa.string():
        table.columns[amount] = pc.utf8_rtrim(table.columns[amount], "% \u00a0")
        table = table.take(np.arange(len(table)))
    if not table.headed and len(names) and not is_number(table.cells(amount)[0].as_py()):
        raise table.error(
            np.ones(1, bool), "the first row is not understood", "head the columns class,share"
        )
    shares = table.numbers(amount, "share", "give a count, a fraction or a percentage")
    classes = positions(names, among=texts(class_names))
    for bad, fault, remedy in (
        (classes < 0, "has no seed", "spell it as the labels do, or remove the row"),
        (positions(names, among=names) < np.arange(len(names)), "is listed twice", "keep one row"),
        (shares <= 0, "has a share that is not positive", "give it a positive one"),
    ):
        if bad.any():
            cause = f"the class {shown(names[int(bad.argmax())].as_py())} {fault}"
            raise table.error(bad, cause, remedy)
    if absent := set(class_names) - set(names.to_pylist()):
        raise InputError(
            f"the class {shown(min(absent))} has no share", "add a row for it", table.title
        )
    ordered = shares[np.argsort(classes)] / shares.max()
    priors: Floats = ordered / ordered.sum()
    return priors
