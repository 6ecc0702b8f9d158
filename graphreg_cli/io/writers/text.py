"""A table as delimited text, quoted only where needed (Arrow's writer quotes every string)."""

from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import escaped
from graphreg_cli.runtime.arrays import text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_advance, row_ranges

CELLS_PER_PIECE = 1 << 18
COMPILED_FROM_NUMBERS = 2_000_000
"""Below this, Arrow has spelt them by the time numba has loaded."""
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+$"


def write_text(
    table: pa.Table, file: BinaryIO, delimiter: str, all_digits: bool, escape_formulas: bool
) -> None:
    """Numbers get float32's seven or eight digits, or with `all_digits` those of float64."""
    on_terminal = file.isatty()
    numbers = table.num_rows * sum(map(_is_float, table.columns))
    compiled = numbers >= COMPILED_FROM_NUMBERS and not all_digits

    def cells(column: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(column.type):
            return cells(column.dictionary).take(column.indices)
        if _is_float(column) and not all_digits:
            return _rounded(column)
        if _is_float(column) or pa.types.is_integer(column.type):
            return pc.coalesce(column.cast(pa.large_string()), text(""))
        column = column.cast(pa.large_string())
        if on_terminal:
            column = texts(map(escaped, column.to_pylist()))
        return _quoted(defused(column) if escape_formulas else column, delimiter)

    def fields(columns: list[pa.Array]) -> Iterator[pa.Array]:
        for floats, [*run] in groupby(columns, _is_float):
            spelt = _spelt_together(run, delimiter) if floats and compiled else None
            yield from map(cells, run) if spelt is None else [spelt]

    def lines(columns: list[pa.Array]) -> pa.Buffer:
        *leading, last = fields(columns)
        joined = _joined(*leading, _joined(last, text("\n")), by=delimiter)
        end = np.frombuffer(joined.buffers()[1], np.int64)[len(joined)]
        return joined.buffers()[2][: int(end)]

    def piece(rows: slice) -> pa.Buffer:
        return lines([column.combine_chunks() for column in table[rows].columns])

    file.write(lines([texts([name]) for name in table.column_names]))
    pieces = row_ranges(table.num_rows, max(1, CELLS_PER_PIECE // table.num_columns))
    for data in in_advance(piece, pieces):
        file.write(data)


def _is_float(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(column.type))


def _spelt_together(columns: list[pa.Array], delimiter: str) -> pa.Array | None:
    from graphreg_cli.io.writers.decimals import spell_rows

    return spell_rows(np.array([*map(to_numpy, columns)]).T, delimiter)


def _rounded(column: pa.Array) -> pa.Array:
    short = column.cast(pa.float32()).cast(pa.large_string())
    size, limits = np.abs(to_numpy(column)), np.finfo(np.float32)
    beyond = (size > float(limits.max)) | ((size < float(limits.tiny)) & (size > 0))
    if not beyond.any():
        return short
    return pc.if_else(to_arrow(beyond), column.cast(pa.large_string()), short)


def _quoted(column: pa.Array, delimiter: str) -> pa.Array:
    needed = pc.match_substring_regex(column, f'[{delimiter}"\r\n]|^[#%]+ ')  # or a comment
    if not pc.any(needed).as_py():
        return column
    doubled = pc.replace_substring(column, '"', '""')
    return pc.if_else(needed, _joined(text('"'), doubled, text('"')), column)


def defused(column: pa.Array) -> pa.Array:
    """A leading apostrophe makes a spreadsheet take a cell as text."""
    risky = pc.and_not(*(pc.match_substring_regex(column, form) for form in (_FORMULA, _NUMBER)))
    return pc.if_else(risky, _joined(text("'"), column), column)


def _joined(*parts: pa.Array | pa.Scalar, by: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, text(by))
