"""Finds the files, or shards, of a table that is given as a folder or a glob."""

import glob
import os
from pathlib import Path

from graphreg_cli.errors import InputError
from graphreg_cli.options.lakes import current_only, is_replaced


def find_shards(name: str) -> list[str] | None:
    """The files that a folder or a glob stands for. It is None for any other name."""
    if Path(name).is_dir():
        found = _files_below(name)
    elif not os.path.lexists(name) and glob.has_magic(name):
        matches = filter(_is_data, glob.glob(name, recursive=True))  # noqa: PTH207
        found = [file for match in matches for file in _files_below(match)]
    elif name.endswith(".parquet") and Path(name).is_file() and is_replaced(name):
        # The shell expands table/*.parquet to the replaced files as well as the current ones.
        cause = "this file holds no current rows of the Delta or Iceberg table that it lies in"
        raise InputError(cause, "give the table's folder, or copy the file out of it", name)
    else:
        return None
    return sorted(current_only([*{*found}]))


def _files_below(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    try:
        entries = [str(entry) for entry in Path(path).iterdir()]
    except OSError as error:  # Skipping the folder would lose its rows in silence.
        cause = f"cannot be read: {error.strerror}"
        raise InputError(cause, "check its permissions", path) from error
    return [file for entry in filter(_is_data, entries) for file in _files_below(entry)]


def _is_data(path: str) -> bool:
    """Spark leaves _SUCCESS and .crc files among the shards, but _day=1 is a partition."""
    name = Path(path).name
    return not name.startswith((".", "_")) or (name[0] == "_" and "=" in name)
