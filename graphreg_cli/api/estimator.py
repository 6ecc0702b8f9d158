"""`classify` and `regress` on an array or a table, as scikit-learn estimators."""

from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from graphreg_cli.api.call import Call
from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.errors import InputError
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.io.readers.columns import read_known_columns
from graphreg_cli.io.readers.table_options import feature_table
from graphreg_cli.io.tables.frames import FrameTable
from graphreg_cli.jobs.predict import predict
from graphreg_cli.model.engine import Answer
from graphreg_cli.model.fitted import Model
from graphreg_cli.model.regression import Regression
from graphreg_cli.model.verdict import distributions
from graphreg_cli.options.jobs import ClassifyOptions, RegressOptions
from graphreg_cli.options.methods import DEFAULT_METHOD
from graphreg_cli.options.parameters import Tunable
from graphreg_cli.options.similarity import Metric, Similarity
from graphreg_cli.runtime.arrays import Floats, Mask

FORMAT_VERSION = 2
"""Of a pickle. Those of format 1 have no version, and no model."""
_POINTS = {"accept_sparse": "csr", "accept_large_sparse": False, "dtype": np.float64}


class _TableEstimator(BaseEstimator):  # type: ignore[misc]
    """It fits a table whose rows need not all have a label, and then judges rows one by one."""

    transduction_: NDArray[Any]
    """The answer for each row that was fitted."""
    n_iter_: int
    summary_: dict[str, Any]
    """That of the function. It calls a class by its position in `classes_`."""
    _model: Model
    _sparse: bool
    _frame_columns: pd.Index | None = None
    """If it was fitted on a frame that holds more than numbers, that frame's columns."""

    def _validated(self, X: Any, y: Any, labelled: Mask) -> tuple[Any, NDArray[Any]]:
        if y is not None and labelled.any():  # scikit-learn would refuse NaN, or turn it into text
            given = np.array(y, object)
            y = np.array(np.where(labelled, given, given[labelled][0]).tolist())
        self._frame_columns = X.columns if _is_mixed(X) else None
        if self._frame_columns is None:
            X, y = validate_data(self, X, y, ensure_min_samples=2, **_POINTS)
        else:
            X = validate_data(self, X, skip_check_array=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        return X, y

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and not len(X):
            raise InputError("X has no rows")
        if self._frame_columns is None:
            finite = "allow-nan" if isinstance(X, pd.DataFrame) else True
            X = validate_data(self, X, reset=False, ensure_all_finite=finite, **_POINTS)
        return X

    def _answer(
        self, job: type[ClassifyOptions | RegressOptions], X: Any, labels: pd.Series
    ) -> Answer:
        keywords = self.get_params() | {"allow": ("nothing-predicted", "doubtful-number")}
        if isinstance(X, pd.DataFrame):
            X = X.reset_index(drop=True)
            keywords["id_column"] = "none"
        call = Call(job, keywords, features=X, labels=labels)
        try:
            answer = call.run(predict)
        except InputError as error:
            if not error.remedy.startswith("--allow"):  # the estimator has no such parameter
                raise
            raise InputError(error.cause) from None
        assert isinstance(answer, Answer)
        self.n_iter_ = answer.fit.convergence.iterations
        self.summary_ = call.result(pd.DataFrame(), answer.as_summary()).summary
        return answer

    def _attributes(self, X: Any) -> Attributes:
        """New rows, read as the fitted ones were."""
        assert self._model.rows
        types = self._model.rows.columns
        if self._frame_columns is None:
            X = csr_array(X) if issparse(X) else X
            return Attributes((Column(*types[0][:2], X),), np.arange(X.shape[0]))
        validate_data(self, X, reset=False, skip_check_array=True)
        call = Call(
            ClassifyOptions, {}, features=pd.DataFrame(X, columns=self._frame_columns), labels={}
        )
        table = FrameTable(
            cast(Any, call.inputs.features), feature_table(call.inputs), call.journal
        )
        table.load(table.own)
        columns = read_known_columns(table, types)
        call.warn()
        return Attributes(columns, np.arange(len(X)))

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (version := state.pop("_format_version", 1)) > FORMAT_VERSION:
            raise InputError(f"this estimator has the format {version}", "upgrade graphreg")
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class GraphClassifier(ClassifierMixin, _TableEstimator):  # type: ignore[misc]
    """A stand-in for scikit-learn's `LabelSpreading`. In y, -1, "", None or NaN is no label.

    The parameters are the keywords of `classify`.
    """

    classes_: NDArray[Any]
    label_distributions_: Floats
    """A row for each row that was fitted, which sums to 1."""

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
        X, y = self._validated(X, y, labelled := _labelled(y))
        seeds = np.flatnonzero(labelled)
        check_classification_targets(y[seeds].tolist())
        self.classes_, codes = np.unique(y[seeds], return_inverse=True)
        if len(self.classes_) == 1:
            cause = f"y has one class, {self.classes_.tolist()[0]!r}, as -1 means unlabelled"
            raise InputError(cause, "label rows of at least two classes")
        found = self._fit_model(X, pd.Series(codes, seeds))
        rows = distributions(found)[:, self._order]
        # Every point must have a class here, so one that no seed reaches is treated as new.
        if len(unreached := np.flatnonzero(~found.reached)):
            rows[unreached] = self.predict_proba(_safe_indexing(X, unreached))
        self.label_distributions_, self.transduction_ = rows, self.classes_[rows.argmax(axis=1)]
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Apply the fitted model. A row's answer does not depend on the other rows."""
        X = self._new_rows(X)
        if vote := getattr(self, "_vote", None):  # the neighbours' vote in a pickle of format 1
            return np.asarray(vote.predict(X.toarray() if issparse(X) and not self._sparse else X))
        return self._model.score_rows(self._attributes(X)).scores[:, self._order].clip(0, 1)

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label."""
        check_consistent_length(X, y)
        if not len(rows := np.flatnonzero(_labelled(y))):
            raise ValueError("no row has a label to be scored on")
        right = self.predict(X)[rows] == np.ravel(np.array(y, object))[rows]
        return float(
            np.average(
                right, weights=None if sample_weight is None else np.take(sample_weight, rows)
            )
        )

    def _fit_model(self, X: Any, labels: pd.Series) -> Fit:
        answer = self._answer(ClassifyOptions, X, labels)
        self._vote = None
        self._model = Model.of(answer.recipe, answer.fit, distributions(answer.fit))
        self._order = np.argsort([*map(int, answer.problem.seeds.names)])  # "10" sorts before "2"
        return answer.fit

    def __setstate__(self, state: dict[str, Any]) -> None:
        table, seeds = state.pop("_table", None), state.pop("_seeds", None)
        super().__setstate__(state)
        if table is not None and self._vote is None:  # format 1 kept a mixed frame, and no model
            self._frame_columns = table.columns
            self._fit_model(table, seeds)
            self.summary_, self.n_iter_ = state["summary_"], state["n_iter_"]


class GraphRegressor(RegressorMixin, _TableEstimator):  # type: ignore[misc]
    """In y, NaN or None is no label. The parameters are the keywords of `regress`.

    It has `mu` and no `alpha`, which scikit-learn would take for a penalty.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        neighbors: int | Literal["all"] = Similarity.neighbors,
        metric: Metric = Similarity.metric,
        mu: Tunable = None,
        p: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        random_seed: int = 0,
    ) -> None:
        self.method, self.neighbors, self.metric = method, neighbors, metric
        self.mu, self.p = mu, p
        self.tol, self.max_iter, self.random_seed = tol, max_iter, random_seed

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._validated(X, y, labelled := np.asarray(~pd.isna(np.array(y, object))))
        seeds = np.flatnonzero(labelled)
        answer = self._answer(RegressOptions, X, pd.Series(y[seeds].astype(float), seeds))
        self._model = Model.of(answer.recipe, answer.fit)
        self.transduction_ = values = cast(Regression, answer).numbers[0]
        if len(unreached := np.flatnonzero(np.isnan(values))):
            values[unreached] = self.predict(_safe_indexing(X, unreached))
        return self

    def predict(self, X: Any) -> Floats:
        """A row's answer does not depend on the other rows."""
        attributes = self._attributes(self._new_rows(X))
        return self._model.score_rows(attributes).scores[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a label."""
        check_consistent_length(X, y)
        rows = np.flatnonzero(~pd.isna(y := np.ravel(y)))
        weights = None if sample_weight is None else np.take(sample_weight, rows)
        return float(r2_score(y[rows], self.predict(X)[rows], sample_weight=weights))


def _is_mixed(X: Any) -> bool:
    """Whether this is a frame with a cell that is no number."""
    if not isinstance(X, pd.DataFrame) or X.empty:
        return False
    try:
        check_array(X, **_POINTS)
    except (ValueError, TypeError):
        return True
    return any(kind.kind == "M" or kind == "category" for kind in X.dtypes)


def _labelled(y: Any) -> Mask:
    cells = np.array(y, object)
    marked = pd.Series(cells.ravel(), dtype=object).isin([-1, "-1", ""]).to_numpy()
    return np.asarray(~pd.isna(cells) & ~marked.reshape(cells.shape))
