"""Any input as the kind of Table that it is. Each kind's library is imported only when needed."""

from dataclasses import replace

from graphreg_cli.errors import InputError
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.source import InMemory, Source
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.tables.text import open_text
from graphreg_cli.runtime.journal import Journal


def open_table(source: Source | InMemory, options: TableOptions, journal: Journal) -> Table:
    if isinstance(source, InMemory):
        from graphreg_cli.io.tables.frames import FrameTable

        return FrameTable(source, options, journal)
    match form := format_of(source, options.format):
        case "text":
            return open_text(source, options, journal, source.utf8(options.encoding))
        case "parquet":
            from graphreg_cli.io.tables.parquet import ParquetTable

            return ParquetTable(source, options, journal)
        case "xlsx":
            from graphreg_cli.io.tables.workbook import sheet_as_text

            sheet, content = sheet_as_text(source.whole(), options.sheet, options.flag("sheet"))
            table = open_text(source, replace(options, delimiter=","), journal, iter([content]))
            table.base_reading = replace(
                table.base_reading, format=form, sheet=sheet, encoding=None, delimiter=None
            )
            return table
    raise InputError(f"this is a {form} file", "give a table here: delimited text, xlsx or Parquet")
