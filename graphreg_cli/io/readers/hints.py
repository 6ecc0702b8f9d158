"""What an option might make of a table of edges that is sound as it stands."""

import re
import shlex
from collections.abc import Collection

import numpy as np

from graphreg_cli.errors import shown
from graphreg_cli.io.readers.edge_ends import Ends
from graphreg_cli.io.readers.headings import name_two_things
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions

_ROWS_COMPARED = 100_000
_COLUMNS_WEIGHED = 24
_KIND_OF_EDGE = re.compile("relation|predicate|layer|(type|kind)$|^sign$")


def hint_at_kinds(table: Table, ends: Ends) -> None:
    """Account 17 and device 17 have become one node. The ends must have been loaded."""
    one, other = (Looks.of(table, at) for at in ends)
    if one.integers and other.integers and name_two_things(one.name, other.name, table.options):
        sources, targets = (table.cells(at)[:_ROWS_COMPARED] for at in ends)
        if len(shared := np.flatnonzero(positions(targets, among=sources) >= 0)):
            number = targets[int(shared[0])].as_py()
            table.hint(
                f"{one.name} {number} and {other.name} {number} are one node; if the columns hold"
                f" different things, name the one that needs no label: --via {_typed(other.name)}"
            )


def hint_at_relations(table: Table, used: Collection[int]) -> None:
    """A column that was left out may tell friends from foes."""
    unused = [at for at in table.positions if at not in used][:_COLUMNS_WEIGHED]
    looks = {at: Looks.of(table, at) for at in unused}
    # In a table that is sorted by it, the first rows show one value only.
    named = [at for at in unused if _KIND_OF_EDGE.search(folded(looks[at].name))]
    few = [at for at in unused if looks[at].few and len(looks[at].values) > 1]
    for at in [at for at in named + few if looks[at].cells and not looks[at].dated][:1]:
        values = ", ".join(map(shown, sorted(looks[at].values)[:3]))
        table.hint(
            f"column {shown(table.name(at))} was ignored; if its values, such as {values}, are"
            f" kinds of edge, add --relation-column {_typed(table.name(at))}"
        )


def _typed(name: str) -> str:
    return shlex.quote(name[:200])
