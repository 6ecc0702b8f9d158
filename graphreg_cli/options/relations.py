"""What to call the relation that each edge file holds."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from graphreg_cli.errors import escaped


def relation_names(paths: Sequence[str]) -> list[str]:
    """The files' names without endings. Where two would be the same, the whole paths."""
    short = [*map(_short, paths)]
    counts = Counter(short)
    chosen = (path if counts[name] > 1 else name for path, name in zip(paths, short, strict=True))
    return distinct([*map(escaped, chosen)])


def distinct(names: Sequence[str]) -> list[str]:
    """A name that is taken gains a number."""
    taken: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} {number}" for number in range(2, len(names) + 2))
        taken[next(free for free in (name, *numbered) if free not in taken)] = None
    return [*taken]


def _short(path: str) -> str:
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
