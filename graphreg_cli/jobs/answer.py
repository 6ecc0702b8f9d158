"""The result of a job that answers with one table."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class TableAnswer:
    table: pa.Table
    recap: str
    """One line to print on a terminal."""
    sections: dict[str, Any] = field(default_factory=dict)
    """The job's own sections of the summary."""
    all_digits: bool = False
    """Whether numbers must be written so that they read back exactly."""
    classes: tuple[str, ...] = ()
    """If the `label` column is for a person to fill in, the classes to offer."""
