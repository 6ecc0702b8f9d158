"""A table with a row for each edge."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import IF_SIGNED, with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.adjacency import check_is_edge_list
from graphreg_cli.io.readers.edge_ends import Ends, settle_ends
from graphreg_cli.io.readers.hints import hint_at_kinds, hint_at_relations
from graphreg_cli.io.tables.header import ids_recur, only_counts
from graphreg_cli.io.tables.looks import Looks, may_be_dates, overlap, shape
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import Floats, Mask, positions, texts

_ROLES = ("source", "target", "weight")
_DIRECTIONS = ("directed", "", "undirected", "mutual")


@dataclass(frozen=True)
class EdgeColumns:
    source: int
    target: int
    weight: int | None
    direction: int | None
    """Gephi's Type column."""

    @property
    def used(self) -> list[int]:
        return [at for at in vars(self).values() if at is not None]


def edge_columns(
    table: Table, unweighted: bool, taken: Sequence[int] = (), ends: Ends | None = None
) -> EdgeColumns:
    """Which column is which, from the options and the first rows.

    Those that are `taken` have another use, and the `ends` may be known already.
    """
    header, sample, (source, target, weight) = table.header, table.sample, table.options.named
    is_list = bool(ends or taken) or check_is_edge_list(table)
    start: int | None
    end: int | None
    if ends:
        start, end = ends
    else:
        start = table.find(
            "source", source, [*taken, table.find("target", target) if target else None]
        )
        end = table.find("target", target, [*taken, start])
    weighed = weight or len(table.positions) > 2
    amount = table.find("weight", weight, [*taken, start, end]) if weighed else None
    direction = table.find("direction", None, [*taken, start, end, amount])
    if direction is not None and any(row[direction].lower() not in _DIRECTIONS for row in sample):
        direction = None
    free = [at for at in table.positions if at not in (*taken, start, end, amount)]
    if header and len(free) > (start, end).count(None):
        free.sort(
            key=lambda at: (
                at not in table.beside and folded(header[at]) in ("", "id", "index", "unnamed0")
            )
        )
    if len(free) < (start, end).count(None) or (start is not None and start == end):
        raise InputError("an edge needs two columns of ids", "check the column options")
    by_position = start is None and end is None
    start = free.pop(0) if start is None else start
    end = free.pop(0) if end is None else end
    guess = start, end
    if is_list and not ends and not _doubt_spaces(table, start, end):
        start, end = settle_ends(table, guess, free)
    # Of the columns that were passed over, only measurements may be the weights.
    free = [*free, *(at for at in guess if Looks.of(table, at).fractional)]
    free = [at for at in free if at not in (start, end)]

    if unweighted or not is_list:
        return EdgeColumns(start, end, None, direction)
    numeric = [at for at in free if any(is_number(row[at]) for row in sample)]
    if header is None and 0 in numeric and Looks.of(table, 0).counts_rows:
        numeric.remove(0)
    names = [name for name in header or () if name]
    numbered = header and (all(map(str.isdecimal, names)) or only_counts(names))
    third = max(start, end) + 1 if numbered else 2
    if amount is None and (numbered or header is None) and third in numeric:
        amount = third
    elif amount is None and by_position and free == numeric == [2] and _may_weigh(table, 2):
        amount, name = 2, shown(table.name(2))  # a header in another language, say
        message = f"column {name} was read as weights; --unweighted ignores it"
        if not table.options.signed:  # which says that there are weights
            table.warn("doubtful-weights", f"{message}, and --weight-column {name} confirms it")
    elif amount is None:
        _doubt_unused(table, numeric if len(free) == 1 or header is None else [])
    elif not weight and sample and not any(is_number(row[amount]) for row in sample):
        amount = amount if "weight" in folded(table.name(amount)) else None  # a `value` in words
    return EdgeColumns(start, end, amount, direction)


def read_edges(table: Table, columns: EdgeColumns, from_top: bool = True) -> EdgeList | None:
    """None if there are no rows. Doubts about a missing header are raised only `from_top`."""
    numbered = from_top and _may_be_numbered(table, columns)
    table.load([*columns.used, *[2] * numbered])
    if not table.loaded_rows:
        return None
    edges = loaded_edges(table, columns, from_top=from_top)
    if numbered:
        _doubt_row_numbers(table)
    if from_top:
        hint_at_kinds(table, (columns.source, columns.target))
        hint_at_relations(table, columns.used)
    return with_directions(edges, undirected_rows(table, columns))


def loaded_edges(
    table: Table, columns: EdgeColumns, via: Collection[int] = (), from_top: bool = True
) -> EdgeList:
    """A row for each of the table's. The cells of the `via` columns may be empty."""
    sources, targets = (
        (table.ids_or_empty if at in via else table.ids)(at, role)
        for at, role in ((columns.source, "source"), (columns.target, "target"))
    )
    weights = None if columns.weight is None else _weights(table, columns.weight)
    if from_top and table.header is None:
        if weights is not None and table.options.named[2] is None:
            _doubt_dates(table, weights)
        if table.options.header is None:
            _doubt_first_row(table, sources, targets)
            _doubt_counts(table, sources, targets)
    return EdgeList(sources, targets, weights)


def undirected_rows(table: Table, columns: EdgeColumns) -> Mask:
    if columns.direction is None:
        return np.zeros(table.loaded_rows, bool)
    kinds = positions(pc.ascii_lower(table.cells(columns.direction)), among=texts(_DIRECTIONS))
    if (kinds < 0).any():
        cause = f"the edge's {table.name(columns.direction)} is neither Directed nor Undirected"
        raise table.error(kinds < 0, cause, "correct it, or rename the column")
    return kinds >= 2


def _weights(table: Table, column: int) -> Floats:
    weights: Floats = table.numbers([column], "weight", "correct it, or add --unweighted")[0]
    if not table.options.signed and (negative := weights < 0).any():
        cause = f"the weight {weights[negative.argmax()]:g} is negative"
        raise table.error(negative, cause, IF_SIGNED)
    return np.abs(weights) if table.options.signed == "size" else weights


def _doubt_dates(table: Table, weights: Floats) -> None:
    if may_be_dates(weights.min(), weights.max()):
        table.warn(
            "doubtful-weights",
            "column 3 was read as weights, but looks like timestamps or dates;"
            " --unweighted ignores it, and --weight-column 3 confirms it",
        )


def _doubt_unused(table: Table, numeric: list[int]) -> None:
    remedy = "--unweighted confirms that"
    if any("{'weight':" in cell for row in table.sample[:1] for cell in row):
        message = "weights inside {…} are not read: write them with write_weighted_edgelist"
        table.warn("doubtful-weights", f"{message}; {remedy}")
    elif numeric and _may_weigh(table, numeric[0]):
        name = shown(table.name(numeric[0]))
        message = f"the numbers in column {name} were not read as weights"
        table.warn(
            "doubtful-weights", f"{message}; {remedy}, and --weight-column {name} reads them"
        )


def _may_weigh(table: Table, column: int) -> bool:
    name = folded(table.header[column]) if table.header else "?"
    return not re.search("time|date|year|id$|index|^$", name)


def _doubt_spaces(table: Table, start: int, end: int) -> bool:
    """In `ann New York`, what follows the target is the rest of its name."""
    guessed = table.base_reading.delimiter == "space" and not table.options.delimiter
    if not guessed or table.header or len(table.own) < 3 or any(table.options.named[:2]):
        return False
    sources, targets, rest = (Looks.of(table, at) for at in (start, end, 2))
    words = all(re.fullmatch(r"[^\W\d][\w.'-]*", cell) for cell in rest.cells + targets.cells)
    ragged = 0 < len(rest.cells) < len(table.sample)
    if not words or "0" in rest.shape + targets.shape or sources.values & rest.values:
        return False
    if overlap(targets.values, rest.values) > 0.2:
        return False  # two columns of ids
    named = all(cell.istitle() for cell in rest.cells + targets.cells)
    varied = len(rest.values) >= len(targets.values) and (named or len(rest.values) > 3)
    if not ragged and (sources.values & targets.values or not varied):
        return False
    row = next(row for row in table.sample if row[2])
    table.warn(
        "doubtful-delimiter",
        f"cells were split at each space, so {shown(' '.join(row[1:3]))} was read as"
        f" {shown(row[1])}; put quotes around ids that hold spaces, or, if the last words are"
        " no part of the ids, confirm that with --delimiter space",
    )
    return True


def _may_be_numbered(table: Table, columns: EdgeColumns) -> bool:
    """Whether rows such as `7,12,40` may hold a row number and two ids, and no weight."""
    named = any(table.options.named) or any(table.find(role) is not None for role in _ROLES)
    if named or len(table.own) != 3 or (columns.source, columns.target) != (0, 1):
        return False
    first, second, third = (Looks.of(table, at) for at in range(3))
    return first.counts_rows and bool(second.integers and third.integers)


def _doubt_row_numbers(table: Table) -> None:
    """Only the whole table shows whether its last two columns hold the same nodes."""
    rows, thirds = table.loaded_rows, pc.unique(table.cells(2))
    if rows < 6 or len(thirds) <= max(3, rows**0.5 / 2):
        return
    seconds = pc.unique(table.cells(1))
    both = np.sum(positions(thirds, among=seconds) >= 0)
    fewer, more = sorted([len(seconds), len(thirds)])
    shared = both / (fewer + more - both)
    if shared > max(0.3, len(seconds) / rows) or (shared > 0.2 and fewer > max(100, 0.8 * more)):
        table.warn(
            "doubtful-column",
            "column 1 was read as the source, but numbers the rows; --source-column 2"
            " --target-column 3 leaves it out, and --source-column 1 --target-column 2 confirms it",
        )


def _doubt_counts(table: Table, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> None:
    """Many programs start a list with the number of its nodes and of its edges."""
    if (
        len(sources) > 4
        and not any(table.sample[0][2:])
        and targets[0].as_py() == str(len(sources) - 1)
    ):
        nodes = pc.count_distinct(pa.chunked_array(sources[1:].chunks + targets[1:].chunks))
        if sources[0].as_py() == str(nodes.as_py()):
            message = f"line {table.line(0)} was read as an edge, but counts the nodes and edges"
            table.warn(
                "doubtful-header", f"{message}; --header skips it, and --no-header confirms it"
            )


def _doubt_first_row(table: Table, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> None:
    """An unfamiliar header would be an edge between two nodes that nothing else mentions."""
    first = [sources[0].as_py(), targets[0].as_py()]
    if len(sources) < 3 or any(map(is_number, first)) or ids_recur(first, table.sample[1:]):
        return
    shapes = {shape(cell) for row in table.sample[1:] for cell in row}
    if any("/" in cell or shape(cell) in shapes for cell in first):
        return
    if not any(np.any(positions(ids[1:], among=texts(first)) >= 0) for ids in (sources, targets)):
        table.warn(
            "doubtful-header",
            f"line {table.line(0)} was read as an edge, but {shown(first[0])} and"
            f" {shown(first[1])} never recur; --header skips it, and --no-header confirms it",
        )
