"""Ridge regressions from each node's place in the spectral embedding, coarsely and finely."""

from functools import partial

from graphreg_cli.auto.axes import COARSE_AXES, MOST_AXES, axes, axis_count, directions
from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.ridge import ridge
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Members
from graphreg_cli.fitting.problem import Problem


def _scores(most: int, seeded: SeededGraph) -> Block:
    embedding, (nodes, y) = axes(seeded.graph), seeded.examples
    count = axis_count(seeded.graph, most)
    x = directions(seeded.backend.gather(embedding, nodes), count)
    found, _ = ridge(x, y, seeded.target.shrinkage)
    return seeded.standardised(f"{most} axes", embedding, lambda x: directions(x, count) @ found)


def _has_axes(problem: Problem) -> bool:
    return problem.dataset.has_edges and problem.graph.edges > 0


POSITION = Channel(
    "position",
    "the seeds in a node's part of the graph",
    partial(_scores, COARSE_AXES),
    _has_axes,
    Members,
)
COMMUNITY = Channel(
    "community", "the seeds in a node's community", partial(_scores, MOST_AXES), _has_axes, Members
)
