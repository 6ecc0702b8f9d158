"""Which columns are linked, in a table where some hold other kinds of node.

Each such column is linked to the table's own ids, or to the first of them if it has none.
"""

import re
from collections.abc import Sequence
from itertools import combinations

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.edge_ends import ID_NAME, Ends, may_be_ids
from graphreg_cli.io.readers.headings import name_a_pair
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table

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
    if not fit:
        return []
    fit.sort(
        key=lambda at: (
            _is_index(table, at) and looks[at].distinct,
            looks[at].few and not looks[at].grouped,
        )
    )
    chosen, *others = fit
    is_id = bool(re.search(ID_NAME, table.names[chosen]))
    for at in others:
        seen = looks[at]
        rival = at < max(via) or (looks[chosen].distinct and may_be_ids(seen))
        if (
            rival
            and not (seen.few or _is_index(table, at))
            and is_id <= may_be_ids(seen)
            and (not is_id or re.search(ID_NAME, seen.name))
        ):
            name, other_name = shown(table.name(chosen)), shown(table.name(at))
            table.warn(
                "doubtful-column",
                f"column {name} was read as the nodes, and {other_name} was left out;"
                f" --source-column confirms or changes that, and --source-column {name}"
                f" --target-column {other_name} reads edges between the two as well",
            )
            break
    return [chosen]


def _is_index(table: Table, at: int) -> bool:
    return bool(table.header) and folded(table.names[at]) in ("", "id", "index", "unnamed0")
