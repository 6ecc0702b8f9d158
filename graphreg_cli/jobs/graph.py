"""A graph as an edge list that reads back as the same graph."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from scipy.sparse import triu

from graphreg_cli.data.dataset import Dataset, local
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.options.jobs import GraphOptions
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal


def graph(loaded: Loaded, options: GraphOptions, journal: Journal) -> TableAnswer:
    built = loaded.dataset.graph
    kind = "directed" if built.directed else "undirected"
    recap = f"Wrote {built.row_count:,} nodes and {built.edges:,} {kind} edges"
    return TableAnswer(edge_table(loaded.dataset, options.keep_order), recap, all_digits=True)


def edge_table(dataset: Dataset, keep_order: bool = False) -> pa.Table:
    """An isolated node stands as a loop of weight 0, which adds the node and no edge.

    Edges are sorted by their later node, so each node first appears in its turn if it is linked to
    an earlier one, or to the next. `keep_order` gives a loop to every other node too.
    """
    graph, relations = dataset.graph, [*map(local, dataset.relations.values())]
    each = [(r.weights if r.directed else triu(r.weights, format="csr")).tocoo() for r in relations]
    sources, targets = np.concatenate([edges.coords for edges in each], axis=1)
    introduced = np.zeros(graph.size, bool)
    introduced[np.maximum(sources, targets)] = True
    introduced[sources[targets == sources + 1] if keep_order else np.minimum(sources, targets)] = (
        True
    )
    loops = np.flatnonzero(~introduced)
    sources, targets = np.r_[sources, loops], np.r_[targets, loops]
    weights = np.concatenate([*(edges.data for edges in each), np.zeros(len(loops))])
    which = np.repeat(np.r_[: len(each), 0], [*(e.nnz for e in each), len(loops)])
    turn = np.maximum(sources, targets) * graph.size - np.minimum(sources, targets)
    order, ids = np.argsort(turn, kind="stable"), graph.distinct_ids

    def by_relation(values: Iterable[str]) -> pa.Array:
        distinct = texts(values).dictionary_encode()
        return distinct.take(to_arrow(which[order]))

    columns = {
        "source": ids.take(to_arrow(sources[order])),
        "target": ids.take(to_arrow(targets[order])),
        "weight": to_arrow(weights[order]),
        "type": by_relation("directed" if r.directed else "undirected" for r in relations),
    }
    if len(relations) > 1:
        columns["relation"] = by_relation(dataset.relations)
    return pa.table(columns)
