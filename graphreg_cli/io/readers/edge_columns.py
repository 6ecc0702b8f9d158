"""Which column is which, in a table with a row for each edge."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.io.readers.edge_ends import Ends, Given, find_ends
from graphreg_cli.io.readers.profiles import Profile, profiles, typed_name
from graphreg_cli.io.tables.headings import are_twins, folded, name_two_things, only_counts
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Ints, positions, texts

_DIRECTIONS = texts(["directed", "", "undirected", "mutual"])
_KIND_OF_EDGE = "relation|predicate|layer|(type|kind)$|^sign$"
_NO_WEIGHT = "time|date|year|id$|index|^ts$"


@dataclass(frozen=True)
class EdgeColumns:
    source: int
    target: int
    weight: int | None = None
    direction: int | None = None
    """Gephi's Type column."""

    @property
    def used(self) -> list[int]:
        return sorted({*vars(self).values()} - {None})


def given_ends(table: Table) -> Given:
    """The columns that the options name."""
    source, target = (
        table.find(role, given) if given else None
        for role, given in zip(("source", "target"), table.options.named, strict=False)
    )
    return source, target


def named_ends(table: Table, taken: Sequence[int] = ()) -> Ends | None:
    """If options and familiar names settle both. A `start` and an `end` are as often times."""
    source, target = given_ends(table)
    vague = [at for at, name in enumerate(table.names) if folded(name) in ("start", "end")]
    for unwanted in ([*taken, *vague, *table.keys], [*taken, *vague]):
        source = table.find("source", None, [*unwanted, target]) if source is None else source
        target = table.find("target", None, [*unwanted, source]) if target is None else target
    if source is None or target is None:
        return None
    # In `gene1,gene2,source`, the most familiar name is that of the evidence.
    names = table.names[source], table.names[target]
    return (source, target) if any(table.options.named[:2]) or are_twins(*names) else None


def wanted_columns(table: Table) -> Sequence[int]:
    """Where the names do not say which columns matter, the values of all must."""
    if (ends := named_ends(table)) is None:
        return range(len(table.names))
    weight = table.find("weight", table.options.named[2], ends)
    return EdgeColumns(*ends, weight, table.find("direction")).used


def edge_columns(
    table: Table,
    inputs: Inputs,
    seeds: pa.Array | None,
    taken: Sequence[int] = (),
    ends: Ends | None = None,
) -> EdgeColumns:
    """Those that are `taken` have another use, and the `ends` may be known already."""
    option = table.options.named[2]
    if (ends := ends or named_ends(table, taken)) is None:
        free = profiles(table, [*taken, table.find("weight", option) if option else None], True)
        free = [column for column in free if not column.counts_rows]
        beyond = {*given_ends(table)} - {c.at for c in free}
        free += [Profile(table, at) for at in beyond if at is not None]
        ends = find_ends(free, given_ends(table), seeds)
    elif min(ends) > 0 and not any(table.options.named[:2]):
        _doubt_names(*(Profile(table, at, True) for at in ends))
    direction = table.find("direction", None, [*taken, *ends])
    if direction is not None and np.mean(directions(table, direction) < 0) >= 0.5:
        direction = None
    unweighted = inputs.unweighted or (inputs.has_events and not option)
    weight = None if unweighted else table.find("weight", option, [*taken, *ends])
    if weight is None and not unweighted:
        weight = _unnamed_weights(table, ends, [*taken, direction])
    elif weight is not None and not (option or "weight" in folded(table.names[weight])):
        weight = None if _is_words(Profile(table, weight, True)) else weight  # a `value` in words
    return EdgeColumns(*ends, weight, None if inputs.has_events else direction)


def _doubt_names(source: Profile, target: Profile) -> None:
    """After other columns, `from` and `to` may be dates, and a last `source` a database."""
    is_late = source.at > target.at and source.is_category([target])
    if (is_late and not source.shared_with(target)) or all(
        folded(c.name) in ("from", "to") and c.kind == "date" for c in (source, target)
    ):
        message = f"the columns {source} and {target} may not be the ends of the edges"
        remedy = "name the ends with --source-column and --target-column"
        source.table.warn("doubtful-column", f"{message}; {remedy}")


def _is_words(column: Profile) -> bool:
    return column.kind in ("text", "date", "empty") and not any(map(is_number, column.examples))


def _unnamed_weights(table: Table, ends: Ends, taken: list[int | None]) -> int | None:
    """The numbers that follow the ends. Under a header, they must be the only other column."""
    others = [
        c
        for c in profiles(table, [*taken, *ends], True)
        if not (c.is_margin or c.is_index) and c.examples
    ]
    unnamed = not table.headed or only_counts(table.names)
    if not others or (others[1:] and not unnamed) or named_ends(table):
        return None
    column = others[0]
    name = typed_name(table, others[0].at)
    if any("{'weight':" in cell for cell in column.examples):
        message = "weights inside {…} are not read: write them with write_weighted_edgelist"
        table.warn("doubtful-weights", f"{message}, or add --unweighted")
    is_before = any(column.at < at for at in ends if at in table.own)
    if _is_words(column) or is_before or re.search(_NO_WEIGHT, folded(column.name)):
        return None
    if column.is_datelike:
        table.hint(f"column {name} was not read as weights; --weight-column {name} reads it so")
        return None
    if not unnamed and {*column.examples} == {"0", "1"}:
        message = f"column {column} may be a flag, and as a weight its 0 would remove the edge"
        table.warn("doubtful-weights", f"{message}; add --unweighted, or --weight-column {name}")
    elif not unnamed:
        table.hint(f"column {name} was read as weights; --unweighted ignores it")
    return column.at


def directions(table: Table, column: int) -> Ints:
    """From 2 up an edge is undirected, and -1 is for any other word."""
    return positions(pc.ascii_lower(table.cells(column)), among=_DIRECTIONS)


def hint_at_options(table: Table, columns: EdgeColumns, taken: Collection[int]) -> None:
    """What an option might make of a table that is sound as it stands."""
    one, other = (Profile(table, at, True) for at in (columns.source, columns.target))
    are_things = name_two_things(one.name, other.name) and not {one.at, other.at} & {*taken}
    if are_things and one.kind == other.kind == "integer" and one.shared_with(other):
        table.hint(
            f"some numbers are in both {one.name} and {other.name}, and each is one node; if the"
            " columns hold different things, name the one that needs no label:"
            f" --via {typed_name(table, other.at)}"
        )
    for at in (at for at in table.own[:30] if at not in (*columns.used, *taken)):
        column = Profile(table, at, True)
        name = typed_name(table, at)
        is_few = at in table.columns and column.kind == "text" and column.is_category(())
        if (is_few and len(column.values) > 1) or re.search(_KIND_OF_EDGE, folded(column.name)):
            remedy = f"if it holds kinds of edge, add --relation-column {name}"
            table.hint(f"column {name} was ignored; {remedy}")
            break
