"""A table about the nodes, as typed columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack, issparse

from graphreg_cli.data.fences import Fences
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, to_arrow, to_numpy
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import Outcome

Kind = Literal["number", "boolean", "date", "category", "text", "vector"]


class ColumnType(NamedTuple):
    """All that it takes to read more cells of a column in the same way."""

    name: str
    kind: Kind
    convention: str
    shape: tuple[int, ...] = ()
    """That of one cell."""
    is_sparse: bool = False


def missing_column(name: str, kind: Kind) -> InputError:
    cause = f"the model needs a {kind} column called {shown(name)}"
    return InputError(cause, "give the columns that it was fitted on")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Any
    """A value a row.

    Numbers, booleans (0 or 1) and dates (days since 1970) are floats, and NaN where missing.
    Categories and texts are a `large_string` array, and null where missing. Vectors are the rows
    of a NumPy or CSR array, and a missing one is all NaN.
    """
    convention: str = ""
    """If it was written as text: a number's decimal mark and template, or how dates are read."""

    @property
    def type(self) -> ColumnType:
        shape = self.values.shape[1:] if self.kind == "vector" else ()
        return ColumnType(self.name, self.kind, self.convention, shape, issparse(self.values))

    def conformed(self, wanted: ColumnType) -> Self:
        """With vectors as a model's were, since dense and sparse ones are encoded differently."""
        if self.type[3:] == wanted[3:]:
            return self
        values = (
            self.values.toarray() if issparse(self.values) and not wanted.is_sparse else self.values
        )
        if self.missing.all():
            values = np.full((len(values), *wanted.shape), np.nan)
        if values.shape[1:] != wanted.shape:
            cause = f"column {shown(self.name)} has lists of {values.shape[1]:,} numbers"
            raise InputError(cause, f"give lists of {wanted.shape[0]:,}, as in the fit")
        return replace(self, values=csr_array(values) if wanted.is_sparse else values)

    @property
    @once  # In Python 3.11, `cached_property` would let only one thread at a time do this.
    def fences(self) -> Fences:
        """For a column whose values are a NumPy array."""
        return Fences.fit(self.values.reshape(len(self.values), -1))

    def take(self, rows: Ints) -> Self:
        is_arrow = self.kind in ("category", "text")
        return replace(
            self, values=self.values.take(to_arrow(rows)) if is_arrow else self.values[rows]
        )

    @property
    def missing(self) -> Mask:
        """Which rows have no value."""
        if self.kind in ("category", "text"):
            return to_numpy(self.values.is_null())
        if issparse(self.values):
            return np.zeros(self.values.shape[0], bool)
        cells = self.values[:, :1] if self.values.shape[1:] else self.values[:, None]
        empty: Mask = np.isnan(cells).all(axis=1)
        return empty


@dataclass(frozen=True, eq=False)
class Attributes:
    """On a cluster it is far. Use only `types`, `examined`, `keeping` and `rows_*` there."""

    columns: tuple[Column, ...]
    """Those that are evidence: no ids, labels or ignored columns."""
    nodes: Ints
    """The node of each row. Other nodes have no row."""
    numbered: bool = False
    """Whether the ids only count the rows, so that those of another table mean other things."""

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every cell holds numbers, so that rows are points as they stand."""
        return all(
            column.kind in ("number", "vector") and not column.missing.any()
            for column in self.columns
        )

    @property
    def types(self) -> tuple[ColumnType, ...]:
        return (*(column.type for column in self.columns),)

    def examined(self, function: Callable[..., Outcome], *ids: Any) -> Outcome:
        """The function's small result for the whole table, and perhaps a graph's ids.

        On a cluster it runs on the worker that has the table.
        """
        return function(self, *ids)

    def keeping(self, kept: Sequence[bool]) -> Self:
        """With some of the columns."""
        return replace(self, columns=(*compress(self.columns, kept),))

    def select(self, types: Sequence[ColumnType]) -> Self:
        """The columns that a model was fitted on, in its order."""
        unused = [*self.columns]
        columns = []
        for wanted in types:
            column = next((c for c in unused if c.type[:2] == wanted[:2]), None)
            if column is None:
                raise missing_column(wanted.name, wanted.kind)
            columns.append(column.conformed(wanted))
            unused.remove(column)  # two columns may have one name
        return replace(self, columns=(*columns,))

    def take(self, rows: Ints) -> Self:
        return replace(
            self, columns=tuple(c.take(rows) for c in self.columns), nodes=self.nodes[rows]
        )

    def without(self, nodes: Ints) -> Self:
        return self.take(np.flatnonzero(~np.isin(self.nodes, nodes)))

    def at(self, nodes: Ints) -> Iterator[Column]:
        """The columns with a cell for each of these nodes, which is empty if it has no row."""
        has_row = (rows := self.rows_of(nodes)) >= 0
        for column in (column.take(rows.clip(0)) for column in self.columns):
            if column.kind in ("category", "text"):
                values = pc.if_else(to_arrow(has_row), column.values, None)
            elif issparse(column.values):
                values = csr_array(column.values * has_row[:, None])
            else:
                values = np.where(has_row, column.values.T, np.nan).T
            yield replace(column, values=values)

    def rows_of(self, nodes: Ints) -> Ints:
        """Each node's row, or -1."""
        rows = np.full(self.nodes.max(initial=0) + 2, -1)
        rows[self.nodes] = np.arange(len(self.nodes))
        return rows.take(nodes, mode="clip")

    def rows_by_node(self, size: int) -> Ints:
        """The same for all the nodes of a graph."""
        return self.rows_of(np.arange(size))

    def points(self, fences: Fences | None = None) -> Floats | csr_array:
        """The rows of a numeric table, with a mean for each far value. `fences` are a model's."""
        parts = [column.values.reshape(len(self.nodes), -1) for column in self.columns]
        if any(map(issparse, parts)):
            return parts[0] if len(parts) == 1 else hstack([*map(csr_array, parts)], "csr")
        return (fences or self.fences).filled(parts[0] if len(parts) == 1 else np.hstack(parts))

    @cached_property
    def fences(self) -> Fences:
        """Those of a dense numeric table."""
        return Fences.side_by_side(column.fences for column in self.columns)
