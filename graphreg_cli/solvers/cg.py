"""Conjugate gradients on a block of right-hand sides: one sparse product serves every column."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from graphreg_cli.backends.protocol import Arithmetic, Block
from graphreg_cli.runtime.arrays import Floats, ratio
from graphreg_cli.runtime.threads import Progress, unreported
from graphreg_cli.solvers.convergence import Convergence, fraction_done


class System(Protocol):
    """A symmetric positive definite matrix A."""

    def __call__(self, x: Block, out: Block | None = None) -> Block:
        """A x, in x's precision. It may reuse `out`."""


@dataclass(frozen=True)
class Solution:
    x: Block
    residual: Block
    """b - A x, recomputed from x in float64."""
    convergence: Convergence


def conjugate_gradients(
    on: Arithmetic,
    system: System,
    b: Block,
    tol: float,
    max_iter: int,
    *,
    start: Solution | None = None,
    dtype: DTypeLike = np.float64,
    progress: Progress = unreported,
    watch: Callable[[Callable[[], Block]], None] = lambda iterate: None,
    overshoot: float = 1.0,
) -> Solution:
    """Solve A x = b until ‖b - A x‖ ≤ tol · ‖b‖ in every column, with iterative refinement.

    Each pass finds a correction in `dtype` and then recomputes the true residual, so float32 costs
    no accuracy. A pass that fails to halve the residual has met rounding error, and ends the solve.

    `start` is an earlier solution for the same b, and is continued in place. After each iteration,
    `watch` is given a function that returns the current x. A first pass from zero aims `overshoot`
    times lower than it must, which costs far less than a further pass would.
    """
    x, r = (start.x, start.residual) if start else (on.zeros(b), b)
    b_norm = np.sqrt(on.dots(b, b))
    b_norm[b_norm == 0] = 1
    attainable = 4 * float(np.finfo(dtype).eps)
    history = list[float]()
    before = np.inf
    while True:
        r_norm = np.sqrt(on.dots(r, r))
        relative = r_norm / b_norm
        reached = float(relative.max())
        if not (tol < reached < before / 2 and len(history) < max_iter):
            convergence = Convergence("residual", reached, tol, len(history), tuple(history))
            return Solution(x, _copy(on, b) if r is b else r, convergence)

        # Scaled to unit length, no column's residual underflows in float32.
        unit = on.zeros(b, dtype)
        on.combine(ratio(1, r_norm), r, 0, unit)
        goal = np.maximum(tol / np.maximum(relative, tol), attainable)
        goal /= 1 if start or history else overshoot
        for correction, rr in islice(iterates(on, system, unit, goal), max_iter - len(history)):
            watch(partial(_corrected, on, x, r_norm, correction))
            history.append(float(np.max(relative * np.sqrt(rr))))
            progress(fraction_done(history[-1], tol))
        on.combine(r_norm, correction, 1, x)
        del unit, correction  # Free both before the residual takes memory.
        r = system(x, out=None if r is b else r)
        before = reached
        on.combine(1, b, -1, r)


def iterates(
    on: Arithmetic,
    system: System,
    r: Block,
    reduction: Floats | float,
    precondition: Callable[[Block], Block] = lambda r: r,
) -> Iterator[tuple[Block, Floats]]:
    """The textbook recurrence for A x = r from x = 0, until the residual has fallen by `reduction`.

    It overwrites r. After each product it yields x, and ⟨r, M⁻¹ r⟩ for the preconditioner M.
    """
    x = on.zeros(r)
    p = _copy(on, precondition(r))
    q = None
    rz = on.dots(r, p)
    goal = reduction**2 * rz
    while True:
        q = system(p, out=q)
        pq, squares_after = on.line_search(p, q, r)
        # A column that has converged stops moving, or it would chase rounding error.
        step = ratio(rz, pq) * (rz > goal)
        on.combine(step, p, 1, x)
        on.combine(-step, q, 1, r)
        z = precondition(r)
        rz, previous = squares_after(step) if z is r else on.dots(r, z), rz
        yield x, rz
        if not np.any((rz > goal) & (step > 0)):
            return
        on.combine(1, z, ratio(rz, previous) * (step > 0), p)


def _corrected(on: Arithmetic, x: Block, factors: Floats, correction: Block) -> Block:
    total = _copy(on, x)
    on.combine(factors, correction, 1, total)
    return total


def _copy(on: Arithmetic, x: Block) -> Block:
    copy = on.zeros(x)
    on.combine(1, x, 0, copy)
    return copy
