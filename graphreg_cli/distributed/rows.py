"""Rows in consecutive pieces, wherever those are kept; and the ids, which Dask keeps."""

from abc import abstractmethod
from collections.abc import Callable
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa
from distributed import Future

from graphreg_cli.distributed.session import Session
from graphreg_cli.runtime.arrays import Ints, to_numpy
from graphreg_cli.runtime.far import Far, Outcome, taken


class FarRows(Far):
    @property
    @abstractmethod
    def lengths(self) -> list[int]:
        """Of the pieces."""

    @abstractmethod
    def by_pieces(self, function: Callable[..., Outcome], *dealt: list[Any]) -> list[Outcome]:
        """The function is also given its piece's item of each list."""

    @property
    def starts(self) -> Ints:
        return np.cumsum([0, *self.lengths[:-1]])

    def __len__(self) -> int:
        return sum(self.lengths)

    def __getitem__(self, rows: slice) -> Any:
        """All of them stay where they are, and fewer are brought here."""
        return self if is_all(rows) else self.take(np.arange(*rows.indices(len(self))))

    def fetch(self) -> Any:
        return joined(self.by_pieces(lambda piece: piece))

    def take(self, positions: Ints | pa.Array) -> Any:
        """These rows, brought here."""
        wanted = to_numpy(positions) if isinstance(positions, pa.Array) else positions
        shares, within = located(self.starts, wanted)
        return as_asked(shares, self.by_pieces(taken, within))


class FarIds(FarRows):
    """They are the results of tasks, so they outlive a worker: Dask reads them again."""

    def __init__(self, session: Session, pieces: list[Future], lengths: list[int]) -> None:
        self.session, self.pieces, self._lengths = session, pieces, lengths

    @property
    def lengths(self) -> list[int]:
        return self._lengths

    def by_pieces(self, function: Callable[..., Outcome], *dealt: list[Any]) -> list[Outcome]:
        session, tasks = self.session, zip(self.pieces, *dealt, strict=True)
        sent_once = session.submit(lambda: function)  # it may refer to every seed's id
        return session.gather([session.submit(call, sent_once, *given) for given in tasks])


def is_all(rows: slice) -> bool:
    return not rows.start and rows.stop is rows.step is None


def located(starts: Ints, positions: Ints) -> tuple[list[Ints], list[Ints]]:
    """For each piece, which of these positions lie in it, and where in it they lie."""
    shares = grouped(np.searchsorted(starts, positions, "right") - 1, len(starts))
    return shares, [positions[own] - start for own, start in zip(shares, starts, strict=True)]


def as_asked(shares: list[Ints], found: list[Any]) -> Any:
    """The rows that each piece had at those positions, back in the positions' order."""
    return taken(joined(found), np.argsort(np.concatenate(shares)))


def grouped(keys: Ints, count: int) -> list[Ints]:
    """The positions that hold each key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.cumsum(np.bincount(keys, minlength=count))[:-1])


def joined(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], pa.Table):
        return pa.concat_tables(pieces)
    return pa.concat_arrays(pieces) if isinstance(pieces[0], pa.Array) else np.concatenate(pieces)
