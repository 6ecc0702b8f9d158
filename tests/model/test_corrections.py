"""Poisson learning, --balance, --priors, and parameters chosen on held-out seeds."""

import numpy as np
import pytest
from graphs import (
    BACKENDS,
    dense_scores,
    graph_of,
    indicator,
    planted_graph,
    random_graph,
    seeds_of,
    solved,
)
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from graphreg_cli.model.verdict import Status

METHODS = [
    ("smooth2", {}),
    ("directed", {}),
    ("poisson", {}),
    ("smooth1", {"mu": 10.0}),
    ("auto", {}),
]


@pytest.mark.parametrize("backend", BACKENDS)
def test_poisson_solves_its_equation_in_each_component(backend):
    parts = [random_graph(seed, 20, 90).weights.tocoo() for seed in range(4)]
    ends = np.hstack([20 * number + np.array(part.coords) for number, part in enumerate(parts)])
    graph = graph_of(*ends, np.concatenate([part.data for part in parts]), size=81)
    seeds = seeds_of([0, 1, 2, 3, 20, 21, 40, 41, 80], [0, 0, 1, 2, 1, 2, 2, 2, 0])
    assert connected_components(graph.weights, directed=False)[0] == 5
    fit, verdict = solved(graph, seeds, "poisson", backend, tol=1e-12)

    w = (graph.weights + graph.weights.T).toarray()
    for part in (slice(0, 20), slice(20, 40)):
        y, degrees = indicator(seeds, 81)[part], w[part].sum(axis=1)
        b = y - y.any(axis=1)[:, None] * y.sum(axis=0) / y.sum()
        u = np.linalg.pinv(np.diag(degrees) - w[part, part]) @ b
        assert fit.scores[part] == pytest.approx(u - degrees @ u / degrees.sum(), abs=1e-9)
    assert np.all(verdict.labels[40:60] == 2)
    assert np.all(verdict.status[60:80] == Status.unreachable)


def test_balance_divides_each_column_by_its_seed_count():
    graph, seeds = random_graph(0), seeds_of(range(6), [0, 0, 0, 0, 0, 1])
    fit, _ = solved(graph, seeds, "smooth2", balance=True)
    assert fit.scores == pytest.approx(dense_scores(graph, seeds) * [3 / 5, 3], abs=1e-6)


@pytest.mark.parametrize(("method", "values"), METHODS)
def test_balance_rescues_classes_with_few_seeds(method, values):
    graph, truth = planted_graph(0, degree=12)
    nodes = np.r_[np.arange(0, 300, 3), np.arange(1, 15, 3), np.arange(2, 15, 3)]
    _, verdict = solved(graph, seeds_of(nodes, truth[nodes]), method, balance=True, **values)
    assert np.mean(verdict.labels == truth) > 0.8


@pytest.mark.parametrize(("method", "values"), METHODS)
def test_priors_are_matched(method, values):
    graph, truth = planted_graph(1, degree=12)
    shares = np.array([0.6, 0.3, 0.1])
    _, verdict = solved(graph, seeds_of(range(15), truth[:15]), method, priors=shares, **values)
    labels = verdict.labels[verdict.labels >= 0]
    assert np.bincount(labels) / len(labels) == pytest.approx(shares, abs=0.01)


def test_priors_give_the_best_assignment_with_their_counts():
    graph, seeds = random_graph(4, edges=400), seeds_of(range(3), range(3))
    fit, verdict = solved(graph, seeds, "smooth2", priors=np.array([0.5, 0.3, 0.2]))
    places = np.sort(verdict.labels[3:])
    _, best = linear_sum_assignment(np.log(dense_scores(graph, seeds))[3:, places], maximize=True)
    assert np.array_equal(verdict.labels[3:], places[best])
    assert np.array_equal(fit.scores[3:].argmax(axis=1), verdict.labels[3:])


@pytest.mark.parametrize(("turned", "gamma"), [(False, 1.0), (True, 0.0)])
def test_gamma_auto_finds_the_informative_direction(turned, gamma):
    """Hubs cite pages of one class, and the pages link to a few sinks at random."""
    rng, pages = np.random.default_rng(0), np.arange(200)
    hubs = np.repeat(np.arange(200, 300), 8)
    cited = 2 * rng.integers(100, size=800) + hubs % 2
    ends = np.r_[hubs, pages], np.r_[cited, rng.integers(300, 360, size=200)]
    graph = graph_of(*(ends[::-1] if turned else ends))
    fit, _ = solved(graph, seeds_of(pages[:30], pages[:30] % 2), "directed", gamma="auto")
    assert fit.settings.gamma == gamma
    assert [trial["gamma"] for trial in fit.selection.tried] == [0.5, 1.0, 0.0]


def test_held_out_seeds_do_not_vouch_for_themselves():
    graph, labels = planted_graph(0)[0], np.random.default_rng(0).integers(3, size=300)
    fit, _ = solved(graph, seeds_of(range(300), labels), "smooth2", alpha="auto")
    assert max(trial["accuracy"] for trial in fit.selection.tried) < 0.45


def test_with_too_few_seeds_auto_values_are_the_defaults():
    fit, _ = solved(random_graph(0), seeds_of([0, 1], [0, 1]), "directed", mu="auto", gamma="auto")
    assert fit.selection.chosen == {"gamma": 0.5, "alpha": 0.9}
    assert fit.selection.tried == []


@pytest.mark.parametrize("method", ["poisson", "smooth2"])
def test_priors_do_not_break_a_perfect_tie(method):
    star, recipe = graph_of([0] * 6, range(1, 7)), {"priors": np.array([0.5, 0.5])}
    _, verdict = solved(star, seeds_of([1, 2], [0, 1]), method, **recipe)
    assert verdict.count(Status.predicted) == 0


def test_priors_that_are_wrong_are_doubted():
    graph, truth = planted_graph(1)
    recipe = {"priors": np.array([0.8, 0.1, 0.1])}
    fit, _ = solved(graph, seeds_of(range(60), truth[:60]), "auto", **recipe)
    assert "even when weighted by --priors" in fit.estimate.advice


def test_auto_does_not_read_roles_into_the_degrees_of_famous_seeds():
    """Communities of very different sizes, whose seeds are their hubs."""
    rng, sizes = np.random.default_rng(0), np.array([150, 400, 1200, 3000])
    truth, first = np.repeat(range(4), sizes), np.cumsum(sizes) - sizes
    sources = np.repeat(np.arange(len(truth)), 3)
    home = np.where(
        rng.random(len(sources)) < 0.85, truth[sources], rng.choice(truth, len(sources))
    )
    targets = first[home] + (sizes[home] * rng.random(len(sources)) ** 4).astype(int)
    hubs = (first[:, None] + [0, 1, 2]).ravel()
    fit, verdict = solved(graph_of(sources, targets), seeds_of(hubs, truth[hubs]), "auto")
    assert "roles" not in [h["name"] for h in fit.reliance.hypotheses]
    assert np.mean(verdict.labels == truth) > 0.7
