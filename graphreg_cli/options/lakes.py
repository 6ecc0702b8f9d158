"""Finds the current files and columns of a Delta or Iceberg table, and refuses a Hudi table.

The folders of such tables keep rows that have been replaced and columns that have been dropped, so
reading all that is there would give a wrong table. The logs are read here, because `deltalake` and
`pyiceberg` are too large to require of everyone who has such a folder.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphreg_cli.errors import InputError, shown

_LOGS = {"_delta_log": "Delta", "metadata": "Iceberg", ".hoodie": "Hudi"}
_EXPORT = "export the table as Parquet or CSV"


@dataclass(frozen=True)
class _Table:
    files: set[Path]
    columns: list[str]
    names: dict[int, str] = field(default_factory=dict)
    """Iceberg knows a column by a number, which stays the same when its name changes."""
    numbers: dict[str, int] = field(default_factory=dict)
    """The number of each name that a column has ever had."""


def current_only(paths: list[str]) -> list[str]:
    """Leave out the files that lie in a table's folder, but hold none of its current rows."""
    _read_log.cache_clear()  # Iceberg's files may have changed though its log has not.
    places = {path: _absolute(path) for path in paths}
    tables = {folder: _table_around(folder) for folder in {p.parent for p in places.values()}}
    return [
        path
        for path, place in places.items()
        if (table := tables[place.parent]) is None or place in table.files
    ]


def is_replaced(path: str) -> bool:
    place = _absolute(path)
    return (table := _table_around(place.parent)) is not None and place not in table.files


def current_columns(path: str) -> list[str] | None:
    """The names of the columns that a data file's table has now. None if it is in no table.

    Each of the file's own columns that has one of these names is that column of the table.
    """
    place = _absolute(path)
    if (table := _table_around(place.parent)) is None or place not in table.files:
        return None
    for name, number in _numbered_columns(path, table) if table.names else ():
        if table.names.get(number) != (name if name in table.columns else None):
            cause = f"its Iceberg table has since renamed or replaced the column {shown(name)}"
            raise InputError(cause, _EXPORT, path)
    return table.columns or None


def _numbered_columns(path: str, table: _Table) -> Iterator[tuple[str, int]]:
    """A file that was imported into the table has no numbers, and goes by its columns' names."""
    from pyarrow import parquet

    for column in parquet.read_schema(path):
        number = (column.metadata or {}).get(b"PARQUET:field_id")
        yield column.name, int(number or table.numbers.get(column.name, -1))


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100


def _table_around(folder: Path) -> _Table | None:
    logs = (above / name for above in (folder, *folder.parents) for name in _LOGS)
    for log in filter(os.path.isdir, logs):
        try:
            if table := _read_log(log, (log.stat().st_mtime_ns, *log.glob("*"))):
                return table
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"the present rows of this {_LOGS[log.name]} table cannot be told from old ones"
            raise InputError(f"{cause} ({error})", _EXPORT, str(log.parent)) from error
    return None


@lru_cache(maxsize=8)
def _read_log(log: Path, state: object) -> _Table | None:
    """Each of a table's files asks for this. `state` changes whenever the log does."""
    if log.name == ".hoodie":
        raise ValueError("its timeline is not read")
    return _delta(log.parent) if log.name == "_delta_log" else _iceberg(log.parent)


def _delta(folder: Path) -> _Table:
    """Replay the log. A feature that changes how the files must be read is a ValueError."""
    files: dict[str, Any] = {}
    table: dict[str, Any] = {}
    for action in _delta_actions(folder / "_delta_log"):
        if action.get("sidecar"):
            raise ValueError("its checkpoint has sidecars")
        if added := action.get("add"):
            files[unquote(added["path"])] = added
        elif removed := action.get("remove"):  # The file may be added again, with deletions.
            path = unquote(removed["path"])
            if files.get(path, {}).get("deletionVector") == removed.get("deletionVector"):
                files.pop(path, None)
        table = action.get("metaData") or table
    if dict(table.get("configuration") or {}).get("delta.columnMapping.mode", "none") != "none":
        raise ValueError("it maps its columns' names")
    for path, added in files.items():
        if added.get("deletionVector"):
            raise ValueError("it has deletion vectors")
        if Path(path).is_absolute() or not (folder / path).is_file():
            raise ValueError(f"{path} is not in its folder")
        if path.count("=") < len(table["partitionColumns"]):
            raise ValueError("its folders do not name its partitions")
    fields = json.loads(table.get("schemaString", "{}")).get("fields", [])
    return _Table({folder / path for path in files}, [field["name"] for field in fields])


def _delta_actions(log: Path) -> Iterator[dict[str, Any]]:
    """The actions of every commit. If the first commits are gone, a checkpoint stands for them."""
    from pyarrow import parquet

    commits = {int(path.stem): path for path in log.glob("*.json") if path.stem.isdecimal()}
    start = 0
    if 0 not in commits:
        if not (saved := sorted(log.glob("*.checkpoint*.parquet"))):
            raise ValueError("its log has no start")
        version = saved[-1].name.split(".")[0]
        for path in log.glob(f"{version}.checkpoint*.parquet"):
            yield from parquet.ParquetFile(path).read(["add", "metaData", "sidecar"]).to_pylist()
        start = int(version) + 1
    for number in range(start, max(commits, default=0) + 1):
        lines = (log / f"{number:020}.json").read_bytes().splitlines()
        yield from map(json.loads, filter(None, lines))


def _iceberg(folder: Path) -> _Table | None:
    """The manifests are not read, so the table is accepted only if every file is current."""
    versions = map(Path.read_bytes, folder.glob("metadata/[v0-9]*[0-9a-f].metadata.json"))
    if not (documents := [json.loads(text) for text in versions if b'"format-version"' in text]):
        return None
    table = max(documents, key=lambda document: document["last-updated-ms"])
    totals = {s["snapshot-id"]: s["summary"] for s in table["snapshots"]}
    now = totals[table["current-snapshot-id"]]
    files = {*(folder / "data").rglob("[!._]*.parquet")}
    if int(now["total-data-files"]) != len(files) or int(now.get("total-delete-files", 0)):
        raise ValueError("it has been overwritten or had rows deleted")
    schemas = {schema["schema-id"]: schema for schema in table.get("schemas", [])}
    current = schemas.get(table.get("current-schema-id")) or table.get("schema", {})
    names = {column["id"]: column["name"] for column in current.get("fields", [])}
    every = (
        column for schema in (*schemas.values(), current) for column in schema.get("fields", [])
    )
    return _Table(files, [*names.values()], names, {c["name"]: c["id"] for c in every})
