"""A table in many files. The first with rows settles how all are read."""

import glob
import hashlib
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice, takewhile
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error, open_file, reported_under
from graphreg_cli.io.tables.beside import place_beside
from graphreg_cli.io.tables.delimited import split_rows
from graphreg_cli.io.tables.header import TITLE_ROWS, filled_cells, has_known_names
from graphreg_cli.io.tables.json_lines import JsonLinesTable
from graphreg_cli.io.tables.layout import Layout
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import TextTable, open_text
from graphreg_cli.io.text import SPACES, line_blocks
from graphreg_cli.runtime.arrays import Floats, text
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class Span:
    """Some whole rows of a part. Places count bytes of UTF-8 in text, and rows in Parquet."""

    path: str
    start: int = 0
    stop: int = 1 << 62
    lines_before: int = 0
    lines: int = 0


@dataclass(frozen=True)
class Model:
    """How the first part with rows is read, and so how all are."""

    path: str
    options: TableOptions
    format: str
    layout: Layout | None
    """For delimited text."""
    header: tuple[str, ...] | None
    width: int
    keys: tuple[str, ...]
    """The columns after that width, which are in the names of the folders."""
    root: str
    """The folder below which those names count."""

    def has_rows(self, source: Source) -> bool:
        if not source.peek(1):
            return False
        if (kind := format_of(source, self.options.format)) != self.format:
            raise self.unlike(f"this is a {kind} file, and not {self.format}")
        return True

    def open(self, source: Source, span: Span, journal: Journal) -> Table:
        if self.format == "parquet":
            return ParquetTable(source, self.options, journal, range(span.start, span.stop))
        blocks = line_blocks(source.utf8_between(self.options.encoding, span.start, span.stop))
        skip = span.lines_before
        if self.layout is None:
            part = JsonLinesTable(source, self.options, journal, blocks, skip)
            added = [name for name in part.names if name not in (*(self.header or ()), *self.keys)]
            if added and self.options.role == "features":  # where every column counts
                raise self.unlike(f"the key {shown(added[0])} is present, and not absent")
            return part
        if span.start == 0:
            top, most = next(blocks, b""), len(self.layout.preamble) + TITLE_ROWS
            lines = top[: 1 << 21].splitlines(keepends=True)[:most]
            decoded = [line.decode(errors="replace") for line in lines]
            skip = _lines_above_data(self, self.layout, decoded)
            blocks = chain([top[sum(map(len, lines[:skip])) :]], blocks)
        return TextTable(source, self.options, journal, self.layout, blocks, skip)

    def unlike(self, cause: str, line: int | None = None) -> InputError:
        remedy = "write all shards alike, or name them with a pattern that leaves this file out"
        return InputError(f"{cause} as in {self.path}", remedy, line=line)


class PartsTable(Table):
    """The rows of `parts`, with the model's columns. `like` gives the first rows."""

    def __init__(self, model: Model, like: Table, parts: Iterable[Table], journal: Journal) -> None:
        super().__init__(like.source, model.options, journal, like.base_reading)
        self.model, self.parts = model, parts
        self.width, self.index = model.width + len(model.keys), like.index
        self.header, found = model.header and self.names, _keys(like.source.name, model.root)
        keys, blank = [found.get(key, "") for key in model.keys], [""] * model.width
        self.sample = [[*row, *blank][: model.width] + keys for row in like.sample]
        self.beside = (*like.index, *range(model.width, self.width))
        self._loaded: list[tuple[Table, dict[int, int | str]]] = []
        self._starts = [0]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.model.header or ("",) * self.model.width) + self.model.keys

    def load(self, wanted: Sequence[int]) -> None:
        for part in self.parts:
            with reported_under(part.source.name):
                places = {column: self._place(part, column) for column in wanted}
                part.load([at for at in places.values() if isinstance(at, int)] or [0])
            self._loaded.append((part, places))
        self._starts = [0, *accumulate(part.loaded_rows for part, _ in self._loaded)]
        self.columns = dict.fromkeys(wanted)

    @property
    def loaded_rows(self) -> int:
        return self._starts[-1]

    def line(self, row: int) -> int:
        at = bisect_right(self._starts, row) - 1
        part = self._loaded[at][0]
        line = part.line(row - self._starts[at])
        return _LineOfPart(line, part.source.name) if self._loaded[1:] else line

    def cells(self, column: int) -> pa.ChunkedArray:
        if self.columns[column] is None:
            chunks = []
            for part, places in self._loaded:
                if isinstance(at := places[column], int):
                    chunks += part.cells(at).chunks
                else:
                    chunks.append(pa.repeat(text(at).cast(pa.string()), part.loaded_rows))
            self.columns[column] = pa.chunked_array(chunks, pa.string())
        return self.columns[column]

    def stored_numbers(self, column: int) -> Floats | None:
        pieces: list[Floats] = [np.empty(0)]
        for part, places in self._loaded:
            stored = part.stored_numbers(at) if isinstance(at := places[column], int) else None
            pieces.append(np.full(part.loaded_rows, np.nan) if stored is None else stored)
        return None if np.isnan(values := np.concatenate(pieces)).all() else values

    def typed(self, column: int) -> pa.ChunkedArray | None:
        held = [(part, places[column]) for part, places in self._loaded]
        stored = [part.typed(at) if isinstance(at, int) else None for part, at in held]
        typed = [values for values in stored if values is not None]
        if len(typed) < len(stored) or len({values.type for values in typed}) != 1:
            return None
        return pa.chunked_array([chunk for part in typed for chunk in part.chunks], typed[0].type)

    def exact_up_to(self, column: int) -> float:
        held = ((part, places[column]) for part, places in self._loaded)
        return min((p.exact_up_to(at) for p, at in held if isinstance(at, int)), default=np.inf)

    def _place(self, part: Table, column: int) -> int | str:
        """Which of the part's columns this is, or else its one value there."""
        name = self.names[column]
        if column < self.model.width and (self.model.layout or part.names == self.model.header):
            return column
        if name in part.names:
            return part.names.index(name)
        keys = _keys(part.source.name, self.model.root)
        if name not in keys and self.model.format != "jsonl":  # where a null may be left out
            raise self.model.unlike(f"there is no column {shown(name)}")
        return keys.get(name, "")


class _LineOfPart(int):
    """A line number that names its file in a message."""

    path: str

    def __new__(cls, line: int, path: str) -> Self:
        self = super().__new__(cls, line)
        self.path = path
        return self

    def __format__(self, _: str) -> str:
        return f"{int(self)} of {self.path}"

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return _LineOfPart, (int(self), self.path)


def first_part(
    name: str, paths: Sequence[str], options: TableOptions, journal: Journal
) -> PartsTable:
    """The table that this folder or glob holds, with no parts to load yet."""
    fixed = takewhile(lambda step: not glob.has_magic(step), Path(name).parts)
    root = os.path.abspath(name if os.path.lexists(name) else Path(*fixed))  # noqa: PTH100
    if (first := _first_with_rows(paths, root, options, journal)) is None:
        raise no_rows(name, options.role)
    path = first.source.name
    keys = {key: value for key, value in _keys(path, root).items() if key not in first.names}
    layout = first.layout if isinstance(first, TextTable) else None
    form = first.base_reading.format
    model = Model(path, options, form, layout, first.header, first.width, (*keys,), root)
    table = PartsTable(model, first, [], journal)
    beside = {at: [row[at] for row in first.sample] for at in first.index}
    every = [_keys(other, root) for other in paths[:1000] if keys]
    for at, key in enumerate(keys, first.width):
        beside[at] = [*{found.get(key, "") for found in every}]
    place_beside(table, beside)
    table.check_width()
    return table


def _first_with_rows(
    paths: Sequence[str], root: str, options: TableOptions, journal: Journal
) -> Table | None:
    """A lone line may be an unfamiliar header, which Spark writes even to an empty part."""
    lone = None
    for path in paths:
        with open_file(path) as source:
            if not source.peek(1):
                continue
            table = _open_first(source, options, [*_keys(path, root)], journal)
        if len(table.sample) > (table.header is None):
            return table
        lone = lone or (table if table.sample else None)
    return lone


def no_rows(name: str, role: str) -> InputError:
    return InputError(f"no {role} were found there", "check the path or the pattern", name)


class Folder:
    """In the place of a Source, for a table in parts that is wanted whole."""

    def __init__(self, name: str, paths: Sequence[str]) -> None:
        self.name, self._checksums = name, [""]
        # Rows without ids are numbered, so part-10 must follow part-9.
        self._paths = sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p))

    def table(self, options: TableOptions, journal: Journal) -> Table:
        table = first_part(self.name, self._paths, options, journal)
        table.parts, table.source = self._parts(table.model, journal), self  # type: ignore[assignment]
        return table

    def identify(self, reading: Reading) -> Reading:
        checksum = hashlib.sha256("".join(self._checksums).encode()).hexdigest()
        return replace(reading, path=self.name, checksum=f"sha256:{checksum}")

    def _parts(self, model: Model, journal: Journal) -> Iterator[Table]:
        for path in self._paths:
            with open_file(path) as source:
                if model.has_rows(source):
                    yield (part := model.open(source, Span(path), journal))
                    self._checksums.append(str(source.identify(part.base_reading).checksum))


def _open_first(source: Source, options: TableOptions, keys: list[str], journal: Journal) -> Table:
    """The file itself need not have the columns that its path may supply."""
    given = dict(zip(options.required, options.named, strict=False))
    lacking = [
        role
        for role in options.required
        if given.get(role) not in keys and options.familiar_column(keys, role) is None
    ]
    options = replace(options, required=(*lacking,) or options.required[:1])
    match kind := format_of(source, options.format):
        case "text":
            return open_text(source, options, journal, source.utf8(options.encoding))
        case "parquet":
            return ParquetTable(source, options, journal, range(0))
        case "jsonl":
            blocks = line_blocks(source.utf8(options.encoding))
            top = islice(blocks, 1 if options.lists_edges else None)
            return JsonLinesTable(source, options, journal, top)
    raise InputError(f"this is a {kind} file", "shards are delimited text, JSON Lines or Parquet")


def _keys(path: str, root: str) -> dict[str, str]:
    """The columns that folders such as `source=007` stand for. As text, 007 stays 007."""
    folders = Path(os.path.relpath(path, root)).parent.parts
    if not (names := dict.fromkeys(step.split("=")[0] for step in folders if "=" in step[1:])):
        return {}
    from pyarrow import dataset

    with as_input_error("a folder's name is not a sound key=value", "rename the folder"):
        scheme = dataset.HivePartitioning(pa.schema((unquote(name), pa.string()) for name in names))
        keys = dataset.get_partition_keys(scheme.parse("/".join([*folders, ""])))
    return {name: (keys.get(name) or "").strip(SPACES) for name in scheme.schema.names}


def _lines_above_data(first: Model, layout: Layout, lines: list[str]) -> int:
    """A shard may repeat the first one's preamble, have its own above the header, or have none."""
    if layout.preamble and lines[: len(layout.preamble)] == layout.preamble:
        return len(layout.preamble)
    bare = [line.lstrip("#% ") for line in lines]
    numbered = list(split_rows(bare, layout.dialect.delimiter, lenient=True))
    rows = [(line, row) for line, row in numbered if any(row)]
    names = [name for name in first.header or () if name]
    for line, row in rows[: len(layout.preamble) + 2] if names else ():
        is_header = [cell for cell in row if cell] == names
        above = [cells for at, cells in rows if at < line and lines[at - 1] == bare[at - 1]]
        if is_header and all(filled_cells(cells) < len(names) for cells in above):
            return line
    data = [(line, row) for line, row in rows if lines[line - 1] == bare[line - 1]]
    for line, row in data[:1] if first.options.header is not False else ():
        reordered = sorted(filter(None, row)) == sorted(names)
        if reordered or has_known_names(row, [below for _, below in data[1:]], first.options):
            usual = shown(", ".join(names)) if names else "absent"
            raise first.unlike(f"the header is {shown(', '.join(row))}, and not {usual}", line)
    return next((at for at, line in enumerate(lines) if line not in layout.preamble), len(lines))
