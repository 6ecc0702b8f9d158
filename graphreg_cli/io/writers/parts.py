"""A table of results as a folder of files: CSV, each with a header, or JSON Lines."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput
from graphreg_cli.runtime.far import by_parts, by_pieces

ROWS_PER_PART = 1 << 18


class Folder(Destination):
    """Parts are drafted in a hidden folder, and moved in together. Other files are left alone."""

    def __init__(self, path: str, inputs: Iterable[str], form: str = "csv") -> None:
        super().__init__(path)
        self.is_stream = False
        self._part = re.compile(rf"part-\d{{5}}\.{form}")
        self.parts: list[dict[str, Any]] = []
        for given in (Path(os.path.realpath(name)) for name in inputs):
            if given.parent == self.target and self._part.fullmatch(given.name):
                raise UsageError(f"{path} holds the input {given.name}; name another folder")

    def _probe(self) -> None:
        self.draft()

    def draft(self) -> Path:
        self.discard()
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
                if self._part.fullmatch(old.name) and old.name not in names:
                    old.unlink()
        self.discard()

    def discard(self) -> None:
        if self._draft:
            shutil.rmtree(self._draft, ignore_errors=True)
            self._draft = None


@dataclass(frozen=True)
class PartsOutput(TableOutput):
    destination: Folder

    def write(self, table: pa.Table, all_digits: bool = False, *_: Any, **__: Any) -> None:
        folder, form, escape_formulas = self.destination, self.format, self.escape_formulas
        draft = folder.draft()

        def write_part(number: int, rows: pa.Table) -> dict[str, Any]:
            part = Destination(str(draft / f"part-{number:05}.{form}"))
            TableOutput(part, escape_formulas).write(rows, all_digits)
            part.publish()
            return {"path": part.target.name, "rows": len(rows), "checksum": part.checksum}

        workers_can = all(by_pieces(lambda _: os.access(draft, os.W_OK), table))
        folder.parts = by_parts(write_part, table, ROWS_PER_PART, here=not workers_can)
        # What `sha256sum part-*.csv | sha256sum` prints.
        listing = "".join(f"{p['checksum'].split(':')[1]}  {p['path']}\n" for p in folder.parts)
        folder.checksum = f"sha256:{hashlib.sha256(listing.encode()).hexdigest()}"

    def as_summary(self, rows: int) -> dict[str, object]:
        return super().as_summary(rows) | {"parts": self.destination.parts}
