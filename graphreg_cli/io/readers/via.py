"""Which columns are linked, in a table where some hold other kinds of node.

Each such column is linked to the table's own ids, or to the first of them if it has none.
"""

from collections.abc import Sequence
from itertools import permutations

import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.edge_columns import given_ends, named_ends
from graphreg_cli.io.readers.edge_ends import Ends, find_ends, narrowed, seed_holders
from graphreg_cli.io.readers.profiles import Profile, listed, profiles
from graphreg_cli.io.tables.headings import are_opposites, are_twins, folded
from graphreg_cli.io.tables.table import Table


def linked_columns(
    table: Table, via: Sequence[int], taken: Sequence[int], seeds: pa.Array | None
) -> list[Ends]:
    """An edge between two of the table's own nodes comes first, if its rows hold one."""
    given = [at for at in given_ends(table) if at is not None]
    own = [at for at in given if at not in via]
    if not own and len(given) < 2:
        weight = table.find("weight", table.options.named[2], [*taken, *given])
        fit = [
            c for c in profiles(table, [*taken, weight], True) if c.may_be_ids and not c.counts_rows
        ]
        own = [*(named_ends(table, taken) or _own_columns(fit, sorted(via), seeds))]
    if not own and len(via) < 2:
        cause = f"no column of ids stands beside {shown(table.name(via[0]))}"
        raise InputError(cause, "name it with --source-column")
    start = [*own, *given, min(via)][0]
    return [(start, end) for end in (*own[1:], *sorted(via)) if end != start]


def _own_columns(fit: list[Profile], via: list[int], seeds: pa.Array | None) -> Sequence[int]:
    if via[1:]:  # In `paper,term,count`, the two are linked to each other.
        fit = [c for c in fit if c.at < via[1] or c.is_called_id or c.kind == "text"]
        fit = [c for c in fit if not c.is_margin]
    varied = [c for c in fit if not c.is_category(fit)]
    candidates = [c for c in fit if c in varied or c.at < via[0]]
    pairs = [
        (a, b)
        for a, b in permutations(candidates, 2)
        if are_opposites(a.name, b.name) or (are_twins(a.name, b.name) and a.overlap(b))
    ]
    if twins := {column for pair in pairs for column in pair}:
        return find_ends([c for c in fit if c in twins], (None, None), seeds)
    holders = seed_holders(fit, seeds)
    called = [c for c in fit if c.is_called_id]

    def is_row_id(column: Profile) -> bool:
        is_vague = folded(column.name) == "id" or called[1:] != [] or column.at > via[-1]
        return column.is_margin or column.is_quantity or (column.is_unique and is_vague)

    fit = narrowed(fit, holders.__contains__)
    fit = narrowed(fit, varied.__contains__)
    fit = narrowed(fit, lambda c: not is_row_id(c))
    fit = narrowed(fit, lambda c: c.at < via[-1])
    if fit[1:]:
        fit[0].table.warn(
            "doubtful-column",
            f"it is not clear which of the columns {listed(fit)} holds the nodes; name it with"
            " --source-column, and add --target-column for edges between two of them",
        )
    return [c.at for c in fit[:1]]
