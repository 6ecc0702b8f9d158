"""Kernel ridge regression: the classes of the seeds whose attributes are most like a node's."""

import numpy as np

from graphreg_cli.auto.channel import Model, SeededGraph
from graphreg_cli.auto.learning import Lesson, afforded, learnt, ridge
from graphreg_cli.auto.rowwise import NOISE, row_sums
from graphreg_cli.auto.views import own
from graphreg_cli.runtime.arrays import Floats

RIDGE = 0.25
MOST_LANDMARKS = 400
"""Rows are compared with only so many seeds (Nyström's method), so cost is linear in the seeds."""


def _learn(seeded: SeededGraph, lesson: Lesson) -> Model:
    focus = lesson.focus()
    x = focus(lesson.rows)
    turn = (lesson.y.cumsum(axis=0) * lesson.y).sum(axis=1)  # so that every class has its share
    landmarks = x[np.argsort(turn, kind="stable")[: afforded(seeded, MOST_LANDMARKS)]]
    rate = 1 / (2 * x.var(axis=0).sum() + NOISE)
    doubled, offsets = 2 * rate * landmarks.T, rate * row_sums(landmarks * landmarks).T

    def likeness(rows: Floats) -> Floats:
        exponents: Floats = rows @ doubled - offsets
        exponents -= rate * row_sums(rows * rows)
        return np.asarray(np.exp(exponents.clip(-30, 0, out=exponents), out=exponents))

    values, vectors = np.linalg.eigh(likeness(landmarks).astype(float))
    sound = values > 1e-3
    basis = (vectors[:, sound] / np.sqrt(values[sound])).astype(np.float32)
    coefficients, intercept = ridge(likeness(x) @ basis, lesson.y, RIDGE)
    coefficients = basis @ coefficients
    return Model(lambda rows: likeness(focus(rows)) @ coefficients + intercept)


ALIKE = learnt(
    "alike", "the seeds whose attributes are most like a node's own", own, _learn, costly=True
)
