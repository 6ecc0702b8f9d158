"""A table as JSON Lines: an object for each row. An empty cell is null."""

import json
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.writers.text import digits, is_number, joined, write_rows
from graphreg_cli.runtime.arrays import text, texts

_AWKWARD = r'["\\\x00-\x1f\x7f-\x9f\x{2028}-\x{202e}\x{2066}-\x{2069}]'
"""What JSON must escape, and what could steer a terminal or pass for the end of a line."""


def write_json_lines(table: pa.Table, file: BinaryIO, all_digits: bool) -> None:
    keys = _strings(texts(table.column_names)).to_pylist()
    openings = [f"{',' if at else '{'}{key}:" for at, key in enumerate(keys)]

    def values(column: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(column.type):
            return values(column.dictionary).take(column.indices)
        if is_number(column):
            return pc.coalesce(digits(column, all_digits), text("null"))
        column = column.cast(pa.large_string())
        return pc.if_else(pc.equal(column, text("")), text("null"), _strings(column))

    def lines(columns: list[pa.Array]) -> pa.Array:
        pairs = zip(openings, map(values, columns), strict=True)
        return joined(*(part for pair in pairs for part in pair), "}\n")

    write_rows(table, file, lines)


def _strings(column: pa.Array) -> pa.Array:
    awkward = pc.match_substring_regex(column, _AWKWARD)
    escaped = texts(map(json.dumps, column.filter(awkward).to_pylist()))
    return pc.replace_with_mask(joined('"', column, '"'), awkward, escaped)
