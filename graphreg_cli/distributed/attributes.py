"""A table about the nodes, on the workers.

One worker has all of it, and checks and measures its columns just as one machine would: a column's
kind, range or fault can rest on any one cell, so no sample would do. All workers encode its rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from distributed import Future

from graphreg_cli.data.attributes import Attributes, ColumnType
from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.group import Remote
from graphreg_cli.distributed.rows import TaskRows
from graphreg_cli.distributed.session import Session
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.far import Far


@dataclass(frozen=True, eq=False)
class DistributedAttributes(Far):
    session: Session
    whole: Future
    types: tuple[ColumnType, ...]
    rows: Any = None
    """The table, cut into a piece for each worker. It is None until `stored` is called."""
    row_of_node: Any = None
    """Each node's row or -1, as a node array. `stored` sets this too."""

    def examined(self, function: Callable[..., Any], *ids: TaskRows) -> Any:
        return self.session.result(function, self.whole, *(own.joined() for own in ids))

    def keeping(self, kept: Sequence[bool]) -> Self:
        whole = self.session.submit(Attributes.keeping, self.whole, kept)
        return replace(self, whole=whole, types=(*compress(self.types, kept),))

    def for_stores(self, ids: TaskRows) -> tuple[list[Future], list[Future]]:
        """The pieces of `rows`, and those of `row_of_node`."""
        submit, split, size, starts = self.session.submit, self.session.split, len(ids), ids.starts
        count = min(len(starts), self.examined(lambda table: len(table.nodes)))
        places = submit(lambda table: np.split(table.rows_by_node(size), starts[1:]), self.whole)
        return split(submit(_cut, self.whole, count), count), split(places, len(starts))

    def stored(self, rows: Remote, row_of_node: Remote) -> Self:
        runs = DistributedArray(rows, rows.group.gather(lambda own: len(own.nodes), rows))
        return replace(self, rows=runs, row_of_node=DistributedArray(row_of_node))

    def rows_of(self, nodes: Ints) -> Any:
        return self.row_of_node[nodes]

    def rows_by_node(self, size: int) -> Any:
        return self.row_of_node

    def by_rows(self, function: Callable[..., Any], *others: Any) -> Any:
        return self.rows.by_rows(function, *others)

    def by_pieces(self, function: Callable[..., Any], *lists: Any) -> Any:
        return self.rows.by_pieces(function, *lists)

    def fetch(self) -> Any:
        return self.examined(lambda table: table)

    def __getattr__(self, name: str) -> Any:
        """Anything else is asked of a copy in this process, as with a far array."""
        return getattr(self.fetch(), name)


def _cut(table: Attributes, count: int) -> list[Attributes]:
    return [*map(table.take, np.array_split(np.arange(len(table.nodes)), count))]
