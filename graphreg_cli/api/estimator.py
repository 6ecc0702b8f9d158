"""`classify` on a feature array, as a scikit-learn estimator."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from graphreg_cli.api.functions import classify
from graphreg_cli.options.methods import DEFAULT_METHOD
from graphreg_cli.options.parameters import Tunable
from graphreg_cli.options.similarity import Metric, Similarity
from graphreg_cli.runtime.arrays import Floats, Mask

_POINTS = {"accept_sparse": "csr", "accept_large_sparse": False, "dtype": np.float64}


class GraphClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A stand-in for scikit-learn's `LabelSpreading`. In y, -1, "", None or NaN is no label.

    The parameters are the keywords of `classify`.
    """

    classes_: NDArray[Any]
    transduction_: NDArray[Any]
    """The class of each point that was fitted."""
    label_distributions_: Floats
    """A row for each of those points, which sums to 1."""
    n_iter_: int
    summary_: dict[str, Any]
    """That of `classify`. It calls each class by its position in `classes_`."""

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        neighbors: int | Literal["all"] = Similarity.neighbors,
        metric: Metric = Similarity.metric,
        alpha: Tunable = None,
        mu: Tunable = None,
        p: float | None = None,
        balance: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        random_seed: int = 0,
    ) -> None:
        self.method, self.neighbors, self.metric = method, neighbors, metric
        self.alpha, self.mu, self.p, self.balance = alpha, mu, p, balance
        self.tol, self.max_iter, self.random_seed = tol, max_iter, random_seed

    def fit(self, X: Any, y: Any) -> Self:
        blank = np.zeros((), bool) if y is None else pd.isna(given := np.array(y, object))
        if blank.any():  # scikit-learn would refuse NaN, or turn it into text among text
            y = np.array(np.where(blank, next(iter(given[~blank]), -1), given).tolist())
        X, y = validate_data(self, X, y, ensure_min_samples=2, **_POINTS)
        marked = pd.Series(y, dtype=object).isin([-1, "-1", ""]).to_numpy()
        seeds = np.flatnonzero(~marked & ~blank.ravel())
        check_classification_targets(y[seeds].tolist())
        self.classes_, codes = np.unique(y[seeds], return_inverse=True)
        result = classify(features=X, labels=pd.Series(codes, seeds), **self.get_params())
        frame, self.summary_ = result.to_frame(), result.summary
        self.n_iter_ = self.summary_["solver"]["iterations"]

        rows, reached = _distributions(frame, len(self.classes_))
        count = Similarity.neighbors if self.neighbors == "all" else self.neighbors
        vote = KNeighborsRegressor(
            min(count, reached.sum()), weights="distance", metric=self.metric
        )
        self._vote, self._sparse = vote.fit(X[reached], rows[reached]), issparse(X)
        # Every point must have a class here, so one that no seed reaches is treated as new.
        if not reached.all():
            rows[~reached] = vote.predict(X[~reached])
        self.label_distributions_, self.transduction_ = rows, self.classes_[rows.argmax(axis=1)]
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The mean distribution of each point's fitted neighbours, weighted by 1/distance."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_POINTS)
        return np.asarray(
            self._vote.predict(X.toarray() if issparse(X) and not self._sparse else X)
        )

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _distributions(frame: pd.DataFrame, classes: int) -> tuple[Floats, Mask]:
    """Rows that sum to 1 and peak at the node's label, and which nodes have one."""
    rows = frame[[f"score_{c}" for c in range(classes)]].to_numpy(copy=True)
    reached = (frame["status"] != "unreachable").to_numpy()
    if rows.min() < -1e-3 * rows.max():  # signed scores, whose only unit is their usual spread
        rows = softmax(rows / (np.median(np.ptp(rows[reached], axis=1)) or 1), axis=1)
    rows = rows.clip(0)
    rows[rows.sum(axis=1) == 0] = 1
    # A seed keeps its label, and a distant node has one although its scores underflow.
    labels = frame["label"].to_numpy(float, na_value=-1).astype(int)
    own = rows[np.arange(len(rows)), labels]
    outvoted = (labels >= 0) & ((rows >= own[:, None]).sum(axis=1) > 1)
    certain = outvoted | (frame["status"] == "seed").to_numpy()
    rows[certain] = np.eye(classes)[labels[certain]]
    return rows / rows.sum(axis=1, keepdims=True), reached
