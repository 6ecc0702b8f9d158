"""What a back end provides. Methods and solvers see nothing else of it."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import DTypeLike

from graphreg_cli.runtime.arrays import Floats, Ints

Block: TypeAlias = Any
"""A matrix with a row a node, in the back end's own memory and order. It has `shape` and `dtype`;
all else goes through the back end."""

Links: TypeAlias = Literal["out", "in", "both"]
"""W, Wᵀ, or the symmetric form: W + Wᵀ for a directed graph and W for an undirected one."""


class Operator(Protocol):
    """A linear map on blocks."""

    def __call__(
        self, x: Block, scale: float = 1.0, plus: Block | None = None, out: Block | None = None
    ) -> Block:
        """`plus + scale · A x`, in x's precision. It may reuse `out`: `plus`, say, but not x."""


Term: TypeAlias = tuple[float, Operator, Operator]
"""A number, times one operator, times another."""


@runtime_checkable
class Composing(Protocol):
    """A back end whose products are a long way off, so that it pays to ask for several at once."""

    def sum_of_products(self, terms: Sequence[Term]) -> Operator: ...


class Arithmetic(Protocol):
    """Column-wise operations on blocks. A factor is one number, or one for each column."""

    fast_dtype: type[np.floating[Any]]
    """The precision that is cheapest to iterate in. Solvers correct the result in float64."""

    def put(self, values: Floats, dtype: DTypeLike = np.float64) -> Block:
        """Copy an n × k array in."""

    def get(self, x: Block) -> Floats:
        """Copy a block out."""

    def zeros(self, like: Block, dtype: DTypeLike | None = None) -> Block: ...

    def dots(self, x: Block, y: Block) -> Floats:
        """Each column's inner product, in float64 and independent of the thread count."""

    def combine(self, a: Floats | float, x: Block, b: Floats | float, y: Block) -> None:
        """y ← a·x + b·y. The two may differ in precision."""


class Backend(Arithmetic, Protocol):
    """One graph, held where the arithmetic happens."""

    name: str
    size: int

    def row_peaks(self, x: Block) -> Floats:
        """Each row's largest magnitude."""

    def degrees(self, links: Links) -> Floats:
        """The row sums of that matrix."""

    def operator(self, links: Links, left: Floats, right: Floats) -> Operator:
        """diag(left) · that matrix · diag(right)."""

    def components(self) -> Ints:
        """For each node, a number below `size` that stands for its weakly connected component."""

    def siblings(self, *links: Links) -> Ints:
        """The same for the groups that form when the nodes in each row of these are joined."""
