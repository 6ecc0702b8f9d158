"""The Dask back end. A worker keeps its own nodes' rows of every block and array."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, vstack

from graphreg_cli.backends.arrays import ArrayBackend
from graphreg_cli.backends.numba.backend import NumbaArithmetic
from graphreg_cli.backends.protocol import Block, Links, Operator, RowFunction
from graphreg_cli.distributed import partitions
from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.group import WorkerGroup
from graphreg_cli.distributed.ingest import PartitionedGraph
from graphreg_cli.distributed.rows import located
from graphreg_cli.runtime.arrays import Floats, Ints

_ON_PIECE = NumbaArithmetic()


class DaskBackend(ArrayBackend):
    name, local = "dask", False

    def __init__(self, graph: PartitionedGraph) -> None:
        self.size, self.directed = graph.size, graph.directed
        self._group = group = WorkerGroup(graph.ids.session, graph.partitions, graph.ids.pieces)
        self._nodes = DistributedArray(group.ids)
        self._halo_requests = group.exchange(
            partitions.halo_requests, group.partitions_by_worker, self._nodes.starts
        )
        if graph.fits_float32:
            self.fast_dtype = np.float32

    def put(self, values: Any, dtype: DTypeLike = np.float64) -> Block:
        return DistributedArray(self._nodes.aligned(values)).astype(dtype, order="C")

    def zeros(self, like: Block, dtype: DTypeLike | None = None) -> Block:
        return like.by_rows(partial(_ON_PIECE.zeros, dtype=dtype))

    def blank(self, *columns: int, dtype: DTypeLike = np.float64) -> Any:
        return self._nodes.by_rows(lambda ids: np.zeros((len(ids), *columns), dtype))

    def dots(self, x: Block, y: Block) -> Any:
        return sum(self._group.gather(_ON_PIECE.dots, x, y))

    def combine(self, a: Floats | float, x: Block, b: Floats | float, y: Block) -> None:
        self._group.map(_ON_PIECE.combine, a, x, b, y)

    def map_rows(self, function: RowFunction, *blocks: Block) -> Block:
        return DistributedArray(self._group.map(_ON_PIECE.map_rows, function, *blocks))

    def sum_rows(self, function: RowFunction, *blocks: Block) -> Floats:
        return np.asarray(sum(self._group.gather(_ON_PIECE.sum_rows, function, *blocks)))

    def degrees(self, links: Links, weighted: bool = True) -> Any:
        ones = self.blank() + 1
        return self.operator(links, ones, ones, weighted)(ones[:, None])[:, 0]

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        group, left, right = self._group, self.put(left), self.put(right)

        def apply(
            x: Block, scale: float = 1.0, plus: Block | None = None, out: Block | None = None
        ) -> Block:
            received = group.exchange(partitions.halo_replies, self._halo_requests, x, right)
            out = self.zeros(x) if out is None else out
            with group.lock:  # A worker has one halo, which no other product may fill meanwhile.
                group.map(lambda rows, own: own.halo.fill(rows), received, group.partitions)
                multiply = partitions.Partition.multiply
                group.map(multiply, group.partitions, links, weighted, scale, left, plus, out)
            return out

        return apply

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        group, nodes = self._group, np.arange(self.size) if nodes is None else nodes
        groups, offsets = located(self._nodes.starts, nodes)
        found = group.gather(
            partitions.Partition.rows, group.partitions, links, group.scatter(offsets), self.size
        )
        return vstack(found, format="csr")[np.argsort(np.concatenate(groups))]

    def components(self) -> Any:
        return self._union_find(["out"], with_owner=True)

    def siblings(self, *links: Links) -> Any:
        return self._union_find([*links], with_owner=False)

    def _union_find(self, links: list[Links], with_owner: bool) -> Any:
        """Each node's root. Each worker grows a forest, and these are merged in pairs."""
        group, starts = self._group, self._nodes.starts
        forests = group.map(
            partitions.forest, group.partitions_by_worker, self.size, links, with_owner
        )
        # In each round, piece n passes its forest to piece n // 2, until piece 0 has them all.
        receivers = group.scatter(n // 2 for n in range(len(starts)))
        for _ in range(len(starts).bit_length()):
            pairs = group.exchange(lambda forest, to: {to: forest}, forests, receivers)
            forests = group.map(partitions.merged_forests, pairs)
        roots = group.exchange(lambda whole: dict(enumerate(np.split(whole, starts[1:]))), forests)
        return DistributedArray(group.map(lambda received: received[0].copy(), roots))
