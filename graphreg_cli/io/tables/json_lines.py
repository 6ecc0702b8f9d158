"""JSON Lines as a Table: an object a line. Values become the text that a CSV file would hold."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphreg_cli.errors import InputError
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import SPACES, decoded, line_blocks, lines_after, text_lines
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Ints, text, texts
from graphreg_cli.runtime.journal import Journal

Parsed = tuple[dict[str, pa.Array], Ints, int]
"""A block's columns, each row's line in it, and its number of lines."""
_VALUE = (
    r'(?:"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
    r"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null)"
)
_MEMBER = r'(?P<gap>[{,] *"(?P<name>\w[^"\\\x00-\x1f]*)": *)' + _VALUE
_MOST_REGULAR_KEYS = 100
"""Each key takes a pass over the block."""


class _Number(str):
    """As it was written, so that a long id keeps every digit."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


class JsonLinesTable(Table):
    """Arrow's reader refuses a column of numbers that holds one word, and rounds long ids."""

    def __init__(
        self,
        source: Source,
        options: TableOptions,
        journal: Journal,
        blocks: Iterable[bytes] | None = None,
        before: int = 0,
    ) -> None:
        """`blocks` are whole lines from any place in the file, with `before` lines above them."""
        reading = Reading(role=options.role, format="jsonl")
        super().__init__(source, replace(options, header=True, decimal="."), journal, reading)
        numbers: list[Ints] = [np.empty(0, np.int64)]
        chunks: dict[str, list[pa.Array]] = {}
        for block in line_blocks(source.utf8(options.encoding)) if blocks is None else blocks:
            with lines_after(before):
                columns, lines, count = _regular(block) or _irregular(block)
            for name in columns:
                if name not in chunks:
                    chunks[name] = [_empty(sum(map(len, numbers)))]
                _check_keys(chunks)
            for name, column in chunks.items():
                column.append(columns[name] if name in columns else _empty(len(lines)))
            numbers.append(before + lines)
            before += count
            source.check_expansion()
        self._lines = np.concatenate(numbers)
        self._all = [pa.chunked_array(column) for column in chunks.values()]
        self.header, self.width = tuple(name.strip() for name in chunks), len(chunks)
        top = (column[:SAMPLE_ROWS].to_pylist() for column in self._all)
        self.sample = [[*row] for row in zip(*top, strict=True)]

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {column: self._all[column] for column in wanted if self._all}
        del self._all

    def line(self, row: int) -> int:
        return int(self._lines[row])


def _regular(block: bytes) -> Parsed | None:
    """Where all lines differ only in plain values, Arrow can split them: many times as fast."""
    content = decoded(block)
    first = content[: content.find("\n", 0, 1 << 16) + 1]
    members = [*islice(re.finditer(_MEMBER, first), _MOST_REGULAR_KEYS)]
    names = [member["name"] for member in members]
    if not members or len({*names}) < len(names):
        return None
    gaps = [member["gap"] for member in members]
    closing = first[members[-1].end() :]
    if not re.fullmatch(r" *\}\r?\n", closing) or not re.fullmatch(
        r"\{,*", "".join(gap[0] for gap in gaps)
    ):
        return None
    line = "".join(rf"\Q{gap}\E{_VALUE}" for gap in gaps) + closing
    if not pc.match_substring_regex(text(content), f"^(?:{line})*$").as_py():
        return None
    for gap in gaps:  # none can stand inside a string, where a quote is escaped
        block = block.replace(gap.encode(), b"\t")
    table = csv.read_csv(
        pa.BufferReader(block.replace(closing.encode(), b"\n")),
        csv.ReadOptions(column_names=["", *names], use_threads=False, block_size=len(block)),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), include_columns=names),
    )
    columns = {name: _spelt_values(table[name].combine_chunks()) for name in names}
    return columns, np.arange(1, len(table) + 1), len(table)


def _spelt_values(values: pa.Array) -> pa.Array:
    """`_spelt`, for plain values as JSON writes them."""
    nothing = _empty(1)[0]
    cells = pc.utf8_trim(pc.utf8_trim(values, '"'), SPACES)
    cells = pc.if_else(pc.equal(values, text("null").cast(pa.string())), nothing, cells)
    cells = pc.if_else(pc.ends_with(values, ".0"), pc.utf8_slice_codeunits(values, 0, -2), cells)
    escaped = pc.match_substring(values, "\\")
    spelt = [_spelt(json.loads(value)) for value in values.filter(escaped).to_pylist()]
    return pc.replace_with_mask(cells, escaped, _cells(spelt))


def _irregular(block: bytes) -> Parsed:
    lines = text_lines(block)
    rows = {n: _row(line, n) for n, line in enumerate(lines, 1) if line.strip(SPACES)}
    _check_keys(names := dict.fromkeys(name for row in rows.values() for name in row))
    columns = {name: _cells([row.get(name, "") for row in rows.values()]) for name in names}
    return columns, np.array([*rows], np.int64), len(lines)


def _check_keys(keys: Sized) -> None:
    if len(keys) > limits.JSON_KEYS:
        cause = f"the objects have more than the limit of {limits.JSON_KEYS:,} keys"
        raise InputError(cause, "give many numbers as one list")


def _empty(rows: int) -> pa.Array:
    return pa.repeat(text("").cast(pa.string()), rows)


def _cells(cells: list[str]) -> pa.Array:
    with as_input_error("a value is not valid text", "correct its \\u escapes"):
        return texts(cells).cast(pa.string())


def _row(line: str, number: int) -> dict[str, str]:
    try:
        value = _DECODER.decode(line)
        if isinstance(value, dict):
            return dict(_flat(value, ""))
    except (ValueError, RecursionError):
        pass
    raise InputError("this is not a JSON object", "put one whole object on each line", line=number)


def _flat(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _spelt(value)


def _spelt(value: Any) -> str:
    match value:
        case _Number():
            return "" if value == "NaN" else value.removesuffix(".0")
        case str():
            return value.strip(SPACES)
        case bool():
            return str(value).lower()
        case [_Number(), *_] if all(type(part) is _Number for part in value):
            return f"[{' '.join(value)}]"
        case list():
            return " ".join(map(_spelt, value))
        case dict():
            return _spelt([*value.values()])
    return ""
