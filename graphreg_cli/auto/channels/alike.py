"""Kernel ridge regression: the classes of the seeds whose attributes are most like a node's."""

from dataclasses import dataclass, replace

import numpy as np

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.learning import Projection, TrainingRows, learning_channel
from graphreg_cli.auto.ridge import ridge
from graphreg_cli.auto.views import own
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.rowwise import NOISE, row_sums
from graphreg_cli.runtime.sizes import model_size

RIDGE = 0.25
MOST_LANDMARKS = 400
"""Rows are compared with only this many (Nyström's method), so the cost is linear in the seeds."""


@dataclass(frozen=True)
class KernelRidge:
    projection: Projection
    landmarks: Floats
    rate: float
    coefficients: Floats
    intercept: Floats | float = 0.0

    def kernel(self, x: Floats) -> Floats:
        """exp(-rate · squared distance), from each projected row to each landmark."""
        exponents = x @ (2 * self.rate * self.landmarks.T)
        exponents -= self.rate * row_sums(self.landmarks**2).T
        exponents -= self.rate * row_sums(x * x)
        return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)

    def __call__(self, rows: Floats) -> Floats:
        return self.kernel(self.projection(rows)) @ self.coefficients + self.intercept


def _learn(seeded: SeededGraph, rows: TrainingRows) -> KernelRidge:
    x = (projection := rows.projection())(rows.x)
    # The classes take turns, so that each has its share. Counter-examples come last.
    held = rows.y != 0
    places = np.where(held.any(axis=1), (held.cumsum(axis=0) * held).sum(axis=1), np.inf)
    count = model_size(MOST_LANDMARKS, MOST_LANDMARKS // 2, seeded.backend.size)
    landmarks = x[np.argsort(places, kind="stable")[:count]]
    model = KernelRidge(projection, landmarks, 1 / float(2 * x.var(axis=0).sum() + NOISE), x[:0])
    values, vectors = np.linalg.eigh(model.kernel(landmarks).astype(float))
    kept = values > 1e-3
    basis = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    coefficients, intercept = ridge(
        model.kernel(x) @ basis, rows.y, RIDGE * seeded.target.shrinkage
    )
    return replace(model, coefficients=basis @ coefficients, intercept=intercept)


ALIKE = learning_channel(
    "alike", "the seeds whose attributes are most like a node's own", own, _learn
)
