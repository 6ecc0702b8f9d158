"""Match a table's rows to a graph's nodes. Ids match as text, exactly."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.spelling import doubt_respelt, respelt_pairs
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class Features:
    """A table as it was read, before its rows are matched to nodes."""

    ids: pa.Array
    """Distinct, as `large_string`."""
    columns: tuple[Column, ...]
    labels: Labels | None = None
    numbered: bool = False
    """Whether the ids only count the rows, since none were found."""


def join_rows(graph: Graph, ids: pa.Array, name: str, journal: Journal) -> tuple[Graph, Ints]:
    """The graph, with a node added for each row that it lacked, and each row's node."""
    nodes = graph.find(ids)
    rowless = np.ones(graph.size, bool)
    missing = nodes < 0
    if not missing.any():
        return graph, nodes
    new = ids.filter(to_arrow(missing))
    rowless[nodes[~missing]] = rowless[: graph.via] = False
    if rowless.any():
        # Each side has ids that the other lacks, which may be the same ids spelt in two ways.
        matched = len(ids) - len(new)
        unmatched = (new, graph.ids.filter(to_arrow(rowless)))
        pairs = respelt_pairs(*unmatched)
        row, node = (shown(side[0].as_py()) for side in (pairs if len(pairs[0]) else unmatched))
        example = f"the table has {row} and the graph {node}"
        remedy = "spell the ids one way" + ("" if len(pairs[0]) else ", or name the --id-column")
        if not matched:
            raise InputError(f"no row's id is a node of the graph: {example}", remedy)
        doubt_respelt(*unmatched, len(ids), name, journal)
        if 4 * matched < min(map(len, unmatched)):
            message = f"only {matched:,} of the {len(ids):,} ids are nodes"
            journal.warn("doubtful-column", f"{name}: {message}: {example}; {remedy}")
    nodes[missing] = graph.size + np.arange(len(new))
    return graph.with_isolated(new), nodes
