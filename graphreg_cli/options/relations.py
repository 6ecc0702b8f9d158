"""The names of relations, made from the names of their files."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from graphreg_cli.errors import escaped


def relation_names(paths: Sequence[str]) -> list[str]:
    """The files' names without suffixes. Two files whose names would clash keep their paths."""
    short = [*map(_short, paths)]
    counts = Counter(short)
    chosen = (path if counts[name] > 1 else name for path, name in zip(paths, short, strict=True))
    return distinct([*map(escaped, chosen)])


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number added to each one that repeats an earlier name."""
    taken: list[str] = []
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name} {number}"
        taken.append(free)
    return taken


def _short(path: str) -> str:
    """The last part of the path that keeps some text once its suffixes and wildcards are cut."""
    if path in ("-", "/dev/stdin"):
        return "stdin"
    if path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return "pipe"
    for step in reversed(Path(path).absolute().parts):
        stem = re.sub(r"(\.[a-zA-Z]\w{0,6})?(\.(gz|bz2|xz|zst|lz4|zip))?$", "", step, count=1)
        if glob.has_magic(stem) and not Path(path).exists():
            stem = re.sub(r"[-_. ]*[*?[].*|^part\b.*", "", stem)
        if stem.strip("./"):
            return stem
    return "edges"
