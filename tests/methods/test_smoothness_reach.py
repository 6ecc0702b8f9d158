"""Far from the seeds, p-smoothness gives the exact minimum's label or none."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import graph_of, path, planted_graph, problem_of, seeds_of, solved
from scipy.linalg import solve_banded

from graphreg_cli.model.verdict import Status
from graphreg_cli.validation.folds import held_out_scores, hold_out


def arms(count, length):
    """Paths that meet at one end, with a seed at each tip. The centre, last, has no class."""
    nodes = np.arange(count * length)
    inward = np.where((nodes + 1) % length, nodes + 1, len(nodes))
    return np.array([nodes, inward]), nodes[::length], np.r_[nodes // length, -1]


def strip(length, width):
    grid = np.arange(length * width).reshape(length, width)
    along, across = (grid[:-1], grid[1:]), (grid[:, :-1], grid[:, 1:])
    ends = np.hstack([np.reshape(along, (2, -1)), np.reshape(across, (2, -1))])
    return ends, np.array([0, grid.size - width]), grid.ravel() * 2 // grid.size


@pytest.mark.parametrize(
    ("shape", "values"),
    [
        (arms(2, 2500), {"mu": 100}),
        (arms(2, 2500), {"mu": 100, "tol": 1e-4}),
        (arms(2, 1000), {"mu": 1, "p": 1.5}),
        (arms(3, 600), {"mu": 1000}),
        (strip(300, 4), {"mu": 10_000}),
    ],
    ids=["path", "loose tolerance", "p 1.5", "three classes", "grid"],
)
def test_noise_is_uncertain_whatever_the_order_of_the_nodes(shape, values):
    ends, tips, truth = shape
    answers = []
    for number in (np.arange(len(truth)), np.random.default_rng(0).permutation(len(truth))):
        graph, seeds = graph_of(*number[ends], directed=False), seeds_of(number[tips], truth[tips])
        verdict = solved(graph, seeds, "smoothp", **{"p": 1} | values)[1]
        labels, status = verdict.labels[number], verdict.status[number]
        assert np.array_equal(labels[labels >= 0], truth[labels >= 0])
        assert np.all(status[labels < 0] == Status.uncertain)
        assert 0.2 < np.mean(labels >= 0) < 0.9
        answers.append(labels)
    assert np.array_equal(*answers)


def test_tiny_scores_that_give_a_label_are_accurate():
    """At p = 2 the minimum on a path solves a tridiagonal system, which keeps small entries."""
    size, mu = 400, 0.2
    fit, verdict = solved(path(size), seeds_of([0, size - 1], [0, 1]), "smoothp", p=2, mu=mu)
    degrees, y = np.r_[1, np.full(size - 2, 2), 1], np.r_[1, np.zeros(size - 2), -1]
    bands = [np.full(size, -2), (2 + mu) * degrees, np.full(size, -2)]
    exact = np.sqrt(degrees) * solve_banded((1, 1), bands, mu * y)
    given = verdict.status == Status.predicted
    assert np.abs(exact[given]).min() < 1e-13
    assert fit.scores[given, 0] == pytest.approx(exact[given], rel=0.1, abs=0)


@pytest.mark.parametrize("mu", [1, 1e3, 1e5])
def test_no_node_of_an_ordinary_graph_is_uncertain(mu):
    graph, truth = planted_graph(0)
    assert not len(solved(graph, seeds_of(range(6), truth[:6]), "smooth1", mu=mu)[0].undecided)


@pytest.mark.parametrize("each_side", [1, 3])
def test_the_mu_chosen_reaches_the_nodes_far_from_the_seeds(each_side):
    size = 1000
    truth, near = np.arange(size) * 2 // size, np.arange(each_side)
    nodes = np.r_[near, size - each_side + near]
    _, verdict = solved(path(size), seeds_of(nodes, truth[nodes]), "smooth1")
    assert np.array_equal(verdict.labels, truth)


def test_the_mu_chosen_labels_a_deep_tree():
    children = np.arange(1, 16_383)
    side = (children + 1 >> np.log2(children + 1).astype(int) - 1) - 2
    seeds = seeds_of([8191, 9500, 11_000, 13_573, 15_073, 16_382], [0, 0, 0, 1, 1, 1])
    _, verdict = solved(graph_of(children, (children - 1) // 2, directed=False), seeds, "smooth1")
    assert np.array_equal(verdict.labels[1:], side)


def test_a_hidden_seed_that_is_undecided_is_no_hit():
    graph, truth = planted_graph(0)
    seeds = seeds_of(range(30), truth[:30])
    folds, fit = hold_out(problem_of(graph, seeds), 0), solved(graph, seeds, "smooth2")[0]
    assert held_out_scores(folds, lambda trial: fit).hits(seeds) == 30
    doubtful = replace(fit, undecided=np.arange(10))
    assert held_out_scores(folds, lambda trial: doubtful).hits(seeds) == 20
