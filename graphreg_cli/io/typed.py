"""How a typed value is spelt as an id or a class, whether in Parquet, a workbook or Python."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow, to_numpy

_NOT_TEXT = r"[\x00-\x08\x0e-\x1f]"


def strings(values: Iterable[str]) -> pa.Array:
    """As the cells of a table, which are `string` and not `large_string`."""
    return texts(values).cast(pa.string())


def string(value: str) -> pa.Scalar:
    return strings([value])[0]


BLANK = string("")


def spelt(value: object) -> str:
    """What is missing is empty, and a whole number is its digits."""
    match value:
        case None:
            return ""
        case float() | np.floating() | Decimal() if value != value:
            return ""
        case float() | np.floating() if value.is_integer():
            return str(int(value))  # one missing value turns a column of integers into floats
        case Decimal():
            return re.sub(r"\.0+$", "", f"{value:f}")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case bytes():
            with suppress(UnicodeDecodeError):
                if not re.search(_NOT_TEXT, decoded := value.decode()):
                    return decoded.strip(SPACES)
            return str(UUID(bytes=value)) if len(value) == 16 else value.hex()
    return str(value).strip(SPACES)


def spelt_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """`spelt` for each value. The items of a list are joined by spaces."""
    return pa.chunked_array(map(_spelt_chunk, column.chunks), pa.string())


def _spelt_chunk(column: pa.Array) -> pa.Array:
    if is_list(column := plain(column)):
        return pc.binary_join(as_lists(column), string(" "))
    if (cells := _cast(column)) is None:
        distinct = pc.unique(column).drop_null()
        values = distinct.to_pylist()
        if column.type == pa.float32():
            values = [*map(np.float32, values)]
        cells = strings(map(spelt, values)).take(pc.index_in(column, distinct))
    return pc.utf8_trim(pc.coalesce(cells, BLANK), SPACES)


def _cast(column: pa.Array) -> pa.Array | None:
    """A cast is far quicker, wherever it gives the same."""
    with suppress(pa.ArrowInvalid):
        if is_number(column):
            whole = column if pa.types.is_integer(column.type) else column.cast(pa.int64())
            return whole.cast(pa.string())
        if not pa.types.is_timestamp(column.type) and not pa.types.is_time(column.type):
            cells = column.cast(pa.string())
            binary = "binary" in str(column.type)
            if not (binary and pc.any(pc.match_substring_regex(cells, _NOT_TEXT)).as_py()):
                return cells
    return None


def plain(column: pa.Array) -> pa.Array:
    """The values themselves, out of any dictionary or extension type."""
    if isinstance(column, pa.ExtensionArray):
        return plain(column.storage)
    if isinstance(column, pa.DictionaryArray):
        return plain(column.dictionary_decode())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def is_number(column: pa.Array) -> bool:
    return bool(re.match("u?int|float|halffloat|double|decimal", str(column.type)))


def is_list(column: pa.Array) -> bool:
    return bool(re.match(r"\w*list<", str(column.type)))


def floats(values: pa.ChunkedArray) -> Floats:
    """A missing value is NaN."""
    if pa.types.is_decimal(values.type):  # Arrow's direct cast is not correctly rounded
        values = values.cast(pa.string())
    nan = to_arrow(np.array([np.nan], np.float32 if values.type == pa.float32() else float))[0]
    return to_numpy(pc.coalesce(values.cast(nan.type, safe=False), nan))


def lengths(lists: pa.Array) -> Ints:
    return np.nan_to_num(floats(pc.list_value_length(lists))).astype(int)


def as_lists(column: pa.Array) -> pa.Array:
    """Lists of spelt items. A value that is no list is one item, and so is an empty list."""
    if not is_list(column):
        return pa.LargeListArray.from_arrays(
            to_arrow(np.arange(len(column) + 1)), _spelt_chunk(column)
        )
    counts = lengths(column)
    items = _spelt_chunk(pc.list_flatten(column))
    order = np.insert(np.arange(len(items)), counts.cumsum()[counts == 0], len(items))
    items = pa.concat_arrays([items, pa.repeat(BLANK, 1)]).take(to_arrow(order))
    return pa.LargeListArray.from_arrays(to_arrow(np.r_[0, counts.clip(1).cumsum()]), items)


def concatenated(columns: Sequence[pa.Array]) -> pa.ChunkedArray:
    """The chunks of one column from several parts. If their types differ, they become text."""
    kinds = {column.type for column in columns} - {pa.null()}
    if len(kinds) == 1 and (kind := kinds.pop()) != pa.string():
        return pa.chunked_array([c if c.type == kind else pa.nulls(len(c), kind) for c in columns])
    if any(map(is_list, columns)):
        return pa.chunked_array([*map(as_lists, columns)])
    chunks = (column if column.type == pa.string() else _spelt_chunk(column) for column in columns)
    return pa.chunked_array(chunks, pa.string())
