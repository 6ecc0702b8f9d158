"""The rows of an array or a table in the workers' stores, and the ways of moving them about."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import issparse

from graphreg_cli.distributed.group import Remote
from graphreg_cli.distributed.rows import (
    DistributedRows,
    concatenated,
    in_order,
    located,
)
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.far import FarWork, order_of, taken

SAMPLED = 64
"""This many keys from each piece show where to cut the sorted rows into about equal pieces."""


class WorkerRows(DistributedRows, FarWork, Remote):
    def __init__(self, pieces: Remote, lengths: list[int] | None = None) -> None:
        self.group, self.key = pieces.group, pieces.key
        self._pieces = pieces  # This reference keeps them on the workers.
        if lengths:
            self.lengths = lengths

    @cached_property
    def lengths(self) -> list[int]:  # type: ignore[override]
        return self.by_pieces(lambda rows: rows.shape[0] if issparse(rows) else len(rows))

    def aligned(self, rows: Any) -> Remote:
        """Other rows, in the same pieces as these."""
        if isinstance(rows, Remote):
            return rows
        return self.group.scatter(np.split(rows, self.starts[1:]))

    def by_pieces(self, function: Callable[..., Any], *lists: Any) -> list[Any]:
        each = (x if isinstance(x, Remote) else self.group.scatter(x) for x in lists)
        return self.group.gather(function, self, *each)

    def by_rows(self, function: Callable[..., Any], *others: Any) -> Any:
        return type(self)(self.group.map(function, self, *map(self.aligned, others)))

    def by_parts(self, function: Callable[[int, Any], Any], size: int) -> list[Any]:
        def cut(rows: Any, start: int) -> dict[int, Any]:
            parts = (start + np.arange(len(rows))) // size
            return {n: taken(rows, np.flatnonzero(parts == n)) for n in np.unique(parts).tolist()}

        group = self.group
        return group.gather(
            lambda received, number: function(number, concatenated(received.values())),
            group.exchange(cut, self, group.scatter(self.starts)),
            group.scatter(range(1 + len(self) // size)),
        )

    def order(self) -> Any:
        """A sample sort: each piece is sent the keys of one range, with their positions."""
        group, sample = self.group, concatenated(self.by_pieces(_sample))
        step = 1 + len(sample) // len(self.lengths)
        splitters = taken(sample, order_of(sample)[step::step])
        received = group.exchange(_by_range, self, group.scatter(self.starts), splitters)
        return type(self)(group.map(_merged, received))

    def taken_from(self, rows: DistributedRows) -> Any:
        """The rows at these positions. Each piece asks the others for those that it needs."""
        group = self.group
        places = group.map(located, rows.starts, self)
        requests = group.exchange(lambda own: dict(enumerate(own[1])), places)
        replies = group.exchange(_replies, self.aligned(rows), requests)
        return type(self)(
            group.map(lambda own, got: in_order(own[0], got.values()), places, replies)
        )


def _sample(keys: pa.Table) -> pa.Table:
    return taken(keys, np.arange(0, len(keys), 1 + len(keys) // SAMPLED))


def _by_range(keys: pa.Table, start: int, splitters: pa.Table) -> dict[int, Any]:
    """The keys that lie between each splitter and the next, with their positions."""
    order = order_of(concatenated([keys, splitters]))
    ranges = (own[own < len(keys)] for own in np.split(order, np.flatnonzero(order >= len(keys))))
    return {number: (start + own, taken(keys, own)) for number, own in enumerate(ranges)}


def _merged(received: dict[int, Any]) -> Any:
    """The positions that were received, in the order of their keys."""
    positions, keys = map(concatenated, zip(*received.values(), strict=True))
    return positions[order_of(keys)]


def _replies(rows: Any, requests: dict[int, Ints]) -> dict[int, Any]:
    return {sender: taken(rows, offsets) for sender, offsets in requests.items()}
