"""A code such as -9999, or one huge value, is read as missing. Ordinary columns are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_digits
from tables import attributes_of

import graphreg_cli
from graphreg_cli.data.fences import Fences
from graphreg_cli.encoding.table import encoded

RNG, ROWS = np.random.default_rng(0), 400
CLASSES = np.arange(ROWS) % 2
SEEDS = dict(enumerate(CLASSES[:20]))
SHAPES = {
    "normal": RNG.normal(20, 5, ROWS),
    "ages": RNG.integers(18, 90, ROWS),
    "ratings": RNG.integers(1, 6, ROWS),
    "binary": RNG.integers(2, size=ROWS),
    "lognormal": RNG.lognormal(3, 1.5, ROWS),
    "mostly zero": RNG.lognormal(3, 1, ROWS) * (RNG.random(ROWS) < 0.1),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("codes", "count"), [([-9999], 240), ([-9999], 2), ([1e308], 1), ([-1e308, np.inf], 2)]
)
def test_a_far_value_is_encoded_as_an_empty_cell_is(shape, codes, count):
    coded, empty = (np.r_[np.resize(c, count), SHAPES[shape][count:]] for c in (codes, np.nan))
    assert np.array_equal(*(encoded(attributes_of(x=x)).dense for x in (coded, empty)))


@pytest.mark.parametrize(("code", "usual"), [(-9999, 3000), (-999, 300), (-999, 3000)])
def test_a_lone_negative_that_recurs_is_a_placeholder(code, usual):
    column = np.r_[[code] * 9, usual * np.random.default_rng(0).lognormal(0, 1, ROWS)][:, None]
    assert np.flatnonzero(np.isnan(Fences.fit(column).masked(column))).tolist() == [*range(9)]


def test_a_column_may_have_several_codes():
    column = np.r_[[-9999, -999, 997, 998, 999] * 5, SHAPES["normal"]][:, None]
    assert np.flatnonzero(np.isnan(Fences.fit(column).masked(column))).tolist() == [*range(25)]


@pytest.mark.parametrize(
    "table",
    [
        *(column[:, None] for column in SHAPES.values()),
        RNG.pareto(1, (5000, 20)),
        RNG.lognormal(0, 3, (5000, 20)).round(),
        RNG.normal(size=(200, 300)),
        load_digits().data,
        np.c_[CLASSES * RNG.normal(2000, 5, ROWS), 1000 * CLASSES + RNG.normal(size=ROWS)],
        np.c_[
            np.resize([0.01, 0.1, 1, 10, 100], ROWS), np.resize([1, 2, 24], ROWS), 9999 * CLASSES
        ],
        np.array([[0], [1], [2], [1000]]),
        np.c_[np.resize(range(-1, 30), ROWS), 2 * CLASSES - 1, CLASSES * SHAPES["normal"] - 0.7],
    ],
)
def test_ordinary_columns_have_no_far_value(table):
    assert Fences.fit(table).masked(table) is table


@pytest.fixture
def points():
    """Either column tells the class."""
    return 20 + 8 * CLASSES[:, None] + np.random.default_rng(1).normal(size=(ROWS, 2))


@pytest.mark.parametrize("method", ["auto", "smooth2"])
@pytest.mark.parametrize("held", [np.asarray, pd.DataFrame])
def test_a_table_of_numbers_alone_is_not_spoilt(points, method, held):
    points[::5, 0], points[1::5, 1], points[33, 0] = -9999, -9999, 1e308
    found = graphreg_cli.classify(features=held(points), labels=SEEDS, method=method)
    assert (found.to_frame()["label"] == CLASSES).mean() > 0.99
    assert "taken as missing: -9999 in " in found.summary["hints"][-1]


@pytest.mark.parametrize("units", [1, [1, 1000], 1e300])
@pytest.mark.parametrize("code", [-9999, 1e308])
def test_nor_is_a_new_row_even_if_the_fit_saw_no_such_value(points, units, code):
    points *= units
    model = graphreg_cli.GraphClassifier().fit(points, np.where(np.arange(ROWS) < 20, CLASSES, -1))
    points[:, 0] = code
    if code > 0 or units != 1e300:
        assert (model.predict(points) == CLASSES).mean() > 0.99
    assert np.isfinite(model.predict_proba(points)).all()


def test_a_huge_value_in_a_sparse_table_leaves_the_scores_finite(points):
    labels, huge = np.where(np.arange(ROWS) < 20, CLASSES, -1), points.copy()
    huge[33, 0] = 1e308
    for fitted in points, huge:
        model = graphreg_cli.GraphClassifier().fit(csr_array(fitted), labels)
        assert np.isfinite(model.predict_proba(csr_array(huge))).all()
