"""`auto` as a whole, on graphs whose right answer is known by construction."""

import json

import numpy as np
import pytest
from conftest import SAMPLES, rows_of
from graphs import (
    BACKENDS,
    edge_text,
    graph_of,
    label_text,
    path,
    planted_graph,
    problem_of,
    seeds_of,
    solved,
)

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.region import REGION
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.target import Seeds
from graphreg_cli.jobs.trials import predict, predictor
from graphreg_cli.model.verdict import Status
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.quality import Predictions


def block_graph(seed, links_to, size=900, degree=8, within=0.8, directed=True):
    """Class c links mostly to class `links_to[c]`. Returns the graph and each node's class."""
    rng, classes = np.random.default_rng(seed), len(links_to)
    sources, anywhere = rng.integers(size, size=(2, size * degree))
    chosen = anywhere // classes * classes + np.array(links_to)[sources % classes]
    targets = np.where(rng.random(len(sources)) < within, chosen, anywhere)
    return graph_of(sources, targets, directed=directed, size=size), np.arange(size) % classes


def sites(count=12, pages=40):
    """A ring of sites, each a home page (class 1) that links to its own leaves (class 0)."""
    homes = np.arange(count) * pages
    nodes = np.arange(count * pages)
    graph = graph_of(np.r_[nodes // pages * pages, homes], np.r_[nodes, np.roll(homes, 1)])
    return graph, (nodes % pages == 0).astype(int)


def first(truth, count):
    nodes = np.concatenate([np.flatnonzero(truth == c)[:count] for c in np.unique(truth)])
    return seeds_of(nodes, truth[nodes])


def accuracy(verdict, truth):
    return np.mean((verdict.labels == truth)[verdict.status != Status.seed])


def leading(fit):
    return max(fit.reliance.hypotheses, key=lambda h: h["weight"])["name"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("each", [1, 5, 50])
def test_finds_communities(each, backend):
    graph, truth = block_graph(0, [0, 1, 2])
    fit, verdict = solved(graph, first(truth, each), "auto", backend)
    assert accuracy(verdict, truth) > 0.97
    assert fit.scores.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("links_to", "directed", "each"),
    [([1, 2, 0], True, 5), ([1, 2, 0], True, 1), ([1, 0], False, 1), ([1, 0, 3, 2], False, 10)],
)
def test_follows_links_between_unlike_nodes(links_to, directed, each):
    graph, truth = block_graph(1, links_to, directed=directed)
    seeds = first(truth, each)
    fit, verdict = solved(graph, seeds, "auto")
    assert accuracy(verdict, truth) > 0.95
    assert accuracy(solved(graph, seeds, "smooth2")[1], truth) < 0.7
    assert leading(fit) == "patterns"


def test_tells_roles_apart():
    graph, truth = sites()
    fit, verdict = solved(graph, first(truth, 4), "auto")
    assert accuracy(verdict, truth) > 0.98
    assert leading(fit) == "roles"


@pytest.mark.parametrize(("core", "sign"), [(150, "no communities"), (3, "numbers of links")])
def test_finds_a_core_from_one_seed_a_class(core, sign):
    truth = (np.arange(400) < core).astype(int)
    chance = 0.05 * np.outer(1 + 3 * truth, 1 + 3 * truth)
    graph = graph_of(*np.nonzero(np.random.default_rng(0).random(chance.shape) < chance))
    fit, verdict = solved(graph, first(truth, 1), "auto")
    assert accuracy(verdict, truth) > 0.95
    assert sign in fit.reliance.account


def test_seeds_picked_for_being_hubs_do_not_suggest_roles():
    graph, truth = planted_graph(2, within=0.9)
    by_degree = np.argsort(-(graph.weights.sum(axis=0) + graph.weights.sum(axis=1)))
    hubs = [by_degree[truth[by_degree] == c][0] for c in range(3)]
    fit, verdict = solved(graph, seeds_of(hubs, range(3)), "auto")
    assert leading(fit) == "communities"
    assert accuracy(verdict, truth) > 0.9


def test_a_complete_graph_keeps_its_communities_in_its_weights():
    truth = np.arange(120) % 2
    sources, targets = np.triu_indices(120, 1)
    weights = np.where(truth[sources] == truth[targets], 1, 0.01)
    graph = graph_of(sources, targets, weights, directed=False)
    assert accuracy(solved(graph, first(truth, 1), "auto")[1], truth) == 1


def test_labels_both_sides_of_a_bipartite_graph_from_one():
    whole, truth = block_graph(3, [0, 1, 2], size=300)
    graph, truth = graph_of(*np.add(whole.weights.nonzero(), [[0], [300]])), np.tile(truth, 2)
    nodes = np.arange(300, 315)
    assert accuracy(solved(graph, seeds_of(nodes, truth[nodes]), "auto")[1], truth) > 0.9


@pytest.mark.parametrize("size", [4, 10, 200, 3000])
def test_a_path_splits_in_the_middle(size):
    _, verdict = solved(path(size), seeds_of([0, size - 1], [0, 1]), "auto")
    assert verdict.labels.tolist() == [0] * (size // 2) + [1] * (size // 2)


@pytest.mark.parametrize("size", [3, 201])
def test_the_midpoint_is_a_tie(size):
    _, verdict = solved(path(size), seeds_of([0, size - 1], [0, 1]), "auto")
    assert np.flatnonzero(verdict.status == Status.tie).tolist() == [size // 2]


def test_the_papers_spirals_come_apart(graphreg):
    folder = SAMPLES / "spirals"
    files = "--features", folder / "features.csv", "--labels", folder / "seeds.csv"
    run = graphreg("classify", *files, "--kernel=exponential", "--lambda=45", "--neighbors=all")
    assert [node for node, label in run.labels.items() if label != node[0]] == []


def test_reach_is_the_weak_component():
    # 0 → 1 ← 2, then 3 → 4, then 5 → 6 with no seed, and a seed with no link.
    graph = graph_of([0, 2, 3, 5], [1, 1, 4, 6], size=8)
    fit, verdict = solved(graph, seeds_of([0, 4, 7], [0, 1, 1]), "auto")
    assert verdict.labels.tolist() == [0, 0, 0, 1, 1, -1, -1, 1]
    assert verdict.status[5] == Status.unreachable
    assert not fit.scores[5:7].any()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_of_weight_does_not_matter(unit, backend):
    graph, truth = planted_graph(4)
    sources, targets = graph.weights.nonzero()
    weights = np.random.default_rng(0).lognormal(size=len(sources))
    plain, scaled = (
        solved(graph_of(sources, targets, weights * u), first(truth, 5), "auto", backend)[0].scores
        for u in (1, unit)
    )
    assert scaled == pytest.approx(plain, abs=1e-3)


def test_a_class_without_seeds_gets_no_probability():
    graph, truth = block_graph(0, [0, 1])
    nodes = np.arange(30)
    fit, verdict = solved(graph, Seeds(nodes, 2 * truth[nodes], ("a", "b", "c")), "auto")
    assert not fit.scores[:, 1].any()
    assert accuracy(verdict, 2 * truth) > 0.97


def test_hundreds_of_classes():
    graph, truth = block_graph(5, range(120), size=1200, within=0.9)
    assert accuracy(solved(graph, first(truth, 2), "auto")[1], truth) > 0.95


def test_balance_undoes_skewed_seed_counts():
    graph, truth = planted_graph(6, size=1500, within=0.55)
    nodes = np.r_[np.flatnonzero(truth == 0)[:150], np.flatnonzero(truth)[:20]]
    seeds = seeds_of(nodes, truth[nodes])
    plain, balanced = (solved(graph, seeds, "auto", balance=b)[1] for b in (False, True))
    assert accuracy(balanced, truth) > accuracy(plain, truth) + 0.1
    assert not balanced.confidence.calibrated


@pytest.mark.parametrize("within", [0.35, 0.55])
def test_confidence_and_validation_match_the_truth(within):
    graph, truth = planted_graph(7, size=6000, within=within)
    fit, verdict = solved(graph, first(truth, 300), "auto")
    asked = verdict.status == Status.predicted
    right, confidence = (verdict.labels == truth)[asked], verdict.confidence.values[asked]
    gaps = np.bincount((confidence * 10).astype(int), confidence - right)
    assert verdict.confidence.calibrated
    assert np.abs(gaps).sum() / len(right) < 0.05
    assert fit.estimate.accuracy == pytest.approx(right.mean(), abs=0.06)


@pytest.mark.parametrize(("each", "draws"), [(7, 40), (50, 20)])
def test_shuffled_labels_are_reported_as_chance(each, draws):
    graph, truth = planted_graph(8)
    nodes, reports = first(truth, each).nodes, []
    for draw in range(draws):
        shuffled = np.random.default_rng(draw).permutation(truth[nodes])
        reports.append(solved(graph, seeds_of(nodes, shuffled), "auto")[0].estimate.as_summary())
    assert np.mean([report["accuracy"] for report in reports]) == pytest.approx(1 / 3, abs=0.05)
    assert np.mean([report["interval"][0] > 1 / 3 for report in reports]) <= 0.2


def test_too_few_seeds_give_a_reason_and_no_figure():
    graph, truth = planted_graph(9)
    fit, verdict = solved(graph, first(truth, 3), "auto")
    report = fit.estimate.as_summary()
    assert (report["accuracy"], report["interval"]) == (None, None)
    assert "too few seeds" in report["reason"]
    assert not verdict.confidence.calibrated
    assert "too few seeds" in verdict.confidence.meaning


def test_it_is_the_default_and_accounts_for_itself(graphreg, tmp_path):
    graphreg("classify", SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv", "-o", "out.csv")
    summary = json.loads((tmp_path / "out.summary.json").read_text())
    assert summary["method"]["name"] == "auto"
    assert "It relied most on" in summary["relied_on"]["account"]
    rows, truth = (rows_of(p.read_text()) for p in (tmp_path / "out.csv", SAMPLES / "labels.csv"))
    right = np.mean([row["label"] == truth[node]["label"] for node, row in rows.items()])
    assert right > 0.95
    assert right > summary["validation"]["interval"][0] > 0.6


@pytest.mark.parametrize("each", [1, 40])
def test_the_order_of_rows_does_not_matter(graphreg, write, each):
    graph, truth = planted_graph(10, within=0.6)
    edges = edge_text(graph).splitlines(keepends=True)
    header, *labels = label_text(first(truth, each)).splitlines(keepends=True)
    answers = []
    for step in (1, -1):
        write("edges.tsv", "".join(edges[::step]))
        write("seeds.csv", header + "".join(labels[::step]))
        answers.append(graphreg("classify", "edges.tsv", "--labels", "seeds.csv").labels)
    assert answers[0] == answers[1]


def test_an_unfinished_solve_is_an_error(graphreg):
    arguments = SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv", "--max-iter", 2
    assert "not converged" in graphreg("classify", *arguments, status=4).stderr


@pytest.mark.parametrize(
    ("links_to", "within", "stops"),
    [([0, 1, 2], 0.9, True), ([0, 1, 2], 0.3, False), ([1, 2, 0], 0.8, False)],
)
def test_a_large_graph_is_spared_needless_channels_and_loses_nothing(
    links_to, within, stops, monkeypatch
):
    graph, truth = block_graph(0, links_to, size=6000, degree=5, within=within)
    full, verdict = solved(graph, first(truth, 400), "auto")
    monkeypatch.setattr(sizes, "PRUNED_FROM_EDGES", 0)
    lean, lean_verdict = solved(graph, first(truth, 400), "auto")
    assert accuracy(lean_verdict, truth) > accuracy(verdict, truth) - 0.01
    assert (lean.convergence.iterations < 0.4 * full.convergence.iterations) == stops
    assert len(lean.reliance.hypotheses) == 1
    assert lean.scores.sum(axis=1) == pytest.approx(1)


def test_close_seeds_spare_the_long_solves_and_label_noisy_links_better(monkeypatch):
    graph, truth = block_graph(0, [0, 1, 2], size=9000, degree=6, within=0.3)
    short, short_verdict = solved(graph, first(truth, 100), "auto")
    monkeypatch.setattr(sizes, "SHORT_REACH_FROM_SEEDS_A_CLASS", 101)
    long, long_verdict = solved(graph, first(truth, 100), "auto")
    assert short.convergence.iterations < 0.8 * long.convergence.iterations
    assert accuracy(short_verdict, truth) > accuracy(long_verdict, truth) + 0.01


@pytest.mark.parametrize("weight", [1, 0.001])
def test_a_hub_that_links_every_node_does_not_shorten_the_reach(weight):
    ring = np.arange(size := 20_000)
    ahead = [np.roll(ring, steps) for steps in (1, 2, 3)]
    sources, targets = np.tile(ring, 4), np.concatenate([*ahead, np.full(size, size)])
    weights = np.repeat([1, 1, 1, weight], size)
    graph, truth = graph_of(sources, targets, weights, directed=False), ring * 2 // size
    nodes = ring[::100]
    fit, _ = solved(graph, seeds_of(nodes, truth[nodes]), "auto")
    assert not fit.blend.of_graph["seeds are close"]


def test_a_learning_curve_does_not_take_its_few_seeds_for_close_ones(monkeypatch):
    graph, truth = block_graph(0, [0, 1, 2], size=3000, within=0.3)
    problem = problem_of(graph, first(truth, 100))
    fold = hold_out(problem, 0)[0]
    few = fold.trial.seeds.subset(np.arange(0, len(fold.trial.seeds), 4))
    scores = []
    for least in (100, 101):
        monkeypatch.setattr(sizes, "SHORT_REACH_FROM_SEEDS_A_CLASS", least)
        scores.append(REGION.scores(SeededGraph(PreparedGraph(problem, 1e-4, 1000), few)))
    assert np.array_equal(*scores)


def test_a_chain_beyond_the_short_reach_takes_the_class_that_it_hangs_from():
    core, truth = block_graph(0, [0, 1, 2], size=3000, within=0.95)
    chains = np.arange(3000, 3090).reshape(3, 30)
    chains = np.c_[np.arange(3), chains]
    tails, heads = core.weights.tocoo().coords
    graph = graph_of(np.r_[tails, chains[:, :-1].flat], np.r_[heads, chains[:, 1:].flat])
    fit, verdict = solved(graph, first(truth, 100), "auto")
    assert fit.blend.of_graph["seeds are close"]
    assert (verdict.labels[chains] == np.arange(3)[:, None]).all()


def test_cross_validation_in_one_pass_agrees_with_separate_runs():
    graph, truth = block_graph(1, [0, 1, 2], size=1500, degree=3, within=0.5)
    problem = problem_of(graph, first(truth, 100))
    trials = hold_out(problem, 0)
    together = Predictions.joined(predictor(problem, Recipe(), trials)(trials))
    apart = Predictions.joined([predict(problem, Recipe(), trial) for trial in trials])
    assert (together.truth != apart.truth).nnz == 0
    assert np.mean(together.right == apart.right) > 0.95
    assert 0 < np.abs(together.scores - apart.scores).mean() < 0.05


def test_cross_validation_in_one_pass_learns_nothing_from_random_labels():
    graph, _ = block_graph(2, [0, 1, 2], size=1500)
    problem = problem_of(
        graph, seeds_of(range(900), np.random.default_rng(0).integers(3, size=900))
    )
    trials = hold_out(problem, 0)
    assert Predictions.joined(predictor(problem, Recipe(), trials)(trials)).right.mean() < 0.38
