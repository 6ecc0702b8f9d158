"""Whether a first row that was in doubt is a header. Ids recur, and the names of columns do not."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.ids import look_up
from graphreg_cli.errors import shown
from graphreg_cli.io.readers.profiles import Profile
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions, texts

Known = Callable[[pa.Array], int]
"""How many of some distinct ids name nodes."""

_HEADING = (
    r"(?i)[a-z _-]*((\b|_|[a-z]{4})id|name|symbol|node|seed|negative|member|account|user|customer"
    r"|gene|protein|host|domain|url|email|address|page|paper|item)s?"
)


def among(nodes: pa.Array | None) -> Known:
    return lambda ids: 0 if nodes is None else int(np.sum(look_up(nodes, among=ids) >= 0))


def settle_header_of_edges(table: Table) -> None:
    """An unfamiliar header would be an edge between two nodes that nothing else mentions."""
    if not table.guessed or table.headed or len(table) < 3 or len(table.own) < 2:
        return
    first = table.sample[0]
    below = [cell for row in table.sample[1:] for cell in row]
    if first[1] == str(len(table) - 1) and not any(first[2:]) and len(table) > 4:
        if first[0] == str(_count_nodes(table)):  # the counts of the nodes and the edges
            table.flip_header()
            table.names = [""] * len(table.names)
            table.headed = False
        return
    shapes = {*map(_shape, below)}
    if any(is_number(cell) or "/" in cell or _shape(cell) in shapes for cell in first[:2]):
        return
    columns = (table.cells(at)[1:] for at in table.own[:2])
    if any((positions(cells, among=texts(first[:2])) >= 0).any() for cells in columns):
        return
    if _stands_out(first[0], [row[0] for row in table.sample[1:]]):
        table.flip_header()
    elif _count_nodes(table) < len(table) + 2:  # Otherwise lone pairs are common.
        _doubt(table, f"{shown(first[0])} and {shown(first[1])} never recur")


def settle_header(table: Table, ids: int, known: Known, classes: int | None = None) -> None:
    """For a table with a row for each node, given its column of `ids`."""
    if not table.guessed or ids not in table.own:
        return
    column = Profile(table, ids)
    if table.headed:
        if column.name and known(texts([column.name])) and not column.holds(column.name):
            table.flip_header()
        return
    first, *below = table.cells(ids)[:200].to_pylist()
    if known(texts([first])) or is_number(first) or (below and not known(column.values)):
        return
    is_header = is_like_heading(first, below)
    if classes is not None:
        cells = table.cells(classes)
        own, *others = np.bincount(positions(cells, among=pc.unique(cells))).tolist()
        is_header = own == 1 and (is_header or 1 not in others)
        if own == 1 and not is_header and _shape(first) not in map(_shape, below):
            _doubt(table, f"{shown(first)} is no node, and its class never recurs")
    if is_header:
        table.flip_header()


def is_like_heading(first: str, below: list[str]) -> bool:
    return bool(re.fullmatch(_HEADING, first)) or _stands_out(first, below)


def _doubt(table: Table, reason: str) -> None:
    message = f"line {table.line(0)} may be a header, as {reason}"
    table.warn("doubtful-header", f"{message}; {table.options.header_flags}")


def _count_nodes(table: Table) -> int:
    chunks = [chunk for at in table.own[:2] for chunk in table.cells(at)[1:].chunks]
    return int(pc.count_distinct(pa.chunked_array(chunks)).as_py())


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _stands_out(first: str, below: list[str]) -> bool:
    """As a word does above codes or addresses."""
    coded = [bool(re.search(r"[\d@.]", cell)) for cell in (first, *below)]
    return len(below) > 1 and all(coded[1:]) and not coded[0]
