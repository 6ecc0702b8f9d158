"""Ridge regressions from attributes: a node's own, its neighbours', and smoothed ones."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.learning import (
    Linear,
    Projection,
    TrainingRows,
    learning_channel,
    sample_scores,
)
from graphreg_cli.auto.ridge import ridge, ridge_dual
from graphreg_cli.auto.views import around, own, rows_of_nodes, smoothed, table_of
from graphreg_cli.data.target import Classes
from graphreg_cli.data.values import Values
from graphreg_cli.runtime.rowwise import NOISE

DENSE_RIDGE, SPARSE_RIDGE = 0.5, 1.5
"""The penalty, as shares of a row's squared length in each kind of feature."""
TOL = 0.01
"""A closer fit changes nothing: stopping early is only a little more penalty."""


def _every_feature(seeded: SeededGraph, rows: TrainingRows) -> Linear:
    """Components would lose a rare word or category that decides, so this one does without."""
    graph, count = seeded.graph, rows.dense
    projection = Projection(np.arange(count), rows.relevance[:count])
    dense, sparse = projection(rows.x), table_of(graph).sparse[rows_of_nodes(graph)[rows.nodes]]
    variance = np.square(sparse.data).sum() / len(dense) - np.square(sparse.mean(axis=0)).sum()
    penalty = DENSE_RIDGE * dense.var(axis=0).sum() + SPARSE_RIDGE * max(variance, 0)
    penalty = float(penalty) * seeded.target.shrinkage + NOISE
    x = hstack([csr_array(dense), sparse], "csr", float) if sparse.shape[1] else dense.astype(float)
    found = x.T @ ridge_dual(graph, x, rows.y, penalty, max(TOL, graph.tol))

    def linear(coefficients: np.ndarray) -> Linear:
        intercept = -(x @ coefficients).mean(axis=0).astype("f")
        of_dense, of_sparse = np.split(coefficients.astype("f"), [count])
        return Linear(projection, of_dense, intercept, of_sparse if len(of_sparse) else None)

    if isinstance(seeded.target, Values):
        return linear(found)
    # A class with few seeds gets faint scores. Going halfway to equal spreads is best.
    spreads = sample_scores(graph, own, linear(found)).std(axis=0, dtype=float)
    return linear(found / np.sqrt(spreads + NOISE))


def leading_features(penalty: float, seeded: SeededGraph, rows: TrainingRows) -> Linear:
    projection = rows.projection()
    return Linear(projection, *ridge(projection(rows.x), rows.y, penalty * seeded.target.shrinkage))


learn_smoothed = partial(leading_features, 2.0)

COLUMNS = learning_channel(
    "columns", "a node's own attributes, each by itself", own, _every_feature
)
AROUND = learning_channel(
    "around",
    "the attributes of a node's neighbours",
    around,
    partial(leading_features, 1.0),
    serves=Classes,
)
SMOOTHED = learning_channel(
    "smoothed", "the attributes that are usual near a node", smoothed, learn_smoothed
)
