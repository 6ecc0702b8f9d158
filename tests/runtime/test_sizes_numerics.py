"""The numerical switches on size give the same answer from both sides.

Each test moves a threshold to just below and just above one input. `RESOLVED_UP_TO_NODES` is
crossed in `solvers/test_far_nodes.py`, the numbering of ids in `backends/test_backends.py`, and
`COPIES_LINKED_UP_TO_LINKS` here and in `neighbours/test_neighbours.py`.
"""

import numpy as np
import pytest
from graphs import graph_of, planted_graph, seeds_of, solved
from numpy.testing import assert_allclose, assert_array_equal

from graphreg_cli.backends import backend_for
from graphreg_cli.neighbours.distances import Space
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal


@pytest.fixture
def either_side(monkeypatch):
    def outcomes(switch, values, work):
        found = []
        for value in values:
            monkeypatch.setattr(sizes, switch, value)
            found.append(work())
        return found

    return outcomes


def graph_from(points):
    return similarity_graph(texts(map(str, range(len(points)))), points, Similarity(), Journal())


@pytest.mark.parametrize("method", ["smooth2", "directed", "poisson"])
def test_compiled_kernels_give_the_labels_of_scipy(either_side, method):
    graph, truth = planted_graph(0)

    def work():
        fit, verdict = solved(graph, seeds_of(range(9), truth[:9]), method, backend_for)
        return backend_for(graph.weights, True).name, fit.scores, verdict.labels

    sides = either_side("COMPILED_FROM_EDGES", (graph.edges + 1, graph.edges), work)
    names, scores, labels = zip(*sides, strict=True)
    assert names == ("scipy", "numba")
    assert_allclose(*scores, atol=1e-5)
    assert_array_equal(*labels)


def test_poisson_is_as_right_behind_a_moderately_weak_link_without_its_second_solve(either_side):
    core, truth = planted_graph(0)
    w, tail = core.weights.tocoo(), 600 + np.arange(5)
    ends = np.r_[w.row, 100, tail[:-1]], np.r_[w.col, tail]
    graph = graph_of(*ends, np.r_[w.data, 1e-4, np.ones(4)])

    def work():
        fit, verdict = solved(graph, seeds_of(range(9), truth[:9]), "poisson")
        return fit.convergence.iterations, fit.scores, verdict.labels

    sides = either_side("CAUTIOUS_UP_TO_ENTRIES", (graph.entries - 1, graph.entries), work)
    iterations, scores, labels = zip(*sides, strict=True)
    assert iterations[0] < iterations[1]
    assert_allclose(*scores, atol=1e-4)
    assert_array_equal(*labels)


def test_a_tree_finds_the_neighbours_that_comparing_all_pairs_does(either_side):
    points = np.random.default_rng(0).normal(size=(5000, 6))

    def work():
        space = Space(points, 2)
        return space.suits_tree, space.nearest(np.arange(0, 5000, 7), 10).index

    used_tree, found = zip(*either_side("TREE_UP_TO_COLUMNS", (5, 6), work), strict=True)
    assert used_tree == (False, True)
    assert_array_equal(*found)


def test_the_approximate_search_changes_few_links_and_few_labels(either_side):
    pytest.importorskip("faiss")
    rng, truth = np.random.default_rng(0), np.arange(3000) % 4
    points = rng.normal(size=(3000, 16)) + rng.normal(size=(4, 16))[truth]
    sides = either_side("APPROXIMATE_FROM_POINTS", (3001, 3000), lambda: graph_from(points))
    (exact, rough), summaries = zip(*sides, strict=True)
    assert [summary["search"] for summary in summaries] == ["exact", "approximate"]
    assert (exact.weights.sign() * rough.weights.sign()).nnz > 0.95 * exact.entries
    seeds = seeds_of(range(40), truth[:40])
    one, other = (solved(graph, seeds, "smooth2")[1].labels for graph in (exact, rough))
    assert np.mean(one == other) > 0.99


def test_collapsing_the_links_of_copies_keeps_the_weight_between_any_two_points(either_side):
    points, member = np.random.default_rng(0).normal(size=(40, 3)), np.eye(40).repeat(8, axis=0)

    def work():
        return graph_from(points.repeat(8, axis=0))[0].weights

    collapsed, spread = either_side("COPIES_LINKED_UP_TO_LINKS", (0, 10**6), work)
    assert collapsed.nnz < spread.nnz / 10
    between = [(member.T @ w @ member) * (1 - np.eye(40)) for w in (collapsed, spread)]
    assert_allclose(*between)
