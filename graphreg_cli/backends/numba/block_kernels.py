"""Compiled arithmetic on row-major blocks."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import Width, load, prefetch, store, zeros

CACHE_LINE = 64
PREFETCH_DISTANCE = 128
"""A neighbour's data is requested this many edges early, which is about the latency of memory."""

# The first two kernels work on some `rows` of a strip of `width` columns that starts at `column`.


@kernel
def sparse_product(
    starts: Ints, neighbours: Ints, values: Floats | None, row_factors: Floats,
    x: Floats, scale: float, plus: Floats, add_plus: bool, out: Floats,
    rows: slice, column: int, width: Width,
) -> None:  # fmt: skip
    """out = plus + scale · diag(row_factors) A x. If A has no `values`, its entries are all 1."""
    stride, spans_two_lines = x.shape[1], x.strides[0] > CACHE_LINE
    for v in range(rows.start, rows.stop):
        total = zeros(x, width)
        ahead = np.uint64(min(PREFETCH_DISTANCE, len(neighbours) - starts[v + 1]))
        # An unsigned index spares each access numba's test for a negative one.
        for e in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            soon = neighbours[e + ahead] * stride + column
            prefetch(x, soon)
            if spans_two_lines:
                prefetch(x, soon + len(width) - 1)
            row = load(x, neighbours[e] * stride + column, width)
            total = total + (row if values is None else values[e] * row)
        here = v * out.shape[1] + column
        base = load(plus, here, width) if add_plus else zeros(x, width)
        store(out, here, base + scale * row_factors[v] * total)


@kernel
def scale_rows(
    factors: Floats, x: Floats, out: Floats, rows: slice, column: int, width: Width
) -> None:
    """out = diag(factors) x, where `out` may have more columns than x."""
    for v in range(rows.start, rows.stop):
        store(out, v * out.shape[1] + column, factors[v] * load(x, v * x.shape[1] + column, width))


# The next two take flattened blocks, and a value for each column that is repeated for several rows.
# Their inner loops are then long and contiguous, and vectorise whatever the number of columns.


@kernel
def combine(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    """y = a·x + b·y."""
    for start in range(0, len(x), len(a)):
        xs, ys = x[start : start + len(a)], y[start:]
        for i in range(len(xs)):
            ys[i] = a[i] * xs[i] + b[i] * ys[i]


@kernel
def add_products(x: Floats, y: Floats, sums: Floats) -> None:
    """sums += x·y, in float64."""
    for start in range(0, len(x), len(sums)):
        xs, ys = x[start : start + len(sums)], y[start:]
        for i in range(len(xs)):
            sums[i] += np.float64(xs[i]) * ys[i]
