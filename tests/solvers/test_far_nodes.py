"""A reachable node gets the exact solution's label, however faint its scores."""

from decimal import Decimal

import numpy as np
import pytest
from graphs import (
    BACKENDS,
    dense_scores,
    dense_similarity,
    exact_scores,
    graph_of,
    path,
    planted_graph,
    seeds_of,
    solved,
)

from graphreg_cli.backends.scipy import ScipyBackend
from graphreg_cli.methods import smooth2
from graphreg_cli.model.verdict import Status
from graphreg_cli.solvers.diffusion import Diffusion

each_backend = pytest.mark.parametrize("backend", BACKENDS)


@each_backend
@pytest.mark.parametrize("alpha", [0.01, 0.5, 0.9, 0.99])
@pytest.mark.parametrize("size", [1000, 1501])
def test_a_path_seeded_at_its_ends_splits_in_the_middle(backend, alpha, size):
    fit, verdict = solved(
        path(size), seeds_of([0, size - 1], [0, 1]), "smooth2", backend, alpha=alpha
    )
    half = size // 2
    assert verdict.labels.tolist() == [0] * half + [-1] * (size % 2) + [1] * half
    assert verdict.count(Status.tie) == size % 2
    assert np.array_equal(fit.scores[:half].argmax(axis=1), np.zeros(half))


@each_backend
@pytest.mark.parametrize("gamma", [0.5, 1.0])
def test_a_chain_of_co_citations_splits_in_the_middle(backend, gamma):
    pages, hubs = np.arange(1200), 1200 + np.arange(1199)
    graph = graph_of(np.r_[hubs, hubs], np.r_[pages[:-1], pages[1:]])
    _, verdict = solved(graph, seeds_of([0, 1199], [0, 1]), "directed", backend, gamma=gamma)
    assert verdict.labels.tolist() == [0] * 600 + [1] * 600 + [-1] * 1199


@each_backend
def test_a_long_tail_takes_the_label_of_the_node_that_it_hangs_from(backend):
    core, truth = planted_graph(0, size=9000)
    w, tail = core.weights.tocoo(), 9000 + np.arange(300)
    graph = graph_of(np.r_[w.row, 100, tail[:-1]], np.r_[w.col, tail])
    fit, verdict = solved(graph, seeds_of(range(90), truth[:90]), "smooth2", backend)
    assert verdict.labels[100] == truth[100]
    assert np.all(verdict.labels[tail] == truth[100])
    assert 0 < fit.scores[-1].max() < 1e-50


@each_backend
@pytest.mark.parametrize("small_group", [0, 1000])
@pytest.mark.parametrize("seed", range(12))
def test_labels_are_those_of_exact_arithmetic(backend, small_group, seed, monkeypatch):
    """Stringy graphs with weights from 1e-12 to 1e12, whose scores span hundreds of digits."""
    monkeypatch.setattr("graphreg_cli.runtime.sizes.RESOLVED_UP_TO_NODES", small_group)
    rng, size = np.random.default_rng(seed), 45
    sources = np.r_[np.arange(1, size), rng.integers(size, size=6)]
    targets = np.clip(sources - rng.integers(1, 4, size=len(sources)), 0, None)
    turned = rng.random(len(sources)) < 0.5
    ends = np.where(turned, [targets, sources], [sources, targets])
    graph = graph_of(*ends, 10.0 ** rng.uniform(-12, 12, len(sources)))
    seeds = seeds_of([0, size - 1, 20], [0, 1, 2])
    alpha, values = [1e-4, 0.5, 0.99][seed % 3], [{}, {"gamma": 0.5}][seed % 2]

    method = "directed" if values else "smooth2"
    _, verdict = solved(graph, seeds, method, backend, alpha=alpha, **values)
    for node, row in enumerate(exact_scores(graph, seeds, alpha, **values)):
        if node not in seeds.nodes:
            second, best = sorted(row)[-2:]
            wins = best - second > best * Decimal("1e-9")
            assert verdict.labels[node] == (np.argmax(row) if wins else -1)
            assert verdict.status[node] != Status.uncertain


@each_backend
def test_a_loose_tolerance_still_gives_the_exact_labels(backend):
    graph, seeds = planted_graph(1, size=1500, within=0.3)[0], seeds_of(range(6), [0, 1, 2] * 2)
    _, verdict = solved(graph, seeds, "smooth2", backend, tol=0.1)
    expected = dense_scores(graph, seeds)
    free = (verdict.status != Status.seed) & expected.any(axis=1)
    assert np.array_equal(verdict.labels[free], expected.argmax(axis=1)[free])


@pytest.mark.parametrize("alpha", [0.5, 0.99])
def test_the_error_bounds_hold_and_the_second_is_tighter(alpha):
    graph, rng = planted_graph(2)[0], np.random.default_rng(0)
    backend = ScipyBackend(graph.weights, graph.directed)
    diffusion = Diffusion(backend, smooth2.similarity(backend), alpha)
    residual = rng.random(graph.size) ** 20
    system = np.eye(graph.size) - alpha * dense_similarity(graph.weights.toarray())
    worst = np.linalg.solve(system, residual)
    bounds = diffusion.error_bounds(residual)
    assert np.all(worst <= bounds)
    assert worst.max() <= diffusion.error_bound(residual)
    assert np.median(bounds) < diffusion.error_bound(residual) / 5
