"""Conjugate gradients on a block of right-hand sides: one sparse product serves every column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from graphreg_cli.backends.protocol import Arithmetic, Block
from graphreg_cli.runtime.arrays import Floats, ratio
from graphreg_cli.solvers.convergence import Convergence


class System(Protocol):
    """A symmetric positive definite matrix. To precondition, scale it on both sides."""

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
    progress: Callable[[float], None] = lambda done: None,
    watch: Callable[[Callable[[], Block]], None] = lambda iterate: None,
    overshoot: float = 1.0,
) -> Solution:
    """Solve A x = b until ‖b - A x‖ ≤ tol · ‖b‖ in every column.

    Each pass finds a correction in `dtype` and then recomputes the true residual, so float32 costs
    no accuracy. A pass that fails to halve the residual has met rounding error, and ends the solve.
    `start`, an earlier solution for the same b, is continued in place. After each iteration,
    `watch` is offered a way to get x as it then stands. A pass from zero aims `overshoot` times
    lower than it must, which costs far less than a further pass would.
    """
    x, r = (start.x, start.residual) if start else (on.zeros(b), b)
    size = _norms(on, b)
    size[size == 0] = 1
    attainable = 4 * float(np.finfo(dtype).eps)
    history: list[float] = []
    left, before = _norms(on, r) / size, np.inf

    def record(shrunk: Floats, correction: Block) -> bool:
        def iterate() -> Block:
            so_far = _copy(on, x)
            on.combine(length, correction, 1, so_far)
            return so_far

        watch(iterate)
        history.append(float(np.max(left * shrunk)))
        progress(min(1.0, max(0.0, np.log(history[-1] + tol) / np.log(min(tol, 0.5)))))
        return len(history) < max_iter

    while tol < left.max() < before / 2 and len(history) < max_iter:
        # At unit length, no column's residual underflows in float32.
        length = np.where(left > 0, left * size, 1)
        unit = on.zeros(b, dtype)
        on.combine(1 / length, r, 0, unit)
        goal = np.maximum(tol / np.maximum(left, tol), attainable)
        goal /= 1 if start or history else overshoot
        on.combine(length, descend(on, system, unit, goal, record), 1, x)
        del unit
        r = system(x, out=None if r is b else r)
        on.combine(1, b, -1, r)
        left, before = _norms(on, r) / size, left.max()

    reached, r = float(left.max()), _copy(on, b) if r is b else r
    return Solution(x, r, Convergence("residual", reached, tol, len(history), tuple(history)))


def descend(
    on: Arithmetic, system: System, r: Block, goal: Floats, go_on: Callable[[Floats, Block], bool]
) -> Block:
    """The textbook recurrence from x = 0, until ‖r‖ ≤ goal. It overwrites r."""
    x, p, q = on.zeros(r), _copy(on, r), None
    rr = on.dots(r, r)
    while True:
        q = system(p, out=q)
        # A finished column rests. Left running, it would chase rounding error.
        step = ratio(rr, on.dots(p, q)) * (rr > goal**2)
        on.combine(step, p, 1, x)
        on.combine(-step, q, 1, r)
        rr, previous = on.dots(r, r), rr
        if not go_on(np.sqrt(rr), x) or not np.any((rr > goal**2) & (step > 0)):
            return x
        on.combine(1, r, ratio(rr, previous) * (step > 0), p)


def _norms(on: Arithmetic, x: Block) -> Floats:
    return np.sqrt(on.dots(x, x))


def _copy(on: Arithmetic, x: Block) -> Block:
    copy = on.zeros(x)
    on.combine(1, x, 0, copy)
    return copy
