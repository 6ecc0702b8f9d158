"""Number millions of ids in order of first appearance, with compiled code.

Small integers index a plain array, which fits in the cache. Other ids go into a hash table, under a
64-bit key. An id of up to seven bytes is its own key. A longer one is hashed, and is later compared
byte for byte with the id whose number it got, so a collision never merges two nodes.

On 9 million edges, Arrow's dictionary encoding takes about 9 times the CPU time on integers, and
1.6 times on long ids. It also uses only one thread. `benchmarks/libraries.py ids` measures this.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import load_word, prefetch
from graphreg_cli.runtime.threads import in_advance, in_parallel

Batch = Sequence[pa.Array]
"""Columns of equal length, whose cells are numbered row by row."""

NOT_AN_INTEGER = 1 << 62
HASHED = np.uint64(1 << 63)
"""This bit is set in a key that is a hash, and not the id itself."""
MAX_LOAD = 0.6
"""The hash table grows before more than this share of its slots is in use."""
PREFETCH_DISTANCE = 24
"""A cell's data is requested this many cells before it is needed."""


def number_ids(batches: Sequence[Batch]) -> tuple[pa.Array, Ints] | None:
    """The distinct ids and every cell's number, or None if two different ids share a hash."""
    ends = np.cumsum([len(batch) * len(batch[0]) for batch in batches])
    numbers = np.empty(ends[-1], np.int32)
    parts = [*zip(batches, np.split(numbers, ends[:-1]), strict=True)]

    largest = max(in_parallel(lambda part: max(_by_columns(_parse_integers, *part)), parts))
    if largest < len(numbers):  # The array must not take more memory than the answer.
        values = np.empty(largest + 1, np.int32)
        count = _renumber(numbers, np.zeros_like(values), values)
        return to_arrow(values[:count]).cast(pa.large_string()), numbers

    chunks, keys = _number_by_key(parts)
    ids = pa.concat_arrays(chunks)
    stored = _buffers(ids)
    if keys.max(initial=0) < HASHED or all(
        in_parallel(lambda part: all(_by_columns(_same_text, *part, *stored)), parts)
    ):
        return ids, numbers
    return None


def id_buckets(ids: pa.Array, count: int) -> Ints:
    """For each id, a number below `count` that is the same in every process."""
    return ((_keys([ids]) * np.uint64(0x9E3779B97F4A7C15) >> 32) % count).astype(np.uint16)


def _number_by_key(parts: list[tuple[Batch, Ints]]) -> tuple[list[pa.Array], Ints]:
    """Fill in each batch's numbers. Returns the distinct ids, in chunks, and their keys."""
    table = np.zeros((1 << 16, 2), np.uint64)
    count, chunks, known = 0, [], list[Ints]()

    def probe(keys: Ints, numbers: Ints, first_new: int) -> Ints:
        missed = np.empty(len(keys), int)
        return missed[: _probe(keys, table, first_new, numbers, missed)]

    def look_up(part: tuple[Batch, Ints]) -> tuple[Ints, Ints]:
        keys = _keys(part[0])
        missed = probe(keys, part[1], -1)
        return missed, keys[missed]

    # Most ids are soon in the table, and any thread can look those up. Only this one inserts.
    for (batch, numbers), (missed, keys) in zip(parts, in_advance(look_up, parts), strict=True):
        while count + len(keys) > MAX_LOAD * len(table):
            # Inserting the known keys in their first order gives them the same numbers again.
            table = np.zeros((2 * len(table), 2), np.uint64)
            probe(np.concatenate([keys[:0], *known]), np.empty(count, np.int32), 0)
        found = numbers[missed]
        new = probe(keys, found, count)
        numbers[missed] = found
        rows, columns = np.divmod(missed[new], len(batch))
        ids = pa.chunked_array(batch).take(to_arrow(columns * len(batch[0]) + rows))
        chunks += ids.cast(pa.large_string()).chunks
        known.append(keys[new])
        count += len(new)
    return chunks, np.concatenate(known)


def _keys(batch: Batch) -> Ints:
    keys = np.empty(len(batch) * len(batch[0]), np.uint64)
    _by_columns(_fill_keys, batch, keys)
    return keys


def _by_columns(work: Callable[..., Any], batch: Batch, cells: Ints, *more: Ints) -> list[Any]:
    """Call a kernel on each column, with a matrix `cells` that has an entry for each cell."""
    matrix = cells.reshape(-1, len(batch))
    return [work(*_buffers(column), matrix, at, *more) for at, column in enumerate(batch)]


def _buffers(column: pa.Array) -> tuple[Ints, Ints]:
    """A column's offsets and bytes. Its cell i is `text[offsets[i] : offsets[i + 1]]`."""
    _, offsets, text = column.buffers()
    bounds = np.frombuffer(offsets, np.int64 if column.type == pa.large_string() else np.int32)
    data = np.frombuffer(text or b"", np.uint8)
    data.flags.writeable = False  # Otherwise numba would compile each kernel for both cases.
    return bounds[column.offset :][: len(column) + 1].astype(np.int64), data


@kernel
def _parse_integers(offsets: Ints, text: Ints, values: Ints, column: int) -> int:
    """Read cells of up to nine digits, and return the largest.

    A cell with a leading zero is not an integer, so `7` and `007` stay different ids.
    """
    largest = 0
    for row in range(len(values)):
        start, end, value = offsets[row], offsets[row + 1], 0
        if not 1 <= end - start <= 9 or (text[start] == ord("0") and end - start > 1):
            return NOT_AN_INTEGER
        for at in range(np.uint64(start), np.uint64(end)):
            digit = text[at] - ord("0")
            if not 0 <= digit <= 9:
                return NOT_AN_INTEGER
            value = 10 * value + digit
        values[row, column], largest = value, max(largest, value)
    return largest


@kernel
def _renumber(cells: Ints, table: Ints, distinct: Ints) -> int:
    """Replace each value by its number, list the distinct values in that order, and count them."""
    count = 0
    for at, value in enumerate(cells):
        if not table[value]:
            distinct[count] = value
            table[value] = count = count + 1
        cells[at] = table[value] - 1
    return count


@kernel
def _bytes_at(text: Ints, start: int, end: int) -> np.uint64:
    """Up to eight bytes from `start`, as a little-endian number."""
    count = min(end - start, 8)
    if start + 8 <= len(text) and count > 0:
        return np.uint64(load_word(text, start) & (~np.uint64(0) >> 64 - 8 * count))
    value = np.uint64(0)
    for i in range(count):
        value |= np.uint64(text[start + i]) << 8 * i
    return value


@kernel
def _mixed(key: np.uint64) -> np.uint64:
    """Scramble the bits, so that similar keys land far apart. The factor is 2⁶⁴ / φ."""
    key = (key ^ key >> 32) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ key >> 29


@kernel
def _fill_keys(offsets: Ints, text: Ints, keys: Ints, column: int) -> None:
    for row in range(len(keys)):
        start, end = offsets[row], offsets[row + 1]
        key = np.uint64(end - start + 1)  # It is never 0, which marks an empty slot.
        if end - start < 8:
            key = key << 56 | _bytes_at(text, start, end)
        else:
            for at in range(start, end, 8):
                key = _mixed(_mixed(key) ^ _bytes_at(text, at, end))
            key |= HASHED
        keys[row, column] = key


@kernel
def _probe(keys: Ints, table: Ints, first_new: int, numbers: Ints, missed: Ints) -> int:
    """Find the keys' numbers by linear probing. List the keys that are missed, and count them.

    Unless `first_new` is negative, a missed key is inserted, with the next number from there.
    A row of the table holds a key and its number plus 1, and each is written once. So to a thread
    that looks up while another inserts, a half-written row is only one more miss.
    """
    misses, mask, last = 0, len(table) - 1, len(keys) - 1
    for cell, key in enumerate(keys):
        prefetch(table, 2 * (_mixed(keys[min(cell + 2 * PREFETCH_DISTANCE, last)]) & mask))
        slot = _mixed(key) & mask
        while table[slot, 0] != key and table[slot, 0]:
            slot = (slot + 1) & mask
        number = np.int64(table[slot, 1]) if table[slot, 0] == key else 0
        if not number:
            missed[misses] = cell
            misses += 1
            if first_new >= 0:
                number = first_new + misses
                table[slot, 0], table[slot, 1] = key, number
        numbers[cell] = number - 1
    return misses


@kernel
def _same_text(
    offsets: Ints, text: Ints, numbers: Ints, column: int, id_offsets: Ints, id_text: Ints
) -> bool:
    """Whether each cell of a column has the same bytes as the id whose number it got."""
    last = len(numbers) - 1
    for row, number in enumerate(numbers[:, column]):
        prefetch(id_offsets, numbers[min(row + 2 * PREFETCH_DISTANCE, last), column])
        soon = numbers[min(row + PREFETCH_DISTANCE, last), column]
        prefetch(id_text, id_offsets[soon])
        prefetch(id_text, id_offsets[soon + 1])
        start, end = offsets[row], offsets[row + 1]
        shift = id_offsets[number] - start
        if id_offsets[number + 1] != end + shift:
            return False
        for at in range(start, end, 8):
            if _bytes_at(text, at, end) != _bytes_at(id_text, at + shift, end + shift):
                return False
    return True
