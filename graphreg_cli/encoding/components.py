"""Principal components: the few directions in which many features vary together."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import ThreadpoolController, threadpool_limits

from graphreg_cli.runtime.arrays import Floats, evenly_by, ratio
from graphreg_cli.runtime.far import by_pieces, by_rows

RANK = 96
MOST_ROWS = 20_000
"""This many rows show the leading directions as well as all would."""
ROUNDING = 1e-5
"""A shorter row, such as that of a node which the table lacks, has no direction."""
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
        if not dense.shape[1] + sparse.shape[1]:
            return cls(np.zeros((0, 0), "f"), np.zeros(0, "f"), 0.0)
        from sklearn.utils.extmath import randomized_svd

        keys = by_rows(_keys, dense, sparse)
        sample = dense[rows := evenly_by(keys, MOST_ROWS)]
        if sparse.shape[1]:
            sample = hstack([csr_array(sample), sparse[rows]], "csr")
        with threadpool_limits(1):
            *_, found = randomized_svd(
                sample, min(RANK, len(rows)), n_iter=3, transpose=False, random_state=0
            )
        mean = sum(by_pieces(_column_sums, dense, sparse)) / len(dense)
        length = np.sqrt((sample * sample).sum(dtype=float) / len(rows))
        return cls(found.T, (found @ mean).astype("f"), float(length))

    def transform(self, dense: Floats, sparse: csr_array) -> Floats:
        return by_rows(partial(_product, matrix=self.directions), dense, sparse) - self.mean

    def normalised(self, scores: Floats) -> Floats:
        """Rows of one length, so that two texts are compared by their angle."""
        lengths = np.linalg.norm(scores, axis=1, keepdims=True)
        factors = ratio(self.length, lengths * (lengths > ROUNDING * self.length))
        return np.asarray(scores * factors.astype(scores.dtype))


def _keys(dense: Floats, sparse: csr_array) -> Any:
    """A number for each row. It is a float64, since in float32 different rows would often tie."""
    direction = np.random.default_rng(0).random(dense.shape[1] + sparse.shape[1], np.float32)
    of_dense, of_sparse = np.split(direction.astype(float), [dense.shape[1]])
    return np.einsum("ij,j->i", dense, of_dense) + sparse @ of_sparse


def _column_sums(dense: Floats, sparse: csr_array) -> Any:
    """SciPy's `sum` would add them in float32, whatever type it is asked for."""
    of_sparse = np.bincount(sparse.indices, sparse.data, sparse.shape[1])
    return np.r_[dense.sum(axis=0, dtype=float), of_sparse]


def _product(dense: Floats, sparse: csr_array, matrix: Floats) -> Floats:
    with _libraries().limit(limits=1):  # rounding varies with the threads
        return np.asarray(dense @ matrix[: dense.shape[1]] + sparse @ matrix[dense.shape[1] :])
