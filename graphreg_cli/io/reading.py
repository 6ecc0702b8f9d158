"""How one input was read."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: str
    """For a column that is not used, the reason."""
    used: bool = True
    missing: int | None = None
    length: int | None = None
    """Of each vector."""
    count: int | None = None
    """With `last`, where this stands for many columns of a wide table."""
    last: str | None = None

    def as_summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Data held in memory has no path. From `encoding` on, None means that it does not apply."""

    role: str
    path: str | None = None
    checksum: str | None = None
    compression: str | None = None
    format: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    skipped_lines: int | None = None
    header: bool | None = None
    columns: dict[str, str] | None = None
    """The name of the column that was used for each purpose."""
    rows: int = 0
    skipped_rows: int | None = None
    """Edges that lacked a source or a target."""
    features: int | None = None
    attributes: tuple[ColumnReading, ...] | None = None
    """How each column of the features was read."""
    nodes_without_row: int | None = None
    """For features beside a graph, as is the next."""
    rows_without_edge: int | None = None
    corrected: int | None = None
    """For a later file of labels: the nodes to which an earlier one gave other classes."""

    def as_summary(self) -> dict[str, Any]:
        always = ("path", "checksum", "compression")
        return {k: v for k, v in vars(self).items() if v is not None or k in always}
