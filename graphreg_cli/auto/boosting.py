"""Gradient-boosted trees, grown by XGBoost and kept in its documented format."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.threads import in_parallel

MOST_ROUNDS, FEWEST_ROUNDS, TREES_IN_ALL = 100, 25, 200
"""Each column has trees of its own, so more columns take fewer and longer steps."""
TOTAL_STEP, BINS = 10.0, 64
TRIED, TRIED_SHARES = 15, (0.3, 0.7)
"""A split tries this many features, but no smaller or larger share of them than these."""
_GROWTH = {
    "objective": "binary:logistic",
    "max_depth": 5,
    "max_bin": BINS,
    "subsample": 0.8,
    "min_child_weight": 3,
    "reg_lambda": 5,
    "nthread": 1,  # With more, the rounding would vary with their number.
}


@dataclass(frozen=True, eq=False)
class Booster:
    """It gives a logit for each column of the probabilities that it was fitted to."""

    models: tuple[NDArray[np.uint8], ...]
    """For each column, the bytes of XGBoost's binary JSON."""

    @classmethod
    def fit(cls, x: Floats, y: Floats) -> Self:
        import xgboost

        rounds = int(np.clip(TREES_IN_ALL // y.shape[1], FEWEST_ROUNDS, MOST_ROUNDS))
        tried = float(np.clip(TRIED / x.shape[1], *TRIED_SHARES))
        growth = _GROWTH | {"eta": TOTAL_STEP / rounds, "colsample_bynode": tried}

        def grown(column: Floats) -> NDArray[np.uint8]:
            rows = xgboost.QuantileDMatrix(x, column, max_bin=BINS, nthread=1)
            model = xgboost.train(growth, rows, rounds)
            return np.frombuffer(model.save_raw("ubj"), np.uint8)

        return cls((*in_parallel(grown, y.T),))

    def __call__(self, x: Floats) -> Floats:
        return np.column_stack([m.inplace_predict(x, predict_type="margin") for m in _loaded(self)])

    def contributions(self, x: Floats) -> Floats:
        """What the splits on each feature add, by row, feature and column."""
        import xgboost

        rows = xgboost.DMatrix(x, nthread=1)
        each = (m.predict(rows, pred_contribs=True, approx_contribs=True) for m in _loaded(self))
        return np.dstack([parts[:, :-1] for parts in each])


@once
def _loaded(booster: Booster) -> list[Any]:
    import xgboost

    return [xgboost.Booster({"nthread": 1}, model_file=bytearray(m)) for m in booster.models]
