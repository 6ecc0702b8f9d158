"""Which of several edge files each column option is meant for."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.source import display_name
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.options.declaration import flag_of
from graphreg_cli.options.inputs import FOR_EACH_FILE, Inputs

_OPTIONS = (*FOR_EACH_FILE, "via", "edge_column")
_LISTED = 12


@dataclass
class ColumnOptions:
    """An option applies to every file that has its column, or as `logins:2` to that file only."""

    inputs: Inputs
    kinds: dict[str, str] = field(default_factory=dict)
    """The other kinds of node so far, by their folded names."""
    _met: set[tuple[str, str]] = field(default_factory=set)
    _columns: dict[str, Sequence[str]] = field(default_factory=dict)

    def names(self, relation: str) -> tuple[str | None, ...]:
        """The ends, the weights, and all else that would show a row to be this file's header."""
        every = *map(self.inputs.column, FOR_EACH_FILE), *(given for _, given in self._given())
        return tuple(given and self._within(relation, given) for given in every)

    def applying(self, relation: str, option: str, names: Sequence[str]) -> dict[str, str]:
        """From each value of the option that fits a file with these columns, to that column."""
        self._columns[relation] = names
        known = {*map(folded, names)} - {""}
        found = {}
        for given in self.inputs.files(option):
            own = given if folded(given) in known else self._within(relation, given)
            numbered = own.isdecimal() and len(own) < 9 and 1 <= int(own) <= len(names)
            if numbered or own in names or folded(own) in known:
                found[given] = own
                self._met.add((option, given))
        return found

    def one(self, relation: str, option: str, names: Sequence[str]) -> str | None:
        """Likewise, for an option that has one value a file."""
        found = self.applying(relation, option, names)
        own = [column for given, column in found.items() if given != column] or [*found.values()]
        if own[1:]:
            cause = f"{flag_of(option)} names both {shown(own[0])} and {shown(own[1])} in it"
            raise InputError(cause, f"choose one, as {shlex.quote(f'{relation}:{own[0]}')}")
        if not own and not self.inputs.several:
            self.check(option)
        return next(iter(own), None)

    def check(self, *options: str) -> None:
        """Once every file has been seen."""
        for option, given in self._given(options or _OPTIONS):
            if (option, given) not in self._met:
                files = {display_name(self.inputs.relations[r]): r for r in self._columns}
                each = [f"{file} has {self._listed(relation)}" for file, relation in files.items()]
                remedy = f"give {flag_of(option)} one of the columns: {'; '.join(each)}"
                raise InputError(f"there is no column {shown(given)}", remedy)

    def _given(self, options: Sequence[str] = _OPTIONS) -> list[tuple[str, str]]:
        return [(option, given) for option in options for given in self.inputs.files(option)]

    def _within(self, relation: str, given: str) -> str:
        path = display_name(self.inputs.relations[relation])
        return given.removeprefix(f"{path}:").removeprefix(f"{relation}:")

    def _listed(self, relation: str) -> str:
        names = self._columns[relation]
        if names and not any(names):
            return f"no header, so use {relation}:1 to {relation}:{len(names)}"
        return ", ".join(shown(name) for name in names[:_LISTED] if name) or "no columns"
