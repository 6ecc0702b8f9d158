"""JSON Lines as a Table: an object a line. Values become the text that a CSV file would hold."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from graphreg_cli.errors import InputError
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error
from graphreg_cli.io.tables.layout import SAMPLE_ROWS
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import SPACES, line_blocks, lines_after, text_lines
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal


class _Number(str):
    """As it was written, so that a long id keeps every digit."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


class JsonLinesTable(Table):
    """Arrow's reader refuses a column of numbers that holds one word, and rounds long ids."""

    def __init__(self, source: Source, options: TableOptions, journal: Journal) -> None:
        reading = Reading(role=options.role, format="jsonl")
        super().__init__(source, replace(options, header=True, decimal="."), journal, reading)
        self._lines: list[int] = []
        chunks: dict[str, list[pa.Array]] = {}
        before = 0
        for block in line_blocks(source.utf8(options.encoding)):
            with lines_after(before):
                lines = text_lines(block)
                rows = {n: _row(line, n) for n, line in enumerate(lines, 1) if line.strip(SPACES)}
            for name in dict.fromkeys(name for row in rows.values() for name in row):
                if name not in chunks:
                    chunks[name] = [_cells([""] * len(self._lines))]
                if len(chunks) > limits.JSON_KEYS:
                    cause = f"the objects have more than the limit of {limits.JSON_KEYS:,} keys"
                    raise InputError(cause, "give many numbers as one list")
            for name, column in chunks.items():
                column.append(_cells([row.get(name, "") for row in rows.values()]))
            self._lines += [before + line for line in rows]
            before += len(lines)
            source.check_expansion()
        self._all = [pa.chunked_array(column) for column in chunks.values()]
        self.header, self.width = tuple(name.strip() for name in chunks), len(chunks)
        top = (column[:SAMPLE_ROWS].to_pylist() for column in self._all)
        self.sample = [[*row] for row in zip(*top, strict=True)]

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {column: self._all[column] for column in wanted}
        del self._all

    def line(self, row: int) -> int:
        return self._lines[row]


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
