"""`diff`, which takes two results where the other functions take a graph."""

import os
from typing import Any

import pandas as pd

from graphreg_cli.api.call import Call, restored, with_keywords_of
from graphreg_cli.api.result import Result
from graphreg_cli.errors import UsageError
from graphreg_cli.io.objects import Spelling, as_text
from graphreg_cli.io.source import InMemory
from graphreg_cli.jobs.diff import diff as diff_job
from graphreg_cli.model.multilabel import separator_for
from graphreg_cli.options.diff import DiffOptions


@with_keywords_of(DiffOptions)
def diff(old: Any, new: Any, **keywords: Any) -> Result:
    """Say what changed between two results: each a path, a `Result`, or the frame of one.

    The frame has a row for each node that is new, gone or changed, and the summary has the counts.
    A changed share above `max_changed` raises `TooManyChangesError`.
    """
    sides = {"old": _as_file("old", old), "new": _as_file("new", new)}
    call = Call(DiffOptions, keywords, **sides)
    with call.threads():
        found = diff_job(call.inputs, call.options, call.journal)  # type: ignore[arg-type]
    found.check_limit()
    table = found.changes.table
    frame = table.to_pandas()
    for role, side in sides.items():
        if (name := f"{role}_label") in frame:
            frame[name] = restored(table[name], getattr(side, "classes", call.classes))
        for name in {f"{role}_rank", f"{role}_cluster"} & {*frame}:
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype("Int64")
    ids = [side.ids for side in sides.values() if isinstance(side, InMemory)]
    frame["node"] = restored(table["node"], Spelling.of_all(ids))
    return call.result(frame, found.as_summary())


def _as_file(role: str, given: Any) -> str | InMemory:
    if isinstance(given, str | os.PathLike):
        return os.fsdecode(given)
    frame = given.to_frame() if isinstance(given, Result) else given
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(
            f"{role} must be a path, a Result or a DataFrame, not {type(given).__name__}"
        )
    if "label" in frame and all(isinstance(label, list) for label in frame["label"]):
        # A set of classes is compared as the text that a file would hold.
        sets = [sorted(map(as_text, label)) for label in frame["label"]]
        separator = separator_for([*{name for names in sets for name in names}])
        frame = frame.assign(label=[*map(separator.join, sets)])
    return InMemory(role, "frame", frame, Spelling("id"), Spelling("class"))
