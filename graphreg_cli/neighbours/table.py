"""The graph of a table that came without edges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph
from graphreg_cli.encoding.table import encoded
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import to_arrow
from graphreg_cli.runtime.journal import Journal


def table_graph(
    ids: pa.Array,
    attributes: Attributes,
    similarity: Similarity,
    journal: Journal,
    scaled: bool = False,
) -> tuple[Graph, dict[str, Any]]:
    """Among the nodes with these ids. Numbers alone are taken as they stand, unless `scaled`."""
    points = (
        attributes.points()
        if attributes.is_numeric and not scaled
        else encoded(attributes).points()
    )
    nodes = attributes.nodes
    graph, account = similarity_graph(ids.take(to_arrow(nodes)), points, similarity, journal)
    if not np.array_equal(nodes, np.arange(len(ids))):
        w = graph.weights.tocoo()
        of_node = np.full(len(ids), -1)
        of_node[nodes] = graph.points
        weights = csr_array((w.data, (nodes[w.row], nodes[w.col])), (len(ids), len(ids)))
        graph = replace(graph, ids=ids, weights=weights, points=of_node)
    return graph, account
