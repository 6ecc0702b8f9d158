"""A table as delimited text, quoted only where needed (Arrow's writer quotes every string)."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import escaped
from graphreg_cli.io import formulas
from graphreg_cli.runtime.arrays import text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_advance, row_ranges

CELLS_PER_PIECE = 1 << 18


def write_text(
    table: pa.Table, file: BinaryIO, delimiter: str, all_digits: bool, escape_formulas: bool
) -> None:
    """Numbers get float32's seven or eight digits, or with `all_digits` those of float64."""
    on_terminal = file.isatty()
    to_quote = f'[{delimiter}"\r\n]|^[#%]+ '  # the second would be read as a comment

    def written(column: pa.Array) -> pa.Array:
        if on_terminal:
            column = texts(map(escaped, column.to_pylist()))
        # One scan shows that most columns need neither an escape nor quotes.
        if not pc.any(pc.match_substring_regex(column, f"{to_quote}|{formulas.START}")).as_py():
            return column
        column = formulas.escaped(column) if escape_formulas else column
        quoted = joined('"', pc.replace_substring(column, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(column, to_quote), quoted, column)

    def lines(columns: list[pa.Array]) -> pa.Array:
        *leading, last = (spelt(column, all_digits, written) for column in columns)
        return joined(*leading, joined(last, "\n", missing=""), by=delimiter, missing="")

    file.write(_bytes(lines([texts([name]) for name in table.column_names])))
    write_rows(table, file, lines)


def write_rows(
    table: pa.Table, file: BinaryIO, lines: Callable[[list[pa.Array]], pa.Array]
) -> None:
    """`lines` turns some rows of each column into a line for each."""
    write_pieces(
        lambda rows: lines([column.combine_chunks() for column in table[rows].columns]),
        row_ranges(table.num_rows, max(1, CELLS_PER_PIECE // table.num_columns)),
        file,
    )


def write_pieces(lines: Callable[[slice], pa.Array], pieces: list[slice], file: BinaryIO) -> None:
    for some in in_advance(lines, pieces):
        file.write(_bytes(some))


def _bytes(lines: pa.Array) -> pa.Buffer | bytes:
    if not len(lines):
        return b""
    return lines.buffers()[2][: int(np.frombuffer(lines.buffers()[1], np.int64)[len(lines)])]


def spelt(
    column: pa.Array, all_digits: bool, written: Callable[[pa.Array], pa.Array] | None = None
) -> pa.Array:
    """Cells as text, of which missing ones stay missing. Any but numbers go through `written`."""
    if pa.types.is_dictionary(column.type):
        return spelt(column.dictionary, all_digits, written).take(column.indices)
    if pa.types.is_floating(column.type) and not all_digits:
        return _rounded(column)
    cells = column.cast(pa.large_string())
    return written(cells) if written and not is_number(column) else cells


def is_number(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def _rounded(column: pa.Array) -> pa.Array:
    """With float32's digits, unless a number is beyond its range."""
    short = column.cast(pa.float32()).cast(pa.large_string())
    known = pc.coalesce(column, to_arrow(np.zeros(1))[0]) if column.null_count else column
    size = np.abs(to_numpy(known))
    limits = np.finfo(np.float32)
    beyond = (size > float(limits.max)) | ((size < float(limits.tiny)) & (size > 0))
    if not beyond.any():
        return short
    return pc.if_else(to_arrow(beyond), column.cast(pa.large_string()), short)


def joined(*parts: pa.Array | str, by: str = "", missing: str | None = None) -> pa.Array:
    """Row by row. The result is missing where any part is, unless `missing` stands for that."""
    return pc.binary_join_element_wise(
        *(text(part) if type(part) is str else part for part in (*parts, by)),
        null_handling="emit_null" if missing is None else "replace",
        null_replacement=missing or "",
    )
