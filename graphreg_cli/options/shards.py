"""Edges in many files: a folder, or a glob."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from graphreg_cli.errors import InputError


def find_shards(name: str, others: Iterable[str]) -> list[str] | None:
    """The files that a folder or a glob stands for, less `others`. None if it is neither."""
    if Path(name).is_dir():
        found = _below(name)
    elif not os.path.lexists(name) and any(mark in name for mark in "*?["):
        matches = filter(_is_data, glob.glob(name, recursive=True))  # noqa: PTH207
        found = [file for match in matches for file in _below(match)]
    else:
        return None
    taken = {os.path.realpath(path) for path in others}
    return sorted({path for path in found if os.path.realpath(path) not in taken})


def _below(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    try:
        entries = [str(entry) for entry in Path(path).iterdir()]
    except OSError as error:  # to pass over it would lose its edges in silence
        cause = f"cannot be read: {error.strerror}"
        raise InputError(cause, "check its permissions", path) from error
    return [file for entry in filter(_is_data, entries) for file in _below(entry)]


def _is_data(path: str) -> bool:
    """Spark and its kin leave _SUCCESS and .crc files among the shards."""
    return not Path(path).name.startswith((".", "_"))
