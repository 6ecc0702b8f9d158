"""A graph as an edge list that reads back as the same graph."""

import numpy as np
import pyarrow as pa

from graphreg_cli.data.dataset import local
from graphreg_cli.data.graph import Graph
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.options.jobs import GraphOptions
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal


def graph(loaded: Loaded, options: GraphOptions, journal: Journal) -> TableAnswer:
    built = local(loaded.dataset.graph)
    kind = "directed" if built.directed else "undirected"
    recap = f"Wrote {built.size:,} nodes and {built.edges:,} {kind} edges"
    return TableAnswer(edge_table(built, options.keep_order), recap, all_digits=True)


def edge_table(graph: Graph, keep_order: bool = False) -> pa.Table:
    """An isolated node stands as a loop of weight 0, which adds the node and no edge.

    Edges are sorted by their later node, so each node first appears in its turn if it is linked to
    an earlier one, or to the next. `keep_order` gives a loop to every other node too.
    """
    edges = graph.weights.tocoo()
    once = slice(None) if graph.directed else edges.row < edges.col
    sources, targets, weights = edges.row[once], edges.col[once], edges.data[once]
    introduced = np.zeros(graph.size, bool)
    introduced[np.maximum(sources, targets)] = True
    introduced[sources[targets == sources + 1] if keep_order else np.minimum(sources, targets)] = (
        True
    )
    loops = np.flatnonzero(~introduced)
    sources, targets = np.r_[sources, loops], np.r_[targets, loops]
    weights = np.r_[weights, np.zeros(len(loops))]
    turn = np.maximum(sources, targets) * graph.size - np.minimum(sources, targets)
    order = np.argsort(turn, kind="stable")
    kind = texts(["directed" if graph.directed else "undirected"])
    columns = {
        "source": graph.ids.take(to_arrow(sources[order])),
        "target": graph.ids.take(to_arrow(targets[order])),
        "weight": to_arrow(weights[order]),
        "type": pa.DictionaryArray.from_arrays(to_arrow(np.zeros(len(order), np.int8)), kind),
    }
    return pa.table(columns)
