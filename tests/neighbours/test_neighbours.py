"""Feature graphs, against brute force."""

import sys

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale

from graphreg_cli import classify
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.neighbours import graph as neighbours
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import set_thread_count

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}
FORMS = pytest.mark.parametrize("form", [np.asarray, csr_array])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def build(points, names=None, **choices):
    """The weights, the account and the warnings' codes. Checks what every graph must satisfy."""
    ids = texts(map(str, range(points.shape[0]) if names is None else names))
    journal = Journal()
    graph, account = neighbours.similarity_graph(ids, points, Similarity(**choices), journal)
    w = graph.weights
    assert w.has_canonical_format and (w != w.T).nnz == 0 and not w.diagonal().any()
    assert (w.data > 0).all() and (w.data <= 1 + account["duplicate_points"]).all()
    return w, account, [warning.code for warning in journal.warnings]


def dense(points, **choices):
    return build(points, **choices)[0].toarray()


def brute_force(points, k=10, metric="euclidean"):
    distance = cdist(points, points, METRICS[metric])
    distance = np.sqrt(2 * distance.clip(0)) if metric == "cosine" else distance
    np.fill_diagonal(distance, np.inf)
    radius = np.sort(distance)[:, k - 1]
    weight = np.exp(-np.minimum(4 * distance**2 / np.outer(radius, radius), 20))
    weight *= distance <= radius[:, None]
    return (weight + weight.T) / 2


def assert_same(actual, expected, rtol=1e-7):
    np.testing.assert_allclose(actual, expected, rtol=rtol)


@FORMS
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("columns", [8, 40])
def test_default_graph_is_the_brute_force_one(rng, form, metric, columns):
    points = rng.normal(size=(200, columns)) * (rng.random((200, columns)) < 0.8)
    assert_same(dense(form(points), metric=metric, neighbors=7), brute_force(points, 7, metric))


@FORMS
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("neighbors", ["all", 59, 1000])
def test_complete_graph_has_the_papers_weights(rng, form, metric, neighbors):
    points = rng.normal(size=(60, 5))
    points[7] = points[3]
    expected = np.exp(-2 * cdist(points, points, METRICS[metric])) * (1 - np.eye(60))
    choices = {"neighbors": neighbors, "metric": metric, "kernel": "exponential", "lambda_": 2}
    assert_same(dense(form(points), **choices), expected, rtol=1e-6)


@pytest.mark.parametrize("stretch", [1, 1000])
def test_exact_search_carries_its_best_from_block_to_block(rng, stretch):
    points = rng.normal(size=(2500, 16))
    points[:, 0] *= stretch  # the points are sorted, so each block then beats the one before
    assert_same(dense(points), brute_force(points))


def test_exponential_kernel_on_nearest_neighbours(rng):
    points = 30 * rng.normal(size=(80, 3))
    expected = np.exp(-0.1 * cdist(points, points)) * (brute_force(points) > 0)
    assert_same(dense(points, kernel="exponential", lambda_=0.1), expected)


def test_complete_graph_takes_its_widths_from_ten_neighbours(rng):
    points = rng.normal(size=(50, 3))
    distance = cdist(points, points)
    radius = np.sort(distance)[:, 10]
    expected = np.exp(-np.minimum(4 * distance**2 / np.outer(radius, radius), 20)) - np.eye(50)
    assert_same(dense(points, neighbors="all"), expected)


@FORMS
def test_standardize_undoes_each_columns_unit(rng, form):
    points = rng.normal(size=(120, 4))
    table = np.c_[points * [1e-200, 1, 1e200, 3] + [0, 1e6, 0, 0], np.full(120, 0.1)]
    assert_same(dense(form(table), standardize=True), brute_force(scale(points)))


@FORMS
@pytest.mark.parametrize("unit, offset", [(1e-300, 0), (1e300, 0), (0.1, 0), (1, 1e12)])
def test_units_and_offsets_change_nothing_despite_ties(form, unit, offset):
    pixels = load_digits().data[:400]
    assert_same(dense(form(pixels * unit + offset)), dense(form(pixels)))


def test_far_clusters_and_outliers_leave_the_near_distances_sharp(rng):
    points = rng.normal(size=(120, 20))
    points[70:] += 1e10
    expected = brute_force(points)
    assert_same(dense(points), expected, rtol=1e-4)
    w = dense(np.r_[points, np.full((1, 20), -1.7e308)])
    assert_same(w[:-1, :-1], expected, rtol=1e-4)
    assert np.count_nonzero(w[-1]) == 10


@FORMS
@pytest.mark.parametrize("columns", [4, 12])
@pytest.mark.parametrize("choices", [{}, {"standardize": True}, {"metric": "cosine"}])
def test_shuffled_rows_give_the_same_graph_despite_ties_and_copies(rng, form, columns, choices):
    points = rng.integers(3, size=(300, columns))
    points[:40] = points[0]
    order = rng.permutation(300)
    shuffled = dense(form(points[order]), names=order, **choices)
    np.testing.assert_array_equal(shuffled, dense(form(points), **choices)[np.ix_(order, order)])


def test_copies_share_the_links_of_their_point(rng):
    points = rng.normal(size=(50, 3))
    w, account, _ = build(points.repeat(4, axis=0), neighbors=3)
    expected = np.kron(brute_force(points, 3) + np.eye(50), np.full((4, 4), 1 / 4))
    assert_same(w.toarray(), expected - np.eye(200) / 4)
    assert account["duplicate_points"] == 150


def test_a_crowd_of_copies_is_neither_cut_off_nor_a_clique(rng):
    points = np.r_[rng.normal(size=(100, 3)), np.zeros((5000, 3))]
    w = build(points)[0]
    assert connected_components(w)[0] == 1
    assert w.nnz < 50 * len(points)


class TestManyCopies:
    @pytest.fixture
    def answers(self, rng):
        """Six yes/no columns: 64 points, in uneven numbers."""
        return (rng.random((12_000, 6)) < 0.4).astype(float)

    @pytest.mark.parametrize("choices", [{}, {"kernel": "exponential", "lambda_": 1}])
    def test_they_have_fewer_links_than_distinct_rows(self, answers, choices):
        w = build(answers, **choices)[0]
        assert connected_components(w)[0] == 1 and w.nnz < 3 * len(answers)

    def test_two_points_are_tied_as_strongly_as_if_every_copy_had_its_links(self, rng):
        points, copies = rng.normal(size=(40, 3)), rng.integers(1, 800, size=40)
        distance = cdist(points, points)
        radius = np.sort(distance)[:, 10]
        weight = np.exp(-4 * distance**2 / np.outer(radius, radius)) * (distance <= radius[:, None])
        expected = copies[:, None] * weight - np.eye(40)  # no row is linked to itself
        member = np.eye(40).repeat(copies, axis=0)
        w = build(points.repeat(copies, axis=0))[0]
        assert w.nnz < 3 * len(member)
        assert_same(member.T @ w @ member, (expected + expected.T) / 2)

    def test_shuffled_rows_give_the_same_graph(self, rng, answers):
        order = rng.permutation(len(answers))
        assert (build(answers[order], order)[0] != build(answers)[0][order][:, order]).nnz == 0

    @pytest.mark.parametrize("rows", [2000, 12_000])
    def test_auto_gives_identical_rows_the_same_scores(self, answers, rows):
        labels = {row: f"c{answers[row, 0]}" for row in range(0, rows, rows // 40)}
        frame = classify(features=answers[:rows], labels=labels).to_frame()
        frame["point"] = answers[:rows] @ 2 ** np.arange(6)
        assert frame.drop(labels).groupby("point")["confidence"].nunique().max() == 1

    @pytest.mark.parametrize("method", ["smooth2", "poisson"])
    def test_identical_rows_get_one_label(self, rng, answers, method):
        noisy = answers[:600, :3].sum(axis=1) + rng.normal(size=600) / 2
        labels = dict(enumerate(np.where(noisy > 1.5, "yes", "no")))
        frame = classify(features=answers, labels=labels, method=method).to_frame()
        given = frame[600:].groupby(answers[600:] @ 2 ** np.arange(6))["label"]
        assert (given.nunique() == 1).all()
        assert np.mean((frame["label"] == "yes") == (answers[:, :3].sum(axis=1) > 1.5)) > 0.8


@FORMS
@pytest.mark.parametrize("rows", [1, 2, 30])
@pytest.mark.parametrize("choices", [{}, {"standardize": True}, {"neighbors": "all"}])
def test_identical_points_are_all_linked(form, rows, choices):
    assert connected_components(build(form(np.zeros((rows, 2))), **choices)[0])[0] == 1


@FORMS
@pytest.mark.parametrize("neighbors", [3, "all"])
def test_zero_vectors_have_no_cosine_neighbours(rng, form, neighbors):
    points = rng.normal(size=(30, 3))
    choices = {"metric": "cosine", "neighbors": neighbors}
    w, _, warnings = build(form(np.r_[np.zeros((2, 3)), points]), **choices)
    assert_same(w.toarray(), np.pad(dense(points, **choices), (2, 0)))
    assert warnings == ["zero-vectors"]
    assert build(form(np.zeros((5, 3))), **choices)[0].nnz == 0


def test_multiples_of_a_vector_are_one_point_under_cosine(rng):
    points = np.kron(rng.random((30, 1)), rng.normal(size=(20, 5)))
    assert build(points, metric="cosine")[1]["duplicate_points"] == 580


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_tables_are_never_filled(rng, metric):
    small = csr_array(random_array((150, 30), density=0.5, random_state=rng))
    wide = csr_array(
        (small.data, small.indices.astype(int) << 30, small.indptr), shape=(150, 2**40)
    )
    actual = dense(wide, metric=metric, standardize=True)
    assert_same(actual, brute_force(scale(small.toarray(), with_mean=False), metric=metric))


@pytest.mark.parametrize("neighbors", [1, "all"])
def test_underflow_draws_a_warning(neighbors):
    points = np.array([[0.0], [1], [1000]])
    choices = {"neighbors": neighbors, "kernel": "exponential"}
    w, _, warnings = build(points, lambda_=1, **choices)
    assert (w.nnz, warnings) == (2, ["weights-underflow"])
    assert build(points, lambda_=0.5, **choices)[2] == []


def test_complete_graph_on_too_many_points_is_refused():
    with pytest.raises(InputError, match="--neighbors all on 200,000 points"):
        build(np.zeros((200_000, 1)), neighbors="all")


@pytest.mark.parametrize(
    "choices",
    [
        {"neighbors": 0},
        {"neighbors": "many"},
        {"metric": "taxi"},
        {"lambda_": 1.0},
        {"kernel": "exponential"},
        {"kernel": "exponential", "lambda_": float("nan")},
    ],
)
def test_contradictory_choices_are_usage_errors(choices):
    with pytest.raises(UsageError):
        Similarity(**choices)


class TestLargeTables:
    @pytest.fixture(autouse=True)
    def small_counts_as_large(self, monkeypatch):
        pytest.importorskip("faiss")
        monkeypatch.setattr("graphreg_cli.runtime.sizes.APPROXIMATE_FROM_POINTS", 1000)
        yield
        set_thread_count(None)

    @pytest.mark.parametrize("separation", [0, 3, 1e4])
    def test_recall_is_high_and_truly_reported(self, rng, separation):
        points = rng.normal(size=(3000, 32))
        points += separation * rng.normal(size=(8, 32))[rng.integers(8, size=3000)]
        w, account, _ = build(points)
        truth = cdist(points, points).argsort()[:, 1:11]
        linked = np.mean(np.take_along_axis(w.toarray(), truth, axis=1) > 0)
        assert account["search"] == "approximate"
        assert 0.95 <= account["recall"] <= linked + 0.01

    def test_small_far_groups_still_get_all_their_neighbours(self, rng):
        points = rng.normal(size=(1500, 16)) / 100 + rng.normal(size=(30, 16)).repeat(50, axis=0)
        points[:3] += 1000
        assert np.diff(build(points)[0].indptr).min() >= 10

    def test_exact_search_takes_over_where_single_precision_fails(self, rng):
        points = rng.normal(size=(1200, 16)) + 1e9 * rng.normal(size=(3, 16)).repeat(400, axis=0)
        w, account, _ = build(points)
        assert account["search"] == "exact"
        assert_same(w.toarray(), brute_force(points), rtol=1e-4)

    @pytest.mark.parametrize("exact", [False, True])
    def test_threads_and_row_order_change_nothing(self, rng, exact):
        points = rng.integers(3, size=(9000, 12))
        order = rng.permutation(len(points))
        set_thread_count(1)
        one = build(points, exact_neighbors=exact)[0]
        set_thread_count(3)
        assert (
            build(points[order], order, exact_neighbors=exact)[0] != one[order][:, order]
        ).nnz == 0

    def test_without_faiss_the_search_is_exact_and_a_hint_names_the_extra(self, rng, monkeypatch):
        monkeypatch.setitem(sys.modules, "faiss", None)
        points = rng.normal(size=(1000, 16))
        w, account, warnings = build(points)
        assert_same(w.toarray(), brute_force(points))
        assert (account["search"], warnings) == ("exact", ["slow-search"])
        assert build(points, exact_neighbors=True)[2] == []
