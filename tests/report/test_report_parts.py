"""What the report claims, and what it draws, for every kind of run."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import (
    graph_of,
    path,
    planted_graph,
    problem_of,
    run_job,
    seeds_of,
)
from pages import ORIGIN, SECTIONS, Page, page_of, result_of
from scipy.sparse import block_diag
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from graphreg_cli.jobs.evaluate import evaluate
from graphreg_cli.report import held_out
from graphreg_cli.report.layout import backbone, layout, spacing
from graphreg_cli.report.page import page
from graphreg_cli.report.sample import sample
from graphreg_cli.report.trust import Trust
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.sizes import DRAWN_UP_TO_EDGES, DRAWN_UP_TO_NODES
from graphreg_cli.validation.quality import Predictions, membership

GRAPH, CLASSES = planted_graph(0, size=120, within=0.6)
SEEDS = seeds_of(range(45), CLASSES[:45])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("directed", {"scores": False}),
        ("poisson", {"min_confidence": 0.3}),
        ("smooth1", {"mu": 10.0}),
        ("smoothp", {"mu": 1.0, "p": 1.5}),
        ("smooth2", {"priors": np.array([0.6, 0.2, 0.2])}),
    ],
)
def test_a_methods_figures_are_those_of_evaluate(method, options):
    result = result_of(GRAPH, SEEDS, method, **options)
    evaluation = run_job(evaluate, GRAPH, SEEDS, method=method, curve=False, **options)
    report = Page(page(result, ORIGIN))
    assert report.tested_and_right == (45, evaluation.predictions[method].right.sum())
    # These priors make the other classes rare among the unlabelled nodes, so precision is drawn.
    assert len(report.images["confidence"]) == 2 + ("priors" in options)
    assert len(report.images["solver"]) == 1


def test_a_tuned_parameter_is_held_still_and_owned_up_to():
    result = result_of(GRAPH, SEEDS, mu="auto")
    report, tried = Page(page(result, ORIGIN)), result.fit.selection.tried
    assert report.tested_and_right == (45, round(45 * max(t["accuracy"] for t in tried)))
    assert "may flatter" in report.text("command")


def test_a_costly_run_hides_only_as_many_folds_as_an_estimate_needs(monkeypatch):
    monkeypatch.setattr(held_out, "AMPLE_WORK", 1)
    assert len(held_out.held_out(result_of(GRAPH, SEEDS)).right) == 27


def test_a_fold_that_does_not_converge_costs_only_the_estimate():
    result = result_of(GRAPH, SEEDS)
    hurried = replace(result.recipe, parameters=replace(result.recipe.parameters, max_iter=1))
    report = Page(page(replace(result, recipe=hurried), ORIGIN))
    assert "unknown" in report.text("trust") and "did not converge" in report.text("trust")


def test_several_classes_a_node():
    seeds = seeds_of([*range(45), *range(0, 45, 3)], [*CLASSES[:45], *[3] * 15])
    result = result_of(GRAPH, seeds, multi_label=True)
    evaluation = run_job(evaluate, GRAPH, seeds, method="smooth2", curve=False, multi_label=True)
    for subject in (result, evaluation):
        report = Page(page(subject, ORIGIN))
        assert f"micro-F1 is {evaluation.best.micro_f1:.0%}" in report.text("trust")
        sizes = {row[0]: int(row[2]) for row in report.rows("classes")[1:]}
        assert sizes == dict(zip(seeds.names, result.sets.members.sum(axis=0), strict=True))
        assert report.rows("confusion") == []


@pytest.mark.parametrize(
    ("graph", "seeds", "method", "reason"),
    [
        (path(2), seeds_of([0, 1], [0, 1]), "auto", "alone in their class"),
        (path(3), seeds_of([0, 2], [0, 1]), "directed", "alone in their class"),
        (graph_of([0, 1], [0, 1], size=3), seeds_of([0, 1], [0, 1]), "poisson", "alone"),
        (GRAPH, seeds_of(range(19), CLASSES[:19]), "smooth2", "too few"),
    ],
)
def test_too_few_seeds_draw_nothing_misleading(graph, seeds, method, reason):
    report = page_of(graph, seeds, method)
    assert report.sections == SECTIONS
    assert "unknown" in report.text("trust") and reason in report.text("trust")
    assert "%" not in report.text("trust")
    assert "confidence" not in report.images and report.rows("confusion") == []
    assert ("picture" in report.images) == (graph.edges > 0)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_a_tiny_graph_is_drawn_with_its_ids_whatever_its_weights(scale):
    graph = graph_of([0, 1, 2], [1, 2, 3], scale * np.array([1, 1e-6, 3]))
    assert "n0 n1 n2 n3" in page_of(graph, seeds_of([0, 3], [0, 1])).text("picture")


def test_a_picture_may_hold_no_seed():
    graph = GRAPH.with_isolated(texts(["apart", "aside"]))
    report = page_of(graph, seeds_of([120, 121], [0, 1]))
    assert "All 120 linked nodes. 2 nodes have no edge." in report.text("picture")
    assert "none: every node is a seed or is unreachable" in report.text("doubtful")


def test_a_folder_of_inputs_is_listed_in_brief():
    origin = replace(ORIGIN, inputs=ORIGIN.inputs * 300)
    facts = Page(page(result_of(GRAPH, SEEDS), origin)).text("command")
    assert facts.count("sha256") == 5 and "and 295 more files" in facts


def test_labels_that_ignore_the_graph_are_not_to_be_relied_on():
    classes = np.random.default_rng(0).permutation(CLASSES[:60])
    assert "Do not rely" in page_of(GRAPH, seeds_of(range(60), classes)).text("trust")


def test_a_class_that_a_good_total_hides_is_named():
    graph, classes = planted_graph(0, size=120, classes=2, within=0.95)
    seeds = seeds_of(range(100), [*classes[:94], *[2] * 6])
    assert "Missed more often than found: c0002" in page_of(graph, seeds).text("trust")


def test_reliability_by_hand():
    # Ten sure and right, twenty half right, ten doubtful with one right, and ten blank.
    confidence = np.repeat([0.9, 0.5, 0.2, 0.0], [10, 20, 10, 10])
    chosen = np.r_[[0] * 20, [1] * 10, 0, [1] * 9]
    rows, zeros = np.arange(50), np.zeros(50, int)
    truth, given = membership(rows, zeros, (50, 2)), membership(rows[:40], chosen, (50, 2))
    trust = Trust.of(Predictions(truth, given, confidence, np.empty((50, 0)), zeros))
    assert (trust.tested, trust.answered, trust.accuracy) == (50, 40, 21 / 40)
    assert trust.reliability.x == pytest.approx([19 / 30, 0.2])
    assert trust.reliability.accuracy == pytest.approx([20 / 30, 0.1])


def sampled(graph, seeds, groups):
    return sample(problem_of(graph, seeds), groups, np.bincount(groups), np.random.default_rng(0))


def test_a_sample_is_connected_and_has_every_class_and_its_seeds():
    graph, classes = planted_graph(0, size=20_000, classes=5)
    dust = np.arange(20_000, 26_000).reshape(2, -1)
    graph = graph_of(*np.c_[graph.weights.nonzero(), dust])
    part = sampled(graph, seeds_of(range(10), classes[:10]), np.r_[classes, [5] * 6000])
    assert connected_components(part.weights)[0] == 1
    assert np.bincount(classes[part.nodes]) == pytest.approx([DRAWN_UP_TO_NODES / 5] * 5, rel=0.05)
    assert set(range(10)) <= set(part.nodes)


def test_a_sample_holds_every_large_component_whole_or_in_one_piece():
    hub = graph_of(np.zeros(5000, int), np.arange(1, 5001)).weights
    graph = graph_of(*block_diag([hub, path(5000).weights, path(900).weights]).nonzero())
    groups = np.repeat([0, 1, 2], [5001, 5000, 900])
    part = sampled(graph, seeds_of([7, 5001, 10_000], [0, 1, 1]), groups)
    assert connected_components(part.weights)[0] == 3
    assert np.bincount(groups[part.nodes]).min() > 100


@pytest.mark.parametrize("size", [DRAWN_UP_TO_NODES, DRAWN_UP_TO_NODES + 1])
def test_one_more_node_hardly_changes_what_is_drawn(size):
    part = sampled(path(size), seeds_of([0, size - 1], [0, 1]), np.arange(size) * 2 // size)
    assert len(set(part.nodes)) == DRAWN_UP_TO_NODES
    assert connected_components(part.weights)[0] == 1


@pytest.mark.parametrize("edges", [DRAWN_UP_TO_EDGES, DRAWN_UP_TO_EDGES + 1])
def test_the_caption_says_when_edges_are_left_out(edges):
    graph = graph_of(*np.array(np.triu_indices(60, 1))[:, :edges])
    caption = page_of(graph, seeds_of([0, 59], [0, 1])).text("picture")
    assert (f"of {edges:,} linked pairs" in caption) == (edges > DRAWN_UP_TO_EDGES)


def test_the_layout_gathers_communities_and_hides_no_node():
    graph, classes = planted_graph(0, size=400, classes=4, degree=12, within=0.85)
    points = layout(backbone(graph.weights + graph.weights.T), np.random.default_rng(0))
    distances, near = KDTree(points).query(points, 6)
    assert (classes[near[:, 1:]] == classes[:, None]).mean() > 0.9
    assert distances[:, 1].min() > 0.7 * spacing(400)
