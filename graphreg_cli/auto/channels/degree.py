"""How close a node's degrees are to the mean of each class's seeds, with a heavy tail."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph, has_real_edges
from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.auto.rowwise import (
    FAINT,
    faint_log,
    row_sums,
)
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.dataset import local
from graphreg_cli.runtime.arrays import Floats


@once
def degree_traits(graph: PreparedGraph) -> Block:
    """How well linked each node is, and its neighbours are, as standard scores of logarithms."""
    sizes = [*map(graph.link_counts, graph.sides), *map(graph.degrees, graph.sides)]
    if len(graph.dataset.says) > 1:  # even a relation that joins nodes at random may tell by this
        for relation in map(local, graph.dataset.relations.values()):
            w = relation.weights
            counts = np.diff(w.indptr), np.bincount(w.indices, minlength=w.shape[0])
            sizes += [side.astype(float) for side in counts[: 1 + relation.directed]]
    own = graph.backend.put(np.log1p(np.column_stack(sizes)), graph.dtype)
    around = graph.neighbour_mean(graph.column(np.log1p(graph.total_links)))
    return graph.standard_scores(graph.backend.map_rows(lambda *x: np.hstack(x), own, around))


def _scores(seeded: SeededGraph) -> Block:
    traits = degree_traits(seeded.graph)
    means = seeded.class_sums(traits) / np.maximum(seeded.seeds.counts, 1)[:, None]
    means = means.astype(traits.dtype)

    def closeness(x: Floats) -> Floats:
        squared = row_sums(x * x) - x @ (2 * means.T) + row_sums(means * means).T
        return -faint_log(np.maximum(squared, 0) / x.shape[1], 10 * FAINT)

    return seeded.standardised(traits, closeness)


DEGREE = Channel(
    "degree",
    "how many links a node has",
    _scores,
    has_real_edges,
    "degree",
    needs_typical_seeds=True,
)
DEGREES = Channel(
    "degrees",
    "how many links it and its neighbours have",
    lambda seeded: degree_traits(seeded.graph),
)
