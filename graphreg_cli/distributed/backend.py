"""The Dask back end. A worker keeps the rows of its stripes' nodes, of every block and array."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, vstack

from graphreg_cli.backends.arrays import ArrayBackend
from graphreg_cli.backends.numba.backend import NumbaArithmetic
from graphreg_cli.backends.protocol import Block, Links, Operator, RowFunction
from graphreg_cli.distributed import stripes
from graphreg_cli.distributed.arrays import FarArray
from graphreg_cli.distributed.crew import Crew
from graphreg_cli.distributed.ingest import StripedGraph
from graphreg_cli.distributed.rows import located
from graphreg_cli.runtime.arrays import Floats, Ints

SINGLE_RANGE = 1e12
"""Weights within this factor of 1 leave float32 room for the scores that they multiply."""
_PIECE = NumbaArithmetic()


class DaskBackend(ArrayBackend):
    name, local = "dask", False

    def __init__(self, crew: Crew, graph: StripedGraph) -> None:
        self.size, self.directed, self._crew = graph.size, graph.directed, crew
        self._nodes = FarArray(crew.ids)
        asked = crew.together(partial(stripes.requests, self._nodes.starts), crew.stripes)
        self._requested = crew.exchange(asked)
        if 1 / SINGLE_RANGE <= graph.extremes[0] <= graph.extremes[1] <= SINGLE_RANGE:
            self.fast_dtype = np.float32

    def put(self, values: Any, dtype: DTypeLike = np.float64) -> Block:
        return FarArray(self._nodes.beside(values)).astype(dtype, order="C")

    def zeros(self, like: Block, dtype: DTypeLike | None = None) -> Block:
        return like.by_rows(partial(_PIECE.zeros, dtype=dtype))

    def blank(self, *columns: int, dtype: DTypeLike = np.float64) -> Any:
        return self._nodes.by_rows(lambda ids: np.zeros((len(ids), *columns), dtype))

    def dots(self, x: Block, y: Block) -> Floats:
        return np.asarray(sum(self._crew.ask(_PIECE.dots, x.held, y.held)))

    def combine(self, a: Floats | float, x: Block, b: Floats | float, y: Block) -> None:
        self._crew.each(_PIECE.combine, a, x.held, b, y.held)

    def map_rows(self, function: RowFunction, *blocks: Block) -> Block:
        return FarArray(self._crew.each(_PIECE.map_rows, function, *(x.held for x in blocks)))

    def sum_rows(self, function: RowFunction, *blocks: Block) -> Floats:
        sums = self._crew.ask(_PIECE.sum_rows, function, *(x.held for x in blocks))
        return np.asarray(sum(sums))

    def degrees(self, links: Links, weighted: bool = True) -> Floats:
        ones = self.blank() + 1
        sums: Floats = self.operator(links, ones, ones, weighted)(ones[:, None])[:, 0]
        return sums

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        crew, by_row, by_column = self._crew, self.put(left).held, self.put(right).held

        def apply(
            x: Block, scale: float = 1.0, plus: Block | None = None, out: Block | None = None
        ) -> Block:
            received = crew.exchange(crew.each(stripes.replies, self._requested, x.held, by_column))
            out = self.zeros(x) if out is None else out
            blocks = received, by_row, None if plus is None else plus.held, out.held
            crew.together(stripes.multiply, links, weighted, scale, crew.stripes, *blocks)
            return out

        return apply

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        crew = self._crew
        shares, within = located(
            self._nodes.starts, np.arange(self.size) if nodes is None else nodes
        )
        found = crew.ask(stripes.rows_of, self.size, links, crew.stripes, crew.deal(within))
        return vstack(found, format="csr")[np.argsort(np.concatenate(shares))]

    def components(self) -> Any:
        return self._join(("out",), with_owner=True)

    def siblings(self, *links: Links) -> Any:
        return self._join(links, with_owner=False)

    def _join(self, links: tuple[Links, ...], with_owner: bool) -> Any:
        """Each worker grows a forest. They are joined in pairs, and the last is shared out."""
        crew, cuts = self._crew, self._nodes.starts[1:]
        forests = crew.together(stripes.forest, self.size, links, with_owner, crew.stripes)
        keepers = sorted(map(crew.homes.index, set(crew.homes)))
        while len(keepers) > 1:
            heirs = {keeper: keepers[at - at % 2] for at, keeper in enumerate(keepers)}
            letters = crew.together(_bequeathed, heirs, forests)
            forests, keepers = (
                crew.each(stripes.joined_forests, crew.exchange(letters)),
                keepers[::2],
            )
        shares = crew.each(lambda roots: dict(enumerate(np.split(roots, cuts))), forests)
        return FarArray(crew.each(lambda received: received[0].copy(), crew.exchange(shares)))


def _bequeathed(heirs: dict[int, int], forests: dict[int, Ints]) -> dict[int, dict[int, Ints]]:
    return {keeper: {heirs[keeper]: forest} for keeper, forest in forests.items()}
