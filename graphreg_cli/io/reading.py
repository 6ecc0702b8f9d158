"""How one input was read."""

from dataclasses import asdict, dataclass
from typing import Any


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
    features: int | None = None
    corrected: int | None = None
    """For a later file of labels: the nodes to which an earlier one gave other classes."""

    def as_summary(self) -> dict[str, Any]:
        always = ("path", "checksum", "compression")
        return {k: v for k, v in asdict(self).items() if v is not None or k in always}
