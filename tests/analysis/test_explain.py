"""explain, against dense inverses, exact arithmetic and networkx's shortest paths."""

import re
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from graphs import (
    classify,
    dense_similarity,
    edge_text,
    exact_scores,
    graph_of,
    indicator,
    label_text,
    path,
    planted_graph,
    random_graph,
    run_job,
    seeds_of,
)

from graphreg_cli.io.writers.summary import as_json
from graphreg_cli.jobs.explain import explain

SEEDS = seeds_of(np.arange(9), [0, 0, 0, 0, 1, 1, 1, 2, 2])


def accounts(graph, seeds, nodes, method, top=99, **keywords):
    ids = tuple(f"n{v}" for v in nodes)
    return as_json(
        run_job(explain, graph, seeds, method=method, node=ids, top=top, **keywords).nodes
    )


def number(name):
    return int(name[1:])


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("gamma", [None, 0.0, 0.3, 1.0])
def test_contributions_are_entries_of_the_inverse_and_add_up(gamma, compiled, monkeypatch):
    if compiled:
        monkeypatch.setattr("graphreg_cli.runtime.sizes.COMPILED_FROM_EDGES", 0)
    graph, method = random_graph(1, edges=400), "smooth2" if gamma is None else "directed"
    s = dense_similarity(graph.weights.toarray(), gamma)
    kernel = 0.2 * np.linalg.inv(np.eye(graph.size) - 0.8 * s)
    scores = kernel @ indicator(SEEDS, graph.size)
    for account in accounts(graph, SEEDS, [20, 30, 40], method, 2, alpha=0.8, gamma=gamma):
        node = number(account["node"])
        assert account["approximate"] is None
        ranked = [number(account["label"]), number(account["runner_up"])]
        assert ranked == np.argsort(-scores[node])[:2].tolist()
        for side in account["classes"]:
            parts = [*side["seeds"], side["other_seeds"]]
            assert side["score"] == pytest.approx(scores[node, number(side["class"])], rel=1e-8)
            assert sum(part["contribution"] for part in parts) == pytest.approx(side["score"])
            assert sum(part["share"] for part in parts) == pytest.approx(1)
            own = kernel[node, SEEDS.nodes[SEEDS.classes == number(side["class"])]]
            shown = [seed["contribution"] for seed in side["seeds"]]
            assert shown == pytest.approx(np.sort(own)[::-1][:2], rel=1e-8)


@pytest.mark.parametrize("method", ["smooth2", "directed", "poisson"])
def test_contributions_add_up_to_the_score_of_classify_with_balance(method):
    graph = random_graph(2, edges=400)
    scores = run_job(classify, graph, SEEDS, method=method, tol=1e-11, balance=True).fit.scores
    for account in accounts(graph, SEEDS, [0, 25, 50], method, balance=True):
        for side in account["classes"]:
            total = sum(part["contribution"] for part in [*side["seeds"], side["other_seeds"]])
            expected = scores[number(account["node"]), number(side["class"])]
            assert total == pytest.approx(expected, rel=1e-5)


def test_paths_are_the_strongest_and_show_the_edges_directions():
    graph = random_graph(3)
    w = graph.weights.toarray()
    s = 0.9 * dense_similarity(w)
    costs = nx.Graph((u, v, {"weight": -np.log(s[u, v])}) for u, v in np.argwhere(s))
    (account,) = accounts(graph, SEEDS, [33], "smooth2")
    seeds = [seed for side in account["classes"] for seed in side["seeds"]]
    assert len(seeds) >= 5
    for seed in seeds:
        walk = [*map(number, seed["path"])]
        assert walk == nx.dijkstra_path(costs, number(seed["node"]), 33)
        arrows = {(True, False): "->", (False, True): "<-", (True, True): "<->"}
        assert seed["directions"] == [arrows[w[u, v] > 0, w[v, u] > 0] for u, v in pairwise(walk)]


@pytest.mark.parametrize(
    ("gamma", "walk", "arrows"), [(1.0, "n0 n2 n1", ["<-", "->"]), (0.0, "n0 n3 n1", ["->", "<-"])]
)
def test_a_directed_path_passes_through_a_hub_or_an_authority(gamma, walk, arrows):
    graph = graph_of([2, 2, 0, 1, 4], [0, 1, 3, 3, 5])
    (account,) = accounts(graph, seeds_of([0, 4], [0, 1]), [1], "directed", gamma=gamma)
    ((seed,),) = (side["seeds"] for side in account["classes"])
    assert (seed["path"], seed["directions"], account["runner_up"]) == (walk.split(), arrows, None)


def test_a_far_node_gets_its_tiny_scores_right():
    graph, seeds = path(120), seeds_of([0, 1, 119], [0, 0, 1])
    exact = exact_scores(graph, seeds, 0.5)[50].astype(float)
    (account,) = accounts(graph, seeds, [50], "smooth2", alpha=0.5)
    assert exact.max() < 1e-25
    assert [side["score"] for side in account["classes"]] == pytest.approx(exact, rel=1e-6, abs=0)
    assert account["classes"][1]["seeds"][0]["path"] == [f"n{v}" for v in range(119, 49, -1)]


def test_scores_beyond_floating_point_are_called_approximate():
    (account,) = accounts(path(700), seeds_of([0, 699], [0, 1]), [300], "smooth2", alpha=0.1)
    assert account["label"] == "c0000"
    assert "floating point" in account["approximate"]


@pytest.mark.parametrize("method", ["auto", "smooth2", "poisson"])
def test_a_tie_and_a_seed(method):
    tie, seed = accounts(path(5), seeds_of([0, 4], [0, 1]), [2, 4], method)
    assert (tie["status"], tie["label"], len(tie["classes"])) == ("tie", None, 2)
    assert (seed["status"], seed["label"]) == ("seed", "c0001")
    assert seed["classes"][0]["seeds"][0]["path"] == ["n4"]


@pytest.mark.parametrize(
    ("node", "method", "values", "reason"),
    [
        (6, "auto", {}, "it has no links"),
        (5, "poisson", {}, "component of 2 nodes has no seed"),
        (1, "directed", {}, "--method smooth2"),
        (3, "directed", {"gamma": 1.0}, "nothing links to it.*--gamma 0.5 would reach it"),
    ],
)
def test_an_unreachable_node_is_told_why(node, method, values, reason):
    graph = graph_of([0, 2, 3, 4], [1, 1, 1, 5], size=7)
    (account,) = accounts(graph, seeds_of([0, 2], [0, 1]), [node], method, **values)
    assert (account["status"], account["classes"]) == ("unreachable", [])
    assert re.search(reason, account["reason"])


def test_the_channels_of_one_blend_add_up_to_the_log_odds():
    graph, _ = planted_graph(0)
    for account in accounts(graph, seeds_of([0, 1, 2], [0, 1, 2]), [10, 11], "auto"):
        best, second = (side["score"] for side in account["classes"])
        leads = [channel["lead"] for channel in account["channels"]]
        assert sum(leads) == pytest.approx(np.log(best / second), abs=1e-4)
        assert "not a sum over seeds" in account["approximate"]


@pytest.mark.parametrize(
    ("method", "recipe", "values"),
    [("smooth1", {}, {"mu": 10.0}), ("smooth2", {"priors": np.array([0.2, 0.3, 0.5])}, {})],
)
def test_an_approximate_attribution_says_so(method, recipe, values):
    (account,) = accounts(random_graph(1), SEEDS, [20], method, **(recipe or {}), **values)
    assert account["approximate"]
    assert account["classes"][0]["class"] == account["label"]
    assert account["classes"][0]["seeds"][0]["contribution"] is None


def test_a_node_with_several_classes_has_each_explained():
    seeds = seeds_of([0, 0, 4], [0, 1, 2])
    (account,) = accounts(path(5), seeds, [0], "smooth2", multi_label=True)
    assert (account["label"], account["runner_up"]) == ("c0000|c0001", "c0002")
    assert len(account["classes"]) == 3


def test_the_command_prints_text_or_json_whatever_the_order_of_the_rows(graphreg, write):
    lines = edge_text(random_graph(4, weighted=False)).splitlines(keepends=True)
    write("a.tsv", "".join(lines))
    write("b.tsv", "".join(np.random.default_rng(0).permutation(lines)))
    write("seeds.csv", label_text(SEEDS))
    asked = ["--labels", "seeds.csv", "--node", "n20", "--node", "n21"]
    text = graphreg("explain", "a.tsv", *asked).stdout
    assert text == graphreg("explain", "b.tsv", *asked).stdout
    labels = graphreg("classify", "a.tsv", "--labels", "seeds.csv").labels
    for account in graphreg("explain", "a.tsv", *asked, "--json").json["nodes"]:
        assert f"{account['node']}: {labels[account['node']]} (predicted" in text
        assert account["label"] == labels[account["node"]]


def test_an_unknown_id_gets_near_matches_and_text_cannot_steer_a_terminal(graphreg, write):
    write("edges.csv", "source,target\nParis,Ly\x1bon\nLy\x1bon,Nice\nNice,Rome\n")
    write("seeds.csv", "node,label\nParis,fr\nRome,it\n")
    given = ["explain", "edges.csv", "--labels", "seeds.csv", "--method", "smooth2", "--node"]
    assert "did you mean 'Paris'" in graphreg(*given, "paris", status=3).stderr
    assert "Paris -> Ly\\x1bon -> Nice" in graphreg(*given, "Nice").stdout
