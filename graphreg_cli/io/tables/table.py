"""What every kind of table offers: see the first rows, then read some columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, warn_about
from graphreg_cli.io.tables.delimited import Row
from graphreg_cli.io.tables.numbers import parse_numbers
from graphreg_cli.io.tables.options import TableOptions, folded
from graphreg_cli.runtime.arrays import Floats, Mask, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal


class Table(ABC):
    """Call `load` once, for the columns that are needed. Cells are then trimmed text."""

    header: tuple[str, ...] | None
    sample: list[Row]
    width: int
    index: tuple[int, ...] = ()
    """The columns that are a data frame's index."""
    beside: tuple[int, ...] = ()
    """Those, and a partition's keys. They are numbered after the table's own."""
    order: Sequence[int] = ()
    """See `positions`."""

    def __init__(
        self, source: Source | InMemory, options: TableOptions, journal: Journal, reading: Reading
    ) -> None:
        self.source, self.options, self.base_reading = source, options, reading
        self.warn = partial(warn_about, source, journal)
        self._journal = journal
        self.columns: dict[int, pa.ChunkedArray] = {}
        self.conventions: dict[int, str] = {}
        """How each column's numbers or dates are written, once that is known."""

    def hint(self, advice: str) -> None:
        self._journal.hint(f"{self.source.name}: {advice}")

    @abstractmethod
    def load(self, wanted: Sequence[int]) -> None: ...

    @property
    def loaded_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def line(self, row: int) -> int:
        return row + 1

    @property
    def names(self) -> tuple[str, ...]:
        return self.header or ("",) * self.width

    @property
    def positions(self) -> Sequence[int]:
        """The columns that may be used unasked, in the order in which to take them."""
        return self.order or range(self.width)

    @property
    def own(self) -> list[int]:
        return [at for at in range(self.width) if at not in self.beside]

    def name(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def has_column(self, name: str | None) -> bool:
        return folded(name or "") in map(folded, filter(None, self.names))

    def find(
        self, role: str, given: str | None = None, taken: Sequence[int | None] = ()
    ) -> int | None:
        """The column that an option names or numbers, else one with a familiar name."""
        header = self.names if any(self.names) else ()
        if given is None:
            unused = [at for at in self.beside if at not in self.positions]
            own = self.options.familiar_column(header, role, [*taken, *self.beside])
            return (
                self.options.familiar_column(header, role, [*taken, *unused])
                if own is None
                else own
            )
        for spell in (str, folded):
            if spell(given) in (names := [spell(name) for name in header]) and spell(given):
                return names.index(spell(given))
        if given.isdecimal() and len(given) < 9 and 1 <= int(given) <= self.width:
            return int(given) - 1
        choice = ", ".join(map(shown, header[:12])) or f"1 to {self.width}"
        raise InputError(
            f"there is no column {shown(given)}", f"give --{role}-column one of {choice}"
        )

    def cells(self, column: int) -> pa.ChunkedArray:
        return self.columns[column]

    def ids(self, column: int, role: str) -> pa.ChunkedArray:
        """A column in which no cell may be empty."""
        cells = self.cells(column)
        if any(pc.min(pc.binary_length(chunk)).as_py() == 0 for chunk in cells.chunks):
            remedy = "fill it in; or, if the line is a title or a note, start it with '# '"
            raise self.error(
                is_empty(cells), f"the {role} (column {self.name(column)}) is missing", remedy
            )
        return self.ids_or_empty(column, role)

    def ids_or_empty(self, column: int, role: str) -> pa.ChunkedArray:
        cells = self.cells(column)
        if (limit := self.exact_up_to(column)) < np.inf:
            stored = self.stored_numbers(column)
            if stored is not None and (rounded := np.abs(stored) > limit).any():
                row = int(rounded.argmax())
                self.warn(
                    "rounded-ids",
                    f"the {role} {cells[row].as_py():.40} on line {self.line(row)} is stored as a"
                    " number too long to keep all its digits; store the ids as text",
                )
        return cells

    def classes(self, column: int) -> pa.ChunkedArray:
        """A column of labels, in which an empty cell means none."""
        return self.cells(column)

    def row_names(self) -> pa.Array | None:
        """The ids that a table may have beside its columns."""
        return None

    def numbers(
        self, columns: Sequence[int], what: str, remedy: str, blank: float | None = None
    ) -> Floats:
        """Finite numbers, one row for each of these columns. `blank` stands for an empty cell."""
        values = self._parsed(columns, [*map(self.stored_numbers, columns)])
        if blank is not None and np.isnan(values).any():
            values = np.where([is_empty(self.cells(at)) for at in columns], blank, values)
        bad = ~np.isfinite(values)
        if not bad.any():
            return values
        row = int(bad.any(axis=0).argmax())
        column = columns[int(bad[:, row].argmax())]
        cell = self.cells(column)[row].as_py()
        fault = f"is {shown(cell)}, not a finite number" if cell else "is missing"
        if row == 0 and self.header is None and cell:
            remedy += f"; if this row is a header, add {self.options.flag('header')}"
        raise InputError(
            f"the {what} in column {self.name(column)} {fault}", remedy, line=self.line(row)
        )

    def error(self, rows: Mask, cause: str, remedy: str) -> InputError:
        """Bad input on the first of these rows."""
        return InputError(cause, remedy, line=self.line(int(rows.argmax())))

    def reading(self, **columns: int | None) -> Reading:
        """How the table was read, given the column that was used for each purpose."""
        used = {purpose: self.name(at) for purpose, at in columns.items() if at is not None}
        header, rows = self.header is not None, self.loaded_rows
        return replace(self.base_reading, header=header, columns=used, rows=rows)

    def stored_numbers(self, column: int) -> Floats | None:
        """What the format keeps as numbers, which are never parsed. NaN for any other cell."""
        return None

    def typed(self, column: int) -> pa.ChunkedArray | None:
        """The column as it is stored, where the format gives it one type."""
        return None

    def exact_up_to(self, column: int) -> float:
        """The size beyond which the column's type rounds whole numbers."""
        return np.inf

    def _parsed(self, columns: Sequence[int], stored: list[Floats | None]) -> Floats:
        rows, european = self.loaded_rows, self.base_reading.delimiter == "semicolon"

        def parse(which: Iterable[int], keep: Mask | None = None) -> Floats:
            chunks = [chunk for column in which for chunk in self.cells(column).chunks]
            cells = pa.chunked_array(chunks, pa.string())
            places = range(len(cells)) if keep is None else np.flatnonzero(keep)
            cells = cells if keep is None else cells.filter(to_arrow(keep))
            mark = self.options.decimal
            return parse_numbers(cells, mark, european, lambda n: self.line(places[n] % rows))

        if all(values is None for values in stored):
            return parse(columns).reshape(len(columns), rows)
        values = np.stack([np.full(rows, np.nan) if found is None else found for found in stored])
        unread = np.isnan(values)
        if (mixed := unread.any(axis=1)).any():
            values[unread] = parse(
                (columns[at] for at in np.flatnonzero(mixed).tolist()), unread[mixed].ravel()
            )
        return values

    def check_width(self) -> None:
        asked = any(self.names[at] in self.options.named for at in self.beside)
        if (self.width if asked else len(self.positions)) < self.options.least_width:
            needs = " and ".join(self.options.required)
            raise InputError("the table has too few columns", f"it needs {needs}")


def is_empty(cells: pa.ChunkedArray) -> Mask:
    empty: Mask = to_numpy(pc.binary_length(cells)) == 0
    return empty
