"""The few directions in which many features vary together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from graphreg_cli.runtime.arrays import Floats, evenly_by, ratio

RANK = 96
MOST_ROWS = 20_000
"""So many show the leading directions as well as all would."""


@dataclass(frozen=True)
class Components:
    directions: Floats
    """Feature × component."""
    scores: Floats
    """Row × component, centred."""
    length: float
    """Of a typical row of the features."""

    @classmethod
    def of(cls, dense: Floats, sparse: csr_array) -> Self:
        split, width = dense.shape[1], dense.shape[1] + sparse.shape[1]
        if not width:
            return cls(np.zeros((0, 0), np.float32), dense, 0.0)
        from sklearn.utils.extmath import randomized_svd

        def times(directions: Floats) -> Floats:
            return np.asarray(dense @ directions[:split] + sparse @ directions[split:])

        with threadpool_limits(1):  # rounding varies with the threads
            rows = evenly_by(times(np.random.default_rng(0).random(width, np.float32)), MOST_ROWS)
            sample = dense[rows]
            if sparse.shape[1]:
                sample = hstack([csr_array(sample), sparse[rows]], "csr")
            *_, found = randomized_svd(sample, RANK, n_iter=3, transpose=False, random_state=0)
            scores = times(found.T)
        scores -= scores.mean(axis=0, dtype=float).astype(np.float32)
        return cls(found.T, scores, float(np.sqrt((sample * sample).sum(dtype=float) / len(rows))))

    def levelled(self, scores: Floats) -> Floats:
        """Rows of one length, so that two texts are compared by their angle."""
        factors = ratio(self.length, np.linalg.norm(scores, axis=1, keepdims=True))
        return np.asarray(scores * factors.astype(scores.dtype))
