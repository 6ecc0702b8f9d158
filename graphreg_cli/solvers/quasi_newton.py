"""Projected L-BFGS, for a smooth and strictly convex loss with lower bounds.

Importing SciPy's would make `auto` on the sample graph take a quarter longer.
"""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Mask

MEMORY = 10
"""The number of past steps that shape the estimate of the Hessian."""
MAX_STEPS = 1000
SUFFICIENT_DECREASE = 1e-4
"""A step must gain this share of what the gradient promised (Armijo's rule)."""


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]], x: Floats, lowest: Floats, tol: float
) -> Floats:
    """Descend from a feasible x until a full step promises less than `tol` · max(loss, 1).

    `loss` gives its value and its gradient. Every step lowers it, so the point that is returned
    after `MAX_STEPS` is the best one seen.
    """
    value, gradient = loss(x)
    steps: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        direction = -_inverse_hessian(steps, gradient, free=(x > lowest) | (gradient < 0))
        if not -gradient @ direction > tol * max(abs(value), 1):
            return x
        while True:
            tried = np.maximum(x + direction, lowest)
            if np.array_equal(tried, x):  # Rounding hides whatever is left to gain.
                return x
            new_value, new_gradient = loss(tried)
            if new_value < value + SUFFICIENT_DECREASE * min(float(gradient @ (tried - x)), 0):
                break
            direction /= 2
        steps.append((tried - x, new_gradient - gradient))
        x, value, gradient = tried, new_value, new_gradient
    return x


def _inverse_hessian(steps: Sequence[tuple[Floats, Floats]], v: Floats, free: Mask) -> Floats:
    """H⁻¹ v on the free variables, by the two-loop recursion. y is a step's change of gradient."""
    pairs = [(s * free, y * free) for s, y in steps]
    usable = [(s, y, curvature) for s, y in pairs if (curvature := s @ y) > 0]
    v = v * free
    shares = []
    for s, y, curvature in reversed(usable):
        shares.append(s @ v / curvature)
        v -= shares[-1] * y
    if usable:
        _, y, curvature = usable[-1]
        v *= curvature / (y @ y)
    else:
        v /= max(float(np.linalg.norm(v)), 1)
    for s, y, curvature in usable:
        v += (shares.pop() - y @ v / curvature) * s
    return v
