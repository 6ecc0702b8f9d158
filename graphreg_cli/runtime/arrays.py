"""Array types, and conversions between NumPy and Arrow.

Arrow's own converters (`pa.array`, `pa.scalar`, `to_numpy`, a Python scalar passed to a compute
function) import pandas, which costs more than a whole small job. These build on buffers instead.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def ratio(above: Floats | float, below: Floats) -> Floats:
    """above / below, or 0 where `below` is not positive."""
    ratios: Floats = np.divide(above, below, out=np.zeros_like(below, float), where=below > 0)
    return ratios


def inverse_root(degrees: Floats) -> Floats:
    """1 / √degrees, or 0 where a degree is 0."""
    return ratio(1, np.sqrt(degrees))


def row_maxima(x: Floats) -> Floats:
    """Each row's maximum, as a column. On short rows, this is much faster than `max(axis=1)`."""
    return np.asarray(np.ascontiguousarray(x.T).max(axis=0)[:, None])


def evenly_by(keys: Floats, most: int) -> Ints:
    """A sample of positions, evenly spaced among the sorted keys, so their order is irrelevant."""
    return np.argsort(keys)[np.arange(0, len(keys), -(-len(keys) // most))]


def places_in_groups(groups: Ints) -> Ints:
    """For each item, how many earlier ones are of its group."""
    order = np.argsort(groups, kind="stable")
    return np.asarray(order.argsort() - np.searchsorted(groups[order], groups))


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """A vector of numbers or booleans as an Arrow array."""
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def with_blanks(numbers: Floats) -> pa.Array:
    """NaN becomes an empty cell."""
    blanks = pa.nulls(len(numbers), pa.float64())
    return pc.if_else(to_arrow(np.isnan(numbers)), blanks, to_arrow(numbers))


def to_numpy(values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """An Arrow column of numbers or booleans, with no nulls, as a read-only vector."""
    if values.type == pa.bool_():
        return to_numpy(values.cast(pa.uint8())).view(bool)
    if isinstance(values, pa.ChunkedArray):
        values = pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])
    return np.from_dlpack(values)


def texts(values: Iterable[str]) -> pa.Array:
    """Python strings as an Arrow array."""
    encoded = [value.encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def text(value: str) -> pa.Scalar:
    """A Python string as an argument for a compute function."""
    return texts([value])[0]


def commonest(cells: pa.Array, least: float = 1) -> list[str]:
    """The values that occur at least so often, the commonest first."""
    names, counts = pc.value_counts(cells.drop_null()).flatten()
    often = np.flatnonzero(to_numpy(counts) >= least)
    return [name for _, name in sorted((-counts[at].as_py(), names[at].as_py()) for at in often)]


def positions(wanted: pa.Array | pa.ChunkedArray, among: pa.Array) -> Ints:
    """The first position in `among` of each value that is `wanted`, or -1 if it is absent."""
    found = pc.index_in(wanted, value_set=among.cast(wanted.type))
    return to_numpy(pc.coalesce(found, to_arrow(np.array([-1], np.int32))[0]))
