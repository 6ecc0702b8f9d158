"""Any input as the kind of Table that it is. Each kind's library is imported only when needed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from graphreg_cli.errors import InputError
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, open_source, reported_under
from graphreg_cli.io.tables.beside import place_beside
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import open_text
from graphreg_cli.runtime.journal import Journal


@contextmanager
def table_at(
    path: str | InMemory,
    parts: Mapping[Any, Sequence[str]],
    options: TableOptions,
    journal: Journal,
) -> Iterator[tuple[Table, Callable[[Reading], Reading]]]:
    """The table in a file or in its `parts`, and what adds its path and checksum to a Reading."""
    if path not in parts:
        with open_source(path) as source:
            yield open_table(source, options, journal), source.identify
    else:
        from graphreg_cli.io.tables.parts import Folder

        with reported_under(path):
            folder = Folder(str(path), parts[path])
            yield folder.table(options, journal), folder.identify


def open_table(source: Source | InMemory, options: TableOptions, journal: Journal) -> Table:
    if isinstance(source, InMemory):
        from graphreg_cli.io.tables.frames import FrameTable

        return _with_index(FrameTable(source, options, journal))
    match form := format_of(source, options.format):
        case "text":
            return open_text(source, options, journal, source.utf8(options.encoding))
        case "parquet":
            from graphreg_cli.io.tables.parquet import ParquetTable

            return _with_index(ParquetTable(source, options, journal))
        case "jsonl":
            from graphreg_cli.io.tables.json_lines import JsonLinesTable

            return _with_index(JsonLinesTable(source, options, journal))
        case "xlsx":
            from graphreg_cli.io.tables.workbook import SheetTable

            return SheetTable(source, options, journal)
    remedy = "give a table here: delimited text, xlsx, Parquet or JSON Lines"
    raise InputError(f"this is a {form} file", remedy)


def _with_index(table: Table) -> Table:
    if table.index:
        place_beside(table, {at: [row[at] for row in table.sample] for at in table.index})
    table.check_width()
    return table
