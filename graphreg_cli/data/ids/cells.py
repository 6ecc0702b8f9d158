"""Arrow's columns of text, as the kernels read them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import word

Batch = Sequence[pa.Array]
"""Columns of equal length, whose cells are met row by row."""


def blank_numbers(batches: Sequence[Batch]) -> tuple[Ints, list[Ints]]:
    """Room for a number a cell, and each batch's part of it."""
    ends = np.cumsum([0] + [len(batch) * len(batch[0]) for batch in batches])
    numbers = np.empty(ends[-1], np.int32)
    return numbers, np.split(numbers, ends[1:-1])


def buffers(column: pa.Array) -> tuple[Ints, Ints]:
    """Cell i is `text[offsets[i] : offsets[i + 1]]`."""
    _, offsets, text = column.buffers()
    bounds = np.frombuffer(offsets, np.int64 if column.type == pa.large_string() else np.int32)
    bounds = bounds[column.offset : column.offset + len(column) + 1].astype(np.int64)
    data = np.frombuffer(text or b"", np.uint8)
    data.flags.writeable = False  # one type, and so one compilation, whoever owns the buffer
    return bounds, data


@kernel
def bytes_at(text: Ints, start: int, end: int) -> np.uint64:
    """Up to eight bytes from `start`, as a little-endian number."""
    count = min(end - start, 8)
    if start + 8 <= len(text) and count > 0:
        return np.uint64(word(text, start) & (~np.uint64(0) >> np.uint64(64 - 8 * count)))
    value = np.uint64(0)
    for i in range(count):
        value |= np.uint64(text[start + i]) << np.uint64(8 * i)
    return value
