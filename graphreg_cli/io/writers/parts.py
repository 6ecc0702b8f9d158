"""A table of results as a folder of CSV files, each with a header."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput
from graphreg_cli.runtime.threads import row_ranges

ROWS_PER_PART = 1 << 18
_PART = re.compile(r"part-\d{5}\.csv")

Part = tuple[str, pa.Table]
MapParts = Callable[[Callable[[Part], str], Iterable[Part]], Iterable[str]]
"""`map`, or something that does its work elsewhere."""


def folder_paths(output: str, summary: str | None, inputs: Iterable[str]) -> dict[str, Any]:
    """If the output is a folder, it and its summary, by option."""
    if not output.endswith(os.sep):
        if output not in ("", "-") and Path(output).is_dir():
            remedy = f"name a file, or write parts into it with -o {output}{os.sep}"
            raise UsageError(f"cannot write {output}: it is a folder; {remedy}")
        return {}
    folder = Folder(output, inputs)
    return {"-o": folder, "--summary": summary or f"{folder.target}.summary.json"}


class Folder(Destination):
    """Parts are drafted in a hidden folder, and moved in together. Other files are left alone."""

    def __init__(self, path: str, inputs: Iterable[str]) -> None:
        super().__init__(path)
        self.is_stream = False
        self.parts: list[dict[str, Any]] = []
        for given in (Path(os.path.realpath(name)) for name in inputs):
            if given.parent == self.target and _PART.fullmatch(given.name):
                raise UsageError(f"{path} holds the input {given.name}; name another folder")

    def _probe(self) -> None:
        self.draft()

    def draft(self) -> Path:
        home = self.target if self.target.exists() else self.target.parent
        self._draft = home / f".graphreg-{secrets.token_hex(8)}.tmp"
        self._draft.mkdir()
        return self._draft

    def publish(self) -> None:
        if not self._draft:
            return
        names = {part["path"] for part in self.parts}
        with self._explained():
            self.target.mkdir(exist_ok=True)
            for name in names:
                (self._draft / name).replace(self.target / name)
            for old in list(self.target.iterdir()):
                if _PART.fullmatch(old.name) and old.name not in names:
                    old.unlink()
        self.discard()

    def discard(self) -> None:
        if self._draft:
            with suppress(OSError):  # under another name, a writer still at work cannot refill it
                self._draft = self._draft.rename(self._draft.with_suffix(".old"))
            shutil.rmtree(self._draft, ignore_errors=True)
            self._draft = None


@dataclass(frozen=True)
class PartsOutput(TableOutput):
    destination: Folder
    map_parts: MapParts = map

    @property
    def format(self) -> str:
        return "csv"

    def write(self, table: pa.Table, all_digits: bool = False) -> None:
        folder, ranges = self.destination, row_ranges(table.num_rows, ROWS_PER_PART)
        draft = folder.draft()
        names = [f"part-{number:05}.csv" for number in range(len(ranges))]
        parts = ((str(draft / name), table[rows]) for name, rows in zip(names, ranges, strict=True))
        checksums = self.map_parts(partial(_write_part, self.escape_formulas, all_digits), parts)
        folder.parts = [
            {"path": name, "rows": rows.stop - rows.start, "checksum": checksum}
            for name, rows, checksum in zip(names, ranges, checksums, strict=True)
        ]
        # What `sha256sum part-*.csv | sha256sum` prints.
        listing = "".join(f"{p['checksum'].split(':')[1]}  {p['path']}\n" for p in folder.parts)
        folder.checksum = f"sha256:{hashlib.sha256(listing.encode()).hexdigest()}"

    def as_summary(self, rows: int) -> dict[str, object]:
        return super().as_summary(rows) | {"parts": self.destination.parts}


def table_output(
    destination: Destination, escape_formulas: bool, map_parts: MapParts
) -> TableOutput:
    if isinstance(destination, Folder):
        return PartsOutput(destination, escape_formulas, map_parts)
    return TableOutput(destination, escape_formulas)


def _write_part(escape_formulas: bool, all_digits: bool, part: Part) -> str:
    path, table = part
    destination = Destination(path)
    TableOutput(destination, escape_formulas).write(table, all_digits)
    destination.publish()
    return str(destination.checksum)
