"""The p-smoothness solver and its two methods, against cvxpy and through the command."""

import json

import cvxpy as cp
import numpy as np
import pytest
from conftest import SAMPLES
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import block_diag, csr_array, diags_array, kronsum
from smoothness_cases import fit, random_graph, signs

from graphreg_cli import geometry
from graphreg_cli.backends.edges import Edges
from graphreg_cli.methods import smoothp
from graphreg_cli.runtime import threads
from graphreg_cli.solvers.multilevel import nested_clusters
from graphreg_cli.solvers.newton import Objective, minimise

SEEDS = {2: 0, 3: 0, 20: 0, 5: 1, 7: 1}
Y = signs(24, [2, 3, 20], [5, 7])
SPIRALS = (
    *("--features", SAMPLES / "spirals/features.csv", "--labels", SAMPLES / "spirals/seeds.csv"),
    *("--neighbors", "all", "--kernel", "exponential", "--lambda", 45),
)
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
IMPORTS = (SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv")


def oracle(w, y, p, mu, epsilon=1e-10):
    """The minimiser by an interior-point method, from the objective as the paper writes it."""
    w, f = w.toarray(), cp.Variable(len(y))
    degrees = w.sum(axis=1)
    x = cp.multiply(np.where(degrees > 0, degrees, 1) ** -0.5, f)
    changes = cp.multiply(np.sqrt(w), x[:, None] - x[None, :])
    variation = cp.norm(cp.hstack([changes, np.full((len(y), 1), np.sqrt(epsilon))]), axis=1)
    cost = cp.sum(cp.power(variation, p)) / p + mu / 2 * cp.sum_squares(f - y)
    cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    return f.value


def cost(w, y, f, p, mu, epsilon=1e-10):
    return geometry.smoothness(w, f, p, epsilon) + mu / 2 * np.sum((f - y) ** 2)


def path(size):
    return csr_array(diags_array([np.ones(size - 1)] * 2, offsets=[-1, 1]))


def wild_grid(side=16):
    """Weights from 1e-12 to 1e12."""
    w = csr_array(kronsum(path(side), path(side)))
    w.eliminate_zeros()
    w.data = 10 ** np.random.default_rng(0).uniform(-6, 6, w.nnz)
    return csr_array(w.multiply(w.T))


def three_communities():
    truth = np.repeat([0, 1, 2], 60)
    chance = np.where(truth[:, None] == truth, 0.15, 0.008)
    w = np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1)
    return csr_array(w + w.T, dtype=float), truth


def star(size=500):
    w = csr_array((np.ones(size - 1), (np.zeros(size - 1, int), np.arange(1, size))), (size, size))
    return w + w.T


@pytest.mark.parametrize("mu", [0.3, 10])
@pytest.mark.parametrize("p", [1, 1.2, 1.5, 2, 3, 8])
def test_two_classes_match_cvxpy(p, mu):
    w = random_graph(1)
    found = fit(w, SEEDS, "smooth1", mu=mu) if p == 1 else fit(w, SEEDS, "smoothp", p=p, mu=mu)
    f, expected = found.scores[:, 0], oracle(w, Y, p, mu)
    assert_allclose(f, expected, atol=2e-4)
    assert cost(w, Y, f, p, mu) <= cost(w, Y, expected, p, mu) * (1 + 1e-12)
    assert_array_equal(found.scores[:, 1], -f)


@pytest.mark.parametrize("p", [1, 1.5])
def test_more_classes_are_one_against_the_rest_on_the_symmetric_form(p):
    w, seeds = random_graph(2, directed=True), {2: 0, 20: 0, 5: 1, 7: 2, 9: 2}
    scores = fit(w, seeds, "smoothp", True, p=p, mu=5, epsilon=1e-3).scores
    for number, column in enumerate(scores.T):
        y = np.zeros(24)
        y[list(seeds)] = [1 if given == number else -1 for given in seeds.values()]
        assert_allclose(column, oracle(w + w.T, y, p, 5, 1e-3), atol=2e-4)


def test_p_2_is_smooth2_at_half_the_mu():
    w = random_graph(1)
    linear = fit(w, SEEDS, "smooth2", mu=0.2, tol=1e-12).scores
    f = fit(w, SEEDS, "smoothp", p=2, mu=0.4).scores[:, 0]
    assert_allclose(f, linear[:, 0] - linear[:, 1], atol=1e-6)


@pytest.mark.parametrize("mu", [0.1, 3, 100])
@pytest.mark.parametrize("p", [1, 1.5, 4])
def test_the_gap_bounds_the_excess_of_every_iterate(p, mu):
    w = random_graph(3)
    objective = Objective(Edges(w), p, mu, 1e-10)
    final = minimise(objective, Y[:, None], 1e-12, 100)
    least = min(cost(w, Y, f, p, mu) for f in (final.f[:, 0], oracle(w, Y, p, mu)))
    assert final.convergence.iterations > 2
    for steps in range(1, final.convergence.iterations + 1):
        early = minimise(objective, Y[:, None], 1e-12, steps)
        value = cost(w, Y, early.f[:, 0], p, mu)
        assert early.value[0] == pytest.approx(value, rel=1e-10)
        assert 1 - least / value <= early.convergence.reached + 1e-14


@pytest.mark.parametrize(
    ("p", "mu", "epsilon"),
    [
        (1, 1e-3, 1e-10),
        (1, 1e-3, 1e-20),
        (1, 3, 1e-20),
        (1, 1e4, 1e-10),
        (1.001, 1, 1e-10),
        (2.5, 1e-3, 1e-30),
        (500, 10, 1e-10),
    ],
)
@pytest.mark.parametrize("w", [wild_grid(), path(300), star()], ids=["wild", "path", "star"])
def test_hard_graphs_converge(w, p, mu, epsilon):
    y = signs(w.shape[0], [0, 40, 41], [100, 255])
    y = np.column_stack([y, signs(len(y), [100], [0, 40, 41, 255]), np.zeros_like(y)])
    found = minimise(Objective(Edges(w), p, mu, epsilon), y, 1e-12, 60)
    assert found.convergence.converged
    # Moving along √g changes no variation, so at the minimum it cannot improve the fit.
    flat = np.sqrt(w.sum(axis=1) / w.sum())
    assert flat @ (found.f - y) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("unit", [1e-305, 1e305])
def test_the_unit_of_the_weights_changes_nothing(unit):
    w = random_graph(1)
    scores = [fit(weights, SEEDS, "smooth1", mu=3).scores for weights in (w, unit * w)]
    assert_allclose(*scores, atol=1e-8)


def test_a_graph_with_no_edges_keeps_its_seeds():
    scores = fit(csr_array((24, 24)), SEEDS, "smooth1").scores
    assert_array_equal(scores[:, 0], Y)


def test_a_component_with_no_seed_is_unreached_and_scores_zero():
    found = fit(csr_array(block_diag([path(5), path(3)])), {0: 0, 4: 1}, "smooth1", mu=10)
    assert found.reached.tolist() == [True] * 5 + [False] * 3
    assert not found.scores[5:].any() and not np.signbit(found.scores[5:]).any()


def test_a_warm_start_saves_steps_and_ends_in_the_same_place():
    objective = Objective(Edges(random_graph(1)), 1, 3, 1e-10)
    y = Y[:, None]
    cold = minimise(objective, y, 1e-12, 100)
    warm = minimise(objective, y, 1e-12, 100, start=minimise(objective, y, 1e-7, 100).f)
    assert warm.convergence.iterations < cold.convergence.iterations
    assert_allclose(warm.f, cold.f, atol=1e-6)


def test_every_cluster_has_unit_energy_and_the_last_is_the_whole_graph():
    w = wild_grid(8)
    mass, pairs = 1e-3 * w.sum(axis=1), w.tocoo()
    clusters = nested_clusters(w, mass).toarray()
    energy = pairs.data @ (clusters[pairs.row] - clusters[pairs.col]) ** 2 / 2 + mass @ clusters**2
    assert_allclose(energy, 1)
    assert clusters[:, -1].all()


@pytest.fixture
def three_threads(monkeypatch):
    monkeypatch.setattr(smoothp, "EDGES_FOR_THREADS", 10)
    threads.set_thread_count(3)
    yield
    threads.set_thread_count(None)


@pytest.mark.parametrize("decades", [0, 1])
def test_edge_arithmetic_matches_dense_sums(decades):
    w = random_graph(0).sign() if decades == 0 else random_graph(0)
    x, y, a, b = np.random.default_rng(0).normal(size=(4, 24, 3))
    on, dense = Edges(w), w.toarray()[:, :, None] / np.sqrt(w.data.min() * w.data.max())
    dx, dy = x[:, None] - x, y[:, None] - y
    assert_allclose(on.conductances(a[:, 0]).toarray(), (dense * (a[:, None] + a))[:, :, 0])
    xy, yy = np.sum(dense * dx * dy, axis=1), np.sum(dense * dy * dy, axis=1)
    assert_allclose(on.inner(x, y), (xy, yy))
    for bend, factor in ((False, a), (True, a * xy)):
        flows = (factor[:, None] + factor) * dx + (b[:, None] + b) * dy
        assert_allclose(on.divergence(a, x, b, y, bend), np.sum(dense * flows, axis=1))


@pytest.mark.parametrize("directed", [False, True])
def test_the_compiled_path_agrees_whatever_the_thread_count(directed, three_threads, monkeypatch):
    w = random_graph(4, size=200, directed=directed, density=0.03)
    seeds = {node: node % 6 for node in range(2, 14)}  # two groups of classes
    plain = fit(w, seeds, "smooth1", directed, mu=5).scores
    monkeypatch.setattr("graphreg_cli.runtime.sizes.COMPILED_FROM_EDGES", 0)
    threaded = fit(w, seeds, "smooth1", directed, mu=5).scores
    threads.set_thread_count(1)
    assert_array_equal(fit(w, seeds, "smooth1", directed, mu=5).scores, threaded)
    assert_allclose(threaded, plain, atol=1e-7)


@pytest.mark.parametrize(("p", "mu"), [(1, 1), (1, 30), (1, 1e4), (1.5, 1), (3, 0.01)])
def test_balance_rescues_a_class_with_few_seeds(p, mu):
    w, truth = three_communities()
    seeds = {node: truth[node] for node in [*range(20), 60, 61, 120]}
    plain = fit(w, seeds, "smoothp", p=p, mu=mu).scores
    balanced = fit(w, seeds, "smoothp", p=p, mu=mu, balance=True).scores
    assert np.mean(balanced.argmax(axis=1) == truth) > 0.9
    assert np.mean(plain.argmax(axis=1) == truth) < np.mean(balanced.argmax(axis=1) == truth)


def classify(graphreg, tmp_path, *arguments, status=0):
    run = graphreg("classify", *arguments, "--summary", "summary.json", status=status)
    return run, json.loads((tmp_path / "summary.json").read_text())


def errors_on_the_spirals(run):
    assert len(run.labels) == 160
    return sum(label != node[0] for node, label in run.labels.items())


@pytest.mark.parametrize("spelling", [("--mu", 1), ("--alpha", 0.5), ()])
def test_smooth1_makes_no_error_on_the_spirals(graphreg, tmp_path, spelling):
    run, summary = classify(graphreg, tmp_path, *SPIRALS, "--method", "smooth1", *spelling)
    assert errors_on_the_spirals(run) == 0
    assert summary["method"]["mu"] == 1
    assert summary["solver"]["gap"] <= 1e-12


def test_smooth2_makes_the_papers_errors_on_the_spirals(graphreg):
    run = graphreg("classify", *SPIRALS, "--method", "smooth2", "--mu", 1)
    assert errors_on_the_spirals(run) == 68


@pytest.mark.parametrize("method", [("smooth1", "--mu", 1), ("smoothp", "--p", 1.5)])
def test_too_few_iterations_exit_4(graphreg, tmp_path, method):
    arguments = (*SPIRALS, "--method", *method, "--max-iter", 1)
    run, summary = classify(graphreg, tmp_path, *arguments, status=4)
    assert run.stdout == ""
    assert "gap" in run.stderr and "--max-iter" in run.stderr
    assert summary["solver"]["converged"] is False


def test_an_objective_that_overflows_exits_4_in_one_line(graphreg):
    options = ("--method", "smoothp", "--p", 1000, "--mu", 1, "--epsilon", 1e10)
    assert len(graphreg("classify", *SPIRALS, *options, status=4).stderr.splitlines()) == 1


def test_a_collapse_is_reported(graphreg, tmp_path):
    run, summary = classify(graphreg, tmp_path, *IMPORTS, "--method", "smooth1", "--mu", 0.1)
    assert "collapse" in [warning["code"] for warning in summary["warnings"]]
    assert "--mu" in run.stderr


def test_held_out_seeds_choose_a_mu_that_does_not_collapse(graphreg, tmp_path):
    run, summary = classify(graphreg, tmp_path, *IMPORTS, "--method", "smooth1", "--mu", "auto")
    tried = {trial["mu"]: trial["accuracy"] for trial in summary["selection"]["tried"]}
    mu = summary["method"]["mu"]
    assert tried[mu] == max(tried.values()) > min(tried.values())
    assert np.mean([label == node.split(".")[0] for node, label in run.labels.items()]) > 0.9
    assert graphreg("classify", *IMPORTS, "--method", "smooth1", "--mu", mu).labels == run.labels


def test_with_one_seed_a_class_the_mu_chosen_does_not_collapse():
    w, truth = three_communities()
    found = fit(w, {0: 0, 60: 1, 120: 2}, "smooth1")
    in_use = {trial["mu"]: trial["classes_in_use"] for trial in found.selection.tried}
    assert in_use[1] < 2 and in_use[found.settings.mu] > 2.7
    assert np.mean(found.scores.argmax(axis=1) == truth) > 0.9
