"""The result of a job that answers with one table."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class TableAnswer:
    table: pa.Table
    recap: str
    """One line, for a terminal."""
    sections: dict[str, Any] = field(default_factory=dict)
    """For the summary."""
    all_digits: bool = False
