"""Numbering ids that are all small integers, by a table with a place for each.

Such a table is an eighth the size of a hash table, and fits in the cache: 9 million edges take
0.2 s of CPU, where `hashing` takes 0.8 s and Arrow 7 s. Only digits with no leading zero count
as an integer, so `7` and `007` can never meet in it.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from graphreg_cli.data.ids.cells import Batch, blank_numbers, buffers, bytes_at
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.threads import in_parallel

ZERO, EACH_BYTE = ord("0"), 0x0101010101010101
NO_INTEGER = 1 << 62


def number_integers(batches: Sequence[Batch]) -> tuple[pa.Array, Ints] | None:
    """The distinct ids and every cell's number, or None if the ids are of another kind."""
    numbers, cells = blank_numbers(batches)

    def parse(number: int) -> int:
        batch, own = batches[number], cells[number]
        return int(max(_parse(*buffers(c), own, at, len(batch)) for at, c in enumerate(batch)))

    largest = max(in_parallel(parse, range(len(batches))))
    if largest >= len(numbers):  # the table must not outgrow the answer
        return None
    values = np.empty(largest + 1, np.int32)
    count = _renumber(numbers, np.zeros_like(values), values)
    return to_arrow(values[:count]).cast(pa.large_string()), numbers


@kernel
def _parse(offsets: Ints, text: Ints, values: Ints, first: int, step: int) -> int:
    """Read cells of up to eight digits, and return the largest."""
    largest = 0
    for cell in range(len(offsets) - 1):
        start, length = offsets[cell], offsets[cell + 1] - offsets[cell]
        if not 1 <= length <= 8 or (text[start] == ZERO and length > 1):
            return NO_INTEGER
        word = np.int64(bytes_at(text, start, start + length))
        digits = (word ^ ZERO * EACH_BYTE) << 64 - 8 * length  # padded with leading zeros
        if (digits | digits + 6 * EACH_BYTE) & ~(15 * EACH_BYTE):  # some byte is over 9
            return NO_INTEGER
        pairs = digits * 10 + (digits >> 8) & 0x00FF00FF00FF00FF
        fours = pairs * 100 + (pairs >> 16) & 0x0000FFFF0000FFFF
        value = fours * 10_000 + (fours >> 32) & 0xFFFFFFFF
        values[first + cell * step], largest = value, max(largest, value)
    return largest


@kernel
def _renumber(cells: Ints, table: Ints, distinct: Ints) -> int:
    """Replace each value by its number, list the distinct values in that order, and count them."""
    count = 0
    for at in range(len(cells)):
        value = np.uint32(cells[at])
        if not table[value]:
            distinct[count] = value
            table[value] = count = count + 1
        cells[at] = table[value] - 1
    return count
