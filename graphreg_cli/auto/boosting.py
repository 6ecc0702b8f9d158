"""Gradient-boosted trees, grown by XGBoost and kept in its documented format."""

import json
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
MOST_NODES = 4096
"""A stored tree that is larger is refused, as XGBoost recurses through it."""
_GROWTH = {
    "objective": "binary:logistic",
    "max_depth": 5,
    "max_bin": BINS,
    "subsample": 0.8,
    "min_child_weight": 3,
    "reg_lambda": 5,
    "nthread": 1,  # With more, the rounding would vary with their number.
}
ROUNDS_FOR_NUMBERS, ROUNDS_FOR_DATES = 150, 60
_FOR_DATES = {
    "eta": 0.08,
    "max_depth": 3,
    "colsample_bytree": 0.3,
    "colsample_bynode": 1,
    "reg_lambda": 30,
}
_FOR_NUMBERS = {"objective": "reg:squarederror", "eta": 0.07, "max_depth": 6, "min_child_weight": 5}


@dataclass(frozen=True, eq=False)
class Booster:
    """It gives a logit for each column of the probabilities that it was fitted to, or a number."""

    models: tuple[NDArray[np.uint8], ...]
    """For each column, the bytes of XGBoost's JSON."""

    @classmethod
    def fit(cls, x: Floats, y: Floats, are_numbers: bool, recency: Floats | None = None) -> Self:
        """Rows that are weighted by their `recency` are dated, and get smaller trees."""
        import xgboost

        rounds = int(np.clip(TREES_IN_ALL // y.shape[1], FEWEST_ROUNDS, MOST_ROUNDS))
        tried = float(np.clip(TRIED / x.shape[1], *TRIED_SHARES))
        growth = _GROWTH | {"eta": TOTAL_STEP / rounds, "colsample_bynode": tried}
        if are_numbers:
            growth |= _FOR_NUMBERS
            rounds = ROUNDS_FOR_NUMBERS
        if recency is not None:
            growth, rounds = growth | _FOR_DATES, ROUNDS_FOR_DATES

        def grown(column: Floats) -> NDArray[np.uint8]:
            rows = xgboost.QuantileDMatrix(x, column, weight=recency, max_bin=BINS, nthread=1)
            model = xgboost.train(growth, rows, rounds)
            return np.frombuffer(model.save_raw("json"), np.uint8)

        return cls((*in_parallel(grown, y.T),))

    def check_format(self) -> None:
        """XGBoost trusts its files, so these must be plain trees of one output, as `fit` grows."""
        for text in map(bytes, self.models):
            learner = json.loads(text)["learner"]
            booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
            trees = booster["model"]["trees"]
            plain = {"tree_info": [0] * len(trees), "iteration_indptr": [*range(len(trees) + 1)]}
            sound = [b"\\" not in text, booster["name"] == "gbtree", sizes["num_class"] == "0"]
            sound += [sizes["num_target"] == "1", plain.items() <= booster["model"].items()]
            for at, tree in enumerate(trees):
                parents = check_tree(
                    tree["left_children"],
                    tree["right_children"],
                    tree["split_indices"],
                    int(sizes["num_feature"]),
                )
                sound += [tree["id"] == at, tree["parents"][1:] == parents]
                sound += [
                    len(parents) < MOST_NODES,
                    tree["tree_param"]["size_leaf_vector"] == "1",
                ]
                sound += [
                    not any(tree[key]) for key in tree if key.startswith(("categ", "split_type"))
                ]
            if not all(sound):
                raise ValueError("the boosted trees are malformed")

    def __call__(self, x: Floats) -> Floats:
        return np.column_stack([m.inplace_predict(x, predict_type="margin") for m in _loaded(self)])

    def contributions(self, x: Floats) -> Floats:
        """What the splits on each feature add, by row, feature and column."""
        import xgboost

        rows = xgboost.DMatrix(x, nthread=1)
        each = (m.predict(rows, pred_contribs=True, approx_contribs=True) for m in _loaded(self))
        return np.dstack([parts[:, :-1] for parts in each])


def check_tree(left: Any, right: Any, feature: Any, features: int) -> Any:
    """Compiled code follows these blindly. Returns the parent of each node but the root."""
    splits = np.flatnonzero(np.not_equal(left, -1))
    children, parents = np.take([left, right], splits, 1).ravel(), np.tile(splits, 2)
    is_tree = np.array_equal(np.sort(children), range(1, len(left))) and all(children > parents)
    tested = np.take([left, feature], splits, 1)[1]
    if not (len(left) and is_tree and all((tested >= 0) & (tested < features))):
        raise ValueError("a tree is malformed")
    return parents[np.argsort(children)].tolist()


@once
def _loaded(booster: Booster) -> list[Any]:
    import xgboost

    return [xgboost.Booster({"nthread": 1}, model_file=bytearray(m)) for m in booster.models]
