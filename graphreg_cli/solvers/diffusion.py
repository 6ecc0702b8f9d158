"""The equation that diffusing labels over a graph solves: F = (1-α) (I - αS)⁻¹ Y."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.backends.protocol import Backend, Block, Operator
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.cg import Solution, conjugate_gradients

MAX_ITER = 100_000


@dataclass(frozen=True)
class Coupling:
    """The matrix S. It is symmetric, has no negative entry, and has norm at most 1."""

    apply: Operator
    groups: Ints
    """Two nodes have the same number if and only if a chain of S's entries joins them."""
    among: Callable[[Ints, float], tuple[csr_array, float]]
    """Given some nodes and α, a sparse symmetric M ≥ 0 and a bound below 1 on its norm. The leading
    block of (I - M)⁻¹ is the inverse of I - αS on those nodes; any further rows are auxiliary."""


@dataclass(frozen=True)
class Diffusion:
    """The system I - αS, where `similarity` applies S."""

    backend: Backend
    similarity: Operator
    alpha: float
    max_iter: int = MAX_ITER
    solver: Callable[..., Solution] = conjugate_gradients

    def __call__(self, x: Block, out: Block | None = None) -> Block:
        """(I - αS) x."""
        return self.similarity(x, -self.alpha, plus=x, out=out)

    def solve(self, b: Block, tol: float, **more: Any) -> Solution:
        """(I - αS)⁻¹ b. Further keywords are those of `conjugate_gradients`."""
        # The condition number is at most 2/(1-α), and float32 must resolve it with room to spare.
        dtype = self.backend.fast_dtype if self.alpha <= 0.999 else np.float64
        return self.solver(self.backend, self, b, tol, self.max_iter, dtype=dtype, **more)

    def error_bound(self, residual: Floats) -> float:
        """A bound on every entry of the error, from a bound on each entry of the residual."""
        return float(np.sqrt(np.square(residual).sum())) / (1 - self.alpha)

    def error_bounds(self, residual: Floats) -> Floats:
        """A far tighter bound for each node, at the price of one rough solve.

        (I - αS)⁻¹ has no negative entry, so any u with (I - αS) u ≥ residual is a bound. Adding a
        constant lets a rough u satisfy that nearly everywhere; the shortfall is bounded by norm.
        """
        slack = residual.mean() / 2
        u = self.solve(self.backend.put((residual + slack)[:, None]), tol=0.004)
        shortfall = np.maximum(self.backend.get(u.residual)[:, 0] - slack, 0)
        return self.backend.get(u.x)[:, 0] + self.error_bound(shortfall)


def class_blocks(nodes: int, classes: int, numbers: int = 1 << 22) -> Iterator[range]:
    """Classes to solve together: enough to share each product, few enough to bound memory."""
    width = max(16, numbers // nodes)
    return (range(first, min(first + width, classes)) for first in range(0, classes, width))
