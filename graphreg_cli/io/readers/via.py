"""Which columns are linked, in a table where some hold other kinds of node.

Each such column is linked to the table's own ids, or to the first of them if it has none.
"""

import re
from collections.abc import Sequence
from itertools import combinations

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.edge_ends import ID_NAME, Ends, may_be_ids
from graphreg_cli.io.readers.headings import name_a_pair
from graphreg_cli.io.tables.looks import Looks, shape
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table, is_empty

_COLUMNS_WEIGHED = 24


def linked_columns(table: Table, via: Sequence[int], taken: Sequence[int]) -> list[Ends]:
    """An edge between two of the table's own nodes comes first, if its rows hold one."""
    source, target, weight = table.options.named
    named = [
        table.find(role, given) for role, given in (("source", source), ("target", target)) if given
    ]
    own = [at for at in named if at is not None and at not in via]
    weighing = table.find("weight", weight, [*via, *taken, *named])
    free = [at for at in table.positions if at not in (*via, *taken, weighing)]
    looks = {at: Looks.of(table, at) for at in free[:_COLUMNS_WEIGHED]}
    if len(via) > 1:  # in `paper,term,tfidf` the two are linked to each other
        looks = {at: seen for at, seen in looks.items() if at < sorted(via)[1] or may_be_ids(seen)}
    if not own and len(named) < 2:
        own = _own_columns(table, looks, via)
    if not own and len(via) < 2:
        cause = f"no column of ids stands beside {shown(table.name(via[0]))}"
        raise InputError(cause, "name it with --source-column")
    start = [*own, *(at for at in named if at is not None), min(via)][0]
    return [(start, end) for end in (*own[1:], *sorted(via)) if end != start]


def doubt_empty_cells(table: Table, source: int, via: int) -> None:
    """They are allowed, and so may hide a failed export, or a last line such as `(40 rows)`."""
    empty, last = is_empty(table.cells(via)), table.loaded_rows - 1
    if empty.all():
        message = f"column {shown(table.name(via))} is empty, so it links nothing"
        table.warn("doubtful-column", f"{message}; check the command that wrote it")
    elif empty[last] and (cell := table.cells(source)[last].as_py()):
        usual = {shape(row[source]) for row in table.sample[:last]}
        if len(usual) == 1 and shape(cell) not in usual and last > 2:
            message = f"line {table.line(last)} was read as the node {shown(cell)}"
            table.warn("doubtful-row", f"{message}; if it is a note, remove it")


def _own_columns(table: Table, looks: dict[int, Looks], via: Sequence[int]) -> list[int]:
    fit = [at for at, seen in looks.items() if seen.cells and not (seen.dated or seen.fractional)]
    if len(via) > 1 and table.header:
        fit = [at for at in fit if not (looks[at].counts_rows and _is_index(table, at))]
    for one, other in combinations(fit, 2):
        a, b = table.names[one], table.names[other]
        if name_a_pair(a, b, table.options) and not (
            looks[one].few and looks[other].few and min(via) < other
        ):
            return [other, one] if table.options.name_ends(b, a) else [one, other]
    # What follows the last of the other kinds is a detail of the row, unless it is called an id.
    ids = [at for at in fit if _is_called_id(looks[at]) and not looks[at].counts_rows]
    fit = [at for at in fit if at < max(via) or at in ids] or fit
    if not fit:
        return []

    def faults(at: int) -> tuple[bool, ...]:
        """The gravest first. Nodes that are listed in order also count the rows."""
        seen, index = looks[at], _is_index(table, at) and looks[at].distinct
        return _is_category(seen), index, not _is_called_id(seen), seen.counts_rows

    chosen, *others = sorted(fit, key=faults)
    for at in others[:1]:
        level = faults(at)[:3] == faults(chosen)[:3] or looks[chosen].counts_rows
        if level and not looks[at].few and (at < max(via) or may_be_ids(looks[at])):
            name, rival = shown(table.name(chosen)), shown(table.name(at))
            table.warn(
                "doubtful-column",
                f"column {name} was read as the nodes, and {rival} was left out;"
                f" --source-column confirms or changes that, and --source-column {name}"
                f" --target-column {rival} reads edges between the two as well",
            )
    return [chosen]


def _is_called_id(column: Looks) -> bool:
    return bool(re.search(ID_NAME, column.name))


def _is_category(column: Looks) -> bool:
    recur = 5 * len(column.values) <= min(len(column.cells), 100)
    return (column.few or recur) and not (column.grouped or _is_called_id(column))


def _is_index(table: Table, at: int) -> bool:
    return bool(table.header) and folded(table.names[at]) in ("", "id", "index", "unnamed0")
