"""The result of a job that answers with one table."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class Findings:
    table: pa.Table
    sections: dict[str, Any]

    def as_table(self) -> pa.Table:
        return self.table

    def as_summary(self) -> dict[str, Any]:
        """The sections of the summary that describe the answer."""
        return dict(self.sections)
