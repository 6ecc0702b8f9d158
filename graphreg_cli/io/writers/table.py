"""A table of results, in the format that its file's name asks for."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.graph_xml import SYNTAXES, check_fits_xml, write_graph
from graphreg_cli.io.writers.json_lines import write_json_lines
from graphreg_cli.io.writers.text import write_text
from graphreg_cli.options.running import OUTPUT_FORMATS
from graphreg_cli.runtime.far import by_pieces, fetched

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1 << 20, 1 << 14, 32_767

_FORMATS = {f".{name}": name for name in OUTPUT_FORMATS}
_FORMATS |= {".tab": "tsv", ".pq": "parquet", ".ndjson": "jsonl"}
_OTHER_FORMATS = (
    r"\.(json|ya?ml|xml|html?|pdf|png|svg|sql|gml|sif|net|mtx|dot|xls[mb]?|ods|feather|arrow|orc"
    r"|avro|db|sqlite3?|np[yz]|pkl|pickle|h5|zip|tar|tgz|7z|gzip|zstd|snappy)"
)
"""CSV under one of these names would mislead. Any other suffix is the user's own."""
_COMPRESSORS: dict[str, Any] = {
    # With no name or time in the stream, the same table gives the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", 3, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb", preset=1),  # noqa: SIM115
    ".zst": lambda file: pa.CompressedOutputStream(file, "zstd"),
    ".lz4": lambda file: pa.CompressedOutputStream(file, "lz4"),
}


def packing_of(path: str) -> str:
    """The suffix of the compression that a name asks for, if any."""
    return next(filter(path.rstrip(os.sep).lower().endswith, _COMPRESSORS), "")


def named_format(path: str, given: str | None = None) -> str:
    """The format that a name asks for. `given` is --output-format."""
    packing = packing_of(path)
    suffix = Path(path.rstrip(os.sep).lower().removesuffix(packing)).suffix
    form = given or _FORMATS.get(suffix, "csv")
    if _FORMATS.get(suffix, form) != form:
        raise UsageError(f"-o {path} and --output-format {given} contradict each other; drop one")
    if path.endswith(os.sep) and (packing or form not in ("csv", "jsonl")):
        raise UsageError(f"cannot write {path}: a folder gets plain CSV or JSON Lines; drop the /")
    if not given and re.fullmatch(_OTHER_FORMATS, suffix):
        raise UsageError(
            f"cannot write {path}: the {suffix} format is not written; end the name in one of"
            f" .{', .'.join(OUTPUT_FORMATS)}, perhaps with one of {', '.join(_COMPRESSORS)} after"
            " it, or keep the name and give --output-format"
        )
    return form


@dataclass(frozen=True)
class TableOutput:
    destination: Destination
    escape_formulas: bool = True
    given_format: str | None = None

    @property
    def format(self) -> str:
        return named_format(self.destination.path, self.given_format)

    @property
    def is_graph(self) -> bool:
        return self.format in SYNTAXES

    def check(self, rows: int, columns: int, texts: list[pa.Array]) -> None:
        """Refuse, before the work, a table that the format cannot hold."""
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

    def check_table(self, table: pa.Table) -> None:
        if self.format == "xlsx" or self.is_graph:
            table = fetched(table)
            words = [c for column in table if column.type == "large_string" for c in column.chunks]
            self.check(table.num_rows, table.num_columns, words)

    def write(
        self,
        table: pa.Table,
        all_digits: bool = False,
        dataset: Dataset | None = None,
        classes: Sequence[str] = (),
    ) -> None:
        """A graph file holds the `dataset` too, and a workbook offers the `classes` as labels."""
        compressed = _COMPRESSORS.get(packing_of(self.destination.path), nullcontext)
        table = fetched(table)
        with self.destination.open() as raw, compressed(raw) as file:
            if self.is_graph:
                assert dataset
                if dataset.history and dataset.history.questions:
                    raise UsageError("a graph file cannot hold a row for each question; write CSV")
                write_graph(table, dataset, file, self.format, all_digits)
            elif self.format == "parquet":
                import pyarrow.parquet as pq

                # Without Arrow's own schema, readers see plain text where we hold a dictionary.
                pq.write_table(table, file, store_schema=False)
            elif self.format == "xlsx":
                from graphreg_cli.io.writers.workbook import workbook

                file.write(workbook(table, classes))
            elif self.format == "jsonl":
                write_json_lines(table, file, all_digits)
            else:
                delimiter = "\t" if self.format == "tsv" else ","
                write_text(table, file, delimiter, all_digits, self.escape_formulas)

    def as_summary(self, rows: int) -> dict[str, object]:
        path, checksum = self.destination.path, self.destination.checksum
        return {"path": path, "format": self.format, "rows": rows, "checksum": checksum}


def _longest(texts: pa.Array) -> int:
    return pc.max(pc.utf8_length(texts)).as_py() or 0
