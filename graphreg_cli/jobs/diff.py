"""Compare two results."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.analysis.changes import (
    Change,
    Changes,
    changed_clusters,
    changed_labels,
    changed_ranks,
    cut_of,
)
from graphreg_cli.data.spelling import respelling
from graphreg_cli.errors import InputError, TooManyChangesError, UsageError
from graphreg_cli.io.readers.results import StoredResult, load_result
from graphreg_cli.options.diff import Compared, DiffOptions
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class Difference:
    old: StoredResult | None
    """None on a first run, which has no changed share."""
    new: StoredResult
    changes: Changes
    max_changed: float | None

    @property
    def exceeded(self) -> bool:
        limit = self.max_changed
        return bool(self.old and limit is not None and self.changes.share.value > limit)

    def require_few(self) -> None:
        if self.exceeded:
            limit = f"--max-changed {self.max_changed:g}"
            raise TooManyChangesError(f"{self.changes.share}, which is more than {limit}")

    def as_summary(self) -> dict[str, Any]:
        return {
            "inputs": [side.reading for side in (self.old, self.new) if side],
            "kind": self.new.kind,
            "changed_share": self.changes.share.value if self.old else None,
            "max_changed": self.max_changed,
            "exceeded": self.exceeded,
            **self.changes.as_summary(),
        }


def diff(files: Compared, options: DiffOptions, journal: Journal) -> Difference:
    if files.lacks_old and not options.missing_ok:
        remedy = "check the path; if this is the first run, add --missing-ok"
        raise InputError("there is no such result", remedy, files.old)
    with journal.stage("read"):
        old = None if files.lacks_old else load_result(files.old, "old", files.parts, journal)
        new = load_result(files.new, "new", files.parts, journal)
    if old and old.kind != new.kind:
        cause = f"this is a {new.kind}, and {old.name} is a {old.kind}"
        raise InputError(cause, "compare two results of the same command", new.name)
    if options.n and new.kind != "ranking":
        raise UsageError(f"-n is for rankings, and {new.name} is a {new.kind}; drop it")
    rows = old.rows if old else new.rows[:0], new.rows
    with journal.stage("compare"):
        if new.kind == "ranking":
            _warn_of_short([side for side in (old, new) if side], options.n, journal)
            changes = changed_ranks(*rows, options.n)
        else:
            changes = (changed_clusters if new.kind == "clustering" else changed_labels)(*rows)
        _warn_of_respelt(*rows, changes, journal)
    return Difference(old, new, changes, options.max_changed)


def _warn_of_short(rankings: list[StoredResult], size: int | None, journal: Journal) -> None:
    """A file does not say whether -n cut it, or whether it ran out of candidates."""
    cuts = {side.name: cut for side in rankings if (cut := cut_of(side.rows))}
    name = min(cuts, key=cuts.__getitem__, default="")
    if name and cuts[name] < (size or max(cuts.values())):
        effect = f"all others count as outside the top {size:,}" if size else "no more is compared"
        remedy = f"write whole rankings, or give -n {cuts[name]}"
        message = f"{name} holds only the top {cuts[name]:,}, so {effect}; {remedy}"
        journal.warn("short-ranking", message)


def _warn_of_respelt(old: pa.Table, new: pa.Table, changes: Changes, journal: Journal) -> None:
    lone = {"id": [changes.nodes(Change.gone), changes.nodes(Change.new)]}
    if "label" in new.column_names:
        classes = pc.unique(old["label"]), pc.unique(new["label"])
        lone["class"] = [
            pa.chunked_array([own.filter(pc.invert(pc.is_in(own, value_set=other)))])
            for own, other in (classes, classes[::-1])
        ]
    for what, sides in lone.items():
        if example := respelling(*sides):
            message = f"the {what} {example}, as after a spreadsheet or --escape-formulas"
            remedy = "compare files that were written alike, and not saved again"
            journal.warn("respelt", f"{message}, and counts as another; {remedy}")
