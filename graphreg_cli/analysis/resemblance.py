"""How far one node's label speaks for another's: by how alike they are in all that is known."""

from collections.abc import Iterator

import numpy as np

from graphreg_cli.analysis.audit import class_support
from graphreg_cli.auto.axes import COARSE_AXES, MOST_AXES, axes, directions
from graphreg_cli.auto.channels.degree import degree_traits
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.views import features, own, smoothed
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import NOISE, row_sums

DEGREES_WEIGHT = 0.5
"""Beside 1 for each other aspect."""


def resemblance(graph: PreparedGraph, fit: Fit | None, nodes: Ints, others: Ints) -> Floats:
    """A row for each of `nodes`, and a column for each of them and then of the `others`.

    It falls from 1 for twins to 0 for nodes as far apart as two random ones.
    """
    both = np.r_[nodes, others]
    count = len(nodes)
    parts = []
    for weight, rows in _aspects(graph, fit, both):
        rows = rows - rows[:count].mean(axis=0, dtype=float)
        parts.append(rows * np.sqrt(weight / (rows[:count].var(axis=0).sum() + NOISE)))
    x = np.hstack(parts)
    squares = row_sums(x * x)
    distances = np.maximum(squares[:count] + squares.T - 2 * x[:count] @ x.T, 0)
    alike: Floats = np.maximum(1 - np.sqrt(distances / (2 * squares[:count].mean() + NOISE)), 0)
    if not graph.dataset.attributes:  # then no label crosses to another component
        alike *= graph.components[nodes, None] == graph.components[both]
    return alike


def _aspects(graph: PreparedGraph, fit: Fit | None, nodes: Ints) -> Iterator[tuple[float, Floats]]:
    """Each has a weight, and a row a node."""
    dataset, gather = graph.dataset, graph.backend.gather
    if fit and fit.problem.seeds.values is not None:
        yield 1, fit.problem.target.logits(fit.scores[nodes])
    elif fit:
        yield 1, np.sqrt(class_support(fit, nodes))
    if graph.problem.graph.edges:
        place = gather(axes(graph), nodes)
        yield 1, np.c_[directions(place, COARSE_AXES), directions(place, MOST_AXES)]
    if dataset.has_edges:
        yield DEGREES_WEIGHT, gather(degree_traits(graph), nodes)
    if dataset.attributes:
        for view in (own, smoothed) if dataset.has_edges else (own,):
            yield 1, gather(features(graph, view), nodes)
