"""Ridge regressions from attributes to the class: a node's own, its neighbours', and smoothed."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack

from graphreg_cli.auto.channel import Model, SeededGraph
from graphreg_cli.auto.learning import Lesson, learnt, ridge
from graphreg_cli.auto.regression import sparse_ridge
from graphreg_cli.auto.rowwise import NOISE
from graphreg_cli.auto.views import around, own, rows_of_nodes, smoothed, table_of

PLAIN_RIDGE, SPARSE_RIDGE = 0.5, 1.5
"""The penalty, as shares of a seed's squared length in each kind of feature."""
TOL = 0.01
"""A closer fit changes nothing: stopping early is only a little more penalty."""


def _every_feature(seeded: SeededGraph, lesson: Lesson) -> Model:
    """Components would lose a rare word or category that decides, so this one does without."""
    graph, table, plain = seeded.graph, table_of(seeded.graph), lesson.plain
    dense = lesson.rows[:, :plain] * lesson.weights[:plain]
    sparse = table.sparse[rows_of_nodes(graph)[lesson.nodes]]
    spread = np.square(sparse.data).sum() / len(dense) - np.square(sparse.mean(axis=0)).sum()
    penalty = PLAIN_RIDGE * dense.var(axis=0).sum() + SPARSE_RIDGE * max(spread, 0)
    rows = (
        hstack([csr_array(dense), sparse], "csr", float) if sparse.shape[1] else dense.astype(float)
    )
    found = sparse_ridge(graph, rows, lesson.y, float(penalty) + NOISE, max(TOL, graph.tol))
    intercept = -(rows @ found).mean(axis=0)
    found[:plain] *= lesson.weights[:plain, None]
    # A class with few seeds gets faint scores. Halfway to equal spreads is best.
    scores = table.plain @ found[:plain].astype("f") + table.sparse @ found[plain:].astype("f")
    scale = 1 / np.sqrt(scores.std(axis=0, dtype=float) + NOISE)
    found, intercept = (found * scale).astype("f"), (intercept * scale).astype("f")
    return Model(lambda x: x[:, :plain] @ found[:plain] + intercept, found[plain:])


def _leading_features(penalty: float, seeded: SeededGraph, lesson: Lesson) -> Model:
    focus = lesson.focus()
    coefficients, intercept = ridge(focus(lesson.rows), lesson.y, penalty)
    return Model(lambda rows: focus(rows) @ coefficients + intercept)


COLUMNS = learnt("columns", "a node's own attributes, each by itself", own, _every_feature)
AROUND = learnt(
    "around", "the attributes of a node's neighbours", around, partial(_leading_features, 1.0)
)
SMOOTHED = learnt(
    "smoothed",
    "the attributes that are usual near a node",
    smoothed,
    partial(_leading_features, 2.0),
)
