"""Whether the neighbour graph of a table of numbers should take them as they are, or scaled."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import issparse

from graphreg_cli.auto.averaging import HEAD_START
from graphreg_cli.auto.rowwise import FAINT, row_sums, softmax
from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.encoding.numbers import share_a_unit
from graphreg_cli.encoding.table import encoded
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.folds import shuffled

MOST_SEEDS = 500
SLIGHT_GAIN = 0.02
"""In log-likelihood a seed. Less than this does not repay building another graph."""

_scaled: WeakKeyDictionary[Attributes, Dataset] = WeakKeyDictionary()


def best_scaled(problem: Problem) -> Problem:
    """The problem itself, unless the graph of the scaled columns suits its seeds better."""
    dataset, attributes, similarity = (
        problem.dataset,
        problem.dataset.attributes,
        problem.dataset.similarity,
    )
    if not (attributes and similarity and dataset.as_given and _is_left_open(similarity)):
        return problem
    if issparse(given := attributes.points()):
        return problem
    order = shuffled(problem.graph, problem.seeds, 0)
    seeds = problem.seeds.subset(order[problem.seeds.nodes[order] < len(given)][:MOST_SEEDS])
    points, seeds = encoded(attributes).points(), seeds.subset(~seeds.alone)
    gain = -HEAD_START - SLIGHT_GAIN * len(seeds) if share_a_unit(given) else HEAD_START
    if len(seeds):
        gain += _merit(points[seeds.nodes], seeds.classes) - _merit(
            given[seeds.nodes], seeds.classes
        )
    if gain <= 0:
        return problem
    if attributes not in _scaled:
        ids = problem.graph.ids
        graph, _ = similarity_graph(ids[: len(points)], points, similarity, Journal())
        relations = dict.fromkeys(dataset.relations, graph.with_isolated(ids[len(points) :]))
        _scaled[attributes] = Dataset(relations, None, similarity)
    return problem.on(replace(_scaled[attributes], attributes=attributes, rescaled=True))


def _is_left_open(similarity: Similarity) -> bool:
    """Not if the user has said how to measure distance."""
    return (similarity.metric, similarity.standardize, similarity.kernel) == (
        Similarity.metric,
        Similarity.standardize,
        Similarity.kernel,
    )


def _merit(points: Floats, classes: Ints) -> float:
    """The log-likelihood of each seed's class, by a vote of the other seeds that are near it."""
    points = points / (np.abs(points).max() or 1)
    points = points - points.mean(axis=0)
    squares = row_sums(points * points)
    distances = squares + squares.T - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    near, same = max(distances.min(axis=1).mean(), 1e-12), classes == classes[:, None]
    votes = (row_sums(softmax(-distances / (width * near)) * same) for width in (0.1, 0.3, 1, 3))
    return max(float(np.log(right + FAINT).sum()) for right in votes)
