"""A table as JSON Lines: an object for each row. An empty cell is null."""

import json
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.writers.text import joined, spelt, write_rows
from graphreg_cli.runtime.arrays import text, texts

_AWKWARD = r'["\\\x00-\x1f\x7f-\x9f\x{2028}-\x{202e}\x{2066}-\x{2069}]'
"""What JSON must escape, and what could steer a terminal or pass for the end of a line."""


def write_json_lines(table: pa.Table, file: BinaryIO, all_digits: bool) -> None:
    keys = _strings(texts(table.column_names)).to_pylist()
    openings = [f"{',' if at else '{'}{key}:" for at, key in enumerate(keys)]

    def lines(columns: list[pa.Array]) -> pa.Array:
        pairs = zip(
            openings, (spelt(column, all_digits, _values) for column in columns), strict=True
        )
        return joined(*chain(*pairs), "}\n", missing="null")

    write_rows(table, file, lines)


def _values(column: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(column, text("")), text("null"), _strings(column))


def _strings(column: pa.Array) -> pa.Array:
    awkward = pc.match_substring_regex(column, _AWKWARD)
    escaped = texts(map(json.dumps, column.filter(awkward).to_pylist()))
    return pc.replace_with_mask(joined('"', column, '"'), awkward, escaped)
