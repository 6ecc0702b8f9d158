"""The channels that read attributes, each against an independent calculation."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import BACKENDS, graph_of, planted_graph, problem_of, seeds_of
from scipy.stats import multivariate_t
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from tables import attributes_of, mixed_columns

from graphreg_cli.auto import relevance, views
from graphreg_cli.auto.attribution import effects_in_graph
from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import alike, columns, rules, trees
from graphreg_cli.auto.evidence import read
from graphreg_cli.auto.hypotheses import MIXTURE
from graphreg_cli.auto.learning import training_rows
from graphreg_cli.auto.prepared import PreparedGraph

GRAPH, TRUTH = planted_graph(0, size=150)
SEEDS = seeds_of(np.arange(45), TRUTH[:45])
TABLE = attributes_of(**mixed_columns(TRUTH))


def seeded_of(attributes=TABLE, graph=GRAPH, seeds=SEEDS, backend=BACKENDS[0]):
    problem = problem_of(graph, seeds, backend)
    problem = replace(problem, dataset=replace(problem.dataset, attributes=attributes))
    return SeededGraph(PreparedGraph(problem, tol=1e-8, max_iter=1000), seeds)


def column_effects(seeded, channel, nodes):
    """What the columns add up to at each node, what the channel says, and the first's sources."""
    scores = read(seeded, [channel], np.array(nodes))[channel.name]
    alone = BlendAverage((Blend(MIXTURE, {channel.name: 1.0}),))
    signs = np.tile([1.0, 0, -1], (len(nodes), 1))
    parts = effects_in_graph(alone, seeded, np.array(nodes), signs).columns
    sources = [
        (p.column.name, term, p.of_neighbours)
        for p in parts
        for term in ([p.terms[at] for at in p.by_term[[0]].indices] if p.terms else [None])
        if p.leads[0]
    ]
    for part in (part for part in parts if part.terms and not part.of_neighbours):
        assert part.by_term.sum(axis=1) == pytest.approx(part.leads, abs=1e-4)
    return sum(part.leads for part in parts), scores @ signs[0], sources


def standard(scores):
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / np.sqrt(np.mean(scores**2))


@pytest.mark.parametrize("backend", BACKENDS)
def test_smoothing_is_a_weighted_mean_that_leaves_a_lone_node_alone(backend):
    graph = graph_of([0, 1, 2, 0], [1, 2, 3, 2], [1, 2, 3, 4], size=5)
    w = (graph.weights + graph.weights.T).toarray()[:4, :4]
    walk, one = w / w.sum(axis=1, keepdims=True), np.eye(4)
    expected = (one + 2 * walk) / 3
    for _ in range(5):
        expected = 0.15 * one + 0.85 * walk @ expected
    prepared = seeded_of(None, graph, seeds_of([0, 3], [0, 1]), backend).graph
    found = prepared.backend.get(views.smoothed(prepared, prepared.backend.put(np.eye(5))))
    assert found[:4, :4] == pytest.approx(expected) and found[4] == pytest.approx(np.eye(5)[4])


def test_the_evidence_for_a_column_is_a_ratio_of_marginal_likelihoods():
    """Zellner's prior, with the mean projected out and a nearly flat prior on the variance."""
    rng, y = np.random.default_rng(0), np.eye(3)[np.arange(12) % 3]
    x = 1000 * (rng.normal(size=12) + y[:, 0])
    contrasts = np.linalg.svd(np.ones((1, 12)))[2][1:]
    between = contrasts @ y @ np.linalg.pinv(contrasts @ y)

    def likelihood(g):
        return multivariate_t(shape=np.eye(11) + g * between, df=1e-6).pdf(contrasts @ x)

    expected = np.mean([likelihood(g) for g in relevance.EFFECTS.flat]) / likelihood(0)
    assert relevance._log_bayes_factors(x[:, None], y) == pytest.approx(np.log(expected), abs=1e-4)


def test_a_column_counts_if_the_classes_differ_in_its_mean_or_its_spread():
    rng, classes = np.random.default_rng(0), np.arange(200) % 2
    x = rng.normal(size=(200, 50))
    x[:, 0] += classes
    x[:, 1] *= 0.4 + classes
    weights = relevance.relevance(x, np.eye(2)[classes], np.arange(50), np.ones(50, bool))
    assert weights[:2].min() > 0.5 and weights[2:].mean() < 0.02


def test_columns_is_a_ridge_regression_on_every_feature(monkeypatch):
    monkeypatch.setattr(columns, "TOL", 0)
    seeded = seeded_of()
    table, known = views.table_of(seeded.graph), training_rows(seeded, views.own)
    dense, words = table.dense * known.relevance[: known.dense], table.sparse.toarray()
    penalty = 0.5 * dense[:45].var(axis=0).sum() + 1.5 * words[:45].var(axis=0).sum()
    x, y = np.c_[dense, words].astype(float), np.eye(3)[TRUTH[:45]]
    expected = Ridge(penalty).fit(x[:45], y - y.mean(axis=0)).predict(x)
    expected = standard(expected / np.sqrt(expected.std(axis=0)))
    assert columns.COLUMNS.scores(seeded) == pytest.approx(expected, abs=1e-3)


def test_alike_is_kernel_ridge_regression_with_an_intercept():
    seeded = seeded_of()
    x = training_rows(seeded, views.own).projection()(views.features(seeded.graph, views.own))
    k = rbf_kernel(x.astype(float), x[:45], gamma=1 / (2 * x[:45].var(axis=0).sum()))
    k -= k[:45].mean(axis=0)
    k -= k.mean(axis=1, keepdims=True)
    y = np.eye(3)[TRUTH[:45]]
    dual = np.linalg.solve(k[:45] + 0.25 * np.trace(k[:45]) / 45 * np.eye(45), y - y.mean(axis=0))
    assert alike.ALIKE.scores(seeded) == pytest.approx(standard(k @ dual), abs=2e-3)


def test_rules_find_a_band_that_no_straight_line_does():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(6, 600))
    truth = ((x[0] > 0.3) & (x[0] < 0.7)).astype(int)
    table = attributes_of(**{f"x{at}": values for at, values in enumerate(x)})
    seeded = seeded_of(table, graph_of([0], [1], size=600), seeds_of(range(100), truth[:100]))
    found = [
        (c.scores(seeded).argmax(axis=1) == truth).mean() for c in (rules.RULES, columns.COLUMNS)
    ]
    assert found[0] > 0.95 and found[1] < 0.7


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_effects_of_columns_and_words_add_up_to_a_linear_channel(backend):
    (first, second), scores, sources = column_effects(
        seeded_of(backend=backend), columns.COLUMNS, [50, 101]
    )
    assert first - second == pytest.approx(scores[0] - scores[1], abs=1e-3)
    *_, kind, note = (column.values[50] for column in TABLE.columns)
    named = {("kind", str(kind)), *(("note", word) for word in str(note).split())}
    assert {source[:2] for source in sources} == named | {("amount", None), ("noise", None)}


@pytest.mark.parametrize("channel", [columns.AROUND, columns.SMOOTHED])
def test_so_do_the_effects_of_the_neighbours_columns(channel):
    given = mixed_columns(TRUTH)
    seeded = seeded_of(attributes_of(amount=given["amount"], noise=given["noise"]))
    (first, second), scores, sources = column_effects(seeded, channel, [50, 101])
    assert first - second == pytest.approx(scores[0] - scores[1], abs=1e-3)
    assert ("amount", None, True) in sources
    assert (("amount", None, False) in sources) == (channel is columns.SMOOTHED)


@pytest.mark.parametrize("channel", [alike.ALIKE, rules.RULES, trees.TABLE_TREES])
def test_the_effects_nearly_add_up_to_a_channel_that_is_not_linear(channel):
    leads, scores, _ = column_effects(seeded_of(), channel, range(150))
    assert np.std(leads - scores) < 0.2 * np.std(scores)


@pytest.mark.parametrize("channel", [alike.ALIKE, rules.RULES])
def test_a_fold_that_predicts_only_its_hidden_nodes_gives_them_the_same_scores(channel):
    truth, hidden = np.arange(9000) % 3, np.array([8999, 100, 4000])
    table = attributes_of(range(7000), **mixed_columns(truth[:7000]))
    whole, fold = (seeded_of(table, graph_of([0], [1], size=9000)) for _ in range(2))
    fold.wanted = hidden
    found = channel.scores(fold)
    assert found[hidden] == pytest.approx(channel.scores(whole)[hidden], abs=1e-4)
    assert np.count_nonzero(found.any(axis=1)) == 2
