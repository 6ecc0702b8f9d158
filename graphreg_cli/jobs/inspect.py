"""What a graph holds, and how well its seeds cover it."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Seeds
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.options.jobs import InspectOptions
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.quality import classes_by_node


def inspect(loaded: Loaded, options: InspectOptions, journal: Journal) -> dict[str, Any]:
    """The facts, under the keys that `inspect --json` prints."""
    dataset, values = loaded.dataset, loaded.target.seeds.values
    seeds = loaded.target.graded().seeds if loaded.target.seeds else loaded.target.seeds
    with journal.stage("inspect"):
        graph = dataset.graph
        leaving, entering = _degrees(graph)[:, graph.via :]
        degrees = {"out": leaving, "in": entering} if graph.directed else {"both": leaving}
        _, component = connected_components(graph.weights, connection="weak")
        sizes = graph.group_sizes(component)
        labels = None
        if seeds:
            labels = {
                "seeds": seeds.node_count,
                "by_class": dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
                "coverage": np.isin(component[graph.via :], component[seeds.nodes]).mean(),
            } | _agreement(graph, seeds)
            labels |= {} if values is None else {"numbers": _spread(values)}
        return dataset.as_summary() | {
            "weights": _spread(graph.weights.data),
            "degrees": {kind: _spread(values) for kind, values in degrees.items()},
            "isolated": int(np.sum(leaving + entering == 0)),
            "components": {"count": len(sizes[sizes > 0]), "largest": int(sizes.max())},
            "reciprocity": _reciprocity(graph) if graph.directed else None,
            "labels": labels,
            "relations": [_relation(name, r, seeds) for name, r in dataset.relations.items()],
        }


def _degrees(graph: Graph) -> Ints:
    """Two rows: the number of edges that leave each node, and the number that enter it."""
    w = graph.weights
    return np.array([np.diff(w.indptr), np.bincount(w.indices, minlength=graph.size)])


def _spread(values: Floats | Ints) -> dict[str, float] | None:
    if not len(values):
        return None
    # The lower median is one of the values, so it cannot overflow as a mean of two might.
    low, median, high = np.quantile(values, [0, 0.5, 1], method="lower").tolist()
    return {"min": low, "median": median, "max": high}


def _reciprocity(graph: Graph) -> float | None:
    """The share of edges that also run the other way. Edges to other kinds of node always do."""
    links = graph.weights.astype(bool)[graph.via :, graph.via :]
    return links.multiply(links.T).nnz / links.nnz if links.nnz else None


def _relation(name: str, graph: Graph, seeds: Seeds) -> dict[str, Any]:
    """`nodes` counts the linked nodes that get a row, and `kinds` those of each other kind."""
    boundaries = np.cumsum([*graph.kinds.values()], dtype=int)
    *others, own = (int(part.sum()) for part in np.split(_degrees(graph).any(axis=0), boundaries))
    return {
        "name": name,
        "edges": graph.edges,
        "directed": graph.directed,
        "nodes": own,
        "kinds": {kind: count for kind, count in zip(graph.kinds, others, strict=True) if count},
        "weights": _spread(graph.weights.data),
    } | (_agreement(graph, seeds) if seeds else {"linked_pairs": 0, "agreement": None})


def _agreement(graph: Graph, seeds: Seeds) -> dict[str, Any]:
    """How many links join two seeds, and the share of those whose ends have a class in common.

    A link is an edge, or a path through one node of another kind.
    """
    nodes, classes = classes_by_node(seeds)
    rows = graph.weights[nodes].astype(bool)
    sources, targets = rows[:, nodes].nonzero()
    alike = np.count_nonzero(classes[sources].multiply(classes[targets]).sum(axis=1))
    times = 1 if graph.directed else 2
    pairs = len(sources) // times
    agreeing = alike / times
    # A busy device joins too many pairs to list, so they are only counted. Two such seeds agree
    # by the chance that a class drawn from one is the class drawn from the other.
    through = rows[:, : graph.via].T.astype(int)
    shares = classes / classes.sum(axis=1)[:, None]
    pairs += (np.square(through.sum(axis=1)).sum() - through.nnz) // 2
    agreeing += ((through @ shares).power(2).sum() - (through @ shares.power(2)).sum()) / 2
    return {"linked_pairs": int(pairs), "agreement": agreeing / pairs if pairs else None}
