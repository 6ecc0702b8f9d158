"""What a table should hold, and what the user has said about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableOptions:
    role: str
    """What the table is for, as the summary calls it."""
    required: tuple[str, ...]
    """The roles of the columns that it cannot do without."""
    named: tuple[str | None, ...] = ()
    """The values of the column options. A name, unlike a number, implies a header."""
    header: bool | None = None
    delimiter: str | None = None
    likely_delimiter: str | None = None
    """Tried first, and dropped if it does not fit."""
    encoding: str | None = None
    format: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    prefix: str = ""
    """What starts the names of the options for this table, such as `labels-`."""

    @property
    def least_width(self) -> int:
        return len(self.required)

    @property
    def lists_edges(self) -> bool:
        return self.role == "edges"

    @property
    def header_flags(self) -> str:
        return f"{self.flag('header')} skips it, and --no-{self.prefix}header reads it as data"

    def flag(self, name: str) -> str:
        return f"--{self.prefix}{name}"
