"""Tables that hold a graph, but not as a row for each edge: matrices and adjacency lists."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import from_matrix
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.tables.delimited import Row
from graphreg_cli.io.tables.header import names_every_role, names_rows
from graphreg_cli.io.tables.looks import Looks, shape
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions, texts

_CONFIRM = "if each row is one edge, add --source-column 1 --target-column 2"


def read_named_matrix(table: Table, unweighted: bool) -> NumberedEdges | None:
    """None unless the columns are named after the rows. An empty cell is no edge."""
    if any(table.options.named) or not table.header or len(table.sample) > table.width:
        return None
    side = _column_of_names(table)
    names = _names(table, side)
    columns, heads = [*names], texts(names.values())
    headed = len({*names.values()} - {""}) == len(columns) and _is_unnamed(table)
    if side is None and not (headed and _is_square(_own_rows(table))):
        return None
    table.load(columns if side is None else [side, *columns])
    ids = heads
    if side is not None:
        ids = pa.concat_arrays(table.ids(side, "node").cast(pa.large_string()).chunks)
    order = positions(ids, among=heads)
    if (order < 0).any():
        cause = f"the matrix has no column for the row {shown(ids[int(order.argmin())].as_py())}"
        raise table.error(order < 0, cause, "give its rows and its columns the same names")
    if table.loaded_rows != len(columns):
        cause = f"the matrix has {table.loaded_rows:,} rows and {len(columns):,} columns"
        raise InputError(cause, "give each node one row and one column")
    remedy = "write 0, or nothing, where there is no edge"
    matrix = table.numbers([columns[at] for at in order], "weight", remedy, blank=0).T
    edges = from_matrix(matrix != 0 if unweighted else matrix, ids)
    if not edges.directed:  # each edge from its earlier node, as a list would have it
        edges = replace(edges, sources=edges.targets, targets=edges.sources)
    return replace(edges, weights=None) if unweighted or np.isin(matrix, (0, 1)).all() else edges


def check_is_edge_list(table: Table) -> bool:
    """Refuse what is surely something else. False, with a warning, for what probably is."""
    rows = _own_rows(table)
    if any(table.options.named[:2]) or len(rows) < 2 or not table.own:
        return True
    if not _is_unnamed(table):
        listed = len(table.own) == 2 and max(_neighbour_counts(rows), default=0) > 1
        return not listed or _doubt(table, "an adjacency list", "list one edge a row")
    if _column_of_names(table) is not None:
        raise InputError("this is an adjacency matrix", "give it as one file, and read it whole")
    top, below = (table.header, rows) if table.header else (rows[0], rows[1:])
    both = {row[0] for row in below if not is_number(row[0])} & {*top} - {""}
    if len(both) > max(2, len(top) / 2) and sum(map(is_number, below[-1])) > len(top) / 2:
        cause = "this looks like an adjacency matrix, but its rows and its columns differ"
        raise InputError(cause, "leave only the nodes' names, above and to the left of the weights")
    if _is_square(rows):
        remedy = "put the ids above it and to its left, or list one edge a row"
        raise InputError("this is an adjacency matrix with no names", f"{remedy}; {_CONFIRM}")
    lengths = _neighbour_counts(rows) if not table.header or len(table.own) == 2 else set()
    if len(lengths) > 1:
        cause = "this is an adjacency list, with all of a node's neighbours on one line"
        raise InputError(cause, "list one edge a row, as networkx's write_edgelist does")
    if max(lengths, default=0) > (2 if is_number(rows[0][0]) else 1):
        return _doubt(table, "an adjacency list", "list one edge a row")
    if len(rows) == 2 < len(table.own) / 4 and all(map(str.isdecimal, rows[0] + rows[1])):
        return _doubt(table, "a row of sources above a row of targets", "transpose it")
    if _is_grid(table):
        remedy = "name its rows as its columns, list one edge a row, or give it as --features"
        return _doubt(table, "a matrix", remedy)
    return True


def _doubt(table: Table, kind: str, remedy: str) -> bool:
    message = f"two columns were read as edges, but this looks like {kind}"
    table.warn("doubtful-column", f"{message}: {remedy}; {_CONFIRM}")
    return False


def _is_unnamed(table: Table) -> bool:
    return not names_every_role(list(table.header or ()), table.options)


def _own_rows(table: Table) -> list[Row]:
    own = table.own
    return [[row[at] for at in own] for row in table.sample] if table.beside else table.sample


def _names(table: Table, side: int | None) -> dict[int, str]:
    """Of the columns but that one, and but an empty margin."""
    names, columns = table.names, (at for at in table.own if at != side)
    return {at: names[at] for at in columns if names[at] or any(row[at] for row in table.sample)}


def _column_of_names(table: Table) -> int | None:
    for side in (*table.index, 0) if table.header else ():
        names = [*_names(table, side).values()]
        # A small frame of edges is numbered both ways as well.
        numbered = side in table.index and names == ["0", "1", "2", "3"][: len(names)]
        if names_rows(names, [row[side] for row in table.sample]):
            return side if not numbered or _is_square(_own_rows(table)) else None
    return None


def _is_square(rows: list[Row]) -> bool:
    """Whether these are the top of a square of weights, and not a few edges that make one."""
    size = len(rows[0]) if rows else 0
    if not (2 < size == len(rows) or size > max(len(rows), 50)):
        return False
    cells = {cell for row in rows for cell in row}
    if not all(map(is_number, cells)):
        return False
    corner = [row[: len(rows)] for row in rows]
    symmetric = size > 3 and corner == [list(column) for column in zip(*corner, strict=False)]
    hollow = all(_is_zero(row[at]) for at, row in enumerate(rows))
    return symmetric or hollow or cells <= {"0", "1"}


def _is_grid(table: Table) -> bool:
    """Whether the second column is one of many that hold measurements, or mostly zeros."""
    cells = [cell for row in _own_rows(table) for cell in row[1:]]
    if len(table.own) < 4 or not all(is_number(cell) for cell in set(cells) if cell):
        return False
    first, second = Looks.of(table, 0), [row[1] for row in table.sample]
    sparse = all(3 * sum(map(_is_zero, part)) >= len(part) for part in (cells, second))
    ids_with_a_point = first.fractional and first.values & set(second)
    return (sparse or Looks.of(table, 1).fractional) and not ids_with_a_point


def _is_zero(cell: str) -> bool:
    return not cell.strip("0.,eE+-")


def _neighbour_counts(rows: list[Row]) -> set[int]:
    """How many nodes follow the first on each line, if each node has one line. Else empty."""
    nodes = {row[0].rstrip(":") for row in rows}
    if len(nodes) < max(3, len(rows)):
        return set()
    lists = [
        [part for cell in row[1:] for part in ([cell] if cell in nodes else _parts(cell))]
        for row in rows
    ]
    lengths, later = set(map(len, lists)), [part for parts in lists for part in parts[1:]]
    if not later or 10 * sum(len(set(parts)) < len(parts) for parts in lists) > len(lists):
        return set()
    known = sum(part in nodes for part in later) / len(later)
    # The top of a long file does not show the lines of most neighbours.
    shapes = {shape(node) for node in nodes if re.search(r"\d", node)}
    alike = len(lengths) > 3 and all(shape(part) in shapes for part in later)
    alike |= all(row[0].endswith(":") for row in rows)
    return lengths if alike or known >= (0.5 if len(lengths) > 2 else 0.9) else set()


def _parts(cell: str) -> list[str]:
    return re.findall(r"[^\s,;|\[\]']+", cell)
