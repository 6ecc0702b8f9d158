"""suggest against a dense greedy search, and audit against planted mistakes."""

import json
from itertools import combinations

import numpy as np
import pytest
from conftest import rows_of
from graphs import (
    edge_text,
    graph_of,
    label_text,
    path,
    planted_graph,
    problem_of,
    random_graph,
    run_job,
    seeds_of,
)

from graphreg_cli import backends
from graphreg_cli.analysis import suggest as walks
from graphreg_cli.jobs.audit import audit
from graphreg_cli.jobs.suggest import suggest
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal


def cliques(count, size, chained):
    pairs = [
        (c * size + u, c * size + v) for c in range(count) for u, v in combinations(range(size), 2)
    ]
    pairs += [(c * size, c * size + size + 1) for c in range(count - 1) if chained]
    return graph_of(*np.transpose(pairs), directed=False)


def suggested(graph, seeds, count, method="smooth2"):
    return run_job(suggest, graph, seeds, method=method, n=count).table.to_pylist()


def audited(graph, seeds, method, **keywords):
    return run_job(audit, graph, seeds, method=method, **keywords).table.to_pylist()


def caught(w, doubt, labelled, node):
    """The doubt whose random walks meet `node` before any labelled node."""
    steps = walks.ALPHA * w / w.sum(axis=1, keepdims=True)
    steps[[*labelled, node]] = 0
    return doubt @ np.linalg.solve(np.eye(len(w)) - steps, np.eye(len(w))[node])


@pytest.mark.parametrize("rounds", [1, 10])
def test_each_gain_is_the_doubt_that_random_walks_bring(rounds, monkeypatch):
    for name, value in {"TOL": 1e-10, "SHORTLIST": 60, "MOST_ROUNDS": rounds}.items():
        monkeypatch.setattr(walks, name, value)
    graph, labelled = random_graph(0, edges=300, directed=False), [0, 1]
    w, doubt = graph.weights.toarray(), np.random.default_rng(0).random(60)
    picks = walks.choose(problem_of(graph, seeds_of([0, 1], [0, 1])), doubt, 5)
    doubt = walks.LEAST_DOUBT + (1 - walks.LEAST_DOUBT) * doubt
    discount = np.minimum(1, np.quantile(w.sum(axis=1), walks.HUBS_FROM) / w.sum(axis=1)) ** 2
    assert len(picks) == 5
    for pick in picks:
        gains = {v: caught(w, doubt, labelled, v) for v in range(60) if v not in labelled}
        assert pick.node == max(gains, key=lambda v: gains[v] * discount[v])
        assert pick.gain == pytest.approx(gains[pick.node])
        labelled.append(pick.node)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("chained", [False, True])
def test_with_no_labels_each_community_gets_one(chained, compiled, monkeypatch):
    if compiled:
        monkeypatch.setattr(backends, "COMPILED_FROM_EDGES", 0)
    rows = suggested(cliques(6, 20, chained), None, 6)
    assert sorted(int(row["node"][1:]) // 20 for row in rows) == list(range(6))


def test_an_outliers_faint_links_change_no_pick():
    graph = random_graph(0, edges=300, directed=False)
    w, seeds = graph.weights.tocoo(), seeds_of([0, 1], [0, 1])
    upper = w.row < w.col
    tails, heads, weights = np.r_[w.row[upper], 0], np.r_[w.col[upper], 60], w.data[upper]
    wider = graph_of(tails, heads, np.r_[weights, 1e-12], directed=False)
    before, after = (walks.choose(problem_of(g, seeds), np.ones(g.size), 3) for g in (graph, wider))
    assert [pick.gain for pick in after] == pytest.approx([pick.gain for pick in before], rel=0.1)


def test_of_the_nodes_without_links_the_most_doubtful_gets_a_place():
    graph = planted_graph(0)[0].with_isolated(texts(["x", "y", "z"]))
    doubt = np.r_[np.full(600, 0.5), 0.6, 0.9, 0.7]
    assert walks.choose(problem_of(graph, seeds_of([0, 1], [0, 1])), doubt, 3)[-1].node == 601


def test_even_a_small_seedless_component_gets_a_place():
    w = planted_graph(0)[0].weights.tocoo()
    graph = graph_of([*w.row, 600, 600], [*w.col, 601, 602])
    last = suggested(graph, seeds_of([0, 1], [0, 1]), 4)[-1]
    assert (last["node"], last["reason"]) == ("n600", "its component of 3 nodes has no seed")


@pytest.mark.parametrize("method", ["auto", "directed", "smooth2", "poisson"])
def test_asking_for_too_many_gives_every_unlabelled_node_once(method):
    rows = suggested(random_graph(1, 250, 300), seeds_of([0, 1], [0, 1]), 1000, method)
    assert sorted(row["node"] for row in rows) == sorted(f"n{v}" for v in range(2, 250))
    assert all(row["reason"] and row["gain"] > 0 for row in rows)


@pytest.mark.parametrize(
    "labels", [None, "node,label\n", "node,label\nn0,\n", "node,label\nn0,a\n"]
)
def test_suggest_starts_before_there_are_two_classes(labels, graphreg, write):
    write("edges.tsv", edge_text(cliques(3, 8, chained=False)))
    given = ["--labels", write("seeds.csv", labels)] if labels else []
    rows = graphreg("suggest", "edges.tsv", "-n", 2, *given).rows
    assert len({int(node[1:]) // 8 for node in rows}) == 2


@pytest.mark.parametrize(
    ("method", "values"),
    [
        ("auto", {}),
        ("directed", {}),
        ("smooth2", {"alpha": "auto"}),
        ("poisson", {}),
        ("smooth1", {"mu": 10.0}),
    ],
)
def test_audit_finds_planted_mistakes_and_names_the_true_class(method, values):
    graph, truth = planted_graph(0, size=150, degree=16, within=0.9)
    given = truth[:60].copy()
    given[:3] = (given[:3] + 1) % 3
    rows = audited(graph, seeds_of(np.arange(60), given), method, **values)
    assert {row["node"]: row["likelier"] for row in rows[:3]} == {
        f"n{v}": f"c000{v}" for v in range(3)
    }
    suspicion = [row["suspicion"] for row in rows]
    assert (len(rows), suspicion) == (60, sorted(suspicion, reverse=True))


def test_audit_flags_a_stray_class_and_does_not_judge_a_seed_that_stands_alone():
    seeds = seeds_of([0, 1, 2, 3, 8, 9, 10, 16], [0, 0, 0, 2, 1, 1, 1, 1])
    first, *rest, last = audited(cliques(3, 8, chained=False), seeds, "smooth2")
    assert (first["node"], first["likelier"], first["status"]) == ("n3", "c0000", "contradicted")
    assert {(row["likelier"], row["status"]) for row in rest} == {("", "supported")}
    assert (last["node"], last["status"]) == ("n16", "unjudged")


def test_a_nodes_own_classes_do_not_contradict_each_other():
    seeds = seeds_of([0, 0, 1, 2, 3, 8, 9], [0, 1, 0, 0, 1, 2, 2])
    rows = audited(cliques(2, 8, chained=False), seeds, "smooth2", multi_label=True)
    assert [row["status"] for row in rows if row["node"] == "n0"] == ["supported"] * 2


def test_one_seed_a_class_cannot_be_audited():
    journal = Journal()
    summary = run_job(audit, path(5), seeds_of([0, 4], [0, 1]), journal).sections
    assert summary["audit"]["unjudged"] == 2
    assert [warning.code for warning in journal.warnings] == ["nothing-judged"]


@pytest.mark.parametrize(("command", "method"), [("suggest", "auto"), ("audit", "smooth2")])
def test_shuffled_rows_give_the_same_bytes(command, method, graphreg, write, tmp_path):
    graph, truth = planted_graph(1, size=120)
    edges = edge_text(graph).splitlines(keepends=True)
    header, *seeds = label_text(seeds_of(np.arange(9), truth[:9])).splitlines(keepends=True)
    rng = np.random.default_rng(0)
    for name in "ab":
        write("edges.tsv", "".join(rng.permutation(edges)))
        write("seeds.csv", "".join([header, *rng.permutation(seeds)]))
        given = ["edges.tsv", "--labels", "seeds.csv", "--method", method]
        graphreg(command, *given, "-n", 7, "-o", f"{name}.csv")
    table = (tmp_path / "a.csv").read_text()
    assert table == (tmp_path / "b.csv").read_text()
    summary = json.loads((tmp_path / "a.summary.json").read_text())
    assert len(rows_of(table)) == summary["output"]["rows"] == 7
