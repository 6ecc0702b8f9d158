"""From rows of ids and labels to Seeds. The rules for conflicts and missing nodes live here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.class_names import doubts_about, doubts_about_numbers
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.ids import number_columns
from graphreg_cli.data.spelling import doubt_respelt, doubt_twin_names, near_matches, respelt_pairs
from graphreg_cli.data.target import NO_SEEDS, Seeds
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import Floats, Ints, positions, text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.far import picked
from graphreg_cli.runtime.journal import Journal

_EXAMPLES = 3


@dataclass(frozen=True)
class Labels:
    """Labels as a file gives them: one row each, repeats included."""

    ids: pa.ChunkedArray
    classes: pa.ChunkedArray
    """Empty for a node that is unlabelled."""
    path: str | None = None
    line: Callable[[int], int | None] = lambda row: None
    """Gives a row's line in the file, for messages."""
    weights: Floats | None = None
    """Only in a list for a ranking, whose classes mean nothing."""
    origin: tuple[Any, int] | None = None
    """The table and the column that the classes come from."""
    are_numbers: bool = False
    """Whether the classes have been checked to be numbers, and are spelt plainly."""
    times: Floats | None = None
    spelt: Any = None
    """The times as they were written, even if no --time-column has them read."""

    def take(self, rows: Ints) -> Self:
        arrays = {
            n: x for n, x in vars(self).items() if isinstance(x, np.ndarray | pa.ChunkedArray)
        }
        taken: Any = {name: x.take(rows) for name, x in arrays.items()}
        return replace(self, **taken, line=lambda row: self.line(int(rows[row])))

    def error(self, cause: str, remedy: str, row: int | None = None) -> InputError:
        return InputError(cause, remedy, self.path, None if row is None else self.line(row))

    def warn(self, journal: Journal, code: str, message: str, ids: tuple[str, ...] = ()) -> None:
        journal.warn(code, f"{self.path}: {message}" if self.path else message, ids)

    def without(self, unlabelled: tuple[str, ...]) -> Self:
        """A copy in which the classes that mean "no label" are empty."""
        blank = to_arrow(positions(self.classes, among=texts(unlabelled)) >= 0)
        return replace(
            self, classes=pc.if_else(blank, text("").cast(self.classes.type), self.classes)
        )


def match_labels(
    graph: Graph, files: Sequence[Labels], journal: Journal, multi_label: bool, fewest: int = 2
) -> tuple[Graph, Seeds, list[int]]:
    """The graph, with a node added for each seed that it lacked; the seeds, in the order given;
    and how many nodes' labels each file corrected. There must be at least `fewest` classes."""
    seeds = NO_SEEDS
    corrected = []
    for labels in files:
        graph, later = _match_file(graph, labels, journal, multi_label)
        seeds, changed = _overlaid(seeds, later)
        corrected.append(changed)
    if fewest and not seeds:
        raise labels.error(
            "no node has a label", "give rows of node,label, or use graphreg rank --seeds"
        )
    if labels.are_numbers and seeds:
        if len(seeds.names) < fewest:
            cause = f"every seed has the number {seeds.names[0]}"
            raise labels.error(cause, "give at least two different numbers")
        values = np.array(seeds.names, float)[seeds.classes]
        for code, message in doubts_about_numbers(values):
            path = ", ".join(filter(None, (file.path for file in files)))
            replace(labels, path=path).warn(journal, code, message)
        return graph, Seeds(seeds.nodes, 0 * seeds.classes, ("value",), values=values), corrected
    if len(seeds.names) < fewest:
        cause = f"every seed has the class {shown(seeds.names[0])}"
        raise labels.error(
            cause, "label nodes of at least two classes, or use graphreg rank --seeds"
        )
    doubt_twin_names(seeds.names, "classes", journal)
    for code, message in doubts_about(seeds, graph.row_count):
        labels.warn(journal, code, message)
    return graph, seeds, corrected


def _overlaid(earlier: Seeds, later: Seeds) -> tuple[Seeds, int]:
    """Merge two sets of seeds, of which the later prevails. Also count the nodes that change."""
    if not earlier:
        return later, 0
    names = np.array([*earlier.names, *later.names], object)
    names, number = np.unique(names, return_inverse=True)
    before = number[earlier.classes]
    after = number[len(earlier.names) + later.classes]
    kept = ~np.isin(earlier.nodes, later.nodes)
    again = np.isin(later.nodes, earlier.nodes)
    pairs = (earlier.nodes * len(names) + before)[~kept], (later.nodes * len(names) + after)[again]
    changed = len(np.unique(np.setxor1d(*pairs) // len(names)))
    used, classes = np.unique(np.r_[before[kept], after], return_inverse=True)
    return Seeds(np.r_[earlier.nodes[kept], later.nodes], classes, tuple(names[used])), changed


def _match_file(
    graph: Graph, labels: Labels, journal: Journal, multi_label: bool
) -> tuple[Graph, Seeds]:
    rows = np.flatnonzero(to_numpy(pc.binary_length(labels.classes)) > 0)
    if not len(rows):
        return graph, Seeds(rows, rows, ())
    given = labels.classes.take(to_arrow(rows))
    found = pc.unique(given)
    size = graph.row_count
    most = min(limits.CLASSES, max(limits.FREE_CLASSES, size // 2))
    if len(found) > most and not labels.are_numbers:
        cause = f"{len(found):,} classes are more than the limit of {most:,} for {size:,} nodes"
        raise labels.error(cause, "check that --label-column is the column of classes")
    names = tuple(sorted(found.to_pylist()))
    classes = positions(given, among=texts(names)).astype(np.int64)
    ids, (which,) = number_columns([[labels.ids.take(to_arrow(rows))]])
    # Keep the first row of each pair of a node and a class.
    distinct = np.sort(np.unique(classes * len(ids) + which, return_index=True)[1])
    rows, which, classes = rows[distinct], which[distinct], classes[distinct]
    if len(which) > len(ids) and not multi_label:
        raise _conflict(labels, rows, which)

    graph, nodes = with_missing(graph, ids, labels, journal)
    return graph, Seeds(nodes[which], classes, names)


def with_missing(
    graph: Graph, ids: pa.Array, labels: Labels, journal: Journal, kind: str = "labelled"
) -> tuple[Graph, Ints]:
    """The graph with a new node for each id that was not found, and the nodes of all the ids."""
    if not (missing := (nodes := graph.find(ids)) < 0).any():
        return graph, nodes
    new = ids.filter(to_arrow(missing))
    absent = tuple(new.to_pylist())
    examples = ", ".join(
        shown(name)
        + "".join(f" (did you mean {shown(n)}?)" for n in near_matches(name, graph.row_ids, 1))
        for name in absent[:_EXAMPLES]
    )
    if missing.all():
        known = ", ".join(
            map(shown, picked(lambda own: own[:_EXAMPLES], graph.row_ids)[:_EXAMPLES].to_pylist())
        )
        remedy = f"spell ids as the graph does ({known}), or name the --id-column"
        raise labels.error(f"no {kind} node is in the graph: {examples}", remedy)
    if 2 * len(new) > len(ids):
        doubt_respelt(
            new, picked(partial(_like, new), graph.row_ids), len(ids), labels.path, journal
        )
    message = f"{len(new):,} of {len(ids):,} {kind} nodes are not in the graph, so label no other"
    more = ", … (the summary and inspect --json list them all)" * (len(new) > _EXAMPLES)
    labels.warn(journal, "missing-seeds", f"{message}: {examples}{more}", absent)
    nodes[missing] = graph.size + np.arange(len(new))
    return graph.with_isolated(new), nodes


def _like(these: pa.Array, ids: pa.Array) -> pa.Array:
    return respelt_pairs(ids, these)[0]


def _conflict(labels: Labels, rows: Ints, which: Ints) -> InputError:
    """The error for the first row that gives its node, `which`, a second class."""
    first = np.unique(which, return_index=True)[1][which]
    clash = int((first != np.arange(len(which))).argmax())
    earlier = int(rows[first[clash]])
    later = int(rows[clash])
    one, other = (shown(labels.classes[row].as_py()) for row in (earlier, later))
    where = f" on line {line}" if (line := labels.line(earlier)) else ""
    kind, remedy = ("numbers", "") if labels.are_numbers else ("classes", ", or add --multi-label")
    if labels.spelt is not None:
        remedy = ", or use their dates with the edges' --time-column" * (labels.times is None)
    cause = f"the node {shown(labels.ids[later].as_py())} has two {kind}: {one}{where}, and {other}"
    return labels.error(cause, f"keep one{remedy}", later)
