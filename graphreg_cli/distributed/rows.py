"""Rows that a cluster keeps in consecutive pieces, and how to find some of them."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa
from distributed import Future
from scipy.sparse import issparse, vstack

from graphreg_cli.distributed.session import Session
from graphreg_cli.runtime.arrays import Ints, to_numpy
from graphreg_cli.runtime.far import Far, taken


class DistributedRows(Far):
    lengths: list[int]
    """The number of rows in each piece."""

    @property
    def starts(self) -> Ints:
        return np.cumsum([0, *self.lengths[:-1]])

    def __len__(self) -> int:
        return sum(self.lengths)

    def fetch(self) -> Any:
        return concatenated(self.by_pieces(lambda piece: piece))

    def take(self, positions: Ints | pa.Array) -> Any:
        """These rows, brought here."""
        wanted = to_numpy(positions) if isinstance(positions, pa.Array) else positions
        groups, offsets = located(self.starts, wanted)
        return in_order(groups, self.by_pieces(taken, offsets))


class TaskRows(DistributedRows):
    """Ids or edges that are the results of tasks, so Dask rebuilds any that a worker loses."""

    def __init__(self, session: Session, pieces: list[Future], lengths: list[int]) -> None:
        self.session, self.pieces, self.lengths = session, pieces, lengths

    def by_pieces(self, function: Callable[..., Any], *lists: Any) -> list[Any]:
        sent_once = self.session.submit(lambda: function)  # It may refer to every seed's id.
        return self.session.compute(call, repeat(sent_once), self.pieces, *lists)

    def by_rows(self, function: Callable[..., Any], *others: Any) -> Any:
        submit = partial(self.session.submit, function)
        pieces = map(submit, self.pieces, *(other.pieces for other in others))
        return TaskRows(self.session, [*pieces], self.lengths)

    def __getitem__(self, rows: slice) -> "TaskRows":
        """The slice must begin and end between pieces, as each kind of node does."""
        kept = slice(*self.starts.searchsorted(rows.indices(len(self))[:2]))
        return TaskRows(self.session, self.pieces[kept], self.lengths[kept])

    def joined(self) -> Future:
        """All the rows, on one worker."""
        return self.session.submit(lambda *pieces: concatenated(pieces), *self.pieces)

    def followed_by(self, rest: "TaskRows") -> "TaskRows":
        return TaskRows(self.session, self.pieces + rest.pieces, self.lengths + rest.lengths)


def is_all(rows: slice) -> bool:
    return not rows.start and rows.stop is rows.step is None


def located(starts: Ints, positions: Ints) -> tuple[list[Ints], list[Ints]]:
    """For each piece: which of these positions lie in it, and their offsets from its start."""
    groups = grouped(np.searchsorted(starts, positions, "right") - 1, len(starts))
    return groups, [positions[own] - start for own, start in zip(groups, starts, strict=True)]


def in_order(groups: list[Ints], found: Iterable[Any]) -> Any:
    """The rows that each piece had at the `located` positions, back in the positions' order."""
    return taken(concatenated(found), np.argsort(np.concatenate(groups)))


def grouped(keys: Ints, count: int) -> list[Ints]:
    """For each key from 0 to `count` - 1, the positions that hold it."""
    order = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort
    return np.split(order, np.cumsum(np.bincount(keys, minlength=count))[:-1])


def concatenated(pieces: Iterable[Any]) -> Any:
    """Pieces of an array, a sparse matrix or a table, joined into one."""
    pieces = list(pieces)
    if issparse(pieces[0]):
        return vstack(pieces, "csr")
    if isinstance(pieces[0], pa.Table):
        return pa.concat_tables(pieces)
    return pa.concat_arrays(pieces) if isinstance(pieces[0], pa.Array) else np.concatenate(pieces)
