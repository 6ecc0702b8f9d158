"""For dated seeds. The future is never quite like the past, so these learners are cautious."""

import numpy as np

from graphreg_cli.auto.boosting import Booster
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.trees import TableTrees, fitted_columns
from graphreg_cli.auto.learning import Linear, Projection, TrainingRows, learning_channel
from graphreg_cli.auto.views import own
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.quasi_newton import minimise

PENALTY = 800
RECENCY = 2.0
"""The latest seeds weigh e to this power times as much as the earliest."""


def _weights(seeded: SeededGraph, rows: TrainingRows) -> Floats:
    assert seeded.graph.dataset.dates
    dates = seeded.graph.dataset.dates[0][rows.nodes]
    weights = np.exp(RECENCY * (dates - dates.max()) / (np.ptp(dates) or 1))
    return np.asarray(weights / weights.mean())


def _linear(seeded: SeededGraph, rows: TrainingRows) -> Linear:
    """A penalised regression under the target's own loss: logistic, or least squares."""
    x, y, weights = rows.x, rows.y, _weights(seeded, rows)
    truth = y[:, 0] if isinstance(seeded.target, Values) else y.argmax(axis=1)
    shape = 1 + x.shape[1], y.shape[1]
    penalties = np.r_[1e-2, np.full(x.shape[1], min(PENALTY, len(x) / 4))][:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        b = flat.reshape(shape)
        losses, errors = seeded.target.loss(x @ b[1:].astype(x.dtype) + b[0], truth)
        errors *= weights[:, None]
        slope = np.vstack([errors.sum(axis=0), x.T @ errors.astype(x.dtype)]) + penalties * b
        return float(weights @ losses + np.sum(penalties * b * b) / 2), slope.ravel()

    start = np.zeros(shape).ravel()
    b = minimise(loss, start, start - np.inf, tol=1e-6).reshape(shape).astype(np.float32)
    return Linear(Projection(np.arange(x.shape[1]), np.ones(x.shape[1], "f")), b[1:], b[0])


def _trees(seeded: SeededGraph, rows: TrainingRows) -> TableTrees:
    y, count = fitted_columns(seeded.target, rows.y), rows.x.shape[1]
    booster = Booster.fit(rows.x, y, isinstance(seeded.target, Values), _weights(seeded, rows))
    return TableTrees(np.arange(count), np.zeros((count, 0), "f"), booster, rows.y.shape[1])


def _is_dated(problem: Problem) -> bool:
    return bool(problem.dataset.dates)


def _has_few_classes(problem: Problem) -> bool:
    return _is_dated(problem) and len(problem.seeds.names) <= sizes.TREES_UP_TO_CLASSES


LINEAR = learning_channel(
    "past", "a weighted sum of what happened", own, _linear, applies_to=_is_dated
)
TREES = learning_channel(
    "past_rules", "rules about what happened", own, _trees, applies_to=_has_few_classes
)
