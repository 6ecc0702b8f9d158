"""Tables that list some nodes: labels, seeds, negatives and the truth."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import pyarrow as pa

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.cell_numbers import read_numbers
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.first_rows import Known, is_like_heading, settle_header
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.keys import agreeing_column, called_ids
from graphreg_cli.io.readers.label_numbers import labels_in
from graphreg_cli.io.readers.profiles import Profile, listed, profiles
from graphreg_cli.io.readers.sheets import is_sheet
from graphreg_cli.io.readers.times import dated_columns
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import FOR_RANKING, Inputs
from graphreg_cli.runtime.arrays import positions, texts, to_arrow

_VERDICT = r"^[iI]s[\W_A-Z]|(?i:fraud|label|class|target|outcome|verdict)"


@dataclass(frozen=True)
class Clues:
    """What the seeds' ids and classes seem to be. The other files should agree with that."""

    ids: pa.Array | None = None
    heading: str = ""
    classes: pa.Array | None = None
    habits: Habits | None = None
    """If a model is being applied, how its files were read."""


class Listing:
    """Such a table, and the columns that options or familiar names point to."""

    def __init__(self, table: Table, inputs: Inputs) -> None:
        self.table, self.role, self._inputs = table, table.options.role, inputs
        self.is_sheet = is_sheet(table)
        """Whether `suggest` wrote it. It is then understood whatever the options call columns."""
        # The options may be meant for the features, and this table may happen to share a name.
        node, label = inputs.id_column, inputs.label_column
        if (self.is_sheet or inputs.features) and not table.has_column(node):
            node = None
        theirs = inputs.features and label and not label.isdecimal() and table.has_column("label")
        if (self.is_sheet or theirs) and not table.has_column(label):
            label = "label"
        self.further = folded(label or "") == "label" and (
            self.is_sheet or label != inputs.label_column
        )
        """Whether it adds to the labels in the features or the graph file, or replaces those."""
        self.ids = table.find("id", node) if node else None
        self.is_list = self.role in FOR_RANKING or inputs.seeds is not None
        self.classes = None if self.is_list else table.find("label", label, [self.ids])
        self.time = None
        if inputs.time_column:
            names = ("time", *(name.split(":")[-1] for name in inputs.files("time_column")))
            found = dated_columns(table, [self.ids, self.classes], names)
            self.time = next(iter(found), None)
            if found[1:]:
                remedy = "call the one that dates each row 'time'"
                table.warn("doubtful-column", f"several columns hold times; {remedy}")
        self._is_settled = bool(label) or self.is_sheet

    def _candidates(self) -> list[Profile]:
        """The columns that may hold the ids."""
        if self.ids is not None:
            return [Profile(self.table, self.ids)]
        return profiles(self.table, [self.classes, self.time]) or profiles(self.table)

    @property
    def _lacks_classes(self) -> bool:
        return self.classes is None and not self.is_list

    def clues(self) -> Clues:
        """A guess that needs no graph, and so can help to read one."""
        columns = self._candidates()
        fit = [c for c in columns if c.may_be_ids and not c.is_margin] or columns
        if self._lacks_classes and len(fit) == 2 and fit[0].is_unique:
            fit = fit[:1]
        varied = max(fit, key=lambda c: (len(c.values), not c.is_numbering))
        ids = [*called_ids(columns), varied][0]
        others = profiles(self.table, [ids.at, self.time])
        named = [c for c in others if c.at == self.classes] or others
        values = ids.values
        top = self.table.cells(ids.at)[:200].to_pylist()
        # If another table has the same heading, each would take the other's for a node.
        if (
            top[1:]
            and self.table.guessed
            and not self.table.headed
            and is_like_heading(top[0], top[1:])
        ):
            values = values.filter(to_arrow(positions(values, among=texts(top[:1])) < 0))
        return Clues(values, ids.name, named[0].values if named else ids.values[:0])

    def find_ids(self, known: Known, headings: Collection[str]) -> int:
        """If no column names a node, this is the first, and matching it will say so."""
        first, *others = columns = self._candidates()
        # Of two columns, the second is for the classes, even if those are numbers like the ids.
        is_pair = self._lacks_classes and len(others) == 1
        if not others or (is_pair and 2 * known(first.values) > len(first.values)):
            return first.at
        return (agreeing_column(columns, known, called_ids(columns, headings)) or first).at

    def labels(
        self, known: Known, headings: Collection[str], clock: Clock
    ) -> tuple[Labels, Reading]:
        """`headings` are the names that other files have for their columns of ids."""
        table = self.table
        ids = self.find_ids(known, headings)
        if (classes := self._find_classes(ids)) in (None, ids):
            remedy = "give rows of node,label, and check --id-column and --label-column"
            raise InputError("there is no column of labels beside the ids", remedy)
        assert classes is not None
        settle_header(table, ids, known, classes)
        rows = table.unnested(ids, classes)
        labels = labels_in(rows, rows.ids(ids, "node"), classes, self._inputs)
        reading = table.reading(id=ids, label=classes, time=self.time)
        for at in dated_columns(table, [ids, classes])[:1]:
            labels = replace(labels, spelt=rows.cells(at))
        return self.with_times(labels, rows, clock), reading

    def with_times(self, labels: Labels, rows: Table, clock: Clock) -> Labels:
        if self.time is None:
            return labels
        return replace(labels, times=clock.read(rows, self.time), spelt=rows.cells(self.time))

    def _find_classes(self, ids: int) -> int | None:
        """The column that puts the seeds into groups, unlike one of their names or amounts."""
        others = profiles(self.table, [ids, self.time])
        if not others or self._is_settled:
            return self.classes
        kind = self._inputs.label_kind
        has_classes = self.classes or any(map(_groups, others))
        if others[1:] and (kind == "numbers" or (kind == "auto" and not has_classes)):
            numeric = [c for c in others if not c.is_margin and c.kind != "date"]
            read = read_numbers(self.table, [c.at for c in numeric if c.kind == "text"])
            if numeric := [c for c in numeric if c.at in read or c.kind in ("integer", "amount")]:
                named = [c for c in numeric if folded(c.name) in ("label", "target", "value")]
                return self._first_of(named or numeric, "numbers", 0)
        chosen = others[0] if self.classes is None else Profile(self.table, self.classes)
        is_names = len(chosen.cells) > 3 and len(chosen.values) > 0.9 * len(chosen.cells)
        # Our own `status` tells the labelled rows from the rest, and no more.
        ours = "status" if self.table.has_column("confidence") or self.classes else None
        rivals = [c for c in others if c.at != chosen.at and c.name != ours and _groups(c)]
        rivals = [c for c in rivals if is_names or not c.is_measure]
        if is_vague := folded(chosen.name) in ("type", "category", "group") and not is_names:
            # An account's type may only describe it, beside a column that gives a verdict.
            rivals = [c for c in rivals if re.search(_VERDICT, c.name)]
        if self.classes is None and len(rivals) == 1 and (is_names or not chosen.may_be_ids):
            return rivals[0].at
        if rivals and (self.classes is None or is_names or is_vague):
            return self._first_of([chosen, *rivals], "classes", 1)
        return chosen.at

    def _first_of(self, columns: list[Profile], what: str, example: int) -> int:
        if columns[1:]:
            self.table.warn(
                "doubtful-column",
                f"it is not clear which of the columns {listed(columns)} holds the {what};"
                f" name it, as in --label-column {shown(self.table.name(columns[example].at))}",
            )
        return columns[0].at


def _groups(column: Profile) -> bool:
    is_fit = column.kind in ("integer", "text") and not column.is_margin
    return is_fit and 2 <= len(column.values) <= 0.7 * len(column.cells)
