"""A table in many files. Text has the layout of its first part, and typed columns go by name."""

import glob
import hashlib
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, takewhile
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, open_file, reported_under
from graphreg_cli.io.tables.delimited import split_rows
from graphreg_cli.io.tables.header import TITLE_ROWS, filled_cells, has_known_names
from graphreg_cli.io.tables.headings import familiar
from graphreg_cli.io.tables.json_lines import JsonLinesTable
from graphreg_cli.io.tables.layout import Layout
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.parquet import ParquetTable
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import TextTable, open_text
from graphreg_cli.io.text import SPACES, line_blocks
from graphreg_cli.io.typed import concatenated, string
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class Span:
    """Some whole rows of a part. Places count bytes of UTF-8 in text, and rows in Parquet."""

    path: str
    start: int = 0
    stop: int = 1 << 62
    lines_before: int = 0
    lines: int = 0


class Parts:
    """What it takes to read any span of any part. It holds no rows, and so can go to a worker."""

    def __init__(
        self, title: str, paths: Sequence[str], options: TableOptions, journal: Journal
    ) -> None:
        fixed = takewhile(lambda step: not glob.has_magic(step), Path(title).parts)
        self.root = os.path.abspath(title if os.path.lexists(title) else Path(*fixed))  # noqa: PTH100
        # Rows without ids are numbered, so part-10 must follow part-9.
        natural = sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p))
        self.paths = paths if options.lists_edges else natural
        self.title, self.options, self.first, self.format = title, options, "", ""
        self.layout: Layout | None = None
        for path in self.paths:
            with open_file(path) as source:
                if self.has_rows(source) and self._settled_by(source, journal):
                    break
        if not self.first:
            raise self.no_rows()

    def _settled_by(self, source: Source, journal: Journal) -> bool:
        """A lone line may be an unfamiliar header, which Spark writes even to an empty part."""
        self.first, self.format = source.path, format_of(source, self.options.format)
        if self.format not in ("text", "jsonl", "parquet"):
            remedy = "shards are delimited text, JSON Lines or Parquet"
            raise InputError(f"this is a {self.format} file", remedy)
        if self.format == "text":
            # The file itself need not have the columns that its path supplies.
            keys = [*self.keys(source.path)]
            roles = self.options.required
            lacking = [role for role in roles if familiar(keys, role) is None] or roles[:1]
            options = replace(self.options, required=(*lacking,))
            self.layout = open_text(source, options, journal).layout
        return not self.layout or len(self.layout.sample) > (not self.layout.headed)

    def no_rows(self) -> InputError:
        cause = f"no {self.options.role} were found there"
        return InputError(cause, "check the path or the pattern", self.title)

    def has_rows(self, source: Source) -> bool:
        if not source.peek(1):
            return False
        if (kind := format_of(source, self.options.format)) != (self.format or kind):
            raise self._unlike(f"this is a {kind} file, and not {self.format}")
        return True

    def table(self, journal: Journal, spans: Sequence[Span] = ()) -> "PartsTable":
        """Of these spans, or else of every part."""
        return PartsTable(self, spans, journal)

    def open(self, source: Source, span: Span, journal: Journal) -> Table:
        if self.format == "parquet":
            return ParquetTable(source, self.options, journal, range(span.start, span.stop))
        blocks = line_blocks(source.utf8_between(self.options.encoding, span.start, span.stop))
        skip = span.lines_before
        if self.layout is None:
            return JsonLinesTable(source, self.options, journal, blocks, skip)
        if span.start == 0:
            top = next(blocks, b"")
            most = len(self.layout.preamble) + TITLE_ROWS
            lines = top[: 1 << 21].splitlines(keepends=True)[:most]
            skip = self._lines_above_data(self.layout, [x.decode(errors="replace") for x in lines])
            blocks = chain([top[sum(map(len, lines[:skip])) :]], blocks)
        return TextTable(source.name, self.options, journal, self.layout, blocks, skip)

    def keys(self, path: str) -> dict[str, str]:
        """The columns that folders such as `source=007` stand for."""
        folders = Path(os.path.relpath(path, self.root)).parent.parts
        pairs = (map(unquote, step.split("=", 1)) for step in folders if "=" in step[1:])
        return {key: v.replace("__HIVE_DEFAULT_PARTITION__", "").strip(SPACES) for key, v in pairs}

    def _lines_above_data(self, layout: Layout, lines: list[str]) -> int:
        """A part may repeat the first one's preamble, have its own above the header, or none."""
        if layout.preamble and lines[: len(layout.preamble)] == layout.preamble:
            return len(layout.preamble)
        bare = [line.lstrip("#% ") for line in lines]
        names = [*filter(None, layout.names)]
        for line, row in split_rows(bare, layout.dialect.delimiter, lenient=True):
            if names and [*filter(None, row)] == names:
                return line
            if lines[line - 1] == bare[line - 1] and filled_cells(row) >= max(1, len(names)):
                named = sorted(filter(None, row)) == sorted(names)
                if self.options.header is not False and (
                    named or has_known_names(row, [], self.options)
                ):
                    usual = shown(", ".join(names)) if names else "absent"
                    raise self._unlike(
                        f"the header is {shown(', '.join(row))}, and not {usual}", line
                    )
                break
        return next(
            (at for at, line in enumerate(lines) if line not in layout.preamble), len(lines)
        )

    def _unlike(self, cause: str, line: int | None = None) -> InputError:
        remedy = "write all shards alike, or name them with a pattern that leaves this file out"
        return InputError(f"{cause} as in {self.first}", remedy, line=line)


class PartsTable(Table):
    """It has every column that any part has. Where a part lacks one, its cells are empty."""

    def __init__(self, parts: Parts, spans: Sequence[Span], journal: Journal) -> None:
        super().__init__(parts.title, parts.options, journal, parts.format)
        self._parts = parts
        self._is_whole = not spans
        self._spans = spans or [*map(Span, parts.paths)]
        self._kept: dict[Span, Table] = {}
        """JSON Lines must be read whole to learn their names."""
        names = dict[str, None]()
        index = set[str]()
        for span, part, _ in self._each([] if parts.layout else self._spans):
            names |= dict.fromkeys(part.names)
            index |= {part.names[at] for at in part.index}
            self._kept |= {span: part} if parts.format == "jsonl" else {}
        self.names = [*names]
        self.index = [at for at, name in enumerate(self.names) if name in index]
        if layout := parts.layout:
            self.names = [*layout.names]
            self.headed = layout.headed
            self.sample = layout.sample
        keys = [key for key in parts.keys(parts.first) if key not in self.names]
        self.keys = range(len(self.names), len(self.names) + len(keys))
        self.names += keys
        self.files = list[Reading]()
        """How each part was read."""

    def _each(self, spans: Iterable[Span]) -> Iterator[tuple[Span, Table, Source]]:
        for span in spans:
            with open_file(span.path) as source:
                if self._parts.has_rows(source):
                    part = self._kept.pop(span, None)
                    yield (
                        span,
                        self._parts.open(source, span, self.journal) if part is None else part,
                        source,
                    )

    def load(self, wanted: Sequence[int]) -> None:
        chunks = [list[pa.Array]() for _ in wanted]
        lines = []
        counts = []
        for span, part, source in self._each(self._spans):
            places = [self._place(part, column) for column in wanted]
            with reported_under(span.path):
                part.load([at for at in places if at is not None] or [0])
                self.about = source.identify(part.about) if self._is_whole else part.about
            keys = self._parts.keys(span.path)
            for column, at, some in zip(wanted, places, chunks, strict=True):
                if at is not None:
                    some += part.columns[at].chunks
                    self.faults |= {column: part.faults[at]} if at in part.faults else {}
                elif key := keys.get(self.names[column]):
                    some.append(pa.repeat(string(key), len(part)))
                else:
                    some.append(pa.nulls(len(part)))
            self.files.append(replace(self.about, rows=len(part)))
            self.short = [*self.short, *(_LineOfPart(line, span.path) for line in part.short)]
            self.options = replace(self.options, decimal=part.options.decimal)
            lines.append((part.line, span.path))
            counts.append(len(part))
        self.columns = dict(zip(wanted, map(concatenated, chunks), strict=True))
        starts = [0, *accumulate(counts)]

        def line(row: int) -> int:
            own, path = lines[at := bisect_right(starts, row) - 1]
            return _LineOfPart(own(row - starts[at]), path)

        self.line, self.title = (line, self.title) if lines[1:] or not lines else lines[0]
        self.about = as_one(self._parts.title, self.about, self.files)

    def _place(self, part: Table, column: int) -> int | None:
        if self._parts.layout:
            return None if column in self.keys else column
        return part.names.index(self.names[column]) if self.names[column] in part.names else None


def as_one(title: str, about: Reading, files: Sequence[Reading]) -> Reading:
    checksum = hashlib.sha256("".join(str(file.checksum) for file in files).encode()).hexdigest()
    return replace(about, path=title, checksum=f"sha256:{checksum}", compression=None)


class _LineOfPart(int):
    """A line number that names its file in a message."""

    path: str

    def __new__(cls, line: int, path: str = "") -> Self:
        self = super().__new__(cls, line)
        self.path = path
        return self

    def __format__(self, _: str) -> str:
        return f"{int(self)} of {self.path}"
