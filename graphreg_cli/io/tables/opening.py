"""Any input as the kind of Table that it is. Each kind's library is imported only when needed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from graphreg_cli.errors import InputError
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.source import InMemory, Source, open_source, reported_under
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import open_text
from graphreg_cli.runtime.journal import Journal

Wanted = Callable[[Table], Sequence[int]]
"""It chooses the columns to load, by the table's names."""


def every_column(table: Table) -> Sequence[int]:
    return range(len(table.names))


def load_table(
    path: str | InMemory,
    parts: Mapping[Any, Sequence[str]],
    options: TableOptions,
    journal: Journal,
    wanted: Wanted = every_column,
) -> Table:
    """The table in a file, or in its `parts`."""
    if path not in parts:
        with open_source(path) as source:
            return read_table(source, options, journal, wanted)
    from graphreg_cli.io.tables.parts import Parts

    with reported_under(path):
        table = Parts(str(path), parts[path], options, journal).table(journal)
        table.load(wanted(table))
    return table


def read_table(
    source: Source | InMemory, options: TableOptions, journal: Journal, wanted: Wanted
) -> Table:
    table = _opened(source, options, journal)
    table.load(wanted(table))
    table.about = source.identify(table.about)
    return table


def _opened(source: Source | InMemory, options: TableOptions, journal: Journal) -> Table:
    if isinstance(source, InMemory):
        from graphreg_cli.io.tables.frames import FrameTable

        return FrameTable(source, options, journal)
    match form := format_of(source, options.format):
        case "text":
            return open_text(source, options, journal)
        case "parquet":
            from graphreg_cli.io.tables.parquet import ParquetTable

            return ParquetTable(source, options, journal)
        case "jsonl":
            from graphreg_cli.io.tables.json_lines import JsonLinesTable

            return JsonLinesTable(source, options, journal)
        case "xlsx":
            from graphreg_cli.io.tables.workbook import SheetTable

            return SheetTable(source, options, journal)
    remedy = "give a table here: delimited text, xlsx, Parquet or JSON Lines"
    raise InputError(f"this is a {form} file", remedy)
