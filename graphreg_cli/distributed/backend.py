"""The Dask back end. A worker keeps its own nodes' rows of every block and array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from graphreg_cli.backends import is_large
from graphreg_cli.backends.arrays import ArrayBackend
from graphreg_cli.backends.numba.backend import NumbaArithmetic
from graphreg_cli.backends.protocol import Block, Links, Operator, RowFunction
from graphreg_cli.distributed import partitions
from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.matrix import DistributedMatrix
from graphreg_cli.runtime.arrays import Floats, Ints

FLOAT32_RANGE = 1e12
"""Weights within this factor of 1 leave float32 room for the scores that they multiply."""
_ON_PIECE = NumbaArithmetic()


class DaskBackend(ArrayBackend):
    name, local = "dask", False

    def __init__(self, weights: DistributedMatrix, directed: bool, classes: int = 1) -> None:
        self.size, self.directed, self._group = len(weights), directed, (group := weights.group)
        self._matrices = [weights, weights.T] if directed else [weights]
        self._nodes = DistributedArray(
            group.map(lambda w: np.zeros(w.shape[0], bool), weights), weights.lengths
        )
        pieces = group.map(lambda *own: own, group.scatter(weights.starts), *self._matrices)
        self._partitions = group.together(partitions.with_halo, pieces)
        self._by_worker = group.together(lambda own: {min(own): [*own.values()]}, self._partitions)
        self._halo_requests = group.exchange(
            partitions.halo_requests, self._by_worker, weights.starts
        )
        values = weights.data
        edges = len(values) // (1 if directed else 2)
        if is_large(edges, classes) and np.abs(np.log(values)).max() <= np.log(FLOAT32_RANGE):
            self.fast_dtype = np.float32

    def _mapped(self, function: Callable[..., Any], *arguments: Any) -> DistributedArray:
        """For a result with a row for each node, whose lengths then take no round trip."""
        return DistributedArray(self._group.map(function, *arguments), self._nodes.lengths)

    def put(self, values: Any, dtype: DTypeLike = np.float64) -> Block:
        return self._mapped(_ON_PIECE.put, self._nodes.aligned(values), dtype)

    def zeros(self, like: Block, dtype: DTypeLike | None = None) -> Block:
        return self._mapped(_ON_PIECE.zeros, like, dtype)

    def blank(self, *columns: int, dtype: DTypeLike = np.float64) -> Any:
        return self._mapped(lambda nodes: np.zeros((len(nodes), *columns), dtype), self._nodes)

    def dots(self, x: Block, y: Block) -> Any:
        return sum(self._group.gather(_ON_PIECE.dots, x, y))

    def line_search(self, p: Block, q: Block, r: Block) -> tuple[Floats, Any]:
        """Expanding the square saves one of each iteration's two round trips."""
        pq, rr, rq, qq = np.sum(self._group.gather(_line_dots, p, q, r), axis=0)
        return pq, lambda step: np.maximum(rr - 2 * step * rq + step**2 * qq, 0)

    def combine(self, a: Floats | float, x: Block, b: Floats | float, y: Block) -> None:
        self._group.map(_ON_PIECE.combine, a, x, b, y)

    def map_rows(self, function: RowFunction, *blocks: Block) -> Block:
        return self._mapped(_ON_PIECE.map_rows, function, *blocks)

    def sum_rows(self, function: RowFunction, *blocks: Block) -> Floats:
        return np.asarray(sum(self._group.gather(_ON_PIECE.sum_rows, function, *blocks)))

    def degrees(self, links: Links, weighted: bool = True) -> Any:
        def sums(*terms: csr_array) -> Any:
            return sum(w.sum(axis=1) if weighted else np.diff(w.indptr) * 1.0 for w in terms)

        return self._mapped(sums, *partitions.terms(self._matrices, links))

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
                group.map(partitions.fill_halo, received, self._partitions)
                multiply = partitions.Partition.multiply
                group.map(multiply, self._partitions, links, weighted, scale, left, plus, out)
            return out

        return apply

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        nodes = np.arange(self.size) if nodes is None else nodes
        return sum(w.take(nodes) for w in partitions.terms(self._matrices, links))

    def components(self) -> Any:
        return self._union_find(["out"], with_owner=True)

    def siblings(self, *links: Links) -> Any:
        return self._union_find([*links], with_owner=False)

    def _union_find(self, links: list[Links], with_owner: bool) -> Any:
        """Each node's root. Each worker grows a forest, and these are merged in pairs."""
        group, starts = self._group, self._nodes.starts
        forests = group.map(partitions.forest, self._by_worker, self.size, links, with_owner)
        # In each round, piece n passes its forest to piece n // 2, until piece 0 has them all.
        receivers = group.scatter(n // 2 for n in range(len(starts)))
        for _ in range(len(starts).bit_length()):
            pairs = group.exchange(lambda forest, to: {to: forest}, forests, receivers)
            forests = group.map(partitions.merged_forests, pairs)
        roots = group.exchange(lambda whole: dict(enumerate(np.split(whole, starts[1:]))), forests)
        return self._mapped(lambda received: received[0].copy(), roots)


def _line_dots(p: Floats, q: Floats, r: Floats) -> Floats:
    return np.array([_ON_PIECE.dots(*pair) for pair in ((p, q), (r, r), (r, q), (q, q))])
