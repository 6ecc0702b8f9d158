"""JSON Lines as a Table: an object a line. A key within another is called `outer.inner`."""

import json
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io import typed
from graphreg_cli.io.source import Source, as_input_error
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import SPACES, check_is_text, line_blocks, lines_after, text_lines
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.journal import Journal

Parsed = tuple[dict[str, pa.Array], Ints]
"""A block's columns, and each row's line in it."""


class _Joined(str):
    """The words of an object or a list."""


def _digits(number: str) -> str:
    """As it was written, so that a long id keeps every digit."""
    return "" if number == "NaN" else number.removesuffix(".0")


_DECODER = json.JSONDecoder(parse_float=_digits, parse_int=str, parse_constant=_digits)


class JsonLinesTable(Table):
    def __init__(
        self,
        source: Source,
        options: TableOptions,
        journal: Journal,
        blocks: Iterable[bytes] | None = None,
        before: int = 0,
    ) -> None:
        """`blocks` are whole lines from any place in the file, with `before` lines above them."""
        super().__init__(source.name, replace(options, decimal="."), journal, "jsonl")
        parts: list[Parsed] = []
        names: dict[str, Any] = {}
        nested: dict[str, int] = {}
        for block in line_blocks(source.utf8(options.encoding)) if blocks is None else blocks:
            count = block.count(b"\n") + (not block.endswith(b"\n"))
            with lines_after(before):
                check_is_text(block)
                columns, rows = _uniform(block, count) or _line_by_line(block, nested, before)
            parts.append((columns, before + rows))
            _check_keys(names := names | columns)
            source.check_expansion()
            before += count
        for at, name in enumerate(names):
            chunks = [columns.get(name, pa.nulls(len(rows))) for columns, rows in parts]
            self.columns[at] = typed.concatenated(chunks)
            if name in nested and options.role != "features":  # There, its words are a text.
                cause = f"the list under {shown(name)} holds objects or other lists"
                remedy = "give a list of plain ids or classes"
                self.faults[at] = InputError(cause, remedy, self.title, nested[name])
        lines = np.concatenate([np.empty(0, int), *(rows for _, rows in parts)])
        self.names = [name.strip() for name in names]
        self.line = lambda row: int(lines[row])


def _uniform(block: bytes, count: int) -> Parsed | None:
    """Arrow is many times as fast, where every line has plain values of the first one's types."""
    for whole in (pa.int64(), pa.float64()):
        kinds = {int: whole, float: pa.float64(), bool: pa.bool_()}
        with suppress(ValueError, RecursionError, AttributeError):
            first = json.loads(block[: block.find(b"\n")])
            schema = pa.schema((key, kinds.get(type(v), pa.string())) for key, v in first.items())
            table = pa.json.read_json(
                pa.BufferReader(block),
                pa.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                pa.json.ParseOptions(schema, unexpected_field_behavior="error"),
            )
            table.validate(full=True)
            reals = (typed.floats(column) for column in table if column.type == pa.float64())
            if len(table) == count and not any((np.abs(x) >= 2.0**53).any() for x in reals):
                columns = (typed.spelt_column(c) if c.type == pa.string() else c for c in table)
                chunks = (column.chunk(0) for column in columns)
                return dict(zip(first, chunks, strict=True)), np.arange(1, count + 1)
    return None


def _line_by_line(block: bytes, nested: dict[str, int], before: int) -> Parsed:
    """`nested` gains the first line on which each key has a list of objects or of lists."""
    lines = enumerate(text_lines(block), 1)
    rows = {number: _row(line, number) for number, line in lines if line.strip(SPACES)}
    for number, row in rows.items():
        for name, value in row.items():
            if type(value) is list and _Joined in map(type, value):
                nested.setdefault(name, before + number)
    _check_keys(names := dict.fromkeys(name for row in rows.values() for name in row))
    with as_input_error("a value is not valid text", "correct its \\u escapes"):
        columns = {name: _column([row.get(name) for row in rows.values()]) for name in names}
    return columns, np.array([*rows], int)


def _check_keys(keys: Sized) -> None:
    if len(keys) > limits.JSON_KEYS:
        cause = f"the objects have more than the limit of {limits.JSON_KEYS:,} keys"
        raise InputError(cause, "give many numbers as one list")


def _row(line: str, number: int) -> dict[str, Any]:
    try:
        return dict(_flat(_DECODER.decode(line)))
    except RecursionError:
        cause = f"the JSON is nested more deeply than the limit of {limits.JSON_LEVELS} levels"
        raise InputError(cause, "flatten it", line=number) from None
    except (ValueError, AttributeError):
        cause = "this is not a JSON object"
        raise InputError(cause, "put one whole object on each line", line=number) from None


def _flat(values: dict[str, Any], prefix: str = "", level: int = 1) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict) and level < limits.JSON_LEVELS:
            yield from _flat(value, f"{prefix}{name}.", level + 1)
        elif type(value) is list and level < limits.JSON_LEVELS:
            yield prefix + name, [_spelt(item, level + 1) for item in value]
        else:
            yield prefix + name, _spelt(value, level)


def _spelt(value: Any, level: int) -> str:
    """The value lies within so many objects and lists."""
    if isinstance(value, list | dict):
        if level >= limits.JSON_LEVELS:
            raise RecursionError
        items = value.values() if isinstance(value, dict) else value
        return _Joined(" ".join([_spelt(item, level + 1) for item in items]))
    return str(value).lower() if isinstance(value, bool) else (value or "").strip(SPACES)


def _column(values: list[Any]) -> pa.Array:
    if list not in map(type, values):
        return typed.strings(value or "" for value in values)
    lists = [value if type(value) is list else [value] * bool(value) for value in values]
    ends = np.cumsum([0, *map(len, lists)])
    items = typed.strings(item for some in lists for item in some)
    return pa.LargeListArray.from_arrays(to_arrow(ends), items)
