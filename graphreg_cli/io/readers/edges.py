"""The rows of a table of edges, once its columns are known."""

from collections.abc import Collection

import numpy as np

from graphreg_cli.data.build import EdgeList
from graphreg_cli.data.convert import IF_SIGNED, with_directions
from graphreg_cli.io.readers.edge_columns import EdgeColumns, directions
from graphreg_cli.io.tables.table import Table, has_gaps, is_empty


def whole_rows(table: Table, columns: EdgeColumns, via: Collection[int] = ()) -> Table:
    """A row for each edge. One that lacks an end is skipped, unless that is a `via` column."""
    table = table.unnested(columns.source, columns.target)
    ends = [table.cells(at) for at in (columns.source, columns.target) if at not in via]
    if not any(map(has_gaps, ends)):
        return table
    gaps = np.any([*map(is_empty, ends)], axis=0)
    lines = [*map(table.line, np.flatnonzero(gaps).tolist())]
    # A row with too few cells is a slip, or the end of a file that was cut. It stays, as an error.
    gaps[gaps] = ~np.isin(lines, table.short) & ~gaps.all()
    if gaps.any():
        message = f"rows with an empty source or target were skipped ({gaps.sum():,} of them)"
        table.warn("missing-ends", f"{message}; the first is line {table.line(int(gaps.argmax()))}")
    return table.take(np.flatnonzero(~gaps))


def read_edges(
    table: Table, columns: EdgeColumns, signed: str | None, via: Collection[int] = ()
) -> EdgeList:
    """An edge for each row."""
    roles = {columns.source: "source", columns.target: "target"}
    source, target = (
        table.ids(at, "via node" if at in via else role) for at, role in roles.items()
    )
    ends = (source, target)
    weights = None
    if columns.weight is not None:
        weights = table.numbers(columns.weight, "weight", "correct it, or add --unweighted")
        if not signed and (negative := weights < 0).any():
            cause = f"the weight {weights[negative][0]:g} is negative"
            raise table.error(negative, cause, IF_SIGNED)
        weights = np.abs(weights) if signed == "size" else weights
    if columns.direction is None:
        return EdgeList(*ends, weights)
    if ((kinds := directions(table, columns.direction)) < 0).any():
        cause = f"the edge's {table.name(columns.direction)} is neither Directed nor Undirected"
        raise table.error(kinds < 0, cause, "correct it, or rename the column")
    return with_directions(EdgeList(*ends, weights), kinds >= 2)
