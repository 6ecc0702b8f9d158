"""Spectral clustering, and the eigensolver under it."""

import json
from itertools import combinations, pairwise

import numpy as np
import pytest
from conftest import SAMPLES, rows_of
from graphs import (
    BACKENDS,
    dense_similarity,
    edge_text,
    graph_of,
    planted_graph,
    random_graph,
)
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as agreement

from graphreg_cli.analysis.affinity import affinity, padded_to_enough_links
from graphreg_cli.analysis.cluster import partition
from graphreg_cli.errors import UsageError
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.jobs import ClusterOptions
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.eigen import Eigenproblem


def clusters_of(graph, k, gamma=None):
    return partition(graph, ClusterOptions(k=k, gamma=gamma), lambda done: None).clusters


def from_pairs(pairs, weights=None, directed=False):
    return graph_of(*np.transpose(pairs), weights, directed)


def clique(first, size):
    return [*combinations(range(first, first + size), 2)]


def planted_pairs(seed, size=600, classes=3):
    graph, truth = planted_graph(seed, size, classes, degree=14)
    return [*zip(*graph.weights.nonzero(), strict=True)], truth


def leading(backend, operator, lowest, count, width, tol=1e-9):
    start = np.random.default_rng(0).standard_normal((backend.size, width))
    problem = Eigenproblem(backend, operator, lowest, np.ones(backend.size, bool))
    return problem.leading(count, start, tol, max_iter=10_000)


@pytest.mark.parametrize("make", BACKENDS)
@pytest.mark.parametrize("gamma", [None, 0.3])
def test_eigenvectors_are_those_of_the_dense_matrix(make, gamma):
    graph = random_graph(1, size=120, edges=700)
    backend = make(graph.weights, graph.directed)
    s = (smooth2.coupling(backend) if gamma is None else directed.coupling(backend, gamma)).apply
    found = leading(backend, s, -1 if gamma is None else 0, count=4, width=10)
    values, vectors = np.linalg.eigh(dense_similarity(graph.weights.toarray(), gamma))
    assert found.convergence.converged
    np.testing.assert_allclose(found.values[:4], values[:-5:-1], atol=1e-12)
    overlap = np.abs(found.vectors[:, :4].T @ vectors[:, :-5:-1])
    np.testing.assert_allclose(overlap, np.eye(4), atol=1e-6)


def test_every_copy_of_a_repeated_eigenvalue_is_found():
    graph = from_pairs([pair for c in range(5) for pair in clique(10 * c, 10)])
    backend = BACKENDS[0](graph.weights, directed=False)
    found = leading(backend, smooth2.similarity(backend), -1, count=5, width=8)
    np.testing.assert_allclose(found.values, [1] * 5 + [-1 / 9] * 3, atol=1e-9)


@pytest.mark.parametrize("gamma", [None, 0, 0.5, 1])
def test_well_linked_nodes_have_the_papers_similarity(gamma):
    w = np.random.default_rng(0).uniform(1, 2, (12, 12)) * (1 - np.eye(12))
    graph = graph_of(*w.nonzero(), w[w > 0])
    s = affinity(BACKENDS[0](graph.weights, directed=True), gamma, padded_to_enough_links)
    np.testing.assert_allclose(s.apply(np.eye(12)), dense_similarity(w, gamma))


@pytest.mark.parametrize("gamma", [None, 0.5])
def test_planted_groups_are_recovered(gamma):
    graph, truth = planted_graph(0, degree=20)
    assert agreement(truth, clusters_of(graph, 3, gamma)) > 0.97


def test_gamma_chooses_between_hubs_and_authorities():
    # A node's row decides whom it links to, and its column who links to it.
    row, column = np.arange(200) % 2, np.arange(200) // 2 % 2
    chance = np.where(row[:, None] == column, 0.3, 0.02)
    graph = graph_of(*np.nonzero(np.random.default_rng(0).random(chance.shape) < chance))
    assert agreement(row, clusters_of(graph, 2, gamma=0)) == 1
    assert agreement(column, clusters_of(graph, 2, gamma=1)) == 1


@pytest.mark.parametrize("gamma", [None, 0, 0.5, 1])
def test_tiny_components_and_chains_take_no_cluster_and_lack_none(gamma):
    pairs, truth = planted_pairs(1)
    for c in range(12):
        pairs += [*pairwise([c, *range(600 + 40 * c, 640 + 40 * c)])]
    pairs += [pair for c in range(12) for pair in clique(1080 + 12 * c, 12)]
    pairs += [(1224, 1225), (1227, 1228)]
    found = clusters_of(from_pairs(pairs, directed=True), 3, gamma)
    assert agreement(truth, found[:600]) > 0.75
    assert np.flatnonzero(found < 0).tolist() == [1226]
    assert (found[600:1080].reshape(12, 40) == found[:12, None]).mean() > 0.9


def test_dangling_cliques_take_no_cluster():
    pairs, truth = planted_pairs(4)
    for c in range(12):
        first = 600 + 12 * c
        pairs += [*pairwise([c, *range(first, first + 5)]), *clique(first + 4, 8)]
    assert agreement(truth, clusters_of(from_pairs(pairs), 3)[:600]) > 0.9


def test_heavy_edges_take_no_cluster():
    pairs, truth = planted_pairs(2)
    weights = np.ones(len(pairs))
    weights[::200] = 1e4
    assert agreement(truth, clusters_of(from_pairs(pairs, weights), 3)) > 0.7


def test_sizeable_components_are_clusters():
    three = from_pairs(clique(0, 30) + clique(30, 20) + clique(50, 25))
    assert clusters_of(three, 3).tolist() == [0] * 30 + [2] * 20 + [1] * 25
    assert [len(set(part)) for part in np.split(clusters_of(three, 2), [30, 50])] == [1, 1, 1]


def test_a_loose_component_is_a_cluster_beside_a_dense_one_with_parts():
    pairs, truth = planted_pairs(3)
    found = clusters_of(from_pairs([*pairs, *pairwise(range(600, 800))]), 4)
    assert agreement([*truth, *[3] * 200], found) > 0.9


@pytest.mark.parametrize(
    "table",
    [
        make_moons(1500, noise=0.08, random_state=0),
        make_circles(1000, noise=0.07, factor=0.55, random_state=0),
    ],
)
def test_long_shapes_are_cut_where_they_touch(table):
    points, truth = table
    graph, _ = similarity_graph(texts(map(str, range(len(truth)))), points, Similarity(), Journal())
    assert agreement(truth, clusters_of(graph, 2)) > 0.95


@pytest.mark.parametrize("gamma", [None, 0.5])
@pytest.mark.parametrize(
    "pairs",
    [
        [(0, 1)],
        clique(0, 9),
        [(0, leaf) for leaf in range(1, 30)],
        [*pairwise(range(7))],
        [(0, 1), (2, 3), (4, 5)],
    ],
    ids=["edge", "clique", "star", "path", "pairs"],
)
def test_any_k_up_to_the_linked_nodes_gives_that_many_clusters(pairs, gamma):
    graph = from_pairs(pairs, directed=True)
    for k in {1, 2, graph.size - 1, graph.size}:
        assert set(clusters_of(graph, k, gamma)) == set(range(k))
    with pytest.raises(UsageError, match=f"more than the {graph.size} nodes with links"):
        clusters_of(graph, graph.size + 1, gamma)


def test_the_command_repeats_itself_and_ignores_the_order_of_rows(graphreg, write):
    # With no true groups, the least difference in rounding would show.
    lines = edge_text(random_graph(0, size=300, edges=900)).splitlines(keepends=True)
    write("edges.tsv", "".join(lines))
    write("shuffled.tsv", "".join(np.random.default_rng(0).permutation(lines)))
    first = graphreg("cluster", "edges.tsv", "-k", 6)
    assert first.stdout.startswith("node,cluster\n")
    assert graphreg("cluster", "edges.tsv", "-k", 6, "--threads", 1).stdout == first.stdout
    assert graphreg("cluster", "shuffled.tsv", "-k", 6).rows == first.rows


def test_the_command_says_what_it_could_not_place(graphreg, write, tmp_path):
    write(
        "edges.tsv",
        edge_text(from_pairs(clique(0, 30) + clique(30, 20) + [(50, 51)], directed=True)),
    )
    write("nodes.txt", "node\nalone\n")
    run = graphreg("cluster", "edges.tsv", "--nodes", "nodes.txt", "-k", 2, "-o", "out.csv")
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert [rows[node]["cluster"] for node in ("n0", "n30", "n50", "alone")] == ["0", "1", "0", ""]
    assert "2 nodes lie in components too small" in run.stderr
    counts = json.loads((tmp_path / "out.summary.json").read_text())["counts"]
    assert counts == {"by_cluster": [32, 20], "in_tiny_components": 2, "unlinked": 1}


def test_the_command_clusters_features(graphreg):
    found = graphreg("cluster", "--features", SAMPLES / "digits/features.csv", "-k", 10).rows
    truth = rows_of((SAMPLES / "digits/labels.csv").read_text())
    pairs = [(truth[node]["label"], row["cluster"]) for node, row in found.items()]
    assert agreement(*zip(*pairs, strict=True)) > 0.8


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["-k", 2000], 2, "-k 2000 is more than the 1,636 nodes"),
        (["-k", 0], 2, "at least 1"),
        (["-k", 2, "--gamma", 2], 2, "--gamma must be from 0 to 1"),
        (["-k", 5, "--max-iter", 3], 4, "not converged"),
    ],
)
def test_the_command_fails_clearly(graphreg, options, status, message):
    run = graphreg("cluster", SAMPLES / "edges.tsv", *options, status=status)
    assert message in run.stderr and not run.stdout
