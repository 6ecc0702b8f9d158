"""Compare two results."""

import os
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.analysis.changes import (
    Changes,
    changed_answers,
    changed_ranks,
    cut_of,
    nodes_with,
)
from graphreg_cli.data.spelling import respelling
from graphreg_cli.errors import InputError, TooManyChangesError, UsageError
from graphreg_cli.io.readers.results import StoredResult, load_result
from graphreg_cli.options.diff import Compared, DiffOptions
from graphreg_cli.runtime.journal import Journal


@dataclass
class Difference:
    old: StoredResult | None
    """This is None on a first run, which has no changed share."""
    new: StoredResult
    changes: Changes
    max_changed: float | None

    @property
    def exceeded(self) -> bool:
        limit = self.max_changed
        return bool(self.old and limit is not None and self.changes.share.value > limit)

    def check_limit(self) -> None:
        if self.exceeded:
            raise TooManyChangesError(
                f"{self.changes.share}, which is more than --max-changed {self.max_changed:g}"
            )

    def as_summary(self) -> dict[str, Any]:
        return {
            "inputs": [side.reading for side in (self.old, self.new) if side],
            "kind": self.new.kind,
            "changed_share": self.old and self.changes.share.value,
            "max_changed": self.max_changed,
            "exceeded": self.exceeded,
            **self.changes.as_summary(),
        }


def diff(files: Compared, options: DiffOptions, journal: Journal) -> Difference:
    first_run = _lacks_old(files)
    if first_run and not options.missing_ok:
        raise InputError(
            "there is no such result",
            "check the path; if this is the first run, add --missing-ok",
            files.old,
        )
    with journal.stage("read"):
        old = None if first_run else load_result(files.old, "old", files.parts, journal)
        new = load_result(files.new, "new", files.parts, journal)
    if old and old.kind != new.kind:
        raise InputError(
            f"this is a {new.kind}, and {old.name} is a {old.kind}",
            "compare two results of the same command",
            new.name,
        )
    rows = old.rows if old else new.rows[:0], new.rows
    with journal.stage("compare"):
        if new.kind == "ranking":
            _warn_of_short([side for side in (old, new) if side], options.n, journal)
            changes = changed_ranks(*rows, options.n)
        elif options.n:
            raise UsageError(f"-n is for rankings, and {new.name} is a {new.kind}; drop it")
        else:
            changes = changed_answers(*rows)
        _warn_of_respelt(*rows, changes, journal)
    return Difference(old, new, changes, options.max_changed)


def _lacks_old(files: Compared) -> bool:
    """Whether nothing is there at all. A file that cannot be read does not mean a first run."""
    if files.old in files.parts:
        return not files.parts[files.old]
    try:
        os.lstat(files.old)
    except (OSError, TypeError) as error:  # A frame in memory gives the TypeError.
        return isinstance(error, FileNotFoundError) and files.old != "-"
    return False


def _warn_of_short(rankings: list[StoredResult], size: int | None, journal: Journal) -> None:
    """A file does not say whether -n cut it, or whether it ran out of candidates."""
    cuts = sorted((cut, side.name) for side in rankings if (cut := cut_of(side.rows)))
    for cut, name in cuts[:1]:
        if cut < (size or cuts[-1][0]):
            effect = (
                f"all others count as outside the top {size:,}" if size else "no more is compared"
            )
            journal.warn(
                "short-ranking",
                f"{name} holds only the top {cut:,}, so {effect};"
                f" write whole rankings, or give -n {cut}",
            )


def _warn_of_respelt(old: pa.Table, new: pa.Table, changes: Changes, journal: Journal) -> None:
    """Look for one id or class in two spellings, among those that only one side has."""
    unmatched = {"id": [nodes_with(changes.table, "change", way) for way in ("gone", "new")]}
    if "label" in new.column_names:
        classes = pc.unique(old["label"]), pc.unique(new["label"])
        unmatched["class"] = [
            pa.chunked_array([own.filter(pc.invert(pc.is_in(own, other)))])
            for own, other in (classes, classes[::-1])
        ]
    for what, sides in unmatched.items():
        if example := respelling(*sides):
            journal.warn(
                "respelt",
                f"the {what} {example}, as after a spreadsheet, and counts as another;"
                " compare the files as graphreg wrote them, and not saved again",
            )
