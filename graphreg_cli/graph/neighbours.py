"""From points to a graph that links the near ones."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.arrays import Floats
from graphreg_cli.graph.similarity import Similarity
from graphreg_cli.graph.types import Graph
from graphreg_cli.journal import Journal


def similarity_graph(
    ids: pa.Array, points: Floats | csr_array, similarity: Similarity, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    """An undirected graph with a node for each row, and an account of how it was built."""
    from sklearn.neighbors import NearestNeighbors

    n = len(ids)
    k = n - 1 if similarity.neighbors == "all" else min(similarity.neighbors, n - 1)
    search = NearestNeighbors(n_neighbors=k, metric=similarity.metric).fit(points)
    distance, index = search.kneighbors()
    if similarity.lambda_ is None:
        weight = np.exp(-4 * (distance / np.maximum(distance[:, -1:], 1e-300)) ** 2)
    else:
        weight = np.exp(-similarity.lambda_ * distance)
    w = csr_array((weight.ravel(), index.ravel(), np.arange(n + 1) * k), shape=(n, n))
    w = ((w + w.T) / 2).tocsr()
    w.sort_indices()
    return Graph(ids, w, directed=False), {"neighbors": similarity.neighbors}
