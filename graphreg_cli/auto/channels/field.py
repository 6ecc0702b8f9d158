"""Evidence about a number: the seeds' own, spread over the graph, and a linear model's errors."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph, needs_edges
from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.channels.near import VOTE
from graphreg_cli.auto.learning import Projection, training_rows
from graphreg_cli.auto.prepared import Statistics
from graphreg_cli.auto.ridge import ridge
from graphreg_cli.auto.views import View, around, features, own
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.data.values import Values, grades
from graphreg_cli.runtime.arrays import Floats, inverse_root
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import softmax
from graphreg_cli.solvers.diffusion import Diffusion

FIELD_ALPHA, ERRORS_ALPHA = 0.999, 0.95
RIDGE = 0.5
VOTED_GRADES, VOTE_GAIN = 7, 1.5


def _harmonic(seeded: SeededGraph, given: Floats, alpha: float) -> Block:
    """The seeds keep the `given` rows, and each other node is α times its neighbours' mean."""
    graph, backend = seeded.graph, seeded.backend
    scale = inverse_root(backend.degrees("both"))
    scale[seeded.nodes] = 0
    held = backend.scatter(seeded.nodes, given.astype(graph.dtype))
    sources = graph.times_degree(graph.neighbour_mean(held), 0.5)
    backend.assign(sources, seeded.nodes, 0)
    among_free = backend.operator("both", scale, scale)
    diffusion = Diffusion(backend, among_free, alpha, graph.max_iter, graph.problem.solver)
    graph.record((solution := diffusion.solve(sources, graph.tol)).convergence)
    backend.combine(alpha, graph.times_degree(solution.x, -0.5), 1, held)
    return held


@once
def _linear(seeded: SeededGraph) -> Block:
    """On the degrees, and on the leading features of a node and of its neighbours."""
    graph, backend, (nodes, y) = seeded.graph, seeded.backend, seeded.examples
    views = (own, around)[: 2 * (graph.dataset.attributes is not None)]

    def projections() -> list[Projection | None]:
        return [rows.projection() if (rows := training_rows(seeded, v)) else None for v in views]

    used = [*zip(views, seeded.statistics.of("projections", projections), strict=True)]
    blocks = [features(graph, view) for view, project in used if project]
    projects = [project for _, project in used if project]

    def inputs(traits: Floats, *rows: Floats) -> Floats:
        return np.hstack([traits, *(project(x) for project, x in zip(projects, rows, strict=True))])

    blocks.insert(0, degree_traits(graph))
    coefficients, intercept = seeded.statistics.of(
        "linear", lambda: ridge(inputs(*(backend.gather(x, nodes) for x in blocks)), y, RIDGE)
    )
    return backend.map_rows(lambda *rows: inputs(*rows) @ coefficients + intercept, *blocks)


def linear_slopes(seeded: SeededGraph) -> Iterator[tuple[View, Floats]]:
    """That model's slope for each feature of each view."""
    graph, start = seeded.graph, degree_traits(seeded.graph).shape[1]
    for view, project in zip((own, around), seeded.statistics["projections"], strict=False):
        if project:
            slopes, stop = np.zeros(features(graph, view).shape[1]), start + len(project.features)
            slopes[project.features] = (
                project.weights * seeded.statistics["linear"][0][start:stop, 0]
            )
            yield view, slopes
            start = stop


def _errors(seeded: SeededGraph) -> Block:
    """After Jia and Benson (2020)."""
    errors = seeded.given - seeded.backend.gather(_linear(seeded), seeded.nodes)
    return _harmonic(seeded, errors, ERRORS_ALPHA)


def _by_vote(seeded: SeededGraph) -> Block:
    """A mean blurs the steps between communities, and a vote among grades keeps them."""
    graph, z = seeded.graph, seeded.given[:, 0]
    _, classes = np.unique(grades(z, VOTED_GRADES), return_inverse=True)
    seeds = Seeds(seeded.nodes, classes, ("",) * (classes.max() + 1))
    statistics = seeded.statistics.of("of grades", Statistics)
    graded = SeededGraph(graph, seeds, statistics=statistics, target=Classes(seeds))
    means = (np.bincount(classes, z) / seeds.counts)[:, None].astype(graph.dtype)
    return graph.backend.map_rows(lambda x: softmax(VOTE_GAIN * x) @ means, VOTE.scores(graded))


_channel = partial(Channel, serves=Values)
FIELD = _channel(
    "field",
    "a smooth field through the seeds' numbers",
    lambda seeded: _harmonic(seeded, seeded.given, FIELD_ALPHA),
    family="field",
)
LINEAR = _channel(
    "linear",
    "a node's degrees and attributes, and its neighbours'",
    _linear,
    needs_edges,
    family="linear",
)
ERRORS = _channel(
    "errors",
    "how far the seeds nearby lie from a linear model",
    _errors,
    needs_edges,
    family="linear",
)
GRADES = _channel(
    "grades", "the numbers that are commonest around a node", _by_vote, family="grades"
)
