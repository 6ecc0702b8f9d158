"""Write a graph as an edge list that reads back as the same graph."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from scipy.sparse import triu

from graphreg_cli.data.dataset import Dataset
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
    """The edges of every relation. A loop of weight 0 stands for a node, and adds no edge.

    The edges are sorted by their later end. So a reader meets the nodes in their present order,
    provided that each is linked to an earlier node or to the next one. With `keep_order`, every
    node that is not gets a loop. Without it, only isolated nodes do.
    """
    graph = dataset.graph
    relations = [*dataset.relations.values()]
    each = [(r.weights if r.directed else triu(r.weights)).tocoo() for r in relations]
    sources, targets = np.concatenate([edges.coords for edges in each], axis=1)
    needs_loop = np.ones(graph.size, bool)
    earlier = sources[targets == sources + 1] if keep_order else np.minimum(sources, targets)
    needs_loop[earlier] = needs_loop[np.maximum(sources, targets)] = False
    loops = np.flatnonzero(needs_loop)
    sources, targets = np.r_[sources, loops], np.r_[targets, loops]
    weights = np.concatenate([*(edges.data for edges in each), np.zeros(len(loops))])
    relation = np.repeat(np.r_[: len(each), 0], [*(e.nnz for e in each), len(loops)])
    key = np.maximum(sources, targets) * graph.size - np.minimum(sources, targets)
    order = np.argsort(key, kind="stable")
    ids = graph.distinct_ids

    def by_relation(values: Iterable[str]) -> pa.Array:
        return texts(values).dictionary_encode().take(to_arrow(relation[order]))

    columns = {
        "source": ids.take(to_arrow(sources[order])),
        "target": ids.take(to_arrow(targets[order])),
        "weight": to_arrow(weights[order]),
        "type": by_relation("directed" if r.directed else "undirected" for r in relations),
    }
    if len(relations) > 1:
        columns["relation"] = by_relation(dataset.relations)
    return pa.table(columns)
