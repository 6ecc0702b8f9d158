"""What changed between two results, which have the same columns and one row for each node.

pandas would do the join and the grouping in fewer lines, but importing it takes longer than
comparing two small results. Arrow's own `join` and `group_by` import pandas too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.runtime.arrays import Floats, Mask, positions, text, texts, to_arrow, to_numpy
from graphreg_cli.validation.recovery import top_of

_SIDES = ("old", "new")
MOVE = 0.25
"""A value has changed if it moved by more than this share of its interval's width."""


@dataclass
class Share:
    """The changed share, which `--max-changed` limits."""

    changed: int
    among: int
    meaning: str

    @property
    def value(self) -> float:
        return self.changed / max(self.among, 1)

    def __str__(self) -> str:
        return f"{self.changed:,} of {self.among:,} {self.meaning} ({100 * self.value:.3g}%)"


@dataclass
class Move:
    """The number of nodes that went from one class to another. None stands for no class."""

    change: str
    old: str | None
    new: str | None
    nodes: int


@dataclass
class Top:
    """The ids that entered and left the first `size` places of a ranking."""

    size: int
    entered: list[str]
    left: list[str]


@dataclass
class Changes:
    table: pa.Table
    """A row for each node that is new, gone or changed."""
    counts: dict[str, int]
    share: Share
    details: list[Move] | Top
    """For labels and clusters these are the moves, the commonest first."""

    def as_summary(self) -> dict[str, Any]:
        key = "top" if isinstance(self.details, Top) else "moves"
        return {"counts": self.counts, key: self.details}


def changed_answers(old: pa.Table, new: pa.Table) -> Changes:
    """Compare two classifications, two clusterings or two regressions."""
    both = _outer_join(old, new)
    if are_numbers := "value" in new.column_names:
        differs = _moved(both)
    elif "label" in new.column_names:
        differs = _differs(both, "label")
    else:
        differs = _left_its_cluster(both)
    table, counts = _changed_rows(both, differs, "change")
    share = Share(len(table), len(both), "nodes are new, gone or changed")
    return Changes(table, counts, share, [] if are_numbers else _moves(table))


def _moved(both: pa.Table) -> Mask:
    """Any new data moves every estimate a little, so a move is measured by the old interval."""
    names = "old_value", "new_value", "old_low", "old_high"
    before, after, low, high = (_numbers(both, name, np.nan) for name in names)
    moved: Mask = np.abs(after - before) > MOVE * (high - low)
    moved |= np.isnan(before) != np.isnan(after)
    return moved


def _left_its_cluster(both: pa.Table) -> Mask:
    """Clusters are numbered by size, so two may swap their numbers and keep their members.

    Each old cluster is therefore paired with at most one new one, the largest overlaps first.
    """
    successor = {"": ""}
    taken = {""}
    for move in _moves(both):
        if move.old and move.new and move.old not in successor and move.new not in taken:
            successor[move.old] = move.new
            taken.add(move.new)
    before = positions(both["old_cluster"], texts(successor))
    after = positions(both["new_cluster"], texts(successor.values()))
    return np.asarray((before < 0) | (before != after))


def cut_of(ranking: pa.Table) -> int | None:
    """The last rank of a ranking that -n has cut. A whole one lists its seeds, which have none."""
    return None if ranking["rank"].null_count else pc.max(ranking["rank"]).as_py()


def changed_ranks(old: pa.Table, new: pa.Table, size: int | None) -> Changes:
    """If `size` is given, or either ranking was cut, only the nodes in either top are compared."""
    cuts = [cut for cut in map(cut_of, (old, new)) if cut]
    compare_all = not (size or cuts)
    size = size or min(cuts, default=top_of(len(new) - new["rank"].null_count))

    both = _outer_join(old, new)
    before, after = (_ranks(both, side) for side in _SIDES)
    was_top, is_top = before <= size, after <= size
    crossing = texts(["left", "", "entered"]).take(to_arrow(1 + is_top - was_top))
    compared = was_top | is_top | compare_all
    differs = (before != after) | _differs(both, "status")
    table, counts = _changed_rows(
        both.append_column("top", crossing).filter(to_arrow(compared)),
        differs[compared],
        "new_rank",
        "old_rank",
    )
    entered, left = (nodes_with(table, "top", way).to_pylist() for way in ("entered", "left"))

    share = _turnover(both, size)
    if not cuts:  # Without this, a ranking that had lost all but its top would seem unchanged.
        unmatched = len(nodes_with(both, "change", "new", "gone"))
        share = max(
            share, Share(unmatched, len(both), "nodes are new or gone"), key=lambda one: one.value
        )
    return Changes(table, counts, share, Top(size, entered, left))


def _turnover(both: pa.Table, size: int) -> Share:
    """The share of the old top that is not in the new one. Moves within the top do not count.

    Seeds and negatives are set aside first, so that reviewing the top does not count as a change.
    """
    reviewed = np.any([_has(both, f"{side}_status", "seed", "negative") for side in _SIDES], axis=0)

    def top(side: str) -> set[int]:
        ranks = np.where(reviewed, np.inf, _ranks(both, side))
        first = np.argsort(ranks, kind="stable")[:size]
        return {*first[ranks[first] < np.inf].tolist()}

    old, new = map(top, _SIDES)
    among = len(old or new)
    return Share(among - len(old & new), among, "leading candidates were replaced")


def nodes_with(table: pa.Table, column: str, *values: str) -> pa.ChunkedArray:
    return table["node"].filter(to_arrow(_has(table, column, *values)))


def _outer_join(old: pa.Table, new: pa.Table) -> pa.Table:
    """A row for each node of either side, whose `change` is "new", "gone" or, so far, "same".

    Where a side lacks the node, its text is empty and its numbers are null.
    """
    in_old = positions(new["node"], old["node"].combine_chunks())
    gone = np.flatnonzero(~np.isin(np.arange(len(old)), in_old))
    in_new = np.r_[np.arange(len(new)), np.full(len(gone), -1)]
    rows = [
        pc.if_else(to_arrow(at < 0), pa.nulls(len(at)), to_arrow(at))
        for at in (np.r_[in_old, gone], in_new)
    ]
    change = pc.case_when(pc.make_struct(*map(pc.is_null, rows)), *texts(["new", "gone", "same"]))
    columns = {"node": pa.concat_tables([new, old.take(to_arrow(gone))])["node"], "change": change}
    for name in old.column_names[1:]:
        for prefix, side, at in zip(_SIDES, (old, new), rows, strict=True):
            values = side[name].take(at)
            is_text = values.type == change.type
            columns[f"{prefix}_{name}"] = values.fill_null(text("")) if is_text else values
    return pa.table(columns)


def _changed_rows(both: pa.Table, differs: Mask, *order: str) -> tuple[pa.Table, dict[str, int]]:
    """The rows that are not the same, sorted by `order` and node, and a count of each change."""
    changed = to_arrow(differs & _has(both, "change", "same"))
    both = both.set_column(1, "change", pc.if_else(changed, text("changed"), both["change"]))
    kinds = "changed", "new", "gone", "same"
    counts = {kind: int(_has(both, "change", kind).sum()) for kind in kinds}
    table = both.filter(pc.not_equal(both["change"], text("same")))
    return table.sort_by([(name, "ascending") for name in (*order, "node")]), counts


def _moves(table: pa.Table) -> list[Move]:
    """Count the rows by their change, old class and new class."""
    columns = table.columns[1:4]
    change, old, new = (positions(column, pc.unique(column)).astype(int) for column in columns)
    _, first, _, counts = np.unique_all((old * len(table) + new) * 4 + change)
    cells = (column.take(to_arrow(first)).to_pylist() for column in columns)
    found = sorted(zip((-counts).tolist(), *cells, strict=True))
    return [Move(change, old or None, new or None, -n) for n, change, old, new in found]


def _has(table: pa.Table, column: str, *values: str) -> Mask:
    return positions(table[column], texts(values)) >= 0


def _differs(both: pa.Table, name: str) -> Mask:
    return to_numpy(pc.not_equal(both[f"old_{name}"], both[f"new_{name}"]))


def _ranks(both: pa.Table, side: str) -> Floats:
    """A node that has no rank gets infinity."""
    return _numbers(both, f"{side}_rank", np.inf)


def _numbers(both: pa.Table, name: str, blank: float) -> Floats:
    return to_numpy(pc.coalesce(both[name], to_arrow(np.array([blank]))[0]))
