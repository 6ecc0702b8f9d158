"""The ranking's numerics, against dense algebra and against graphs with a planted answer."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import dense_scores, graph_of, members_of, planted_graph, random_graph, seeds_of
from opaque import OpaqueBackend
from scipy.optimize import minimize
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score

from graphreg_cli.auto import blend
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import CHANNELS, links
from graphreg_cli.auto.evidence import Examples
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import SQUASH_FROM, Members
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.recovery import places, top_of

PLANTED, CLASSES = planted_graph(0, size=1200, classes=6, degree=6, within=0.6)
MEMBERS = np.flatnonzero(CLASSES == 0)


def listed(nodes, weights=None):
    return replace(seeds_of(nodes, [0] * len(nodes)), weights=weights)


def ranked(graph, nodes, method="auto", negatives=(), weights=None, **parameters):
    problem = members_of(graph, nodes, negatives, weights)
    return fit_predict(Recipe(method, Parameters(**parameters)), problem)


def precision(ranking, members, among=None):
    nodes = ranking.candidates if among is None else among
    return average_precision_score(np.isin(nodes, members), ranking.scores[nodes])


@pytest.mark.parametrize("directed", [True, False])
def test_links_is_ridge_regression_of_the_seeds_against_the_other_nodes(directed):
    graph = random_graph(1, directed=directed)
    w = np.sign(graph.weights.toarray())
    x = np.hstack([w, w.T]) if directed else w
    x /= x.sum(axis=1, keepdims=True) ** 0.25
    penalty = links.RIDGE * Members.shrinkage * np.square(x).sum(axis=1).mean()
    expected = Ridge(penalty).fit(x, np.isin(np.arange(60), [3, 4, 5]) * 1.0).predict(x)
    problem = members_of(graph, [3, 4, 5])
    found = links.predictions(SeededGraph(PreparedGraph(problem, 1e-10, 1000), problem.seeds))
    assert found[:, 0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["near", "links", "position", "degree"])
def test_a_hidden_seed_leaves_no_trace_in_its_column(name):
    problem = members_of(PLANTED, MEMBERS[:9])
    graph = PreparedGraph(problem, 1e-10, 1000)
    shown = [fold.trial.seeds for fold in hold_out(problem, 0, 3, every_fold=True)]
    together = CHANNELS[name].scores(SeededGraph(graph, *shown))
    alone = CHANNELS[name].scores(SeededGraph(graph, shown[1]))[:, 0]
    # The two differ in the nodes that set their scale, so undo the squashing and that scale.
    together, alone = (zscore(np.sinh(x / SQUASH_FROM)) for x in (together, alone))
    assert together[:, 1] == pytest.approx(alone, abs=1e-5)
    assert together[:, 0] != pytest.approx(alone, abs=1e-2)


def test_the_blend_minimises_its_stated_loss():
    rng, usual = np.random.default_rng(0), np.array([0.7, 0.3, 0.2, 0.7])
    x = np.r_[rng.normal([2, -1, -1], size=(40, 3)), rng.normal(size=(500, 3))]
    x, truth = np.c_[x, np.full(540, -7)], np.repeat([0, 1], [40, 500])
    importance = np.where(truth, 0.8, 1)
    covariance = 0.3**2 * np.eye(4) + blend.SCALE_PRIOR_SD**2 * np.outer(usual, usual)

    def loss(v):
        seeds, rest = np.logaddexp(0, -x[:40] @ v).sum(), np.logaddexp(0, x[40:] @ v).sum()
        return seeds + 0.8 * rest + (v - usual) @ np.linalg.solve(covariance, v - usual) / 2

    least = usual * blend.PRIOR_SEEDS / (blend.PRIOR_SEEDS + 540)
    bounds = [(least[0], None), (least[1], None), (None, None), (None, None)]
    names = "near", "links", "popularity", "share"
    start = blend.Blend(Hypothesis("", "", {}, 0.3), dict(zip(names, usual, strict=True)))
    evidence = dict(zip(names, np.hsplit(x, 4), strict=True))
    fitted = blend.fit_blend(start, Examples(truth, truth, importance, truth, evidence), Members())
    found = [*fitted.weights.values()]
    assert found == pytest.approx(minimize(loss, np.ones(4), bounds=bounds).x, abs=2e-3)
    assert found[1] == pytest.approx(least[1]) and found[2] < 0


@pytest.mark.parametrize(("method", "gamma"), [("smooth2", None), ("directed", 0.5)])
def test_a_named_method_gives_the_papers_scores_for_weighted_seeds(method, gamma):
    graph = random_graph(2)
    one, other = (dense_scores(graph, listed([node]), gamma=gamma)[:, 0] for node in (7, 8))
    ranking = ranked(graph, [7, 8], method, weights=np.array([30.0, 10.0]))
    assert ranking.scores == pytest.approx(1.5 * one + 0.5 * other, abs=1e-5)


def test_recovery_counts_what_leaving_each_seed_out_would():
    graph, classes = planted_graph(1, size=200, classes=8, degree=3, within=0.4)
    seeds = np.flatnonzero(classes == 0)[:5]
    ranking = ranked(graph, seeds, "smooth2")
    rivals, degrees = ranking.candidates, (graph.weights + graph.weights.T).sum(axis=1)
    top, found = len(rivals) // 10, 0
    for seed in seeds:
        scores = dense_scores(graph, listed(seeds[seeds != seed]))[:, 0]
        found += np.sum(scores[rivals] > scores[seed]) < top
    by_degree = sum(np.sum(np.sign(degrees[rivals] - degrees[s]) + 1) / 2 <= top - 1 for s in seeds)
    recovery = ranking.recovery
    assert (recovery.held_out, recovery.top, recovery.found) == (5, top, found) and 0 < found < 5
    assert recovery.by_degree == by_degree
    assert recovery.by_chance == pytest.approx(5 * top / (len(rivals) + 1), abs=0.005)


def test_ties_take_the_middle_place_and_the_top_suits_the_size():
    assert places(np.array([9, 2, 0]), np.array([1, 2, 2, 5])).tolist() == [1, 3, 5]
    assert [*map(top_of, [3, 300, 5000, 50_000])] == [1, 30, 100, 500]


def test_a_random_list_is_not_said_to_beat_chance():
    rng = np.random.default_rng(0)
    tests = [ranked(PLANTED, rng.permutation(1200)[:40]).recovery for _ in range(8)]
    assert sum(test.found for test in tests) < 1.5 * sum(test.by_chance for test in tests)
    assert sum(test.beats_chance for test in tests) <= 1
    assert ranked(PLANTED, MEMBERS[:40]).recovery.beats_chance


@pytest.mark.parametrize("count", [1, 10, 100])
def test_the_blend_beats_a_plain_propagation_on_communities(count):
    ours, plain = (ranked(PLANTED, MEMBERS[:count], method) for method in ("auto", "smooth2"))
    assert precision(ours, MEMBERS) > precision(plain, MEMBERS) + 0.03


@pytest.mark.parametrize(("shape", "least"), [("path", 0.6), ("tree", 0.72)])
def test_one_seed_finds_its_part_of_a_small_thin_graph(shape, least):
    nodes = np.arange(1, 364)
    parents, part = (
        nodes - 1 if shape == "path" else (nodes - 1) // 3,
        [243 if shape == "path" else 3],
    )
    for node, parent in zip(nodes, parents, strict=True):
        part += [node] * (parent in part)
    graph = graph_of(parents, nodes, directed=False)
    assert np.mean([precision(ranked(graph, [seed]), part) for seed in part[::12]]) > least


def test_it_finds_members_that_never_link_to_each_other():
    rng = np.random.default_rng(0)
    members, shops = np.arange(60), np.arange(60, 90)
    sources = np.r_[members.repeat(4), np.arange(60, 900).repeat(4)]
    targets = np.r_[rng.choice(shops, 240), rng.integers(90, 900, 3360)]
    graph = graph_of(sources, targets)
    assert precision(ranked(graph, members[:20]), members) > 0.95
    assert precision(ranked(graph, members[:20], "smooth2"), members) < 0.6


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("hard", [False, True])
def test_negatives_do_no_harm(count, hard):
    before = ranked(PLANTED, MEMBERS[:count])
    queue = before.candidates if hard else np.random.default_rng(0).permutation(before.candidates)
    after = ranked(PLANTED, MEMBERS[:count], negatives=queue[CLASSES[queue] != 0][:60])
    assert precision(after, MEMBERS) > precision(before, MEMBERS, after.candidates) - 0.005


def test_many_negatives_help():
    before = ranked(PLANTED, MEMBERS[:40])
    after = ranked(PLANTED, MEMBERS[:40], negatives=np.flatnonzero(CLASSES != 0)[::2])
    assert precision(after, MEMBERS) > precision(before, MEMBERS, after.candidates) + 0.005


def test_one_seed_less_or_other_folds_leave_the_top_in_place():
    def top(nodes, **parameters):
        queue = ranked(PLANTED, nodes, **parameters).candidates
        return {*np.setdiff1d(queue, seeds, assume_unique=True)[:50]}

    whole = top(seeds := MEMBERS[:120])
    assert np.mean([len(whole & top(np.delete(seeds, at))) for at in range(4)]) >= 48
    assert len(whole & top(seeds, random_seed=5)) >= 47


def test_it_runs_on_opaque_blocks():
    near = ranked(PLANTED, MEMBERS[:30], negatives=np.flatnonzero(CLASSES == 1)[:9])
    backend = OpaqueBackend(PLANTED.weights, True)
    problem = replace(near.problem, dataset=Dataset({"edges": PLANTED}), backend=backend)
    assert fit_predict(Recipe(), problem).scores == pytest.approx(near.scores, abs=0.01)
