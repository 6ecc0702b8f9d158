"""Compiled arithmetic on row-major blocks. Each kernel does one range of rows."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import add_scaled, load, prefetch, store, zeros

CACHE_LINE = 64
AHEAD = 128
"""How many edges early a row is asked for: about the time that memory takes to answer."""

Width = tuple[int, ...]
"""A number of columns, as the length of a tuple, which makes it a compile-time constant."""


@kernel
def sparse_product(
    starts: Ints, neighbours: Ints, values: Floats | None, row_factors: Floats,
    x: Floats, scale: float, plus: Floats, keep: bool, out: Floats,
    first: int, last: int, column: int, width: Width,
) -> None:  # fmt: skip
    """out = plus + scale · diag(row_factors) A x, for a strip of columns. No values means ones."""
    stride, straddles = x.shape[1], x.strides[0] > CACHE_LINE
    for v in range(first, last):
        total = zeros(x, width)
        ahead = np.uint64(min(AHEAD, len(neighbours) - starts[v + 1]))
        for e in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            soon = neighbours[e + ahead] * stride + column
            prefetch(x, soon)
            if straddles:
                prefetch(x, soon + len(width) - 1)
            row = load(x, neighbours[e] * stride + column, width)
            total = add_scaled(total, 1.0 if values is None else values[e], row)
        here = v * out.shape[1] + column
        base = load(plus, here, width) if keep else zeros(x, width)
        store(out, here, add_scaled(base, scale * row_factors[v], total))


@kernel
def scale_rows(
    factors: Floats, x: Floats, out: Floats, first: int, last: int, column: int, width: Width
) -> None:
    for v in range(first, last):
        row = load(x, v * x.shape[1] + column, width)
        store(out, v * out.shape[1] + column, add_scaled(zeros(x, width), factors[v], row))


# The next two take flat blocks, and per-column factors repeated for several rows. Their inner
# loops are then long and contiguous, and vectorise whatever the number of columns.


@kernel
def combine(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    for start in range(0, len(x), len(a)):
        xs, ys = x[start : start + len(a)], y[start : start + len(a)]
        for i in range(len(xs)):
            ys[i] = a[i] * xs[i] + b[i] * ys[i]


@kernel
def add_products(x: Floats, y: Floats, sums: Floats) -> None:
    for start in range(0, len(x), len(sums)):
        xs, ys = x[start : start + len(sums)], y[start : start + len(sums)]
        for i in range(len(xs)):
            sums[i] += np.float64(xs[i]) * ys[i]
