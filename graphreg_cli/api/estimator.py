"""`classify` on an array or a table, as a scikit-learn estimator."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from graphreg_cli.api.functions import classify
from graphreg_cli.api.result import Result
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
    _table: pd.DataFrame | None = None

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
        mixed, self._table = _is_mixed(X), X.copy() if isinstance(X, pd.DataFrame) else None
        if mixed:
            X, y = validate_data(self, X, skip_check_array=True), column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            X, y = validate_data(self, X, y, ensure_min_samples=2, **_POINTS)
        marked = pd.Series(y, dtype=object).isin([-1, "-1", ""]).to_numpy()
        seeds = np.flatnonzero(~marked & ~blank.ravel())
        check_classification_targets(y[seeds].tolist())
        self.classes_, codes = np.unique(y[seeds], return_inverse=True)
        self._seeds, self._vote = pd.Series(codes, seeds), None
        result = self._classify(X)
        frame, self.summary_ = result.to_frame(), result.summary
        self.n_iter_ = self.summary_["solver"]["iterations"]

        rows, reached = _distributions(frame, len(self.classes_))
        if not mixed:
            count = Similarity.neighbors if self.neighbors == "all" else self.neighbors
            vote = KNeighborsRegressor(
                min(count, reached.sum()), weights="distance", metric=self.metric
            )
            if self.summary_["method"].get("rescaled"):
                vote = make_pipeline(StandardScaler(), vote)
            self._vote, self._sparse = vote.fit(X[reached], rows[reached]), issparse(X)
            # Every point must have a class here, so one that no seed reaches is treated as new.
            if not reached.all():
                rows[~reached] = vote.predict(X[~reached])
        self.label_distributions_, self.transduction_ = rows, self.classes_[rows.argmax(axis=1)]
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The mean distribution of each point's fitted neighbours, weighted by 1/distance.

        Rows that are not all numbers are classified together with the fitted ones.
        """
        check_is_fitted(self)
        if self._vote is None or (self._table is not None and _is_mixed(X)):
            return self._beside_the_fitted(X)
        X = validate_data(self, X, reset=False, **_POINTS)
        return np.asarray(
            self._vote.predict(X.toarray() if issparse(X) and not self._sparse else X)
        )

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _classify(self, X: Any, **keywords: Any) -> Result:
        if isinstance(X, pd.DataFrame):
            X, keywords["id_column"] = X.reset_index(drop=True), "none"
        return classify(features=X, labels=self._seeds, **self.get_params(), **keywords)

    def _beside_the_fitted(self, X: Any) -> Floats:
        validate_data(self, X, reset=False, skip_check_array=True)
        assert self._table is not None
        new = pd.DataFrame(X, columns=self._table.columns)
        if new.equals(self._table):
            return self.label_distributions_.copy()
        read = self.summary_["inputs"][0].get("attributes", ())
        kinds = {
            f"{kind}_column": [column["name"] for column in read if column["kind"] == kind]
            for kind in ("text", "category")
        }
        frame = self._classify(pd.concat([self._table, new]), **kinds).to_frame()
        return _distributions(frame, len(self.classes_))[0][len(self._table) :]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _is_mixed(X: Any) -> bool:
    """Whether this is a frame with a cell that is no number."""
    if not isinstance(X, pd.DataFrame) or X.empty:
        return False
    try:
        check_array(X, **_POINTS)
    except (ValueError, TypeError):
        return True
    return any(kind.kind == "M" or kind == "category" for kind in X.dtypes)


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
