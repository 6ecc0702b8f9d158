"""Tables that hold a graph, but not as a row for each edge: matrices and adjacency lists."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import from_matrix
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.edge_columns import named_ends
from graphreg_cli.io.tables.delimited import Row
from graphreg_cli.io.tables.header import names_rows
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions, texts

_CONFIRM = "if each row is one edge, add --source-column 1 --target-column 2"


def read_named_matrix(table: Table, unweighted: bool) -> NumberedEdges | None:
    """None unless the columns are named after the rows. An empty cell is no edge."""
    if any(table.options.named) or named_ends(table):
        return None
    for side in (*table.index, 0, None) if table.headed and len(table) <= len(table.names) else ():
        columns = [at for at in table.own if at != side and table.names[at]]
        heads = [table.names[at] for at in columns]
        rows = heads if side is None else table.cells(side).to_pylist()
        # A small frame of edges is numbered both ways as well.
        by_chance = side is None or (side in table.index and heads == [*"0123"][: len(heads)])
        if names_rows(heads, rows) and (not by_chance or _is_square(table.sample)):
            break
    else:
        _check_is_no_matrix(table)
        return None
    if len(table) != len(columns):
        cause = f"the matrix has {len(table):,} rows and {len(columns):,} columns"
        raise InputError(cause, "give each node one row and one column")
    ids = (
        texts(rows)
        if side is None
        else table.ids(side, "node").cast(pa.large_string()).combine_chunks()
    )
    remedy = "write 0, or nothing, where there is no edge"
    order = positions(ids, texts(heads))
    matrix = np.column_stack([table.numbers(columns[at], "weight", remedy, 0) for at in order])
    edges = from_matrix(matrix != 0 if unweighted else matrix, ids)
    if not edges.directed:  # each edge from its earlier node, as a list would have it
        edges = replace(edges, sources=edges.targets, targets=edges.sources)
    return replace(edges, weights=None) if unweighted or np.isin(matrix, (0, 1)).all() else edges


def _check_is_no_matrix(table: Table) -> None:
    rows = table.sample or [[""]]
    top, below = (table.names, rows) if table.headed else (rows[0], rows[1:])
    both = {row[0] for row in below if not is_number(row[0])} & {*top} - {""}
    if len(both) > max(2, len(top) / 2) and sum(map(is_number, below[-1])) > len(top) / 2:
        cause = "this looks like an adjacency matrix, but its rows and its columns differ"
        raise InputError(cause, "leave only the nodes' names, above and to the left of the weights")
    if _is_square(rows):
        remedy = "put the ids above it and to its left, or list one edge a row"
        raise InputError("this is an adjacency matrix with no names", f"{remedy}; {_CONFIRM}")


def check_is_edge_list(table: Table) -> None:
    """For text, before it is loaded, since rows of many lengths would be refused as such."""
    rows = table.sample
    if any(table.options.named[:2]) or len(rows) < 2 or len(rows[0]) < 2:
        return
    width = len(rows[0])
    cells = [cell for row in rows for cell in row[1:]]
    numeric = all(map(is_number, {*cells} - {""}))
    seconds = [row[1] for row in rows]
    is_sparse = numeric and all(3 * sum(map(_is_zero, x)) >= len(x) for x in (cells, seconds))
    if _is_square(rows) or names_rows([*filter(None, table.names[1:])], [row[0] for row in rows]):
        return  # A matrix is read, or refused, once it is loaded.
    lengths = _neighbour_counts(rows) if not table.headed or width == 2 else set()
    if len(lengths) > 1 and not named_ends(table):
        cause = "this is an adjacency list, with all of a node's neighbours on one line"
        raise InputError(cause, "list one edge a row, as networkx's write_edgelist does")
    may_be_weights = is_number(rows[0][0]) and lengths == {2} and width > 2
    if max(lengths, default=0) > 1 and not may_be_weights:
        kind = "an adjacency list; list one edge a row"
    elif len(rows) == 2 < width / 4 and all(map(str.isdecimal, rows[0] + rows[1])):
        kind = "a row of sources above a row of targets; transpose it"
    elif width > 3 and is_sparse and not named_ends(table):
        kind = "a matrix; name its rows as its columns, or give it as --features"
    else:
        return
    table.warn("doubtful-column", f"this looks like {kind}, or, {_CONFIRM}")


def _is_square(rows: list[Row]) -> bool:
    """Whether these are the top of a square of weights, and not a few edges that make one."""
    size = len(rows[0])
    cells = {cell for row in rows for cell in row}
    if not (2 < size == len(rows) or size > max(len(rows), 50)) or not all(map(is_number, cells)):
        return False
    corner = [row[: len(rows)] for row in rows]
    symmetric = size > 3 and corner == [list(column) for column in zip(*corner, strict=False)]
    return symmetric or all(_is_zero(row[at]) for at, row in enumerate(rows)) or cells <= {"0", "1"}


def _is_zero(cell: str) -> bool:
    return not cell.strip("0.,eE+-")


def _neighbour_counts(rows: list[Row]) -> set[int]:
    """How many nodes follow the first on each line, if each node has one line. Else empty."""
    nodes = {row[0].rstrip(":") for row in rows}
    if len(nodes) < max(3, len(rows)):
        return set()
    lists = [
        [
            part
            for c in row[1:]
            for part in ([c] if c in nodes else re.findall(r"[^\s,;|\[\]']+", c))
        ]
        for row in rows
    ]
    lengths = set(map(len, lists))
    later = [part for parts in lists for part in parts[1:]]
    if not later or 10 * sum(len(set(parts)) < len(parts) for parts in lists) > len(lists):
        return set()
    known = np.mean([part in nodes for parts in lists for part in parts])
    # The top of a long file does not show the lines of most neighbours.
    alike = len(lengths) > 3 and all(re.search(r"\d", part) for part in (*nodes, *later))
    alike |= all(row[0].endswith(":") for row in rows)
    return lengths if alike or known >= (0.5 if len(lengths) > 2 else 0.9) else set()
