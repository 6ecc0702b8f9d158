"""The channels that judge a node by its links."""

from functools import partial

import numpy as np

from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.prepared import PreparedGraph, once
from graphreg_cli.auto.rowwise import row_sums
from graphreg_cli.backends.protocol import Block, Links, Operator
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.ranking.axes import COARSE, FINE, LARGE, NODES_PER_AXIS, axes, directions
from graphreg_cli.ranking.discriminant import discriminant
from graphreg_cli.ranking.trials import Channel, Trials
from graphreg_cli.runtime.arrays import Floats, inverse_root, ratio
from graphreg_cli.solvers.cg import conjugate_gradients

ALPHA = 0.9
FLOOR = 0.1
"""Under this share of the average, being still farther from the seeds says little."""
LINK_RIDGE = 20.0
"""As a multiple of a node's likeness to itself."""


@once
def _near(trials: Trials) -> Block:
    """The propagation's lift over chance, averaged around a node so that one link counts less."""
    graph = trials.graph
    spread = graph.spread(graph.times_degree(trials.y, -0.25), ALPHA)
    total = graph.column_sums(graph.times_degree(spread, 1))
    scale = ratio(graph.degrees("both").sum() / FLOOR, total).astype(graph.dtype)
    return graph.neighbour_mean(graph.backend.map_rows(lambda x: np.log1p(x * scale), spread))


@once
def _likeness(graph: PreparedGraph) -> Operator:
    """The cosines between nodes' lists of neighbours, in-links and out-links apart."""
    backend, scale = graph.backend, inverse_root(graph.total_links)
    ones = np.ones_like(scale)

    def through(side: Links, back: Links) -> tuple[float, Operator, Operator]:
        return (
            1,
            backend.operator(side, scale, ones, False),
            backend.operator(back, ones, scale, False),
        )

    return backend.sum_of_products([*map(through, graph.sides, graph.sides[::-1])])


def _links(trials: Trials) -> Block:
    """Ridge regression of the seeds against all other nodes, solved for its dual."""
    graph, backend, likeness = trials.graph, trials.backend, _likeness(trials.graph)
    linked = graph.total_links > 0
    b = backend.map_rows(np.subtract, trials.y, graph.column(linked / max(1, linked.sum())))

    def system(x: Block, out: Block | None = None) -> Block:
        return likeness(x, 1 / LINK_RIDGE, plus=x, out=out)

    dual = conjugate_gradients(backend, system, b, graph.tol, graph.max_iter, dtype=graph.dtype)
    graph.record(dual.convergence)
    return backend.map_rows(lambda b, r, x: b - r - x, b, dual.residual, dual.x)


def _community(count: int, trials: Trials) -> Block:
    x = trials.backend.map_rows(partial(directions, count=count), axes(trials.graph))
    return discriminant(trials, x)


def _has_axes(dataset: Dataset) -> bool:
    graph = dataset.graph
    return graph.edges > 0 and 4 * NODES_PER_AXIS <= graph.size <= LARGE


def _role(trials: Trials) -> Block:
    traits = degree_traits(trials.graph)
    means = trials.mean_of_seeds(traits).astype(traits.dtype)

    def closeness(x: Floats) -> Floats:
        squared = row_sums(x * x) - x @ (2 * means) + (means * means).sum(axis=0)
        return np.asarray(-np.log(np.maximum(squared, 0) / x.shape[1] + 0.3))

    return trials.backend.map_rows(closeness, traits)


def _degree(trials: Trials) -> Block:
    return trials.graph.column(np.log(np.maximum(trials.graph.total_links, 0.5)))


def _near_hub(trials: Trials) -> Block:
    """A hub dilutes what it has from seeds, so near them its many links may need making up for."""
    near, degree = trials.standardised(_near(trials)), trials.standardised(_degree(trials))
    return trials.backend.map_rows(lambda near, degree: np.tanh(near / 2) * degree, near, degree)


STRUCTURE = (
    Channel("near", "the seeds a few links away", _near, 0.65, lambda dataset: True),
    Channel("links", "the neighbours that it shares with seeds", _links, 1.1),
    Channel(
        "region", "the seeds in its part of the graph", partial(_community, COARSE), 0.35, _has_axes
    ),
    Channel("community", "the seeds in its community", partial(_community, FINE), 0.3, _has_axes),
    Channel("role", "having about as many links as the seeds", _role, 0.05),
    Channel("degree", "how many links it has", _degree, 0.2, either_way=True),
    Channel("near_hub", "being both near seeds and well linked", _near_hub, 0),
    Channel(
        "company",
        "how many links its neighbours have",
        lambda trials: trials.graph.neighbour_mean(_degree(trials)),
        0,
        either_way=True,
    ),
)
