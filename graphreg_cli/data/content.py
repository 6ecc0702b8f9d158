"""Some rows of the table of attributes, as text for a person to read."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.errors import clipped, escaped
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow

MOST_COLUMNS = 30
LONGEST_CELL = 2000
SHOWN_NUMBERS = 4


def content(attributes: Attributes, nodes: Ints, taken: Collection[str]) -> dict[str, pa.Array]:
    """The nodes' cells, in columns that are renamed if their names are `taken`."""
    # If some columns must go, the numbers go first, since words tell a reader more.
    is_numeric = [column.kind in ("number", "vector") for column in attributes.columns]
    kept = np.argsort(is_numeric, kind="stable")
    rows = attributes.rows_of(nodes)
    names = {*map(str.casefold, taken)}
    columns = {}
    for column in (attributes.columns[at] for at in np.sort(kept[:MOST_COLUMNS])):
        name, *cells = map(_one_line, [column.name, *_cells(column, rows)])
        while name.casefold() in names:
            name = f"table_{name}"
        names.add(name.casefold())
        columns[name] = texts(cells)
    return columns


def _cells(column: Column, rows: Ints) -> list[str]:
    """A cell is empty if its value is missing, or if its row is -1."""
    if column.kind == "vector":
        cells = [_first_numbers(column.values[[row]]) for row in rows]
    elif isinstance(column.values, np.ndarray):
        cells = ["" if np.isnan(x) else _as_text(x, column.kind) for x in column.values[rows]]
    else:
        cells = column.values.take(to_arrow(rows.clip(0))).to_pylist()
    return [cell if cell and row >= 0 else "" for cell, row in zip(cells, rows, strict=True)]


def _first_numbers(row: Floats | csr_array) -> str:
    """Enough of a vector to tell it from another: the first places that are not zero."""
    numbers = np.nan_to_num(row if isinstance(row, np.ndarray) else row.toarray())[0]
    return ", ".join(f"[{at}] {numbers[at]:.4g}" for at in np.flatnonzero(numbers)[:SHOWN_NUMBERS])


def _as_text(value: float, kind: str) -> str:
    if kind == "date":
        moment = np.datetime64(round(value * 86_400), "s")
        return str(moment).removesuffix("T00:00:00").replace("T", " ")
    return str(bool(value)) if kind == "boolean" else str(value).removesuffix(".0")


def _one_line(cell: str) -> str:
    return clipped(escaped(" ".join(cell.split())), LONGEST_CELL)
