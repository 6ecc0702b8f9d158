"""Boosted trees on the means around a node."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import graph_of, planted_graph, problem_of, seeds_of
from tables import attributes_of

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import trees
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Members
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes

SIZE, SEEDS = 3000, 1500
RNG = np.random.default_rng(0)
GRAPH = graph_of(*RNG.integers(SIZE, size=(2, 5 * SIZE)), size=SIZE)
COLUMNS = {name: RNG.normal(size=SIZE) for name in ("age", "spend", "noise")}
LINKS = GRAPH.weights.toarray() > 0
OUT, IN = (w / np.maximum(w.sum(axis=1, keepdims=True), 1) for w in (LINKS, LINKS.T))
# No sum of the columns tells this: a node is old, or those it links to spend much, but not both.
TRUTH = ((COLUMNS["age"] > -0.3) != (OUT @ COLUMNS["spend"] > 0.1)).astype(int)


def problem_with(labels, seeds=SEEDS):
    problem = problem_of(GRAPH, seeds_of(range(seeds), labels[:seeds]))
    return replace(problem, dataset=Dataset({"edges": GRAPH}, attributes_of(**COLUMNS)))


def accuracy(answer):
    return np.mean(answer.verdict.labels[SEEDS:] == TRUTH[SEEDS:])


def test_a_rule_across_a_link_is_learnt_and_explained(monkeypatch):
    nodes = tuple(range(SEEDS, SEEDS + 30))
    answer = fit_predict(Recipe(), replace(problem_with(TRUTH), explained=nodes))
    assert accuracy(answer) > 0.9
    logits, scores = sum(p.logits for p in answer.fit.channels), answer.fit.scores[[*nodes]]
    assert np.diff(logits) == pytest.approx(np.diff(np.log(scores)), abs=1e-3)
    parts = answer.fit.effects(np.array(nodes), np.tile([1.0, -1], (len(nodes), 1))).columns
    parts.sort(key=lambda part: -np.abs(part.leads).sum())
    assert {(p.column.name, p.of_neighbours) for p in parts[:2]} == {
        ("age", False),
        ("spend", True),
    }
    monkeypatch.setattr(sizes, "TREES_UP_TO_CLASSES", 0)
    assert accuracy(fit_predict(Recipe(), problem_with(TRUTH))) < 0.7


def test_noise_is_not_mistaken_for_a_rule():
    fit = fit_predict(Recipe(), problem_with(np.random.default_rng(1).integers(2, size=SIZE))).fit
    assert np.abs(fit.scores[SEEDS:] - 0.5).mean() < 0.05


def test_no_tree_is_grown_from_a_few_dozen_seeds(monkeypatch):
    monkeypatch.setattr(trees, "Booster", None)
    fit = fit_predict(Recipe(), problem_with(TRUTH, seeds=60)).fit
    assert "trees" not in [channel.name for channel in fit.blend.average.channels]


def test_descriptions_are_dense_means_that_leave_the_node_out():
    def seeded(labels):
        problem = problem_with(labels)
        return SeededGraph(PreparedGraph(problem, 1e-3, 100), problem.seeds)

    guesser, flipped = trees._guesser(seeded(TRUTH)), TRUTH ^ (np.arange(SIZE) == 7)
    described, changed = (trees.Descriptions(seeded(y), guesser) for y in (TRUTH, flipped))
    before, after = described.of(np.arange(SIZE)), changed.of(np.arange(SIZE))
    assert np.array_equal(before[7], after[7]) and not np.array_equal(before, after)

    two_steps = OUT @ IN
    np.fill_diagonal(two_steps, 0)
    is_seed = np.arange(SIZE) < SEEDS
    classes = (TRUTH - TRUTH[:SEEDS].mean()) * is_seed
    for walk in (OUT, two_steps):
        for expected in (walk @ described.values[:, 0], walk @ classes / (walk @ is_seed + 0.01)):
            assert np.abs(before - expected[:, None]).max(axis=0).min() < 2e-4


def test_a_ranking_learns_the_rule_too(monkeypatch):
    members = np.flatnonzero((COLUMNS["age"] > 0.5) != (OUT @ COLUMNS["spend"] > 0.6))
    problem = replace(problem_with(TRUTH), target=Members(seeds_of(members[:300], [0] * 300)))

    def precision():
        return np.isin(fit_predict(Recipe(), problem).candidates[:400], members).mean()

    with_trees = precision()
    monkeypatch.setattr(sizes, "TREES_UP_TO_CLASSES", 0)
    assert with_trees > 0.85 and with_trees > precision() + 0.05


def test_a_large_graph_that_needs_no_attributes_still_uses_them_for_a_lone_node(monkeypatch):
    monkeypatch.setattr(sizes, "PRUNED_FROM_EDGES", 0)
    graph, classes = planted_graph(0, SIZE, degree=24, within=0.95)
    graph = graph_of(*graph.weights.nonzero(), size=SIZE + 3)
    table = attributes_of(x=np.eye(3)[np.r_[classes, 2, 0, 1]] + RNG.normal(size=(SIZE + 3, 3)) / 9)
    problem = problem_of(graph, seeds_of(range(SEEDS), classes[:SEEDS]))
    answer = fit_predict(Recipe(), replace(problem, dataset=Dataset({"edges": graph}, table)))
    used = {channel["name"] for channel in answer.fit.reliance.channels}
    assert used <= {"region", "region_lift", "columns", "share"}
    assert answer.verdict.labels[SIZE:].tolist() == [2, 0, 1]
