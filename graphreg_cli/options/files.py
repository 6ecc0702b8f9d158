"""The base of every group of options that names input files."""

import os
from dataclasses import fields
from functools import cached_property
from typing import Any, TypeAlias

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import Options
from graphreg_cli.options.shards import find_shards

File: TypeAlias = Any
"""A path, a Python caller's data as an `InMemory`, or None. A repeated option gives a tuple of
those. The edges may also be a dict of those, keyed by the names of their relations."""

STANDARD_INPUT = ("-", "/dev/stdin")


class Files(Options):
    def check(self) -> None:
        if sum(path in STANDARD_INPUT for path in self.paths) > 1:
            raise UsageError("only one input can come from standard input")

    def files(self, name: str) -> tuple[File, ...]:
        """The values of an option as a tuple, however many were given."""
        given = getattr(self, name)
        given = (*given.values(),) if isinstance(given, dict) else given
        return given if isinstance(given, tuple) else () if given is None else (given,)

    @property
    def paths(self) -> list[str]:
        """Every path that will be read, with the files inside folders and globs."""
        return self._given_paths + [path for shards in self.parts.values() for path in shards]

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """The files of each folder or glob, less any other input that lies within it."""
        found = {name: find_shards(name) for name in self._given_paths}
        real = {name: {*map(os.path.realpath, found[name] or [name])} for name in found}
        parts = {}
        for name, shards in found.items():
            if shards is not None:
                inner = {path for other in real.values() if other < real[name] for path in other}
                parts[name] = [path for path in shards if os.path.realpath(path) not in inner]
        return parts

    @property
    def _given_paths(self) -> list[str]:
        roles = (declared.name for declared in fields(self) if declared.type is File)
        return [file for role in roles for file in self.files(role) if isinstance(file, str)]
