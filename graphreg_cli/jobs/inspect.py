"""What a graph holds, and how well its seeds cover it."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.runtime.arrays import Ints


def describe(graph: Graph, seeds: Seeds | None) -> dict[str, Any]:
    w = graph.weights
    links = csr_array((np.ones(w.nnz, bool), w.indices, w.indptr), shape=w.shape)
    leaving, entering = np.diff(w.indptr), np.bincount(w.indices, minlength=graph.size)
    degrees = {"out": leaving, "in": entering} if graph.directed else {"both": leaving}
    count, component = connected_components(w, connection="weak")
    sizes = np.bincount(component)
    return {
        **graph.as_summary(),
        "weights": _spread(w.data) if w.nnz else None,
        "degrees": {kind: _spread(values) for kind, values in degrees.items()},
        "isolated": int(np.sum(leaving + entering == 0)),
        "components": {"count": int(count), "largest": int(sizes.max())},
        "reciprocity": links.multiply(links.T).nnz / w.nnz if graph.directed and w.nnz else None,
        "labels": None
        if seeds is None
        else _describe_seeds(links, graph.directed, seeds, component),
    }


def _spread(values: Any) -> dict[str, float]:
    # The lower median is one of the values, so it cannot overflow.
    low, middle, high = np.quantile(values, [0, 0.5, 1], method="lower").tolist()
    return {"min": low, "median": middle, "max": high}


def _describe_seeds(
    links: csr_array, directed: bool, seeds: Seeds, component: Ints
) -> dict[str, Any]:
    nodes, row = np.unique(seeds.nodes, return_inverse=True)
    shape = len(nodes), len(seeds.names)
    classes = csr_array((np.ones(len(seeds)), (row, seeds.classes)), shape=shape)
    sources, targets = links[nodes][:, nodes].nonzero()
    agreeing = np.count_nonzero(classes[sources].multiply(classes[targets]).sum(axis=1))
    return {
        "seeds": len(nodes),
        "by_class": dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
        "coverage": float(np.isin(component, component[nodes]).mean()),
        "linked_pairs": len(sources) if directed else len(sources) // 2,
        "agreement": agreeing / len(sources) if len(sources) else None,
    }
