"""Finds the current files of a Delta or Iceberg table, and refuses a Hudi table.

The folders of such tables keep files whose rows have been replaced, so reading every file would
give wrong rows.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphreg_cli.errors import InputError


def current_files(folder: Path) -> set[str] | None:
    """The files that hold the table's current rows, or None if the folder is no such table."""
    versions = [*(folder / "metadata").glob("[v0-9]*[0-9a-f].metadata.json")]
    marks = {
        "Delta": os.path.isdir(folder / "_delta_log"),  # noqa: PTH112
        "Iceberg": any(b'"format-version"' in path.read_bytes() for path in versions),
        "Hudi": os.path.isdir(folder / ".hoodie"),  # noqa: PTH112
    }
    if (kind := next((kind for kind, found in marks.items() if found), None)) is None:
        return None
    try:
        if kind == "Hudi":
            raise ValueError("its timeline is not read")
        return _delta(folder) if kind == "Delta" else _iceberg(folder, versions)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"the present rows of this {kind} table cannot be told from old ones ({error})"
        raise InputError(cause, "export the table as Parquet or CSV", str(folder)) from error


def _delta(folder: Path) -> set[str]:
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
    return {str(folder / path) for path in files}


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


def _iceberg(folder: Path, versions: list[Path]) -> set[str]:
    """The manifests are not read, so the table is accepted only if every file is current."""
    documents = (json.loads(path.read_bytes()) for path in versions)
    table = max(documents, key=lambda document: document["last-updated-ms"])
    totals = {s["snapshot-id"]: s["summary"] for s in table["snapshots"]}
    now = totals[table["current-snapshot-id"]]
    files = {str(path) for path in (folder / "data").rglob("[!._]*.parquet")}
    if int(now["total-data-files"]) != len(files) or int(now.get("total-delete-files", 0)):
        raise ValueError("it has been overwritten or had rows deleted")
    return files
