"""A table with a row of numbers for each node."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.convert import numbered_ids
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.beside import counts_rows, has_id_name, holds_integers
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions


@dataclass(frozen=True)
class Features:
    ids: pa.Array
    """Distinct, as `large_string`."""
    points: Any
    """A row a node, all finite: a NumPy array or a SciPy CSR array."""
    labels: Labels | None = None


def read_features(
    table: Table, id_column: str | None, label_column: str | None, ignored: tuple[str, ...]
) -> tuple[Features, Reading]:
    label = table.find("label", label_column) if label_column else None
    left_out = [label, *(table.find("ignore", name) for name in ignored)]
    if id_column == "none":
        left_out += table.index
    table.load([at for at in range(table.width) if at == label or at not in left_out])
    if table.loaded_rows < 2:
        raise InputError("there are fewer than two rows of features", "give a row for each node")
    node = _id_column(table, id_column, left_out)
    used = [
        at
        for at in table.columns
        if at not in (node, label, *table.index) and not _is_spare(table, at)
    ]
    if not used:
        raise InputError("there is no column of features", "check --delimiter and --id-column")
    remedy = (
        "correct it, or leave the column out with --ignore-column, --id-column or --label-column"
    )
    first = Looks.of(table, used[0])
    if node and used[0] == 0 and first.integers[:20] in ([*range(20)], [*range(1, 21)]):
        message = f"column {shown(table.name(0))} was read as a feature, but numbers the rows"
        table.warn("doubtful-column", f"{message}; --ignore-column leaves it out")
    points = np.ascontiguousarray(table.numbers(used, "feature", remedy).T)
    ids = _distinct_ids(table, node)
    if folded(last := ids[-1].as_py()) in ("total", "grandtotal", "sum"):
        message = f"line {table.line(len(ids) - 1)} was read as a node called {shown(last)}"
        table.warn("doubtful-row", f"{message}; if it is a row of totals, remove it")
    labels = None
    if label is not None:
        labels = Labels(
            pa.chunked_array([ids]), table.classes(label), table.source.name, table.line
        )
    reading = replace(table.reading(id=node, label=label), features=len(used))
    return Features(ids, points, labels), reading


def _id_column(table: Table, given: str | None, left_out: list[int | None]) -> int | None:
    """None numbers the rows from 0."""
    if given == "none":
        return None
    found = table.find("id", given, left_out)
    if found is not None and found not in table.columns:
        raise InputError("the id column is ignored", "check --id-column and --ignore-column")
    if found is not None:
        return found
    index = next((at for at in table.index if at not in left_out), None)
    if index is None:
        return _likeliest_ids(table, left_out, None)
    if has_id_name(table, index) or not holds_integers(table, index):
        return index
    plain = not table.names[index] and counts_rows([row[index] for row in table.sample])
    found = _likeliest_ids(table, left_out, None if plain else index)
    return found if found is not None and (plain or _are_distinct(table.cells(found))) else index


def _likeliest_ids(table: Table, left_out: list[int | None], index: int | None) -> int | None:
    free = [at for at in table.columns if at not in (*left_out, *table.index)]
    if len(free) < 2:
        return index
    if table.header:
        for at in free:
            if re.search(
                r"(^|[\W_])(?i:id|index|name)$|[a-z]I[dD]$|^Unnamed: 0$", table.header[at]
            ):
                return at
    first, cells = free[0], table.cells(free[0])
    words = [at for at in free if all(row[at] and not is_number(row[at]) for row in table.sample)]
    if 2 * sum(not is_number(row[first]) for row in table.sample) > len(table.sample):
        words.insert(0, first)
    for at in words:
        if at == first or _are_distinct(table.cells(at)):
            return at if any(row[at] for row in table.sample) else None
    unnamed = [at for at in free if table.header and not table.header[at] and table.sample[0][at]]
    if unnamed or index is not None:
        return [*unnamed, index][0]
    if not (pc.all(pc.ascii_is_decimal(cells)).as_py() and _are_distinct(cells)):
        return None
    # Distinct whole numbers come first. Under a name they are a measurement, but may not be.
    taken = table.header is None
    counting = taken and cells[-1].as_py() in (str(len(cells) - 1), str(len(cells)))
    if not counting and (taken or len(cells) >= 20):
        name = shown(table.name(first))
        table.warn(
            "doubtful-column",
            f"column {name} holds distinct whole numbers and was read as"
            f" {'the ids' if taken else 'a feature'}; settle it with --id-column {name},"
            " or --id-column none to number the rows from 0",
        )
    return first if taken else None


def _is_spare(table: Table, at: int) -> bool:
    """Whether a column is no feature: a data frame's index, an empty margin, or the answers."""
    name = table.header[at] if table.header else ""
    if folded(name) in ("label", "class"):
        message = f"column {shown(name)} was not used as a feature"
        table.warn("doubtful-column", f"{message}; confirm with --label-column or --ignore-column")
        return True
    index = (
        at == 0 and table.header is not None and folded(name) in ("", "unnamed0") and name.isascii()
    )
    return index or (not name and not pc.max(pc.binary_length(table.cells(at))).as_py())


def _are_distinct(cells: pa.ChunkedArray) -> bool:
    return bool(pc.count_distinct(cells).as_py() == len(cells))


def _distinct_ids(table: Table, column: int | None) -> pa.Array:
    if column is None:
        ids = table.row_names() or numbered_ids(table.loaded_rows)
    else:
        ids = pa.concat_arrays(table.ids(column, "id").cast(pa.large_string()).chunks)
    first = positions(ids, among=ids)
    repeats = first != np.arange(len(ids))
    if repeats.any():
        row = int(repeats.argmax())
        cause = f"the id {shown(ids[row].as_py())} is also on line {table.line(int(first[row]))}"
        raise table.error(
            repeats,
            cause,
            "give each node one row, or give another --id-column (none numbers the rows)",
        )
    return ids
