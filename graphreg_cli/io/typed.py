"""How a typed value is spelt as an id or a class, whether in Parquet, a workbook or Python."""

import datetime
import re
from contextlib import suppress
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime.arrays import text, texts

_NOT_TEXT = r"[\x00-\x08\x0e-\x1f]"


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


def spelt_column(column: pa.Array) -> pa.Array:
    """`spelt` for each value, by a cast wherever that gives the same."""
    column = plain(column)
    if (cells := _cast(column)) is None:
        distinct = pc.unique(column).drop_null()
        values = distinct.to_pylist()
        if column.type == pa.float32():
            values = [*map(np.float32, values)]
        cells = texts(map(spelt, values)).cast(pa.string()).take(pc.index_in(column, distinct))
    return pc.utf8_trim(pc.coalesce(cells, text("").cast(pa.string())), SPACES)


def plain(column: pa.Array) -> pa.Array:
    """The values themselves, out of any dictionary or extension type."""
    if isinstance(column, pa.ExtensionArray):
        return plain(column.storage)
    if isinstance(column, pa.DictionaryArray):
        return plain(column.dictionary_decode())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def is_fractional(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _cast(column: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        if is_fractional(column.type):
            return column.cast(pa.int64()).cast(pa.string())
        if not pa.types.is_timestamp(column.type) and not pa.types.is_time(column.type):
            cells = column.cast(pa.string())
            binary = "binary" in str(column.type)
            if not (binary and pc.any(pc.match_substring_regex(cells, _NOT_TEXT)).as_py()):
                return cells
    return None
