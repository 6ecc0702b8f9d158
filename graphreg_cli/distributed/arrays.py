"""Held rows that act as a NumPy array does, so that one code serves a machine and a cluster.

What is not provided here is done on a copy in this process. That is right, but takes memory for
every node, so the tests see to it that no method needs it in the usual case.
"""

import operator
from collections.abc import Callable
from functools import cached_property, partial, partialmethod
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from graphreg_cli.distributed.held_rows import HeldRows
from graphreg_cli.distributed.rows import is_all, located
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.far import fetched


class FarArray(HeldRows, NDArrayOperatorsMixin):
    @cached_property
    def _no_rows(self) -> Any:
        return self.by_pieces(lambda rows: rows[:0].copy())[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._no_rows.shape[1:]

    @property
    def dtype(self) -> Any:
        return self._no_rows.dtype

    def __bool__(self) -> bool:
        raise TypeError("an array is neither true nor false")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        whole = np.asarray(self.fetch(), dtype)
        whole.flags.writeable = bool(copy)  # a change to it would not reach the workers
        return whole

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **more: Any) -> Any:
        [out] = more.pop("out", [None])
        if method != "__call__" or ufunc.signature or ufunc.nout > 1:
            return NotImplemented
        if isinstance(out, np.ndarray):
            return ufunc(*map(fetched, inputs), out=out, **more)
        return self._rowwise(ufunc, *inputs, out=out, **more)

    def __array_function__(self, function: Any, types: Any, given: Any, more: Any) -> Any:
        if function in _ROWWISE:
            return self._rowwise(function, *given, **more)
        if function is np.column_stack:
            return self._rowwise(lambda *columns: function(columns), *given[0])
        if own := _OVER_ALL_ROWS.get(function):
            return own(*given, **more)
        return function(*_here(given), **more)

    def _rowwise(self, function: Callable[..., Any], *given: Any, **more: Any) -> Self:
        count, names = len(given), [*more]

        def apply(*values: Any) -> Any:
            return function(*values[:count], **dict(zip(names, values[count:], strict=True)))

        return type(self)(self.crew.each(apply, *map(self._operand, (*given, *more.values()))))

    def _operand(self, x: Any) -> Any:
        """An array that NumPy would match with these rows is cut as they are."""
        if isinstance(x, np.ndarray) and x.ndim >= self._no_rows.ndim and len(x) == len(self):
            return self.beside(x)
        return x.held if isinstance(x, FarArray) else x

    def _method(self, name: str, *given: Any, **more: Any) -> Self:
        return self.by_rows(operator.methodcaller(name, *given, **more))

    astype = partialmethod(_method, "astype")
    copy = partialmethod(_method, "copy")
    round = partialmethod(_method, "round")

    def _reduced(self, function: Any, axis: int | None = None, **more: Any) -> Any:
        within = partial(function, axis=axis, **more)
        if axis:
            return self.by_rows(within)
        found = self.by_pieces(lambda rows: [within(rows)] if len(rows) else [])
        some = [outcome for piece in found for outcome in piece]
        return function(some, axis=0) if some else within(self._no_rows)

    any = partialmethod(_reduced, np.any)
    all = partialmethod(_reduced, np.all)
    max = partialmethod(_reduced, np.max)
    min = partialmethod(_reduced, np.min)
    sum = partialmethod(_reduced, np.sum)

    def mean(self, axis: int | None = None) -> Any:
        return self.sum(axis) / (np.prod(self.shape) if axis is None else self.shape[axis])

    def cumsum(self) -> Self:
        before = self.crew.deal(np.cumsum([0, *self.by_pieces(np.sum)[:-1]]))
        return self._rowwise(np.add, self._method("cumsum"), before)

    def __getitem__(self, key: Any) -> Any:
        """Rows that are named by positions in this process are brought here. Others stay."""
        rows, *rest = key if isinstance(key, tuple) else [key]
        if isinstance(rows, FarArray) and rows.dtype != bool:
            return rows.taken_from(self)[:, *rest]
        if isinstance(rows := self._chosen(rows), np.ndarray):
            return self.take(rows)[:, *rest] if rows.ndim else self.take(rows[None])[0, *rest]
        return self._rowwise(lambda x, rows: x[rows, *rest] if rest else x[rows], self, rows)

    def __setitem__(self, key: Any, values: Any) -> None:
        rows, *rest = key if isinstance(key, tuple) else [key]

        def assign(x: Any, rows: Any, values: Any) -> None:
            x[rows, *rest] = values

        if not isinstance(rows := self._chosen(rows), np.ndarray):
            self._rowwise(assign, self, rows, values)
            return
        shares, within = located(self.starts, rows := rows.reshape(-1))
        if np.ndim(values):
            whole = np.broadcast_to(values, (len(rows), *self._no_rows[:, *rest].shape[1:]))
            values = self.crew.deal(whole[own] for own in shares)
        self.crew.each(assign, self.held, self.crew.deal(within), values)

    def _chosen(self, rows: Any) -> "FarArray | slice | Ints":
        """A mask on the workers, or all rows, or positions."""
        if isinstance(rows, FarArray) and rows.dtype == bool:
            return rows
        if isinstance(rows, slice):
            return rows if is_all(rows) else np.arange(*rows.indices(len(self)))
        given = np.asarray(rows)
        if given.dtype == bool:
            return np.flatnonzero(given)
        return np.asarray(given + len(self) * (given < 0), int)


def _here(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(map(_here, x))
    return np.asarray(x) if isinstance(x, FarArray) else x


def _flatnonzero(x: FarArray) -> Ints:
    found = x.by_pieces(lambda rows, start: np.flatnonzero(rows) + start, [*x.starts])
    return np.concatenate(found)


def _bincount(x: FarArray, weights: FarArray | None = None, minlength: int = 0) -> Any:
    counts = x.crew.ask(np.bincount, x.held, x._operand(weights), minlength)
    longest = max(map(len, counts))
    return sum(np.pad(own, (0, longest - len(own))) for own in counts)


def _unique_counts(x: FarArray) -> tuple[Any, Ints]:
    values, counts = map(np.concatenate, zip(*x.by_pieces(np.unique_counts), strict=True))
    distinct, which = np.unique(values, return_inverse=True)
    return distinct, np.bincount(which, counts).astype(int)


def _median(x: FarArray) -> Any:
    order, size = x.by_rows(lambda rows: pa.table({"x": to_arrow(rows)})).order(), len(x)
    return x[order[[(size - 1) // 2, size // 2]]].mean()


_ROWWISE = {np.where, np.zeros_like, np.ones_like, np.full_like, np.clip, np.compress}
_OVER_ALL_ROWS: dict[Any, Callable[..., Any]] = {
    np.count_nonzero: lambda x: sum(x.by_pieces(np.count_nonzero)),
    np.flatnonzero: _flatnonzero,
    np.median: _median,
    np.bincount: _bincount,
    np.unique_counts: _unique_counts,
}
