"""Whether the neighbour graph of a table of numbers should take them as they are, or scaled."""

import numpy as np
from scipy.sparse import issparse

from graphreg_cli.auto.averaging import HEAD_START
from graphreg_cli.data.target import Members
from graphreg_cli.encoding.numbers import share_a_unit
from graphreg_cli.encoding.table import encoded
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import FAINT, row_sums, softmax
from graphreg_cli.validation.folds import shuffled

MOST_SEEDS = 500
SLIGHT_GAIN = 0.02
"""A gain in log-likelihood of less than this a seed does not repay building another graph."""


def prefers_scaled(problem: Problem) -> bool:
    """Whether the scaled columns suit the seeds better, if the user has left the distance open."""
    attributes, similarity = problem.dataset.attributes, problem.dataset.similarity
    chosen = (
        getattr(similarity, n) != getattr(Similarity, n)
        for n in ("metric", "standardize", "kernel")
    )
    if (
        not (attributes and attributes.is_numeric)
        or any(chosen)
        or issparse(given := attributes.points())
    ):
        return False
    in_one_unit = share_a_unit(given)
    if isinstance(problem.target, Members):  # one class cannot test a distance
        return not in_one_unit
    order = shuffled(problem.graph, problem.seeds, 0)
    seeds = problem.seeds.subset(
        order[attributes.rows_of(problem.seeds.nodes[order]) >= 0][:MOST_SEEDS]
    )
    seeds = seeds.subset(~seeds.alone)
    gain = -HEAD_START - SLIGHT_GAIN * len(seeds) if in_one_unit else HEAD_START
    if len(seeds):
        scaled, rows = encoded(attributes).points(), attributes.rows_of(seeds.nodes)
        gain += _log_likelihood(scaled[rows], seeds.classes) - _log_likelihood(
            given[rows], seeds.classes
        )
    return gain > 0


def _log_likelihood(points: Floats, classes: Ints) -> float:
    """The log-likelihood of each seed's class, by a vote of the other seeds that are near it."""
    points = points / (np.abs(points).max() or 1)
    points = points - points.mean(axis=0)
    squares = row_sums(points * points)
    distances = squares + squares.T - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    near, same = max(distances.min(axis=1).mean(), 1e-12), classes == classes[:, None]
    votes = (row_sums(softmax(-distances / (width * near)) * same) for width in (0.1, 0.3, 1, 3))
    return max(float(np.log(right + FAINT).sum()) for right in votes)
