"""Evidence from how many links a node and its neighbours have."""

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph, needs_edges
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Members
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import FAINT, faint_log, row_sums


@once
def degree_traits(graph: PreparedGraph) -> Block:
    """How well linked each node is, and its neighbours are, as standard scores of logarithms."""
    sizes = [*map(graph.link_counts, graph.sides), *map(graph.degrees, graph.sides)]
    if (
        len(graph.dataset.relations) > 1
    ):  # even a relation that joins nodes at random may tell by this
        for relation in graph.dataset.relations.values():
            sizes += [side.astype(float) for side in relation.link_counts]
    own = graph.backend.put(np.log1p(np.column_stack(sizes)), graph.dtype)
    around = graph.neighbour_mean(graph.column(np.log1p(graph.total_links)))
    both = graph.backend.map_rows(lambda *x: np.hstack(x), own, around)
    return graph.standard_scores(both, graph.statistics, "degrees")


def _scores(seeded: SeededGraph) -> Block:
    """How close a node's degrees are to the mean of each class's seeds, with a heavy tail."""
    traits = degree_traits(seeded.graph)
    means = seeded.class_sums(traits) / np.maximum(seeded.given.sum(axis=0), 1e-30)[:, None]
    means = means.astype(traits.dtype)

    def closeness(x: Floats) -> Floats:
        squared = row_sums(x * x) - x @ (2 * means.T) + row_sums(means * means).T
        return -faint_log(np.maximum(squared, 0) / x.shape[1], 10 * FAINT)

    return seeded.standardised("degree", traits, closeness)


def _log_degrees(graph: PreparedGraph) -> Block:
    return graph.column(np.log(np.maximum(graph.total_links, 0.5)))


DEGREE = Channel(
    "degree", "having about as many links as the seeds", _scores, needs_edges, family="degree"
)
POPULARITY = Channel(
    "popularity",
    "how many links a node has",
    lambda seeded: seeded.standardised("popularity", _log_degrees(seeded.graph)),
    needs_edges,
    Members,
    signed=True,
)
COMPANY = Channel(
    "company",
    "how many links a node's neighbours have",
    lambda seeded: seeded.standardised(
        "company", seeded.graph.neighbour_mean(_log_degrees(seeded.graph))
    ),
    needs_edges,
    Members,
    signed=True,
)
DEGREE_TRAITS = Channel(
    "degrees",
    "how many links it and its neighbours have",
    lambda seeded: degree_traits(seeded.graph),
)
