"""A table with a row for each edge."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import with_directions
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.tables.header import ids_recur
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import Floats, positions, texts

_DIRECTIONS = ("directed", "", "undirected", "mutual")
_DATES = ((1900, 2100), (19000101, 21001231), (3e8, 4e9), (3e11, 4e12), (3e14, 4e15), (3e17, 4e18))
"""Years, YYYYMMDD, and Unix time from seconds to nanoseconds."""


@dataclass(frozen=True)
class EdgeColumns:
    source: int
    target: int
    weight: int | None
    direction: int | None
    """Gephi's Type column."""


def edge_columns(table: Table, unweighted: bool) -> EdgeColumns:
    """Which column is which, from the options and the first rows."""
    header, sample, (source, target, weight) = table.header, table.sample, table.options.named
    if header and len(header) > 3 and [row[0] for row in sample[:3]] == list(header[1:4]):
        raise InputError("this is an adjacency matrix", "list one edge a row, or use Matrix Market")
    start = table.find("source", source, [table.find("target", target)] if target else [])
    end = table.find("target", target, [start])
    amount = (
        table.find("weight", weight, [start, end]) if weight or len(table.positions) > 2 else None
    )
    direction = table.find("direction", None, [start, end, amount])
    if direction is not None and any(row[direction].lower() not in _DIRECTIONS for row in sample):
        direction = None
    free = [at for at in table.positions if at not in (start, end, amount)]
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
    if by_position and free:
        _doubt_triples(table, start, end, free[0])

    if unweighted:
        return EdgeColumns(start, end, None, direction)
    numeric = [at for at in free if any(is_number(row[at]) for row in sample)]
    if amount is None and header is None and 2 in numeric:
        amount = 2
    elif amount is None and by_position and free == numeric == [2] and _may_weigh(table, 2):
        amount, name = 2, shown(table.name(2))  # a header in another language, say
        message = f"column {name} was read as weights; --unweighted ignores it"
        table.warn("doubtful-weights", f"{message}, and --weight-column {name} confirms it")
    elif amount is None:
        _doubt_unused(table, numeric if len(free) == 1 or header is None else [])
    elif not weight and sample and not any(is_number(row[amount]) for row in sample):
        amount = amount if "weight" in folded(table.name(amount)) else None  # a `value` in words
    return EdgeColumns(start, end, amount, direction)


def read_edges(table: Table, columns: EdgeColumns, from_top: bool = True) -> EdgeList | None:
    """None if there are no rows. Doubts about a missing header are raised only `from_top`."""
    table.load([at for at in vars(columns).values() if at is not None])
    if not table.loaded_rows:
        return None
    sources, targets = table.ids(columns.source, "source"), table.ids(columns.target, "target")
    weights = None if columns.weight is None else _weights(table, columns.weight)
    if from_top and table.header is None:
        if weights is not None and table.options.named[2] is None:
            _doubt_dates(table, weights)
        if table.options.header is None:
            _doubt_first_row(table, sources, targets)
    edges = EdgeList(sources, targets, weights)
    if columns.direction is None:
        return edges
    kinds = positions(pc.ascii_lower(table.cells(columns.direction)), among=texts(_DIRECTIONS))
    if (kinds < 0).any():
        cause = f"the edge's {table.name(columns.direction)} is neither Directed nor Undirected"
        raise table.error(kinds < 0, cause, "correct it, or rename the column")
    return with_directions(edges, undirected=kinds >= 2)


def _weights(table: Table, column: int) -> Floats:
    weights: Floats = table.numbers([column], "weight", "correct it, or add --unweighted")[0]
    if (negative := weights < 0).any():
        cause = f"the weight {weights[negative.argmax()]:g} is negative"
        raise table.error(negative, cause, "weights are strengths: remove it, or add --unweighted")
    return weights


def _doubt_dates(table: Table, weights: Floats) -> None:
    low, high = weights.min(), weights.max()
    if any(first <= low and high <= last for first, last in _DATES):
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


def _doubt_triples(table: Table, start: int, end: int, other: int) -> None:
    """In `ann,knows,bob` it is the third column whose cells recur as sources, not the second."""
    sources, seconds, thirds = ({row[at] for row in table.sample} for at in (start, end, other))
    if not sources & seconds and any(not is_number(cell) for cell in sources & thirds):
        table.warn(
            "doubtful-column",
            f"column {end + 1} was read as the target, but the sources recur in column {other + 1};"
            f" --target-column {other + 1} reads that, and --target-column {end + 1} confirms it",
        )


def _doubt_first_row(table: Table, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> None:
    """An unfamiliar header would be an edge between two nodes that nothing else mentions."""
    first = [sources[0].as_py(), targets[0].as_py()]
    if len(sources) < 3 or any(map(is_number, first)) or ids_recur(first, table.sample[1:]):
        return
    shapes = {re.sub(r"\d+", "0", cell) for row in table.sample[1:] for cell in row}
    if any("/" in cell or re.sub(r"\d+", "0", cell) in shapes for cell in first):
        return
    if not any(np.any(positions(ids[1:], among=texts(first)) >= 0) for ids in (sources, targets)):
        table.warn(
            "doubtful-header",
            f"line {table.line(0)} was read as an edge, but {shown(first[0])} and"
            f" {shown(first[1])} never recur; --header skips it, and --no-header confirms it",
        )
