"""The part of the protocol that is common to back ends whose blocks act as NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from graphreg_cli.backends.protocol import Backend, Links, Operator, RowFunction, Term
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_advance, in_parallel, row_ranges

NUMBERS_IN_CACHE = 1 << 17
"""A piece of a block is this small, so that a function's temporaries stay in the cache."""
MAX_PARTIAL_SUMS = 32
"""A partial sum may be a large matrix, so a long block is cut into no more pieces than this."""


class NumpyArithmetic:
    fast_dtype: type[np.floating[Any]] = np.float64

    def put(self, values: NDArray[Any], dtype: DTypeLike = np.float64) -> Floats:
        return np.array(values, dtype, order="C")

    def get(self, x: Floats) -> Floats:
        return x.copy()

    def zeros(self, like: Floats, dtype: DTypeLike | None = None) -> Floats:
        return np.zeros(like.shape, dtype or like.dtype)

    def dots(self, x: Floats, y: Floats) -> Floats:
        products: Floats = np.einsum("ij,ij->j", x, y, dtype=np.float64)
        return products

    def line_search(self, p: Floats, q: Floats, r: Floats) -> tuple[Floats, Any]:
        return self.dots(p, q), lambda step: self.dots(r, r)

    def combine(self, a: Floats | float, x: Floats, b: Floats | float, y: Floats) -> None:
        y *= _on_every_row(b, y)
        y += _on_every_row(a, x) * x

    def map_rows(self, function: RowFunction, *blocks: Floats) -> Floats:
        size = len(blocks[0])
        first, *others = row_ranges(size, _rows_in_cache(blocks))
        top = function(*(x[first] for x in blocks))
        out = np.empty((size, top.shape[1]), top.dtype)
        out[first] = top
        in_parallel(lambda rows: np.copyto(out[rows], function(*(x[rows] for x in blocks))), others)
        return out

    def sum_rows(self, function: RowFunction, *blocks: Floats) -> Floats:
        size = len(blocks[0])
        pieces = row_ranges(size, max(_rows_in_cache(blocks), size // MAX_PARTIAL_SUMS))
        each = in_advance if len(pieces) > 1 else map
        return np.asarray(sum(each(lambda rows: function(*(x[rows] for x in blocks)), pieces)))


def _on_every_row(factors: Floats | float, x: Floats) -> Floats | float:
    """Repeat a factor for each column on every row. Broadcasting over short rows is slower."""
    if isinstance(factors, np.ndarray) and factors.size > 1:
        return factors[None].repeat(len(x), axis=0)
    return factors


class ArrayBackend(NumpyArithmetic, Backend):
    """A back end whose blocks can be indexed by rows."""

    def _rows_of(self, nodes: Ints) -> Ints:
        """The rows of a block that hold these nodes."""
        return nodes

    def blank(self, *columns: int, dtype: DTypeLike = np.float64) -> Floats:
        return np.zeros((self.size, *columns), dtype)

    def scatter(self, nodes: Ints, rows: Floats) -> Floats:
        x = self.blank(rows.shape[1], dtype=rows.dtype)
        self.assign(x, nodes, rows)
        return x

    def gather(self, x: Floats, nodes: Ints) -> Floats:
        return x[self._rows_of(nodes)]

    def assign(self, x: Floats, nodes: Ints, rows: Floats | float) -> None:
        x[self._rows_of(nodes)] = rows

    def sum_of_products(self, terms: Sequence[Term]) -> Operator:
        def apply(
            x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
        ) -> Any:
            halfway = None
            for share, second, first in terms:
                halfway = first(x, out=halfway)
                plus = out = second(halfway, scale * share, plus, out)
            return out

        return apply

    def symmetric(self) -> tuple[csr_array, Ints | slice]:
        return self.rows("both"), slice(None)


def _rows_in_cache(blocks: Sequence[Floats]) -> int:
    return max(1, NUMBERS_IN_CACHE // max(int(x.shape[1]) for x in blocks))


class MatrixBackend(ArrayBackend):
    """A back end that also holds W as a SciPy matrix in this process."""

    local = True

    def __init__(self, weights: csr_array, directed: bool) -> None:
        self._weights = weights
        self.directed = directed
        self.size = weights.shape[0]

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        w = self._weights
        if links == "out" or not self.directed:
            return w if nodes is None else w[nodes]
        entering = (w if nodes is None else w[:, nodes]).T.tocsr()
        return entering if links == "in" else self.rows("out", nodes) + entering
