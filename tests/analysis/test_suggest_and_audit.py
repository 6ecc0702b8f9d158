"""suggest against a dense greedy search, and audit against planted mistakes."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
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

import graphreg_cli
from graphreg_cli.analysis import suggest as choosing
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


def test_each_pick_settles_the_most_doubt(monkeypatch):
    rng = np.random.default_rng(0)
    alike, doubt = rng.random((60, 60)) ** 3, rng.random(60)
    monkeypatch.setattr(choosing, "resemblance", lambda _, __, a, b: alike[a][:, np.r_[a, b]])
    labelled = [0, 1]
    picks = choosing.choose(problem_of(random_graph(0), seeds_of(labelled, [0, 1])), None, doubt, 9)
    doubt = choosing.LEAST_DOUBT + (1 - choosing.LEAST_DOUBT) * doubt

    def gain(node):
        rest = np.setdiff1d(range(60), [*labelled, node])
        before, after = (alike[rest][:, by].max(axis=1) for by in (labelled, [*labelled, node]))
        return doubt[node] + doubt[rest] @ (after - before)

    assert len(picks) == 9
    for pick in picks:
        assert pick.node == max(np.setdiff1d(range(60), labelled), key=gain)
        assert pick.gain == pytest.approx(gain(pick.node))
        labelled.append(pick.node)


def test_a_sample_gives_about_the_gains_of_all_nodes(monkeypatch):
    problem = problem_of(planted_graph(0)[0], seeds_of([0, 1], [0, 1]))
    doubt = np.random.default_rng(0).random(600) ** 4
    whole = choosing.choose(problem, None, doubt, 3)
    monkeypatch.setattr(choosing, "SAMPLE", 200)
    sampled = choosing.choose(problem, None, doubt, 3)
    assert sum(p.gain for p in sampled) == pytest.approx(sum(p.gain for p in whole), rel=0.25)


def test_picks_cover_the_kinds_of_row_where_links_say_nothing():
    rng, kinds = np.random.default_rng(0), np.arange(300) % 6
    edges = pd.DataFrame(rng.integers(300, size=(1500, 2)), columns=["source", "target"])
    table = pd.DataFrame(np.eye(6)[kinds] + rng.normal(0, 0.05, (300, 6))).add_prefix("x")
    picked = graphreg_cli.suggest(edges, features=table, n=6).to_frame()["node"].astype(int)
    assert sorted(kinds[picked]) == list(range(6))


def test_the_order_of_a_tables_rows_changes_no_pick(monkeypatch):
    monkeypatch.setattr(choosing, "SAMPLE", 100)
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(rng.integers(300, size=(900, 2)), columns=["source", "target"])
    table = pd.DataFrame(rng.random((300, 3))).add_prefix("x").rename_axis("id").reset_index()
    first, second = (
        graphreg_cli.suggest(
            edges.sample(frac=1, random_state=turn),
            features=table.sample(frac=1, random_state=turn),
            labels={0: "a", 1: "b"},
        ).to_frame()
        for turn in range(2)
    )
    assert first.equals(second)


def test_picks_include_both_the_well_linked_and_the_rest():
    rng = np.random.default_rng(0)
    graph = graph_of(rng.integers(300, size=1500), rng.integers(100, size=1500))
    cited = [int(row["node"][1:]) < 100 for row in suggested(graph, None, 12)]
    assert 2 <= sum(cited) <= 6


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("chained", [False, True])
def test_with_no_labels_each_community_gets_one(chained, compiled, monkeypatch):
    if compiled:
        monkeypatch.setattr("graphreg_cli.runtime.sizes.COMPILED_FROM_EDGES", 0)
    rows = suggested(cliques(6, 20, chained), None, 6)
    assert sorted(int(row["node"][1:]) // 20 for row in rows) == list(range(6))


def test_of_the_nodes_without_links_the_most_doubtful_gets_a_place():
    graph = planted_graph(0)[0].with_isolated(texts(["x", "y", "z"]))
    doubt = np.r_[np.full(600, 0.5), 0.6, 0.9, 0.7]
    picks = choosing.choose(problem_of(graph, seeds_of([0, 1], [0, 1])), None, doubt, 3)
    assert picks[-1].node == 601


def test_even_a_small_seedless_component_gets_a_place():
    w = planted_graph(0)[0].weights.tocoo()
    graph = graph_of([*w.row, 600, 600], [*w.col, 601, 602])
    last = suggested(graph, seeds_of([0, 1], [0, 1]), 4)[-1]
    assert (last["node"], last["reason"]) == ("n600", "its component of 3 nodes has no seed")


@pytest.mark.parametrize("method", ["auto", "directed", "smooth2", "poisson"])
def test_asking_for_too_many_gives_every_unlabelled_node_once(method, monkeypatch):
    monkeypatch.setattr(choosing, "SAMPLE", 120)
    monkeypatch.setattr(choosing, "PICKS_A_SAMPLE", 100)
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
        hashing = {"PYTHONHASHSEED": "1"} if name == "b" else None
        graphreg(command, *given, "-n", 7, "-o", f"{name}.csv", env=hashing)
    table = (tmp_path / "a.csv").read_text()
    assert table == (tmp_path / "b.csv").read_text()
    summary = json.loads((tmp_path / "a.summary.json").read_text())
    assert len(rows_of(table)) == summary["output"]["rows"] == 7
