"""Which column says what each row is about: the one whose values name the nodes."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from graphreg_cli.data.ids import number_columns
from graphreg_cli.errors import shown
from graphreg_cli.io.readers.first_rows import Known
from graphreg_cli.io.readers.profiles import FEWEST_TO_JUDGE, Profile, profiles
from graphreg_cli.io.tables.headings import familiar, folded
from graphreg_cli.io.tables.table import Table


def called_ids(columns: list[Profile], headings: Collection[str] = ()) -> list[Profile]:
    """Those with a familiar name, and then those with a name that another file has for its ids."""
    first = familiar([c.name for c in columns], "id")
    shared = [c for c in columns if c.name and folded(c.name) in map(folded, headings)]
    return shared if first is None else [columns[first], *shared]


def agreeing_column(columns: list[Profile], known: Known, called: list[Profile]) -> Profile | None:
    """None if no column is `called` ids or names a node."""
    for column in called:
        if 2 * known(column.values) > len(column.values):
            doubt_counter(column, columns, known)
            return column
    counts = {c: known(c.values) for c in columns}
    agreeing = [c for c, count in counts.items() if 2 * count > max(counts.values())]
    worded = [c for c in agreeing if c.kind != "integer"]
    if called or worded or not agreeing:
        keys = [c for c in agreeing if c.is_called_id and c.is_unique]
        return next(iter([c for c in called if c in agreeing] or worded or keys or called), None)
    # Whole numbers name numbered nodes by chance, and those that count the rows most of all.
    first, *others = [c for c in agreeing if not c.is_margin] or agreeing
    for rival in (c for c in others if counts[c] >= counts[first]):
        if first.is_numbering and rival.is_called_id:
            return rival
        is_better = counts[rival] > counts[first] and not first.is_called_id
        if first.is_numbering or rival.is_called_id or is_better:
            doubt_ids(rival, f"in column {first}")
    return first


def doubt_counter(ids: Profile, columns: list[Profile], known: Known) -> None:
    """An `id` that counts from 1 may be the row's own, beside the numbers of the nodes."""
    if not ids.is_numbering or len(ids.table) < 2 * FEWEST_TO_JUDGE:
        return
    is_list = ids.table.options.role != "features"
    numbers = [c for c in columns if (is_list or c.is_called_id) and c.kind == "integer"]
    for rival in (c for c in numbers if c.is_unique and not (c.is_quantity or c.is_margin)):
        if not rival.values.equals(ids.values) and known(rival.values) >= known(ids.values):
            doubt_ids(rival, f"in column {ids}")


def doubt_ids(column: Profile, otherwise: str) -> None:
    option = f"--id-column {shown(column.table.name(column.at))}"
    message = f"the ids may be in column {column}, or {otherwise}; say which, as in {option}"
    column.table.warn("doubtful-column", message)


def first_ids(table: Table, given: str | None = None) -> int:
    """In a list of nodes that need not be in the graph."""
    found = table.find("id", given if table.has_column(given) else None)
    return profiles(table)[0].at if found is None else found


def distinct_ids(table: Table, column: int) -> pa.Array:
    ids, (numbers,) = number_columns([[table.ids(column, "id")]])
    if len(ids) < len(numbers):
        # Up to the first repeat, each id's number is its row.
        repeats = numbers != np.arange(len(numbers))
        first = int(numbers[repeats.argmax()])
        cause = f"the id {shown(ids[first].as_py())} is also on line {table.line(first)}"
        other = ", or give another --id-column (none numbers the rows)"
        remedy = "give each node one row" + other * (table.options.role == "features")
        raise table.error(repeats, cause, remedy)
    return ids
