"""What every function returns."""

from typing import Any

import pandas as pd


class Result:
    """An answer as a table, and an account of the run."""

    summary: dict[str, Any]
    """The command's JSON summary, less `output`. Ids and classes in it are text."""
    model: Any = None
    """From `classify` and `rank`: the `Model`, to save or to apply to other data."""

    def __init__(self, frame: pd.DataFrame, summary: dict[str, Any]) -> None:
        self._frame, self.summary = frame, summary

    def to_frame(self) -> pd.DataFrame:
        """A new frame with the command's columns, and with ids and classes as they were given."""
        return self._frame.copy()

    def __repr__(self) -> str:
        return (
            f"Result of {len(self._frame):,} rows; see to_frame() and summary\n{self._frame.head()}"
        )
