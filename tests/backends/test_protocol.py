"""Methods need nothing but the protocol, and the protocol does what it says."""

import numpy as np
import pytest
from graphs import BACKENDS, path, planted_graph, random_graph, seeds_of, solved
from opaque import OpaqueBackend

from graphreg_cli.backends import arrays
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Classes
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import label_nodes
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import threads
from graphreg_cli.runtime.journal import Journal

PLANTED, CLASSES = planted_graph(0, size=450)
TASKS = {
    "many seeds": (PLANTED, seeds_of(range(120), CLASSES[:120])),
    "few seeds, weights": (random_graph(3, 200, 900), seeds_of(range(3), range(3))),
    "far nodes": (path(400), seeds_of([0, 399], [0, 1])),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(arrays, "NUMBERS_IN_CACHE", 400)


def on_opaque_blocks(graph, seeds, method):
    backend = OpaqueBackend(graph.weights, graph.directed)
    problem = Problem(Dataset({"edges": graph}), Classes(seeds), backend, Journal())
    return label_nodes(Recipe(method), problem), backend


@pytest.mark.parametrize("method", ["auto", "smooth2", "directed", "poisson"])
@pytest.mark.parametrize("task", TASKS)
def test_methods_run_on_opaque_blocks(task, method):
    result, _ = on_opaque_blocks(*TASKS[task], method)
    fit, verdict = solved(*TASKS[task], method)
    assert np.array_equal(result.verdict.labels, verdict.labels)
    assert result.fit.scores == pytest.approx(fit.scores, abs=2e-3 * np.abs(fit.scores).max())


def test_p_smoothness_runs_there_too():
    result, _ = on_opaque_blocks(*TASKS["few seeds, weights"], "smooth1")
    _, verdict = solved(*TASKS["few seeds, weights"], "smooth1")
    assert np.array_equal(result.verdict.labels, verdict.labels)


def test_auto_fetches_no_scores_but_its_answer():
    _, backend = on_opaque_blocks(*TASKS["many seeds"], "auto")
    assert [width for width in backend.fetched if width > 1] == [3]


def test_the_opaque_back_end_refuses_a_side_door():
    backend = OpaqueBackend(PLANTED.weights, True)
    x = backend.put(np.ones((450, 2)))
    for cheat in (
        lambda: x + 1,
        lambda: x[0],
        lambda: np.abs(x),
        lambda: backend.get(np.ones((450, 2))),
    ):
        with pytest.raises(TypeError):
            cheat()


@pytest.mark.parametrize("kind", BACKENDS)
def test_operations_on_rows(kind, monkeypatch):
    backend, rng = kind(PLANTED.weights, True), np.random.default_rng(0)
    x, scale, nodes = rng.normal(size=(450, 3)), rng.random((450, 1)), np.array([7, 449, 0])
    blocks, sums = (backend.put(x), backend.put(scale)), []
    assert np.array_equal(backend.get(backend.map_rows(np.multiply, *blocks)), x * scale)
    for count in (1, 3):
        monkeypatch.setattr(threads, "_chosen", count)
        sums.append(backend.sum_rows(lambda a, b: (a * b).sum(axis=0), *blocks))
    assert np.array_equal(*sums) and sums[0] == pytest.approx(scale[:, 0] @ x)

    sparse = backend.scatter(nodes, x[:3])
    backend.assign(sparse, nodes[:1], 0)
    assert np.flatnonzero(backend.get(sparse).any(axis=1)).tolist() == [0, 449]
    assert np.array_equal(backend.gather(sparse, nodes[1:]), x[1:3])


@pytest.mark.parametrize("kind", BACKENDS)
@pytest.mark.parametrize("links", ["out", "in", "both"])
def test_rows_of_the_matrix_and_products_without_weights(kind, links):
    graph, nodes, ones = random_graph(0), np.array([5, 59, 2]), np.ones(60)
    backend, w = kind(graph.weights, True), graph.weights.toarray()

    def form(w):
        return {"out": w, "in": w.T, "both": w + w.T}[links]

    assert np.array_equal(backend.rows(links, nodes).toarray(), form(w)[nodes])
    counts = backend.operator(links, ones, ones, weighted=False)(backend.put(ones[:, None]))
    assert np.array_equal(backend.get(counts)[:, 0], form(np.sign(w)).sum(axis=1))
