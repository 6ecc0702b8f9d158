"""`directed` and `smooth2` against their equations."""

import numpy as np
import pytest
from graphs import BACKENDS, dense_scores, graph_of, planted_graph, random_graph, seeds_of, solved

from graphreg_cli.errors import NotConvergedError
from graphreg_cli.model.verdict import Status
from graphreg_cli.solvers import certified as linear

SEEDS = seeds_of([0, 1, 2, 3, 4], [0, 1, 2, 0, 1])
SETTINGS = [("smooth2", {}), *(("directed", {"gamma": g}) for g in (0.0, 0.3, 1.0))]
each_backend = pytest.mark.parametrize("backend", BACKENDS)
each_method = pytest.mark.parametrize(("method", "values"), SETTINGS)


@each_backend
@each_method
@pytest.mark.parametrize("alpha", [0.1, 0.9, 0.9999])
@pytest.mark.parametrize(("weighted", "directed"), [(True, True), (False, True), (True, False)])
def test_scores_match_a_dense_solve(backend, method, values, alpha, weighted, directed):
    graph = random_graph(1, edges=120, weighted=weighted, directed=directed)
    expected = dense_scores(graph, SEEDS, alpha, **values)
    for tol, bound in [(1e-11, 1e-8), (None, 1e-4)]:
        fit, _ = solved(graph, SEEDS, method, backend, alpha=alpha, tol=tol, **values)
        assert np.abs(fit.scores - expected).max() <= bound * expected.max()
        assert fit.convergence.reached <= (tol or 1e-6)


def test_two_nodes_by_hand():
    # S = [0 1; 1 0], so F = (1-α)/(1-α²) · [1 α; α 1].
    fit, _ = solved(graph_of([0], [1]), seeds_of([0, 1], [0, 1]), "smooth2", mu=1.0)
    assert fit.scores == pytest.approx(np.array([[2, 1], [1, 2]]) / 3)


@each_backend
@each_method
@pytest.mark.parametrize("seed", range(4))
def test_unreachable_means_that_the_exact_score_is_zero(backend, method, values, seed):
    graph = random_graph(seed, edges=55)
    fit, verdict = solved(graph, SEEDS, method, backend, **values)
    silent = dense_scores(graph, SEEDS, **values).max(axis=1) == 0
    assert 0 < silent.sum() < graph.size - len(SEEDS)
    assert np.array_equal(verdict.status == Status.unreachable, silent)
    assert not fit.scores[silent].any()
    assert np.all(verdict.labels[silent] == -1)


@each_backend
@each_method
@pytest.mark.parametrize("scale", [1e-200, 1.0, 3e200])
def test_renumbering_and_scaling_change_no_label(backend, method, values, scale):
    graph = random_graph(2, size=200, edges=500)
    w, new = graph.weights.tocoo(), np.random.default_rng(0).permutation(graph.size)
    other = graph_of(new[w.row], new[w.col], w.data * scale, size=graph.size)
    _, before = solved(graph, SEEDS, method, **values)
    _, after = solved(other, seeds_of(new[SEEDS.nodes], SEEDS.classes), method, backend, **values)
    assert np.array_equal(after.labels[new], before.labels)
    assert np.array_equal(after.status[new], before.status)


@each_backend
def test_each_side_of_a_bipartite_graph_is_labelled_on_its_own(backend):
    buyers, goods = [0, 0, 1, 1, 2, 2], [3, 4, 4, 5, 6, 7]
    _, verdict = solved(graph_of(buyers, goods), seeds_of([3, 6], [0, 1]), "directed", backend)
    assert verdict.labels.tolist() == [-1, -1, -1, 0, 0, 0, 1, 1]


@each_backend
@pytest.mark.parametrize("method", ["smooth2", "directed"])
def test_a_hub_with_100000_links(backend, method):
    leaves = np.arange(1, 100_001)
    graph = graph_of(np.zeros_like(leaves), leaves)
    fit, verdict = solved(graph, seeds_of([1, 2, 3], [0, 1, 1]), method, backend)
    assert np.all(verdict.labels[4:] == 1)
    assert fit.scores[4, 1] == pytest.approx(2 * fit.scores[4, 0], rel=1e-4)


@each_backend
@pytest.mark.parametrize("leaves", [5, 3000])
def test_a_star_with_a_seed_of_each_class_is_all_ties(backend, leaves):
    graph = graph_of(np.zeros(leaves, int), np.arange(1, leaves + 1))
    _, verdict = solved(graph, seeds_of([1, 2], [0, 1]), "smooth2", backend)
    assert verdict.count(Status.tie) == leaves - 1
    assert np.all(verdict.labels[verdict.status == Status.tie] == -1)


@each_backend
@each_method
def test_an_isolated_seed_keeps_its_label_and_a_finite_score(backend, method, values):
    graph = graph_of([0, 0], [1, 2], size=4)
    fit, verdict = solved(graph, seeds_of([1, 3], [0, 1]), method, backend, **values)
    assert fit.scores[3] == pytest.approx([0, 0.1])
    assert (verdict.labels[3], verdict.confidence.values[3]) == (1, 1)


@each_backend
@pytest.mark.parametrize("needs_scores", [True, False])
def test_solving_classes_in_blocks_changes_nothing(backend, needs_scores, monkeypatch):
    graph, seeds = random_graph(3, size=300, edges=420), seeds_of(range(7), range(7))
    whole, expected = solved(graph, seeds, "smooth2", alpha=0.3)
    monkeypatch.setattr(linear, "class_blocks", lambda *_: [range(3), range(3, 6), range(6, 7)])
    fit, verdict = solved(graph, seeds, "smooth2", backend, needs_scores=needs_scores, alpha=0.3)
    assert np.array_equal(verdict.labels, expected.labels)
    assert verdict.confidence.values == pytest.approx(expected.confidence.values, abs=1e-4)
    assert fit.scores == pytest.approx(whole.scores[:, : 7 * needs_scores], abs=1e-6)


@each_backend
@pytest.mark.parametrize("values", [{"max_iter": 2}, {"tol": 1e-30}])
def test_an_unfinished_solve_is_an_error(backend, values):
    with pytest.raises(NotConvergedError) as raised:
        solved(planted_graph(0)[0], SEEDS, "smooth2", backend, **values)
    assert raised.value.solver["converged"] is False
    assert raised.value.solver["iterations"] < 500
