"""The options of `diff`, which reads two results and no graph."""

import os
from collections.abc import Mapping
from dataclasses import Field, dataclass
from functools import cached_property
from typing import Any, Self

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import (
    AT_LEAST_ONE,
    FRACTION,
    Options,
    build,
    declared_in,
    option,
)
from graphreg_cli.options.inputs import File
from graphreg_cli.options.running import Running
from graphreg_cli.options.shards import find_shards


@dataclass(frozen=True)
class Compared:
    old: File
    new: File

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """The files of each folder or glob."""
        found = {name: find_shards(name) for name in self._names}
        return {name: files for name, files in found.items() if files is not None}

    @property
    def paths(self) -> list[str]:
        return [*self._names, *(path for files in self.parts.values() for path in files)]

    @property
    def lacks_old(self) -> bool:
        """Only if nothing is there. A file that cannot be read is no first run."""
        if self.old in self.parts or self.old not in self._names or self.old == "-":
            return self.parts.get(self.old) == []
        try:
            os.lstat(self.old)
        except OSError as error:
            return isinstance(error, FileNotFoundError)
        return False

    @property
    def _names(self) -> list[str]:
        return [file for file in (self.old, self.new) if isinstance(file, str)]


@dataclass(frozen=True)
class DiffOptions(Options):
    max_changed: float | None = option(
        "Exit with status 5 if the changed share, from 0 to 1, is above this.", "X", within=FRACTION
    )
    n: int | None = option(
        "Compare only the top N of two rankings.", "N", flags=("-n", "--count"), within=AT_LEAST_ONE
    )
    missing_ok: bool = option(
        "If OLD does not exist, as on a first run, list every node as new and exit with 0.",
        default=False,
    )

    @classmethod
    def offered(cls) -> dict[str, "Field[Any]"]:
        return declared_in(cls, Running)

    @classmethod
    def with_inputs(cls, given: Mapping[str, Any]) -> tuple[Self, Compared]:
        files = Compared(given["old"], given["new"])
        if {files.old, files.new} <= {"-", "/dev/stdin"}:
            raise UsageError("only one input can come from standard input")
        return build(cls, given), files
