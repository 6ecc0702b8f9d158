"""The parts of `auto`, each against an independent calculation."""

import numpy as np
import pytest
from graphs import BACKENDS, dense_scores, indicator, planted_graph, random_graph, seeds_of
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import binomtest
from sklearn.linear_model import Ridge

from graphreg_cli.auto import blend, shared_links
from graphreg_cli.auto.account import validation
from graphreg_cli.auto.channels import CHANNELS, Rows
from graphreg_cli.auto.committee import convene
from graphreg_cli.auto.held_out import HeldOut, evidence_of, hold_out
from graphreg_cli.auto.hypotheses import COMMUNITIES, HYPOTHESES, ROLES, Hypothesis
from graphreg_cli.auto.structure import Structure
from graphreg_cli.fitting.problem import Problem, Unseen
from graphreg_cli.jobs.classify import pose
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.intervals import wilson
from graphreg_cli.validation.tuning import judging_folds

SEEDS = seeds_of(np.arange(12), np.arange(12) % 3)
STARTS = [blend.default_blend(hypothesis, balanced=False) for hypothesis in HYPOTHESES]


def structure_of(graph, backend):
    problem = Problem(graph, SEEDS, backend(graph.weights, graph.directed), Journal())
    return Structure(problem, tol=1e-10, max_iter=1000)


def noise(count=120, telling=None):
    """Held-out rows in three classes. Only the channel `telling` knows anything."""
    rng, classes = np.random.default_rng(0), np.arange(count) % 3
    rows = Rows(rng.normal(size=(len(CHANNELS), count, 3)), rng.normal(size=(count, 4)))
    if telling:
        rows.values[list(CHANNELS).index(telling), np.arange(count), classes] += 2
    return HeldOut(np.arange(count), classes, np.ones(count), np.arange(count) % 4, rows)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("side", "gamma"), [("both", None), ("in", 1.0), ("out", 0.0)])
def test_propagations_are_the_papers(side, gamma, backend):
    graph = random_graph(0, edges=500)
    structure, y, w = structure_of(graph, backend), indicator(SEEDS, graph.size), graph.weights
    found = (
        structure.spread(y, 0.8) if gamma is None else structure.spread_to_siblings(side, y, 0.8)
    )
    degrees = {"out": w, "in": w.T, "both": w + w.T}[side].sum(axis=1) / w.data.mean()
    expected = dense_scores(graph, SEEDS, 0.8, gamma) / 0.2 / np.sqrt(degrees)[:, None]
    assert found == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("directed", [True, False])
def test_shared_links_are_a_ridge_regression(directed, backend):
    graph = random_graph(1, edges=400, directed=directed)
    linked = graph.weights.toarray() > 0
    x = np.hstack([linked, linked.T]) if directed else linked
    x = x / x.sum(axis=1, keepdims=True) ** 0.25
    penalty = shared_links.RIDGE * np.square(x[SEEDS.nodes]).sum(axis=1).mean()
    expected = Ridge(penalty).fit(x[SEEDS.nodes], np.eye(3)[SEEDS.classes]).predict(x)
    found = shared_links.shared_links(structure_of(graph, backend), SEEDS)
    assert found == pytest.approx(expected, abs=1e-7)


def test_a_blend_is_the_most_probable_one():
    held, start = noise(telling="vote"), np.array([0.5, 0.2])
    importance = 1.0 + held.classes
    hypothesis = Hypothesis("test", "", {"vote": 0.5, "share": 0.2}, leeway=0.4, trait_leeway=0.3)
    used = [list(CHANNELS).index(name) for name in hypothesis.weights]
    covariance = 0.4**2 * np.eye(2) + blend.SCALE_LEEWAY**2 * np.outer(start, start)

    def logits(x):
        return np.tensordot(x[:2], held.rows.values[used], 1) + held.rows.traits @ x[2:].reshape(
            4, 3
        )

    def loss(x):
        likelihood = importance @ log_softmax(logits(x), axis=1)[held.seeds, held.classes]
        moved = x[:2] - start
        return (
            moved @ np.linalg.solve(covariance, moved) + x[2:] @ x[2:] / 0.3**2
        ) / 2 - likelihood

    default = blend.default_blend(hypothesis, balanced=False)
    fitted = blend.fit_blend(default, held.rows, held.classes, importance)
    assert fitted.logits(held.rows) == pytest.approx(
        logits(minimize(loss, np.zeros(14)).x), abs=0.02
    )


def test_held_out_seeds_overrule_the_favourite():
    committee, _ = convene(STARTS[:3], COMMUNITIES, noise(telling="links"))
    assert [member.hypothesis for member in committee.blends] == [ROLES]


def test_weights_stay_positive_when_the_seeds_contradict_every_channel():
    held = noise()
    held.rows.values[:, held.seeds, held.classes] -= 3
    fitted = blend.fit_blend(STARTS[0], held.rows, held.classes, held.importance)
    assert fitted.weights[list(CHANNELS).index("region")] > 0


def test_no_blend_is_fitted_on_the_rows_that_it_is_judged_by():
    held = noise(telling="vote")
    _, before = convene(STARTS[-1:], COMMUNITIES, held)
    changed = held.groups == 0
    held.classes[changed] = 0
    _, after = convene(STARTS[-1:], COMMUNITIES, held)
    assert after[changed] == pytest.approx(before[changed])
    assert after[~changed] != pytest.approx(before[~changed], abs=0.01)


def test_held_out_rows_are_those_of_a_run_without_their_fold():
    graph, truth = planted_graph(0, size=150, degree=12)
    problem = pose(graph, seeds_of(np.arange(30), truth[:30]), Journal())
    structure = Structure(problem, tol=1e-6, max_iter=1000)
    held, fold = hold_out(problem, structure, 0), judging_folds(problem, 0)[2]
    others = np.setdiff1d(np.arange(30), fold)
    without = pose(graph, seeds_of(others, truth[others]), Journal())
    inside = np.isin(held.seeds, fold)
    expected = evidence_of(without, structure, problem.seeds.counts).at(held.seeds[inside])
    assert inside.sum() == 6
    assert held.rows.values[:, inside] == pytest.approx(expected.values)


@pytest.mark.parametrize(("right", "trials"), [(0, 20), (13, 20), (20, 20), (900, 1000)])
def test_the_interval_is_wilsons(right, trials):
    expected = binomtest(right, trials).proportion_ci(method="wilson")
    assert wilson(right / trials, trials) == pytest.approx(list(expected), abs=1e-4)


def test_a_lone_seed_counts_as_a_miss():
    seeds = seeds_of(np.arange(40), [0, 1] * 15 + list(range(2, 12)))
    flawless = Unseen(np.arange(30), np.eye(12)[seeds.classes[:30]], np.zeros(30, int))
    assert validation(seeds, flawless)["accuracy"] == 30 / 40
