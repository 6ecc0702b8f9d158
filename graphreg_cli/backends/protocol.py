"""What a back end provides. Methods and solvers see nothing else of it, or of the edges."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints

Block: TypeAlias = Any
"""A matrix with a row for each node, in the back end's own memory and order. Other code may read
its `shape` and `dtype`, and does everything else through the back end."""

# Every other array with a row for each node is a *node array*, in the graph's order. It is a NumPy
# array, or on a cluster something that acts like one: see `runtime.far`.

Links: TypeAlias = Literal["out", "in", "both"]
"""W, Wᵀ, or the symmetric form: W + Wᵀ for a directed graph and W for an undirected one."""

RowFunction: TypeAlias = Callable[..., NDArray[Any]]
"""It is given the same rows of some blocks, as arrays: any rows, in any order, on any thread or
machine. It must leave them unchanged, and refer to nothing large."""


class Operator(Protocol):
    """A linear map on blocks."""

    def __call__(
        self, x: Block, scale: float = 1.0, plus: Block | None = None, out: Block | None = None
    ) -> Block:
        """`plus + scale · A x`, in x's precision. It may reuse `out`, which must not be x."""


Term: TypeAlias = tuple[float, Operator, Operator]
"""(c, A, B) stands for the product c·A·B."""


class Arithmetic(Protocol):
    """All that conjugate gradients need. A factor is one number, or one for each column."""

    fast_dtype: type[np.floating[Any]]
    """The precision that is cheapest to iterate in. Solvers correct the result in float64."""

    def put(self, values: NDArray[Any], dtype: DTypeLike = np.float64) -> Block:
        """Copy an n × k array in."""

    def get(self, x: Block) -> Floats:
        """Copy a whole block out, as a node array."""

    def zeros(self, like: Block, dtype: DTypeLike | None = None) -> Block:
        """A block of zeros with the shape of another, and by default its precision."""

    def dots(self, x: Block, y: Block) -> Floats:
        """Each column's inner product, in float64 and independent of the thread count."""

    def line_search(
        self, p: Block, q: Block, r: Block
    ) -> tuple[Floats, Callable[[Floats], Floats]]:
        """⟨p, q⟩, and a function of `step` for ⟨r, r⟩ once step · q has been taken from r."""

    def combine(self, a: Floats | float, x: Block, b: Floats | float, y: Block) -> None:
        """y ← a·x + b·y. The two may differ in precision."""


class Backend(Arithmetic, Protocol):
    """One graph, held where the arithmetic happens."""

    name: str
    size: int
    directed: bool
    local: bool
    """Whether the edges are in this process, so that `rows` may be asked for most of them."""

    def blank(self, *columns: int, dtype: DTypeLike = np.float64) -> Floats:
        """A node array of zeros: a vector, or a matrix with so many columns."""

    def scatter(self, nodes: Ints, rows: Floats) -> Block:
        """A block with these rows for these distinct nodes, and zeros for the rest."""

    def gather(self, x: Block, nodes: Any) -> Floats:
        """Copy out the rows of some nodes, which are given by their numbers or as a mask."""

    def assign(self, x: Block, nodes: Any, rows: Floats | float) -> None:
        """Overwrite some nodes' rows."""

    def map_rows(self, function: RowFunction, *blocks: Block) -> Block:
        """Apply a function that returns one new row for each row that it is given."""

    def sum_rows(self, function: RowFunction, *blocks: Block) -> Floats:
        """The sum of the function's results over all pieces, independent of the thread count."""

    def degrees(self, links: Links, weighted: bool = True) -> Floats:
        """The row sums of that matrix. Unless `weighted`, each entry of W is 1."""

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        """diag(left) · that matrix · diag(right). Unless `weighted`, each entry of W is 1."""

    def sum_of_products(self, terms: Sequence[Term]) -> Operator:
        """The sum of these terms, whose operators must come from `operator`."""

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        """These nodes' rows of that matrix, or all of them. Never write to it."""

    def symmetric(self) -> tuple[csr_array, Ints | slice]:
        """The whole symmetric form in an order of nodes that is fast to sweep, and that order."""

    def components(self) -> Ints:
        """For each node, a number below `size` that stands for its weakly connected component."""

    def siblings(self, *links: Links) -> Ints:
        """Like `components`, but two nodes are joined if they share a row of these matrices."""
