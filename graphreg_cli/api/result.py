"""What every function returns."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Outputs


class Result:
    """An answer as a table, and an account of the run."""

    _model: Callable[[], Any] | None = None
    summary: dict[str, Any]
    """The command's JSON summary, less `output`. Ids and classes in it are text."""

    def __init__(
        self,
        frame: pd.DataFrame,
        summary: dict[str, Any],
        page: Callable[[], str] | None = None,
        model: Callable[[], Any] | None = None,
    ) -> None:
        self._frame, self.summary, self._page, self._model = frame, summary, page, model

    @cached_property
    def model(self) -> Any:
        """From `classify`, `rank` and `regress`: the `Model`, to save or to apply to other data."""
        return self._model and self._model()

    def to_frame(self) -> pd.DataFrame:
        """A new frame with the command's columns, and with ids and classes as they were given."""
        return self._frame.copy()

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page of `--report`, for a command that has that option."""
        if not self._page:
            raise UsageError("only a fresh result of a command with --report has a report")
        with Outputs({"path": os.fsdecode(path)}, []) as outputs:
            with outputs["path"].open() as file:
                file.write(self._page().encode())
            outputs.publish()

    def __getstate__(self) -> dict[str, Any]:
        """Without the functions, which hold the whole graph."""
        return vars(self) | {"model": self.model, "_page": None, "_model": None}

    def __repr__(self) -> str:
        return (
            f"Result of {len(self._frame):,} rows; see to_frame() and summary\n{self._frame.head()}"
        )
