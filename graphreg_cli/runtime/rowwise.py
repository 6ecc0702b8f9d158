"""Small operations on matrices with a row a node and a column a class."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, row_maxima

NOISE = 1e-6
"""Differences between classes below this are rounding error."""
FAINT = 0.01
"""Added under a logarithm, so that a class that is hardly present is not ruled out."""


def reciprocal(values: Floats) -> Floats:
    """1/x, and 0 where x is too small to have one."""
    usable = values > np.finfo(values.dtype).tiny
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=usable)
    return inverse


def row_sums(x: Floats) -> Floats:
    """As a column. On short rows, einsum is several times faster than `sum`."""
    sums: Floats = np.einsum("ij->i", x)[:, None]
    return sums


def centred(x: Floats) -> Floats:
    return np.asarray(x - row_sums(x) / x.shape[1])


def inverse_scale(mean_squares: Floats) -> Floats:
    """The factors that make these 1, or 0 where there is only rounding error to magnify."""
    return reciprocal(np.sqrt(mean_squares) * (mean_squares > NOISE**2))


def faint_log(x: Floats, floor: float = FAINT) -> Floats:
    return np.asarray(np.log(x + floor))


def softmax(logits: Floats) -> Floats:
    powers: Floats = logits - row_maxima(logits)
    np.exp(powers, out=powers)
    powers /= row_sums(powers)
    return powers
