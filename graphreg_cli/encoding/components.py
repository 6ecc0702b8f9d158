"""Principal components: the few directions in which many features vary together."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import ThreadpoolController, threadpool_limits

from graphreg_cli.runtime.arrays import Floats, evenly_by, ratio

RANK = 96
MOST_ROWS = 20_000
"""This many rows show the leading directions as well as all would."""
_libraries = cache(ThreadpoolController)
"""Finding them takes milliseconds, which one new row cannot spare."""


@dataclass(frozen=True)
class Components:
    directions: Floats
    """A row for each feature, the dense ones first, and a column for each component."""
    mean: Floats
    """The mean row's components."""
    length: float
    """The length of a typical row of the features."""

    @classmethod
    def fit(cls, dense: Floats, sparse: csr_array) -> Self:
        if not (width := dense.shape[1] + sparse.shape[1]):
            return cls(np.zeros((0, 0), "f"), np.zeros(0, "f"), 0.0)
        from sklearn.utils.extmath import randomized_svd

        keys = _product(dense, sparse, np.random.default_rng(0).random(width, np.float32))
        sample = dense[rows := evenly_by(keys, MOST_ROWS)]
        if sparse.shape[1]:
            sample = hstack([csr_array(sample), sparse[rows]], "csr")
        with threadpool_limits(1):
            *_, found = randomized_svd(
                sample, min(RANK, len(rows)), n_iter=3, transpose=False, random_state=0
            )
        mean = np.r_[dense.sum(axis=0, dtype=float), sparse.sum(axis=0, dtype=float)] / len(dense)
        length = np.sqrt((sample * sample).sum(dtype=float) / len(rows))
        return cls(found.T, (found @ mean).astype("f"), float(length))

    def transform(self, dense: Floats, sparse: csr_array) -> Floats:
        return _product(dense, sparse, self.directions) - self.mean

    def normalised(self, scores: Floats) -> Floats:
        """Rows of one length, so that two texts are compared by their angle."""
        factors = ratio(self.length, np.linalg.norm(scores, axis=1, keepdims=True))
        return np.asarray(scores * factors.astype(scores.dtype))


def _product(dense: Floats, sparse: csr_array, matrix: Floats) -> Floats:
    with _libraries().limit(limits=1):  # rounding varies with the threads
        return np.asarray(dense @ matrix[: dense.shape[1]] + sparse @ matrix[dense.shape[1] :])
