"""A table as delimited text, quoted only where needed (Arrow's writer quotes every string)."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import escaped
from graphreg_cli.io import formulas
from graphreg_cli.runtime.arrays import text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_advance, row_ranges

CELLS_PER_PIECE = 1 << 18
COMPILED_FROM_NUMBERS = 2_000_000
"""Below this, Arrow has spelt them by the time numba has loaded."""


def write_text(
    table: pa.Table, file: BinaryIO, delimiter: str, all_digits: bool, escape_formulas: bool
) -> None:
    """Numbers get float32's seven or eight digits, or with `all_digits` those of float64."""
    on_terminal = file.isatty()
    to_quote = f'[{delimiter}"\r\n]|^[#%]+ '  # the second would be read as a comment
    numbers = table.num_rows * sum(map(_is_float, table.columns))
    compiled = numbers >= COMPILED_FROM_NUMBERS and not all_digits

    def cells(column: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(column.type):
            return cells(column.dictionary).take(column.indices)
        if is_number(column):
            return pc.coalesce(digits(column, all_digits), text(""))
        column = column.cast(pa.large_string())
        if on_terminal:
            column = texts(map(escaped, column.to_pylist()))
        # One scan shows that most columns need neither an escape nor quotes.
        if not pc.any(pc.match_substring_regex(column, f"{to_quote}|{formulas.START}")).as_py():
            return column
        column = formulas.escaped(column) if escape_formulas else column
        quoted = joined('"', pc.replace_substring(column, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(column, to_quote), quoted, column)

    def fields(columns: list[pa.Array]) -> Iterator[pa.Array]:
        for floats, [*run] in groupby(columns, _is_float):
            together = floats and compiled and not any(column.null_count for column in run)
            spelt = _spelt_together(run, delimiter) if together else None
            yield from map(cells, run) if spelt is None else [spelt]

    def lines(columns: list[pa.Array]) -> pa.Array:
        *leading, last = fields(columns)
        return joined(*leading, joined(last, "\n"), by=delimiter)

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


def is_number(column: pa.Array | pa.ChunkedArray) -> bool:
    return _is_float(column) or pa.types.is_integer(column.type)


def digits(column: pa.Array, all_digits: bool) -> pa.Array:
    """Numbers as text. A missing one stays missing."""
    rounded = _is_float(column) and not all_digits
    return _rounded(column) if rounded else column.cast(pa.large_string())


def _is_float(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(column.type))


def _spelt_together(columns: list[pa.Array], delimiter: str) -> pa.Array | None:
    from graphreg_cli.io.writers.decimals import spell_rows

    return spell_rows(np.array([*map(to_numpy, columns)]).T, delimiter)


def _rounded(column: pa.Array) -> pa.Array:
    short = column.cast(pa.float32()).cast(pa.large_string())
    known = pc.coalesce(column, to_arrow(np.zeros(1))[0]) if column.null_count else column
    size, limits = np.abs(to_numpy(known)), np.finfo(np.float32)
    beyond = (size > float(limits.max)) | ((size < float(limits.tiny)) & (size > 0))
    if not beyond.any():
        return short
    return pc.if_else(to_arrow(beyond), column.cast(pa.large_string()), short)


def joined(*parts: pa.Array | str, by: str = "") -> pa.Array:
    """Row by row. The result is missing where any part is."""
    return pc.binary_join_element_wise(*(text(p) if type(p) is str else p for p in (*parts, by)))
