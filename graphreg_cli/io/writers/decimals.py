"""Scores as text: the same bytes as Arrow gives for float32, several times faster.

With Arrow alone, writing the benchmark graph's scores takes 2.5 s for 1.5 s: a tenth of the run.

Float64 has 29 bits to spare, so it finds the shortest decimal with no long arithmetic. Scores have
random lengths, so the kernels compute where they might branch, and write eight digits at a time.
"""

import math

import numpy as np
import pyarrow as pa

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import store

SMALLEST, LARGEST = float(np.finfo(np.float32).tiny), 9.99
ROOM = len("-0.00000123456789,")
TENS = np.array([float(10**power) for power in range(47)])
ZERO, POINT, MINUS, E = b"0.-e"
ZEROS, NOUGHT_POINT = (int.from_bytes(word, "little") for word in (b"00000000", b"0.000000"))


def spell_rows(values: Floats, delimiter: str) -> pa.Array | None:
    """Each row's numbers, joined. None if some number is too large or too small."""
    size = np.abs(values)
    if not np.all((size < LARGEST) & ((size >= SMALLEST) | (size == 0))):
        return None
    text, ends = np.empty(values.size * ROOM, np.uint8), np.zeros(len(values) + 1, np.int64)
    _write_rows(values.astype(np.float32, order="C").view(np.uint32), ord(delimiter), text, ends)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers)


@kernel
def _write_rows(bits: Ints, delimiter: int, text: Ints, ends: Ints) -> None:
    """As 1.25 or 0.00000125, and below that as 1.25e-7."""
    at = 0
    for row in range(len(bits)):
        for number in bits[row]:
            text[at] = MINUS
            at += number >> 31
            digits, shift = _shortest(number & 0x7FFFFFFF)
            first, rest = ZERO + digits // 10**8, _digit_bytes(digits % 10**8)
            count = (_bit_length(rest) + 7) // 8  # less the trailing zeros
            if 0 < shift <= 6:
                store(text, at, NOUGHT_POINT)
                at += shift + 1
                text[at] = first
            else:
                text[at], text[at + 1] = first, POINT
                at += count > 0
            store(text, at + 1, rest + ZEROS)
            at += 1 + count
            if shift > 6:
                text[at], text[at + 1], text[at + 2] = E, MINUS, ZERO + shift // 10
                at += 3 + (shift > 9)
                text[at - 1] = ZERO + shift % 10
            text[at] = delimiter
            at += 1
        ends[row + 1] = at = at - 1


@kernel
def _shortest(bits: int) -> tuple[int, int]:
    """The shortest d.dddddddd / 10^shift that reads back as the float32 with these bits.

    As in Giulietti's Schubfach, scale until the numbers that round to it span from 1 to 10. They
    then include some integer, and at most one multiple of ten.
    """
    if bits == 0:
        return 0, 0
    power, fraction = (bits >> 23) - 150, bits & 0x7FFFFF
    below = 0.5 if fraction else 0.25  # floats lie twice as close beneath a power of two
    places = math.ceil(-power * math.log10(2) - (0 if fraction else math.log10(0.75)))
    ulp = np.int64(power + 1023 << 52).view(np.float64) * TENS[places]
    x = (fraction | 1 << 23) * ulp
    nearest, lowest = round(x), math.ceil(x - below * ulp)
    rounder = int(x + ulp / 2) // 10 * 10
    digits = rounder if rounder >= lowest else max(nearest, lowest)
    lacking = (digits < 10**8) + (digits < 10**7)
    return int(digits * TENS[lacking]), places + lacking - 8


@kernel
def _digit_bytes(number: int) -> int:
    """Eight digits, a byte each. Halves, quarters and eighths are each divided by one product."""
    halves = number // 10_000 | number % 10_000 << 32
    high = halves * 5243 >> 19 & 0x0000007F0000007F
    quarters = high | halves - 100 * high << 16
    high = quarters * 103 >> 10 & 0x000F000F000F000F
    return high | quarters - 10 * high << 8


@kernel
def _bit_length(number: int) -> int:
    """From the exponent of its float. No digit byte is full enough to round that up."""
    return (np.float64(2 * number + 1).view(np.int64) >> 52) - 1023  # type: ignore[return-value]
