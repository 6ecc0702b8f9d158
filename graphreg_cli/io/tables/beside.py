"""Columns that a table keeps beside its own: a frame's index, and the keys in a part's path.

Either may hold the ids, or only say how the rows were numbered or filed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from graphreg_cli.io.tables.table import Table

Cells = Mapping[int, Sequence[str]]
"""Some cells of each of these columns."""


def place_beside(table: Table, beside: Cells) -> None:
    """Settle which of these columns are used unasked, and whether before the table's own."""
    cells = {at: [row[at] for row in table.sample] for at in range(table.width) if at not in beside}
    own = [*cells]
    filled = [at for at in own if any(cells[at]) or table.names[at]]
    if table.sample and len(filled) < table.options.least_width:
        own = filled  # text is padded to the width that it should have
    ids = {at: cells[at] for at in own if _may_be_ids(table, at, cells[at])}
    if not ids and len(own) > 1 and not table.index[1:]:
        ids = {at: cells[at] for at in own[:2]}  # such as 0704.0001
    telling = [at for at in beside if at not in table.index or says_more_than_order(table, at)]
    if table.options.role == "edges":
        needed = [at for at in beside if len(ids) < 2 and not counts_rows(beside[at])]
        usable = beside if table.index[1:] else [*telling, *needed]
        first = _ends(table, {at: beside[at] for at in beside if at in usable}, ids)
        last = [at for at in beside if _is_called(table, [at], "weight", "direction")]
    else:
        first, last = [at for at in table.index if _holds_ids(table, at, own, ids)], telling
    table.beside, table.order = tuple(beside), list(dict.fromkeys([*first, *own, *last]))


def _ends(table: Table, beside: Cells, ids: Cells) -> list[int]:
    """The ends of edges that the table's own columns, the `ids`, do not hold."""
    named = [_is_called(table, ids, role) for role in ("source", "target")]
    if all(named):
        return []
    one, other = ({*cells} for cells in [*ids.values(), (), ()][:2])
    shared, levels = len(one & other), [at for at in table.index if table.names[at]]
    called = [at for at in beside if _is_called(table, [at], "source", "target")]
    grouped = levels[1:] and not any(
        counts_rows(beside[at]) or _are_dates(beside[at]) for at in levels
    )
    ends = [
        *(called if any(named) or not shared else ()),
        *(levels if grouped and not shared else ()),
        *(at for at, cells in beside.items() if _recurring(cells, one, len(other)) > shared),
        *(beside if len(ids) < 2 else ()),
    ]
    undated = [at for at in dict.fromkeys(ends) if not _are_dates(beside[at])]
    return undated[: max(2 - len(ids), 1, len(levels), len(called))]


def _holds_ids(table: Table, level: int, own: list[int], ids: Cells) -> bool:
    """Whether this level of the index says what the rows are about."""
    cells, least = [row[level] for row in table.sample], table.options.least_width
    if _is_called(table, own, "id"):
        return False
    if len(ids) < least and _is_called(table, own, "label"):
        return True  # a Series of classes has nothing else, however plain its index
    telling = says_more_than_order(table, level)
    if len(own) < least:
        return telling or not counts_rows(cells)
    numbering = counts_rows(cells, int(cells[:1] == ["1"])) and not has_id_name(table, level)
    return telling and not numbering and not _are_dates(cells)


def says_more_than_order(table: Table, level: int) -> bool:
    """An index of whole numbers with no name is what any frame has."""
    return table.names[level] not in ("", "index") or not holds_integers(table, level)


def holds_integers(table: Table, column: int) -> bool:
    return all(row[column].removeprefix("-").isdecimal() for row in table.sample)


def has_id_name(table: Table, column: int) -> bool:
    return bool(re.search(r"(^|[\W_])(?i:id|name)$|[a-z]I[dD]$", table.names[column]))


def counts_rows(cells: Sequence[str], start: int = 0) -> bool:
    return all(cell == str(row) for row, cell in enumerate(cells, start))


def _may_be_ids(table: Table, column: int, cells: Sequence[str]) -> bool:
    amount = r"-?[\d.]+" if _is_called(table, [column], "weight") else r"-?\d+\.\d+"
    return any(cells) and not any(re.fullmatch(amount, cell) for cell in cells)


def _recurring(cells: Sequence[str], among: set[str], variety: int) -> int:
    """Numbers of rows or batches meet ids by chance. Ids repeat, yet have more variety."""
    numbers_count = variety < len(set(cells)) < len(cells)
    return sum(numbers_count or not cell.isdecimal() for cell in among.intersection(cells))


def _are_dates(cells: Sequence[str]) -> bool:
    return all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in cells)


def _is_called(table: Table, columns: Iterable[int], *roles: str) -> bool:
    names = [table.names[at] for at in columns]
    return any(table.options.familiar_column(names, role) is not None for role in roles)
