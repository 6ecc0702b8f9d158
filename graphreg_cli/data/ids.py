"""Number ids, and look them up. Arrow does it for a few, and compiled code for many."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError
from graphreg_cli.runtime import limits, sizes
from graphreg_cli.runtime.arrays import Ints, positions, texts, to_arrow, to_numpy

ROWS_PER_BATCH = 1 << 16


def number_columns(tables: list[list[pa.ChunkedArray]]) -> tuple[pa.Array, list[Ints]]:
    """The distinct ids in all these tables, and the numbers of each table's cells, row by row."""
    batches = [
        batch.columns
        for columns in tables
        for batch in _table(columns).to_batches(ROWS_PER_BATCH)
        if len(batch)
    ]
    numbered = None
    if batches and sum(len(batch[0]) for batch in batches) >= sizes.COMPILED_FROM_EDGES:
        from graphreg_cli.data.numbering import number_ids

        numbered = number_ids(batches)
    if not numbered:
        encoded = pa.concat_arrays([texts([]), *map(_row_by_row, batches)]).dictionary_encode()
        numbered = encoded.dictionary, to_numpy(encoded.indices)
    ids, numbers = numbered
    check_size(len(ids))
    ends = np.cumsum([len(columns) * len(columns[0]) for columns in tables], dtype=int)
    return ids, np.split(numbers, ends)[:-1]


def check_size(nodes: int) -> None:
    if nodes > limits.NODES:
        raise InputError(f"the graph has more than {limits.NODES:,} nodes", "split it")


def distinct(cells: pa.ChunkedArray) -> pa.Array:
    """In order of first appearance, as `large_string`."""
    if len(cells) < sizes.COMPILED_FROM_EDGES:
        return pc.unique(cells).cast(pa.large_string())
    return number_columns([[cells]])[0]


def look_up(wanted: pa.Array, among: pa.Array) -> Ints:
    """The position of each wanted id `among` some distinct ones, or -1 if it is absent."""
    if len(among) < sizes.COMPILED_FROM_EDGES:
        return positions(wanted, among)
    _, (_, numbers) = number_columns([[pa.chunked_array([ids])] for ids in (among, wanted)])
    return np.where(numbers < len(among), numbers, -1)


def _table(columns: list[pa.ChunkedArray]) -> pa.Table:
    return pa.table([column.cast(columns[0].type) for column in columns], [""] * len(columns))


def _row_by_row(batch: list[pa.Array]) -> pa.Array:
    cells = pa.concat_arrays([column.cast(pa.large_string()) for column in batch])
    return cells.take(to_arrow(np.arange(len(cells)).reshape(len(batch), -1).T.ravel()))
