"""Guess every node's class from afar, then spread the guesses as if they were seeds.

The second round depends on the shape of a region, and little on where in it a seed lies.
"""

from functools import partial

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Mask
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import FAINT, centred, faint_log, inverse_scale, row_sums
from graphreg_cli.solvers.leaders import TIE

FIRST_ALPHA, SECOND_ALPHA = 0.99, 0.9
"""Influence travels about 1/(1-α) steps."""
CLOSE_SHARE = 0.9
"""The seeds are close if this share of the nodes that they reach is within two links of one."""
LEAST_VISITS = 1 / 3
"""Three steps from the seeds must also visit such a node this often, relative to the average. A
hub or a faint link puts every node within two links, but brings it next to nothing."""
LEAST_SHOWN = 0.6
"""A smaller share of the seeds, such as a learning curve shows, may lie far apart even so."""
GUESS_GAIN = 2


@once
def _shares(seeded: SeededGraph) -> Block:
    graph, backend = seeded.graph, seeded.backend
    are_close = graph.statistics.of("seeds are close", partial(_seeds_are_close, graph))
    if len(seeded.nodes) < LEAST_SHOWN * graph.problem.seeds.node_count:
        are_close = False
    # Halfway between the papers' Y and a random walk's, in which a hub counts for less.
    lift = graph.local_lift(
        _three_steps(graph, graph.times_degree(seeded.y, -0.75))
        if are_close
        else graph.spread(graph.times_degree(seeded.y, -0.25), FIRST_ALPHA)
    )
    far = graph.smoothed(backend.map_rows(lambda x: np.log(1 + x / FAINT), lift))
    # Around such a node, the lift of all the classes together is below about FAINT.
    too_far = seeded.connected & (backend.get(backend.map_rows(row_sums, far))[:, 0] < np.log(2))
    too_far[seeded.nodes] = False
    far = backend.map_rows(centred, far)
    squares = graph.component_means(backend.map_rows(lambda x: row_sums(x * x) / x.shape[1], far))
    guesses = seeded.beliefs(graph.times_by_component(far, inverse_scale(squares)), GUESS_GAIN)
    del lift, far
    if too_far.any():
        _give_nearest_class(graph, guesses, too_far)
    if are_close:
        return _three_steps(graph, guesses)
    # Guesses in a component with no seed say nothing, and would sway the solver's steps elsewhere.
    guesses = backend.map_rows(
        np.multiply, guesses, graph.column((1 - SECOND_ALPHA) * seeded.connected)
    )
    return graph.spread(graph.times_degree(guesses, 0.5), SECOND_ALPHA)


def _three_steps(graph: PreparedGraph, x: Block) -> Block:
    """The mean of what lies two and three steps away. A node's own guess would only echo."""
    return graph.smoothed(graph.neighbour_mean(x))


def _seeds_are_close(graph: PreparedGraph) -> bool:
    """If so, a few steps label as well as a solve or better, with a third of the products."""
    seeds = graph.problem.seeds
    if len(seeds) < sizes.SHORT_REACH_FROM_SEEDS_A_CLASS * len(seeds.names):
        return False
    marks = graph.backend.scatter(nodes := np.unique(seeds.nodes), np.ones((len(nodes), 1), "f"))
    two_steps = graph.smoothed(graph.times_degree(marks, -1))
    visits = graph.backend.get(graph.local_lift(graph.neighbour_mean(two_steps)))[:, 0]
    is_close = (graph.backend.get(two_steps)[:, 0] > 0) & (visits >= LEAST_VISITS)
    return bool(is_close.sum() >= CLOSE_SHARE * graph.problem.seeded(graph.components).sum())


def _give_nearest_class(graph: PreparedGraph, guesses: Block, too_far: Mask) -> None:
    """For the nodes beyond the propagation's range. A weak link counts as a long one."""
    from scipy.sparse.csgraph import dijkstra

    backend, nodes = graph.backend, np.flatnonzero(too_far)
    around = np.union1d(nodes, backend.rows("both", nodes).indices)
    lengths, inside = backend.rows("out", around)[:, around], too_far[around]
    lengths.data = 1 / np.maximum(lengths.data / lengths.data.max(), 1e-200)
    border = np.where(inside, -1, backend.gather(guesses, around).argmax(axis=1))
    distances = np.full((len(nodes), guesses.shape[1]), np.inf)
    for number in np.unique(border[~inside]):
        starts = np.flatnonzero(border == number)
        distances[:, number] = dijkstra(lengths, False, starts, min_only=True)[inside]
    nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + TIE)
    backend.assign(guesses, nodes, nearest / nearest.sum(axis=1, keepdims=True))


def _around(seeded: SeededGraph, name: str, scores: Block) -> Block:
    logarithms = seeded.backend.map_rows(faint_log, scores)
    return seeded.standardised(name, seeded.graph.neighbour_mean(logarithms))


REGION = Channel(
    "region",
    "the classes that fill the wider region around a node",
    lambda seeded: _around(seeded, "region", _shares(seeded)),
    serves=Classes,
    family="region",
)
REGION_LIFT = Channel(
    "region_lift",
    "the classes that are commoner in that region than elsewhere",
    lambda seeded: _around(seeded, "region_lift", seeded.graph.local_lift(_shares(seeded))),
    serves=Classes,
    family="region",
)
