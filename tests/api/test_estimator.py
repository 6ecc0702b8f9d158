"""GraphClassifier, as scikit-learn and its users expect an estimator to behave."""

import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.utils import shuffle
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import sentences

from graphreg_cli import GraphClassifier, GraphRegressor, GraphregWarning, InputError
from graphreg_cli.api import estimator as module


def few_of(truth, each=3):
    y = np.full(len(truth), -1, object if truth.dtype.kind == "U" else truth.dtype)
    for name in np.unique(truth):
        y[np.flatnonzero(truth == name)[:each]] = name
    return y


@pytest.mark.filterwarnings("ignore::graphreg_cli.GraphregWarning")
@parametrize_with_checks(
    [GraphClassifier(), GraphRegressor("smooth2", mu=2)],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 means unlabelled"},
)
def test_scikit_learns_checks(estimator, check):
    # These fit again for each form of the same input. Other checks give `auto` such forms too.
    if re.search("sparse_(array|matrix)|readonly_memmap=True|estimators_dtypes", str(check)):
        estimator = clone(estimator).set_params(method="smooth2")
    check(estimator)


def test_it_does_as_well_as_label_spreading_on_old_points_and_new():
    points, truth = shuffle(*load_digits(return_X_y=True), random_state=0)
    y = few_of(truth[:900])
    ours = GraphClassifier().fit(points[:900], y)
    theirs = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=300).fit(points[:900], y)
    assert np.mean(ours.transduction_ == truth[:900]) >= np.mean(
        theirs.transduction_ == truth[:900]
    )
    assert ours.score(points[900:], truth[900:]) >= theirs.score(points[900:], truth[900:]) > 0.7


@pytest.mark.parametrize("method", ["auto", "smooth2", "poisson"])
def test_distributions_agree_with_the_labels(method):
    # As text, class 10 sorts before class 2.
    points, truth = make_blobs(360, 5, centers=12, cluster_std=2.5, random_state=0)
    y = few_of(truth)
    model = GraphClassifier(method).fit(points, y)
    rows = model.label_distributions_
    assert rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1)
    assert model.classes_.tolist() == [*range(12)]
    assert np.array_equal(model.transduction_[y >= 0], y[y >= 0])
    assert np.array_equal(model.predict(points[y < 0]), model.transduction_[y < 0])
    assert np.mean(model.transduction_ == truth) > 0.85


def test_it_works_in_a_pipeline_with_named_classes():
    wine = load_wine(as_frame=True)
    truth = wine.target_names[wine.target]
    pipeline = make_pipeline(StandardScaler(), GraphClassifier()).fit(wine.data, few_of(truth))
    assert pipeline.classes_.tolist() == wine.target_names.tolist()
    assert pipeline.score(wine.data, truth) > 0.85


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_sparse_points_give_what_dense_ones_do(metric):
    points, truth = make_blobs(130, 6, cluster_std=5, random_state=1)
    old, new, y = points[:100], points[100:], few_of(truth[:100])
    dense, sparse = (
        GraphClassifier("smooth2", metric=metric).fit(x, y) for x in (old, csr_array(old))
    )
    np.testing.assert_allclose(sparse.label_distributions_, dense.label_distributions_, atol=1e-6)
    np.testing.assert_allclose(
        sparse.predict_proba(new), dense.predict_proba(csr_array(new)), atol=1e-6
    )


def test_points_that_no_seed_reaches_take_the_nearest_class_with_a_warning():
    points, blob = make_blobs(90, centers=[[0, 0], [50, 0], [80, 0]], random_state=0)
    with pytest.warns(GraphregWarning, match="30 of 90 nodes are unreachable"):
        model = GraphClassifier("smooth2").fit(points, np.where(blob == 2, -1, few_of(blob)))
    assert np.array_equal(model.transduction_, blob.clip(max=1))


def test_no_label_at_all_is_bad_input():
    with pytest.raises(InputError, match="no node has a label"):
        GraphClassifier().fit(np.eye(5), [-1] * 5)


@pytest.mark.parametrize(
    ("classes", "blank"), [(("a", "b"), ""), (("a", "b"), np.nan), ((1, 2), np.nan), ((1, 2), None)]
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_an_empty_label_or_nan_means_none(classes, blank, container):
    points = np.r_[np.arange(8), 100 + np.arange(8)][:, None] * 1.0
    y = container([classes[0], *[blank] * 14, classes[1]])
    model = GraphClassifier(neighbors=3).fit(points, y)
    assert model.transduction_.tolist() == [classes[0]] * 8 + [classes[1]] * 8
    assert model.classes_.tolist() == list(classes)


def test_a_frame_may_hold_categories_text_and_empty_cells():
    rng = np.random.default_rng(0)
    truth = np.array(["billing", "login"])[rng.integers(2, size=200)]
    words = {"billing": ["invoice", "refund", "charge"], "login": ["password", "locked", "code"]}
    frame = pd.DataFrame(index=rng.permutation(200))
    frame["body"] = [f"my {' '.join(rng.choice(words[t], 3))} please" for t in truth]
    frame["desk"] = pd.Categorical(np.where(truth == "login", 1, rng.integers(2, 4, 200)))
    frame["age"] = np.where(rng.random(200) < 0.2, np.nan, rng.normal(40, 9, 200))
    old, new = frame[:150], frame[150:]
    model = GraphClassifier().fit(old, few_of(truth[:150], 8))
    assert np.mean(model.transduction_ == truth[:150]) > 0.95
    assert np.array_equal(model.predict(old), model.transduction_)
    assert model.score(new, truth[150:]) > 0.95
    with pytest.raises(ValueError, match="feature names"):
        model.predict(new[["age", "desk", "body"]])


def tickets(size=400):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=size)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        100 * truth + rng.integers(200, size=size), "D"
    )
    frame = pd.DataFrame({"opened": days.strftime("%d/%m/%Y"), "closed": days})
    frame["note"] = sentences(truth, rng, telling=0.1)
    frame["desk_id"] = np.where(
        rng.random(size) < 0.1, np.nan, 2 * truth + rng.integers(4, size=size)
    )
    frame["price"] = [f"{x:.3f} €".replace(".", ",") for x in rng.normal(1 + truth)]
    frame["urgent"] = rng.choice(["yes", "no", None], size)
    return frame, truth


@pytest.mark.parametrize("method", ["auto", "smooth2"])
def test_a_row_gets_the_same_answer_alone_as_in_a_batch_and_nothing_is_fitted(method, monkeypatch):
    frame, truth = tickets()
    model = GraphClassifier(method).fit(frame[:300], few_of(truth[:300], 40))
    monkeypatch.setattr(module, "predict", None)
    together = model.predict_proba(frame[300:])
    # Alone, many of these rows have a date or a price that reads two ways, or an empty column.
    alone = [model.predict_proba(frame[row : row + 1])[0] for row in range(300, 330)]
    np.testing.assert_allclose(alone, together[:30], atol=1e-4)
    assert np.mean(together.argmax(axis=1) == truth[300:]) > 0.8


def test_a_cell_that_does_not_fit_its_column_is_reported():
    frame, truth = tickets(100)
    model = GraphClassifier().fit(frame, few_of(truth, 10))
    with pytest.warns(GraphregWarning, match="'price' holds numbers, so 'free'"):
        model.predict(frame[:1].assign(price="free"))


def test_new_rows_of_a_rare_class_are_found_by_the_one_column_that_tells():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 12))
    truth = (points[:, 0] > 1.5).astype(int)
    model = GraphClassifier().fit(points[:1000], np.where(np.arange(1000) < 400, truth[:1000], -1))
    assert model.predict(points[1000:])[truth[1000:] == 1].mean() > 0.9


@pytest.mark.parametrize("share", [0.2, 1])
def test_only_labelled_rows_are_scored(share):
    points, truth = shuffle(*load_digits(return_X_y=True), random_state=0, n_samples=600)
    y = np.where(np.random.default_rng(0).random(600) < share, truth, -1)
    assert cross_val_score(GraphClassifier(), points, y, cv=3).min() > 0.75


def test_a_pickle_keeps_its_model_and_one_of_a_newer_format_is_refused(monkeypatch):
    frame, truth = tickets(100)
    model = GraphClassifier().fit(frame[:80], few_of(truth[:80], 10))
    opened = pickle.loads(stored := pickle.dumps(model))
    assert np.array_equal(opened.predict_proba(frame[80:]), model.predict_proba(frame[80:]))
    monkeypatch.setattr(module, "FORMAT_VERSION", 1)
    with pytest.raises(InputError, match="format 2"):
        pickle.loads(stored)


def test_a_new_row_that_equals_a_seed_gets_an_estimate_and_not_its_label():
    rng = np.random.default_rng(0)
    counts = rng.integers(4, size=(1500, 5)) * 1.0
    odds = np.exp(counts[:, :3].sum(axis=1) - 6)
    truth = rng.random(1500) < odds / (1 + odds)
    found = GraphClassifier().fit(counts[:1000], truth[:1000]).predict_proba(counts[1000:])
    assert found.min() > 0 and found.max() < 1
    best = roc_auc_score(truth[1000:], odds[1000:])
    assert roc_auc_score(truth[1000:], found[:, 1]) > best - 0.03


def test_a_label_for_every_row_is_no_cause_for_a_warning():
    with warnings.catch_warnings(action="error"):
        GraphClassifier().fit(*load_wine(return_X_y=True))


def test_errors_speak_of_what_the_estimator_has():
    frame, truth = tickets(100)
    with pytest.raises(InputError, match="one class, 1, as -1 means unlabelled"):
        GraphClassifier().fit(frame, 2 * truth - 1)
    with pytest.raises(InputError, match="no rows"):
        GraphClassifier().fit(frame, few_of(truth)).predict(frame[:0])
    dates = [f"{1 + row % 7}/{1 + row % 12}/2024" for row in range(100)]
    with pytest.raises(InputError, match=r"write them as 2024-03-01$"):
        GraphClassifier().fit(frame.assign(opened=dates), few_of(truth))
