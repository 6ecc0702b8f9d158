"""A polynomial filter that damps the low eigenvalues of a symmetric operator S."""

from graphreg_cli.backends.protocol import Arithmetic, Block, Operator


def chebyshev(
    on: Arithmetic, s: Operator, x: Block, lowest: float, cut: float, degree: int
) -> Block:
    """p(S) x, for the Chebyshev polynomial that stays within ±1 up to the cut. It overwrites x."""
    centre, radius = (cut + lowest) / 2, (cut - lowest) / 2
    before = on.zeros(x)
    for step in range(degree):
        gain = (2 if step else 1) / radius
        on.combine(-gain * centre, x, -1, before)
        before, x = x, s(x, gain, plus=before, out=before)
    return x
