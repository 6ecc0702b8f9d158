"""A graph's matrix on the workers, with as much of SciPy's interface as `runtime.sparse` names."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter, itemgetter, matmul
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.rows import is_all, located
from graphreg_cli.distributed.shuffle import Edges, assembled
from graphreg_cli.distributed.worker_rows import WorkerRows
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.sparse import compacted


class DistributedMatrix(WorkerRows):
    """It is square. Each piece is a `csr_array` of some rows, with all the columns."""

    def by_rows(self, function: Callable[..., Any], *others: Any) -> Any:
        found = DistributedArray(self.group.map(function, self, *others))
        return DistributedMatrix(found, self.lengths) if issparse(found.no_rows) else found

    def __getitem__(self, rows: Any) -> Any:
        return self if isinstance(rows, slice) and is_all(rows) else self.take(rows)

    def tocoo(self, copy: bool = False) -> Self:
        return self

    tocsr = tocoo

    @property
    def data(self) -> Any:
        return self.by_rows(attrgetter("data"))

    @property
    def coords(self) -> tuple[Any, Any]:
        tails = self.by_rows(_tails, self.group.scatter(self.starts))
        return tails, self.by_rows(attrgetter("indices"))

    @cached_property
    def T(self) -> Self:
        group, starts = self.group, self.starts
        received = group.exchange(_reversed_edges, self, group.scatter(starts), starts)
        nodes = group.scatter(map(range, starts, starts + self.lengths))
        pieces = group.map(
            lambda nodes, size, edges: assembled(nodes, size, None, [*edges.values()])[0],
            *(nodes, len(self), received),
        )
        return type(self)(pieces, self.lengths)

    def __matmul__(self, x: DistributedArray) -> DistributedArray:
        """For a few products. The back end prepares a matrix for many."""
        used, w = (self.group.map(itemgetter(at), self._compacted) for at in (0, 1))
        return DistributedArray(self.group.map(matmul, w, x[DistributedArray(used)]), self.lengths)

    @cached_property
    def _compacted(self) -> Any:
        return self.group.map(compacted, self)


def _tails(w: csr_array, first: int) -> Ints:
    return np.arange(first, first + w.shape[0], dtype=np.int32).repeat(np.diff(w.indptr))


def _reversed_edges(w: csr_array, first: int, starts: Ints) -> dict[int, Edges]:
    """For each piece, the edges that enter it."""
    edges = Edges(w.indices, _tails(w, first), None if np.all(w.data == 1) else w.data)
    return dict(enumerate(map(edges.take, located(starts, w.indices)[0])))
