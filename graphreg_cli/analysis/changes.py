"""What changed between two results: tables with the same columns, and a row for each node."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.ranking.ranking import Standing
from graphreg_cli.ranking.recovery import top_of
from graphreg_cli.runtime.arrays import Ints, Mask, positions, text, texts, to_arrow, to_numpy

Change = IntEnum("Change", "changed new gone same", start=0)
_SIDES = ("old", "new")


@dataclass(frozen=True)
class Share:
    moved: int
    among: int
    meaning: str

    @property
    def value(self) -> float:
        return self.moved / max(self.among, 1)

    def __str__(self) -> str:
        return f"{self.moved:,} of {self.among:,} {self.meaning} ({100 * self.value:.3g}%)"


@dataclass(frozen=True)
class Move:
    """From one class to another. None is no class."""

    change: str
    old: str | None
    new: str | None
    nodes: int


@dataclass(frozen=True)
class Top:
    size: int
    entered: list[str]
    left: list[str]


@dataclass(frozen=True)
class Changes:
    table: pa.Table
    counts: dict[str, int]
    share: Share
    moves: Sequence[Move] = ()
    """The commonest first."""
    top: Top | None = None

    def as_summary(self) -> dict[str, Any]:
        return {"counts": self.counts} | ({"top": self.top} if self.top else {"moves": self.moves})

    def nodes(self, change: Change) -> pa.ChunkedArray:
        wanted = pc.equal(self.table["change"], text(change.name))
        return self.table["node"].filter(wanted)


def changed_labels(old: pa.Table, new: pa.Table) -> Changes:
    both, presence = _side_by_side(old, new)
    return _changed_classes(both, presence, _differ(both, "label"))


def changed_clusters(old: pa.Table, new: pa.Table) -> Changes:
    """Clusters are numbered by size, so two may swap numbers and keep their members.

    Each is paired with at most one of the other side's, the largest overlaps first.
    """
    both, presence = _side_by_side(old, new)
    later: dict[str | None, str | None] = {None: None}
    taken: set[str | None] = {None}
    for overlap in _moves(_listed(both, presence, presence == Change.same, [])):
        if overlap.old not in later and overlap.new not in taken:
            later[overlap.old] = overlap.new
            taken.add(overlap.new)
    before, after = (texts(name or "" for name in names) for names in (later, later.values()))
    pair = positions(both["old_cluster"], before)
    differ = (pair < 0) | (pair != positions(both["new_cluster"], after))
    return _changed_classes(both, presence, differ)


def cut_of(ranking: pa.Table) -> int | None:
    """The last rank of a ranking that -n has cut. A whole one lists its seeds, which have none."""
    return None if ranking["rank"].null_count else pc.max(ranking["rank"]).as_py()


def changed_ranks(old: pa.Table, new: pa.Table, size: int | None) -> Changes:
    """With a `size`, or if a side is cut, only the nodes in either top are listed."""
    cuts = [cut for cut in map(cut_of, (old, new)) if cut]
    only_top = bool(size or cuts)
    size = size or min(cuts, default=top_of(len(new) - new["rank"].null_count))

    both, presence = _side_by_side(old, new)
    before, after = (_or_zero(both[f"{side}_rank"]) for side in _SIDES)
    was_top, is_top = ((ranks > 0) & (ranks <= size) for ranks in (before, after))
    change = _with_changed(presence, (before != after) | _differ(both, "status"))
    crossing = texts(["left", "", "entered"]).take(to_arrow(1 + is_top.astype(int) - was_top))
    compared = was_top | is_top | (not only_top)
    table = _listed(
        both.append_column("top", crossing),
        change,
        compared & (change != Change.same),
        ["new_rank", "old_rank", "node"],
    )
    entered, left = (
        table["node"].filter(pc.equal(table["top"], text(way))).to_pylist()
        for way in ("entered", "left")
    )
    share = _turnover(both, before, after, size)
    if not cuts:  # else a ranking that had lost all but its top would pass
        unmatched = Share(int(np.sum(presence != Change.same)), len(both), "nodes are new or gone")
        share = max(share, unmatched, key=lambda one: one.value)
    return Changes(table, _counts(change[compared]), share, top=Top(size, entered, left))


def _turnover(both: pa.Table, before: Ints, after: Ints, size: int) -> Share:
    """Seeds and negatives are set aside, or working through a queue would count as a change.

    A move within the top does not count, since one node that rises moves all that it passes.
    """
    listed = texts([Standing.seed.name, Standing.negative.name])
    open_ = np.all([positions(both[f"{side}_status"], listed) < 0 for side in _SIDES], axis=0)

    def top(ranks: Ints) -> Ints:
        nodes = np.flatnonzero(open_ & (ranks > 0))
        return nodes[np.argsort(ranks[nodes], kind="stable")[:size]]

    old, new = top(before), top(after)
    among = len(old) or len(new)
    return Share(among - len(np.intersect1d(old, new)), among, "leading candidates were replaced")


def _changed_classes(both: pa.Table, presence: Ints, differ: Mask) -> Changes:
    change = _with_changed(presence, differ)
    table = _listed(both, change, change != Change.same, ["change", "node"])
    share = Share(len(table), len(both), "nodes are new, gone or changed")
    return Changes(table, _counts(change), share, _moves(table))


def _side_by_side(old: pa.Table, new: pa.Table) -> tuple[pa.Table, Ints]:
    """A row for each node of either, and whether it is new, gone or (so far) the same.

    Where a side lacks the node, text is empty and numbers are missing.
    """
    in_old = positions(new["node"], old["node"].combine_chunks())
    unmatched = np.ones(len(old), bool)
    unmatched[in_old[in_old >= 0]] = False
    gone = np.flatnonzero(unmatched)
    rows = np.r_[in_old, gone], np.r_[np.arange(len(new)), np.full(len(gone), -1)]
    taken = [
        side.take(pc.if_else(to_arrow(at < 0), pa.nulls(len(at), pa.int64()), to_arrow(at)))
        for side, at in zip((old, new), rows, strict=True)
    ]
    columns = {"node": pc.coalesce(*(side["node"] for side in taken))}
    for name in old.column_names[1:]:
        for prefix, side in zip(_SIDES, taken, strict=True):
            is_text = side[name].type == pa.large_string()
            columns[f"{prefix}_{name}"] = (
                pc.coalesce(side[name], text("")) if is_text else side[name]
            )
    presence = np.select([at < 0 for at in rows], [Change.new, Change.gone], Change.same)
    return pa.table(columns), presence


def _differ(both: pa.Table, name: str) -> Mask:
    return to_numpy(pc.not_equal(*(both[f"{side}_{name}"] for side in _SIDES)))


def _with_changed(presence: Ints, differ: Mask) -> Ints:
    return np.where(differ & (presence == Change.same), Change.changed, presence)


def _counts(change: Ints) -> dict[str, int]:
    counts = np.bincount(change, minlength=len(Change)).tolist()
    return {kind.name: counts[kind] for kind in Change}


def _listed(both: pa.Table, change: Ints, wanted: Mask, order: list[str]) -> pa.Table:
    names = texts(kind.name for kind in Change).take(to_arrow(change))
    table = both.add_column(1, "change", names).filter(to_arrow(wanted))
    return table.sort_by([(name, "ascending") for name in order]) if order else table


def _moves(table: pa.Table) -> list[Move]:
    """Arrow's `group_by` imports pandas, and so does `combine_chunks` of nothing."""
    if not len(table):
        return []
    coded = [table[name].combine_chunks().dictionary_encode() for name in table.column_names[1:4]]
    sizes = [max(1, len(column.dictionary)) for column in coded]
    keys = np.ravel_multi_index([to_numpy(column.indices) for column in coded], sizes)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    cells = [column.take(to_arrow(first)).to_pylist() for column in coded]
    found = sorted(zip((-counts).tolist(), *cells, strict=True))
    return [Move(change, old or None, new or None, -n) for n, change, old, new in found]


def _or_zero(ranks: pa.ChunkedArray) -> Ints:
    return to_numpy(pc.coalesce(ranks, to_arrow(np.zeros(1, np.int64))[0]))
