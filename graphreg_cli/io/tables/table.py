"""The columns of one input, whatever its format."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io import typed
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import as_input_error
from graphreg_cli.io.tables.delimited import SAMPLE_ROWS, Row
from graphreg_cli.io.tables.headings import familiar, folded
from graphreg_cli.io.tables.numbers import parse_numbers
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal


class Table:
    """Call `load` once, for the columns that are needed."""

    names: list[str]
    """Empty for a column that has none."""
    headed = True
    guessed = False
    """Whether only its looks said that the first row is a header, or that it is not."""
    index: Sequence[int] = ()
    """The columns that are a data frame's index. They are numbered after the table's own."""
    keys: Sequence[int] = ()
    """Likewise, those that come from the names of a part's folders."""
    short: Sequence[int] = ()
    """The lines of the rows that have too few cells."""
    line: Callable[[int], int] = staticmethod(lambda row: row + 1)

    def __init__(self, title: str, options: TableOptions, journal: Journal, form: str) -> None:
        self.title, self.options, self.journal = title, options, journal
        self.about = Reading(role=options.role, format=form)
        self.columns: dict[int, pa.ChunkedArray] = {}
        """As they are stored. Text is trimmed, and empty where it is missing."""
        self.mixed: dict[int, Floats] = {}
        """For a column of text, the cells that were stored as numbers. The others are NaN."""
        self.faults: dict[int, InputError] = {}
        """What is raised if a column is used."""
        self.conventions: dict[int, str] = {}
        """How each column's numbers or dates are written, once that is known."""
        self._spelt: dict[int, pa.ChunkedArray] = {}

    @staticmethod
    def of_cells(cells: pa.ChunkedArray, decimal: str | None = None, title: str = "") -> "Table":
        """One column, for cells that are to be read as a file's are."""
        table = Table(title, TableOptions(title, (), decimal=decimal), Journal(), "text")
        table.names, table.columns = [""], {0: cells.cast(pa.string())}
        return table

    def load(self, wanted: Sequence[int]) -> None:
        """Some formats have read every column already."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def own(self) -> list[int]:
        return [at for at in range(len(self.names)) if at not in (*self.index, *self.keys)]

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows of the table's own columns, if all are loaded."""
        tops = (self.columns[at][:SAMPLE_ROWS] for at in self.own)
        cells = (typed.spelt_column(top).to_pylist() for top in tops if not top.type.num_fields)
        return [[*row] for row in zip(*cells, strict=True)]

    def name(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def has_column(self, name: str | None) -> bool:
        return folded(name or "") in map(folded, filter(None, self.names))

    def find(
        self, role: str, given: str | None = None, taken: Iterable[int | None] = ()
    ) -> int | None:
        """The column that an option names or numbers, else one with a familiar name."""
        if given is None:
            return familiar(self.names, role, [*taken])
        for spell in (str, folded):
            if spell(given) in (names := [*map(spell, self.names)]) and spell(given):
                return names.index(spell(given))
        if given.isdecimal() and len(given) < 9 and 1 <= int(given) <= len(self.names):
            return int(given) - 1
        choice = ", ".join(map(shown, filter(None, self.names[:12]))) or f"1 to {len(self.names)}"
        remedy = f"give --{role}-column one of {choice}"
        raise InputError(f"there is no column {shown(given)}", remedy, self.title)

    def spelt(self, column: int) -> pa.ChunkedArray:
        if (values := self.columns[column]).type == pa.string():
            return values
        if column not in self._spelt:
            with self._as_unspelt(column):
                self._spelt[column] = typed.spelt_column(values)
        return self._spelt[column]

    def _as_unspelt(self, column: int) -> AbstractContextManager[None]:
        cause = f"column {self.name(column)} holds neither text nor numbers"
        return as_input_error(cause, "leave it out of the file, or give --ignore-column")

    def cells(self, column: int) -> pa.ChunkedArray:
        """A column that is to be used, as text."""
        if column in self.faults:
            raise self.faults[column]
        return self.spelt(column)

    def ids(self, column: int, role: str, required: bool = True) -> pa.ChunkedArray:
        """A column of ids, or of classes if that is the `role`."""
        cells = self.cells(column)
        if required and has_gaps(cells):
            remedy = "fill it in; or, if the line is a title or a note, start it with '# '"
            cause = f"the {role} (column {self.name(column)}) is missing"
            raise self.error(is_empty(cells), cause, remedy)
        if (rounded := self._rounded(column)).any():
            row = int(rounded.argmax())
            self.warn(
                "rounded-ids",
                f"the {role} {cells[row].as_py():.40} on line {self.line(row)} is stored as a"
                " number too long to keep all its digits; store the ids as text",
            )
        return cells

    def _rounded(self, column: int) -> Mask:
        if (kind := self.columns[column].type) in (pa.float64(), pa.float32()):
            exact = 2.0 ** (53 if kind == pa.float64() else 24)
            return np.abs(typed.floats(self.columns[column])) > exact
        # Excel keeps fifteen digits, and other writers those of a double.
        size = np.abs(self.mixed.get(column, np.empty(0)) * (self.about.format == "xlsx"))
        return size > (2.0**53 if np.any(size[size > 1e15] % 10) else 1e15)

    def stored_numbers(self, column: int) -> Floats | None:
        """What the format keeps as numbers, which are never parsed. NaN for any other cell."""
        values = self.columns[column]
        if column not in self.faults and (typed.is_number(values) or values.type == pa.bool_()):
            return typed.floats(values).astype(float, copy=False)
        return self.mixed.get(column)

    def numbers(self, column: int, what: str, remedy: str, blank: float = np.nan) -> Floats:
        """Finite numbers. `blank` stands for an empty cell."""
        values = self.stored_numbers(column)
        if values is None or not np.isfinite(values).all():
            cells = self.cells(column)
            european = self.about.delimiter == "semicolon"
            if values is not None:
                cells = pc.if_else(to_arrow(np.isfinite(values)), typed.BLANK, cells)
            written = parse_numbers(cells, self.options.decimal, european, self.line)
            if np.isnan(written).any():
                written = np.where(is_empty(cells), blank, written)
            values = written if values is None else np.where(np.isfinite(values), values, written)
        if (bad := ~np.isfinite(values)).any():
            cell = self.cells(column)[int(bad.argmax())].as_py()
            fault = f"is {shown(cell)}, not a finite number" if cell else "is missing"
            if bad[0] and cell and not self.headed:
                remedy += f"; if this row is a header, add {self.options.flag('header')}"
            raise self.error(bad, f"the {what} in column {self.name(column)} {fault}", remedy)
        return values

    def take(self, rows: Ints) -> Self:
        """A table of these rows, which keep their lines."""
        some = copy(self)
        line = self.line
        which = to_arrow(rows)
        some.columns = {at: values.take(which) for at, values in self.columns.items()}
        some._spelt = {at: self._spelt[at].take(which) for at in self._spelt}
        some.mixed = {at: values[rows] for at, values in self.mixed.items()}
        some.line = lambda row: line(int(rows[row]))
        return some

    def unnested(self, *columns: int) -> Self:
        """With a row for each item of any lists in these columns."""
        for at in columns:
            if typed.is_list(self.columns[at]):
                with self._as_unspelt(at):
                    lists = pa.chunked_array([*map(typed.as_lists, self.columns[at].chunks)])
                self = self.take(np.arange(len(self)).repeat(typed.lengths(lists)))
                self.columns[at] = self._spelt[at] = pc.list_flatten(lists)
        return self

    def flip_header(self) -> None:
        """Take the first row for the header or, if there is a header, take that for a row."""
        line = self.line
        shift = -1 if self.headed else 1
        for at in self.own:
            cells = self.cells(at)
            name = typed.strings([self.names[at]])
            self.names[at] = "" if self.headed else cells[0].as_py()
            self.columns[at] = pa.chunked_array([name, *cells.chunks]) if self.headed else cells[1:]
        for at, values in self.mixed.items():
            self.mixed[at] = np.r_[np.nan, values] if self.headed else values[1:]
        self.line = lambda row: line(row + shift) if row + shift >= 0 else line(0) - 1
        self.headed = not self.headed
        self.guessed = False
        self._spelt = {}

    def warn(self, code: str, message: str) -> None:
        self.journal.warn(code, f"{self.title}: {message}")

    def hint(self, advice: str) -> None:
        self.journal.hint(f"{self.title}: {advice}")

    def error(self, rows: Mask, cause: str, remedy: str) -> InputError:
        """Bad input on the first of these rows."""
        return InputError(cause, remedy, self.title, self.line(int(rows.argmax())))

    def reading(self, **columns: int | None) -> Reading:
        used = {purpose: self.name(at) for purpose, at in columns.items() if at is not None}
        return replace(self.about, header=self.headed, columns=used, rows=len(self))


def is_empty(cells: pa.ChunkedArray) -> Mask:
    empty: Mask = to_numpy(pc.binary_length(cells)) == 0
    return empty


def has_gaps(cells: pa.ChunkedArray) -> bool:
    """`is_empty(cells).any()`, without a copy of the whole column's lengths."""
    return any(pc.min(pc.binary_length(chunk)).as_py() == 0 for chunk in cells.chunks)
