"""A table of results, in the format that its file's name asks for."""

import io
import os
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.graph_xml import SYNTAXES, check_fits_xml, write_graph
from graphreg_cli.io.writers.json_lines import write_json_lines
from graphreg_cli.io.writers.text import write_text
from graphreg_cli.options.running import OUTPUT_FORMATS
from graphreg_cli.runtime.far import by_pieces, fetched, picked
from graphreg_cli.runtime.journal import Journal

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1 << 20, 1 << 14, 32_767

_FORMATS = {f".{name}": name for name in OUTPUT_FORMATS}
_FORMATS |= {".tab": "tsv", ".pq": "parquet", ".ndjson": "jsonl"}
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".lz4")
_NOT_WRITTEN = """
    json geojson yaml yml toml xml html htm md tex pdf png svg psv sql
    graphmlz gml xgmml cyjs cx sif net paj mtx dot gv gdf ncol lgl tgf tlp adjlist
    rdf ttl nt owl dbf arff mdb accdb bson msgpack sas7bdat xpt
    xls xlsm xlsb ods numbers doc docx feather arrow ipc parq orc avro db sqlite sqlite3 duckdb
    npy npz pkl pickle h5 hdf hdf5 h5ad mat rds rda rdata dta sav
    zip tar tgz 7z rar gzip bgz bzip2 zstd lzma br snappy deflate
"""
"""Suffixes that promise another format. The rest, such as .dat or a date, promise none."""


def packing_of(path: str) -> str:
    """The suffix of the compression that a name asks for, if any."""
    return next(filter(path.rstrip(os.sep).lower().endswith, _COMPRESSIONS), "")


def named_format(path: str, given: str | None = None) -> str:
    """The format that a name asks for. `given` is --output-format."""
    packing = packing_of(path)
    suffix = Path(path.rstrip(os.sep).lower().removesuffix(packing)).suffix
    form = given or _FORMATS.get(suffix, "csv")
    if _FORMATS.get(suffix, form) != form:
        raise UsageError(f"-o {path} and --output-format {given} contradict each other; drop one")
    if path.endswith(os.sep) and (packing or form not in ("csv", "jsonl")):
        raise UsageError(f"cannot write {path}: a folder gets plain CSV or JSON Lines; drop the /")
    if suffix[1:] in _NOT_WRITTEN.split() and (suffix, form) != (".json", "jsonl"):
        raise UsageError(
            f"cannot write {path}: the {suffix} format is not written; end the name in one of"
            f" .{', .'.join(OUTPUT_FORMATS)}, and to compress it add one of"
            f" {', '.join(_COMPRESSIONS)}"
        )
    return form


@dataclass(frozen=True)
class TableOutput:
    destination: Destination
    escape_formulas: bool = False
    given_format: str | None = None

    @property
    def format(self) -> str:
        return named_format(self.destination.path, self.given_format)

    @property
    def is_graph(self) -> bool:
        return self.format in SYNTAXES

    def check(self, rows: int, columns: int, texts: list[pa.Array], journal: Journal) -> None:
        """Raise or warn, before the work, about what the table will hold."""
        if self.format == "xlsx":
            longest = max((n for some in texts for n in by_pieces(_longest, some)), default=0)
            if rows >= SHEET_ROWS or columns > SHEET_COLUMNS or longest > SHEET_CELL:
                raise UsageError(
                    f"a sheet holds {SHEET_ROWS - 1:,} rows, {SHEET_COLUMNS:,} columns and"
                    f" {SHEET_CELL:,} characters a cell, and this result needs {rows:,},"
                    f" {columns:,} and {longest:,}; write a .csv or .parquet file"
                )
        elif self.is_graph:
            check_fits_xml(pa.chunked_array(texts, pa.large_string()))
        elif self.format in ("csv", "tsv") and not self.escape_formulas:
            formulas = pa.chunked_array(
                [picked(_formulas, some) for some in texts], pa.large_string()
            )
            if len(formulas):
                journal.warn(
                    "formula",
                    f"a spreadsheet would run {formulas[0].as_py()[:60]!r} as a formula"
                    f" ({len(formulas):,} such cells); use --escape-formulas or -o out.xlsx",
                )

    def check_table(self, table: pa.Table, journal: Journal) -> None:
        words = [c for column in table if column.type == "large_string" for c in column.chunks]
        self.check(table.num_rows, table.num_columns, words, journal)

    def write(
        self, table: pa.Table, all_digits: bool = False, dataset: Dataset | None = None
    ) -> None:
        packing, table = packing_of(self.destination.path), fetched(table)
        with self.destination.open() as file, _compressed(file, packing) as packed:
            if self.is_graph:
                assert dataset is not None
                write_graph(table, dataset, packed, self.format, all_digits)
            else:
                self._write(table, packed, all_digits)

    def as_summary(self, rows: int) -> dict[str, object]:
        path, checksum = self.destination.path, self.destination.checksum
        return {"path": path, "format": self.format, "rows": rows, "checksum": checksum}

    def _write(self, table: pa.Table, file: BinaryIO, all_digits: bool) -> None:
        if self.format == "parquet":
            import pyarrow.parquet as pq

            # Without Arrow's own schema, readers see plain text where we hold a dictionary.
            pq.write_table(table, file, store_schema=False)
        elif self.format == "xlsx":
            file.write(_workbook(table))
        elif self.format == "jsonl":
            write_json_lines(table, file, all_digits)
        else:
            delimiter = "\t" if self.format == "tsv" else ","
            write_text(table, file, delimiter, all_digits, self.escape_formulas)


def _longest(texts: pa.Array) -> int:
    return pc.max(pc.utf8_length(texts)).as_py() or 0


def _formulas(texts: pa.Array) -> pa.Array:
    return texts.filter(pc.starts_with(texts, "="))


def _compressed(file: BinaryIO, suffix: str) -> Any:
    import bz2
    import gzip
    import lzma

    match suffix:
        case ".gz":  # with no name or time in it, the same table gives the same bytes
            return gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
        case ".bz2":
            return bz2.open(file, "wb")
        case ".xz":
            return lzma.open(file, "wb", preset=1)
        case ".zst" | ".lz4":
            return pa.CompressedOutputStream(file, "zstd" if suffix == ".zst" else "lz4")
    return nullcontext(file)


def _workbook(table: pa.Table) -> bytes:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="graphreg-") as scratch:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on a rerun
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        header = [table.column_names]
        batches = (zip(*b.to_pydict().values(), strict=True) for b in table.to_batches(10_000))
        for row, values in enumerate(line for batch in (header, *batches) for line in batch):
            for column, value in enumerate(values):
                if isinstance(value, int | float):
                    sheet.write_number(row, column, value)
                elif value and value.startswith("<r>"):  # whole, it would be stored as markup
                    sheet.write_rich_string(row, column, value[0], value[1], value[2:])
                elif value:
                    sheet.write_string(row, column, value)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    return packed.getvalue()
