"""Match a table's rows to a graph's nodes. Ids match as text, exactly."""

import numpy as np
import pyarrow as pa

from graphreg_cli.data.graph import Relation
from graphreg_cli.data.spelling import respelt_pairs
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.journal import Journal


def join_rows(graph: Relation, ids: pa.Array, name: str, journal: Journal) -> tuple[Relation, Ints]:
    """The graph, with a node added for each row that it lacked, and each row's node."""
    nodes, rowless = graph.find(ids), np.ones(graph.size, bool)
    missing = nodes < 0
    if not missing.any():
        return graph, nodes
    new = ids.filter(to_arrow(missing))
    rowless[nodes[~missing]] = rowless[: graph.via] = False
    if rowless.any():
        # Each side has ids that the other lacks, which may be the same ids spelt in two ways.
        matched, unmatched = len(ids) - len(new), (new, graph.ids.filter(to_arrow(rowless)))
        alike = len((pairs := respelt_pairs(*unmatched))[0])
        row, node = (shown(side[0].as_py()) for side in (pairs if alike else unmatched))
        example = f"the table has {row} and the graph {node}"
        remedy = "spell the ids one way" + ("" if alike else ", or name the --id-column")
        if not matched:
            raise InputError(f"no row's id is a node of the graph: {example}", remedy)
        if alike:
            message = f"{alike:,} ids look like a node's, but were kept apart"
            journal.warn("lookalike-ids", f"{name}: {message}: {example}; {remedy}")
        elif 4 * matched < min(map(len, unmatched)):
            message = f"only {matched:,} of the {len(ids):,} ids are nodes"
            journal.warn("doubtful-column", f"{name}: {message}: {example}; {remedy}")
    nodes[missing] = graph.size + np.arange(len(new))
    return graph.with_isolated(new), nodes
