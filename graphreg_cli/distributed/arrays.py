"""Rows on the workers that act as a NumPy array, so that one code serves a machine and a cluster.

Any NumPy function that is not provided here is run on a copy in this process. That gives the right
answer but takes memory for every node, so the tests check that no method usually needs it.
"""

import operator
from collections.abc import Callable
from functools import cached_property, partial, partialmethod
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from graphreg_cli.distributed.group import Remote
from graphreg_cli.distributed.rows import is_all, located
from graphreg_cli.distributed.worker_rows import WorkerRows
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.far import fetched


class DistributedArray(WorkerRows, NDArrayOperatorsMixin):
    @cached_property
    def no_rows(self) -> Any:
        """An array like this one with no rows, which shows its columns and its type."""
        return self.by_pieces(lambda rows: rows[:0].copy())[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.no_rows.shape[1:]

    @property
    def dtype(self) -> Any:
        return self.no_rows.dtype

    def __bool__(self) -> bool:
        raise TypeError("an array is neither true nor false")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        whole = np.asarray(self.fetch(), dtype)
        whole.flags.writeable = bool(copy)  # A change to it would not reach the workers.
        return whole

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        [out] = keywords.pop("out", [None])
        if method != "__call__" or ufunc.signature or ufunc.nout > 1:
            return NotImplemented
        if isinstance(out, np.ndarray):
            return ufunc(*map(fetched, inputs), out=out, **keywords)
        found = self._rowwise(ufunc, *inputs, out=out, **keywords)
        return type(self)(found, vars(self).get("lengths"))  # If known, they save a round trip.

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function in _ROWWISE:
            return self._rowwise(function, *arguments, **keywords)
        if function in (np.column_stack, np.hstack):
            return self._rowwise(lambda *columns: function(columns, **keywords), *arguments[0])
        if own := _OVER_ALL_ROWS.get(function):
            return own(*arguments, **keywords)
        return function(*_fetched_within(arguments), **keywords)

    def _rowwise(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        count, names = len(arguments), [*keywords]

        def apply(*values: Any) -> Any:
            return function(*values[:count], **dict(zip(names, values[count:], strict=True)))

        return type(self)(
            self.group.map(apply, *map(self._operand, (*arguments, *keywords.values())))
        )

    def _operand(self, x: Any) -> Any:
        """An array that NumPy would broadcast against these rows is cut into the same pieces."""
        if isinstance(x, np.ndarray) and x.ndim >= self.no_rows.ndim and len(x) == len(self):
            return self.aligned(x)
        return x

    def _method(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        return self.by_rows(operator.methodcaller(name, *arguments, **keywords))

    astype = partialmethod(_method, "astype")
    clip = partialmethod(_method, "clip")
    copy = partialmethod(_method, "copy")
    round = partialmethod(_method, "round")
    __matmul__ = partialmethod(_method, "__matmul__")

    def _reduced(self, function: Any, axis: int | None = None, **keywords: Any) -> Any:
        """Reduce each piece, and then their results. Empty pieces may have no result."""
        within = partial(function, axis=axis, **keywords)
        if axis:
            return self.by_rows(within)
        found = self.by_pieces(lambda rows: [within(rows)] if len(rows) else [])
        some = [outcome for piece in found for outcome in piece]
        return function(some, axis=0) if some else within(self.no_rows)

    any = partialmethod(_reduced, np.any)
    all = partialmethod(_reduced, np.all)
    max = partialmethod(_reduced, np.max)
    min = partialmethod(_reduced, np.min)
    sum = partialmethod(_reduced, np.sum)

    def mean(self, axis: int | None = None, dtype: Any = None) -> Any:
        total = self.sum(axis, dtype=dtype)
        return total / (np.prod(self.shape) if axis is None else self.shape[axis])

    def std(self) -> Any:
        return np.sqrt(np.square(self - self.mean()).mean())

    def cumsum(self) -> Any:
        before = self.group.scatter(np.cumsum([0, *self.by_pieces(np.sum)[:-1]]))
        return self._rowwise(np.add, self._method("cumsum"), before)

    def __getitem__(self, key: Any) -> Any:
        """Rows chosen by local positions are brought here. Other results stay on the workers."""
        rows, *rest = key if isinstance(key, tuple) else [key]
        if isinstance(rows, DistributedArray) and rows.dtype != bool:
            return rows.taken_from(self)[:, *rest]
        if isinstance(rows := self._index(rows), np.ndarray):
            return self.take(rows)[:, *rest] if rows.ndim else self.take(rows[None])[0, *rest]
        return self._rowwise(lambda x, rows: x[rows, *rest] if rest else x[rows], self, rows)

    def __setitem__(self, key: Any, values: Any) -> None:
        rows, *rest = key if isinstance(key, tuple) else [key]

        def assign(x: Any, rows: Any, values: Any) -> None:
            x[rows, *rest] = values

        if isinstance(rows, slice) and not is_all(rows) and isinstance(values, np.ndarray):
            rows = np.arange(*rows.indices(len(self)))
        if not isinstance(rows := self._index(rows), np.ndarray):
            self._rowwise(assign, self, rows, values)
            return
        groups, offsets = located(self.starts, rows := rows.reshape(-1))
        if np.ndim(values):
            whole = np.broadcast_to(values, (len(rows), *self.no_rows[:, *rest].shape[1:]))
            values = self.group.scatter(whole[own] for own in groups)
        self.group.map(assign, self, self.group.scatter(offsets), values)

    def _index(self, rows: Any) -> Remote | slice | Ints:
        """The index as a mask or a slice for each piece, or as local positions."""
        if isinstance(rows, DistributedArray) and rows.dtype == bool:
            return rows
        if isinstance(rows, slice):
            if is_all(rows):
                return rows
            assert rows.step is None
            ends = np.array(rows.indices(len(self))[:2])
            return self.group.scatter(slice(*(ends - first).clip(0)) for first in self.starts)
        rows = np.asarray(rows)
        if rows.dtype == bool:
            return np.flatnonzero(rows)
        return np.asarray(rows + len(self) * (rows < 0), int)


def _fetched_within(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(map(_fetched_within, x))
    return np.asarray(x) if isinstance(x, DistributedArray) else x


def _flatnonzero(x: DistributedArray) -> Ints:
    found = x.by_pieces(lambda rows, start: np.flatnonzero(rows) + start, x.starts)
    return np.concatenate(found)


def _bincount(
    x: DistributedArray, weights: DistributedArray | None = None, minlength: int = 0
) -> Any:
    counts = x.group.gather(np.bincount, x, x._operand(weights), minlength)
    longest = max(map(len, counts))
    return sum(np.pad(own, (0, longest - len(own))) for own in counts)


def _unique_counts(x: DistributedArray) -> tuple[Any, Ints]:
    values, counts = map(np.concatenate, zip(*x.by_pieces(np.unique_counts), strict=True))
    distinct, which = np.unique(values, return_inverse=True)
    return distinct, np.bincount(which, counts).astype(int)


def _argsort(x: DistributedArray) -> Any:
    return x.by_rows(lambda rows: pa.table({"x": to_arrow(rows)})).order()


_ROWWISE = {np.where, np.zeros_like, np.ones_like, np.full_like, np.clip, np.compress, np.round}
_OVER_ALL_ROWS: dict[Any, Callable[..., Any]] = {
    np.count_nonzero: lambda x: sum(x.by_pieces(np.count_nonzero)),
    np.flatnonzero: _flatnonzero,
    np.ptp: lambda x: x.max() - x.min(),
    np.argsort: _argsort,
    np.partition: lambda x, _: x[_argsort(x)],
    np.median: lambda x: x[_argsort(x)[[(len(x) - 1) // 2, len(x) // 2]]].mean(),
    np.bincount: _bincount,
    np.unique_counts: _unique_counts,
}
