"""Numbering text ids in order of first appearance, several times faster than Arrow does.

Each id gets a 64-bit key. An id of up to seven bytes is its own key. A longer one is hashed, and
compared byte for byte afterwards with the id whose number it got: a hash match is never enough.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from graphreg_cli.data.ids.cells import Batch, blank_numbers, buffers, bytes_at
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import prefetch
from graphreg_cli.runtime.threads import in_advance, in_parallel

HASHED = np.uint64(1 << 63)
MIX = np.uint64(0x9E3779B97F4A7C15)
AHEAD = 24


def number_ids(batches: Sequence[Batch]) -> tuple[pa.Array, Ints] | None:
    """The distinct ids and every cell's number, or None if two different ids share a hash."""
    numbers, cells = blank_numbers(batches)
    found, any_hashed = _number_by_key(batches, cells)
    ids = pa.concat_arrays(found)  # now that the table's memory is free
    spellings = buffers(ids)

    def agrees(number: int) -> bool:
        batch, own = batches[number], cells[number]
        return all(
            _same_text(*buffers(column), *spellings, own[offset :: len(batch)].copy())
            for offset, column in enumerate(batch)
        )

    exact = not any_hashed or all(in_parallel(agrees, range(len(batches))))
    return (ids, numbers) if exact else None


def _number_by_key(batches: Sequence[Batch], cells: list[Ints]) -> tuple[list[pa.Array], bool]:
    """Fill in `cells`. Returns an id for each key, in parts, and whether any key is a hash."""
    table: Ints = np.zeros((1 << 16, 2), np.uint64)
    count, found, any_hashed = 0, [], False

    def unknown(number: int) -> tuple[Ints, Ints]:
        """Most ids are known by now, and other threads can look those up. The rest must queue."""
        keys = _keys(batches[number])
        places = np.empty(len(keys), np.int64)
        places = places[: _look_up(keys, table, cells[number], places)]
        return places, keys[places]

    queues = in_advance(unknown, range(len(batches)))
    for batch, own, (places, keys) in zip(batches, cells, queues, strict=True):
        while count + len(keys) > 0.6 * len(table):
            table = _doubled(table)
        firsts = places[: _enter(keys, places, table, count, own)]
        rows, columns = np.divmod(firsts, len(batch))
        new = pa.chunked_array(batch).take(to_arrow(columns * len(batch[0]) + rows))
        found += new.cast(pa.large_string()).chunks
        any_hashed = any_hashed or bool(np.any(keys >= HASHED))
        count += len(firsts)
    return found, any_hashed


def id_buckets(ids: pa.Array, count: int) -> Ints:
    """For each id a number below `count`, the same in every process."""
    return ((_keys([ids]) * MIX >> np.uint64(32)) % np.uint64(count)).astype(np.uint16)


def _keys(batch: Batch) -> Ints:
    keys = np.empty(len(batch) * len(batch[0]), np.uint64)
    for offset, column in enumerate(batch):
        _fill_keys(*buffers(column), keys, offset, len(batch))
    return keys


@kernel
def _fill_keys(offsets: Ints, text: Ints, keys: Ints, first: int, step: int) -> None:
    for cell in range(len(offsets) - 1):
        start, end = offsets[cell], offsets[cell + 1]
        key = np.uint64(end - start + 1)  # never 0, which marks an empty slot
        if end - start < 8:
            key = key << np.uint64(56) | bytes_at(text, start, end)
        else:
            for at in range(start, end, 8):
                key = _mixed(_mixed(key) ^ bytes_at(text, at, end))
            key |= HASHED
        keys[first + cell * step] = key


@kernel
def _mixed(key: np.uint64) -> np.uint64:
    key = (key ^ key >> np.uint64(32)) * MIX
    return key ^ key >> np.uint64(29)


@kernel
def _slot(table: Ints, key: np.uint64) -> np.uint64:
    """Linear probing: the row that holds this key, or the empty one where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot: np.uint64 = _mixed(key) & mask
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _ask_for(table: Ints, keys: Ints, cell: int) -> None:
    key = keys[min(cell + 2 * AHEAD, len(keys) - 1)]
    prefetch(table, 2 * np.int64(_mixed(key) & np.uint64(len(table) - 1)))


@kernel
def _look_up(keys: Ints, table: Ints, numbers: Ints, places: Ints) -> int:
    """Fill in the numbers of known keys, list the places of the others, and count those.

    `_enter` may be at work meanwhile. A row holds a key and its number plus 1, each written once,
    so a row that is half written only looks unknown.
    """
    missing = 0
    for cell, key in enumerate(keys):
        _ask_for(table, keys, cell)
        slot = _slot(table, key)
        number = np.int64(table[slot, 1]) - 1 if table[slot, 0] == key else -1
        numbers[cell], places[missing] = number, cell
        missing += int(number < 0)
    return missing


@kernel
def _enter(keys: Ints, places: Ints, table: Ints, count: int, numbers: Ints) -> int:
    """Number new keys from `count` up, and count them. Their first places move to the front."""
    new = 0
    for cell, key in enumerate(keys):
        _ask_for(table, keys, cell)
        slot = _slot(table, key)
        if table[slot, 0] == 0:
            places[new] = places[cell]
            new += 1
            table[slot, 0], table[slot, 1] = key, count + new
        numbers[places[cell]] = np.int64(table[slot, 1]) - 1
    return new


def _doubled(table: Ints) -> Ints:
    larger = np.zeros((2 * len(table), 2), np.uint64)
    _enter_all(table, larger)
    return larger


@kernel
def _enter_all(table: Ints, larger: Ints) -> None:
    for row in range(len(table)):
        if table[row, 0] != 0:
            slot = _slot(larger, table[row, 0])
            larger[slot, 0], larger[slot, 1] = table[row, 0], table[row, 1]


@kernel
def _same_text(offsets: Ints, text: Ints, id_offsets: Ints, id_text: Ints, numbers: Ints) -> bool:
    final = len(numbers) - 1
    for cell, number in enumerate(numbers):
        prefetch(id_offsets, numbers[min(cell + 2 * AHEAD, final)])
        soon = numbers[min(cell + AHEAD, final)]
        prefetch(id_text, id_offsets[soon])
        prefetch(id_text, id_offsets[soon + 1])
        start, end = offsets[cell], offsets[cell + 1]
        shift = id_offsets[number] - start
        if id_offsets[number + 1] != end + shift:
            return False
        for at in range(start, end, 8):
            if bytes_at(text, at, end) != bytes_at(id_text, at + shift, end + shift):
                return False
    return True
