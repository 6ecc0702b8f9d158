"""The parts of `auto`, each against an independent calculation."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import (
    BACKENDS,
    dense_scores,
    planted_graph,
    problem_of,
    random_graph,
    seeds_of,
)
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import Ridge

from graphreg_cli.auto import blend
from graphreg_cli.auto.averaging import BlendAverage, average_blends, pruned
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import CHANNELS as ALL_CHANNELS
from graphreg_cli.auto.channels import links
from graphreg_cli.auto.evidence import Examples, read
from graphreg_cli.auto.hidden_seeds import HiddenSeeds
from graphreg_cli.auto.hypotheses import CLASS_HYPOTHESES, COMMUNITIES, ROLES, Hypothesis
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.training import Training
from graphreg_cli.data.target import Classes
from graphreg_cli.fitting.graph_choice import PLAIN_SUM
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.validation.folds import hold_out

SEEDS = seeds_of(np.arange(12), np.arange(12) % 3)
CHANNELS = [
    channel
    for channel in ALL_CHANNELS.values()
    if issubclass(Classes, channel.serves)
    and not (channel.view or channel.default_weight)
    and channel.name != "negatives"
    and channel.name != "trees"
]
TARGET = Classes(SEEDS)
STARTS = [
    blend.Blend.assuming(hypothesis, CHANNELS, balanced=False) for hypothesis in CLASS_HYPOTHESES
]
NAMES = tuple(channel.name for channel in CHANNELS)


def seeded_of(graph, backend):
    problem = problem_of(graph, SEEDS, backend)
    return SeededGraph(PreparedGraph(problem, tol=1e-10, max_iter=1000), SEEDS)


def noise(count=120, telling=None):
    """Held-out rows in three classes. Only the channel `telling` knows anything."""
    rng, classes = np.random.default_rng(0), np.arange(count) % 3
    rows = dict(zip(NAMES, rng.normal(size=(len(NAMES), count, 3)), strict=True))
    rows = rows | {name: rng.normal(size=(count, 2)) for name in ("degrees", "mixes")}
    if telling:
        rows[telling][np.arange(count), classes] += 2
    return Examples(np.arange(count), classes, np.ones(count), np.arange(count) % 4, rows)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("side", "gamma"), [("both", None), ("in", 1.0), ("out", 0.0)])
def test_propagations_are_the_papers(side, gamma, backend):
    graph = random_graph(0, edges=500)
    seeded, w = seeded_of(graph, backend), graph.weights
    found = seeded.backend.get(seeded.graph.spread(seeded.y, 0.8, None if gamma is None else side))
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
    penalty = links.RIDGE * np.square(x[SEEDS.nodes]).sum(axis=1).mean()
    expected = Ridge(penalty).fit(x[SEEDS.nodes], np.eye(3)[SEEDS.classes]).predict(x)
    seeded = seeded_of(graph, backend)
    found = seeded.backend.get(links.predictions(seeded))
    assert found == pytest.approx(expected, abs=1e-7)


def test_a_blend_is_the_most_probable_one():
    held, start = noise(telling="vote"), np.array([0.5, 0.2])
    importance = 1.0 + held.truth
    hypothesis = Hypothesis(
        "test", "", {"vote": 0.5, "share": 0.2}, prior_sd=0.4, trait_prior_sd=0.3
    )
    covariance = 0.4**2 * np.eye(2) + blend.SCALE_PRIOR_SD**2 * np.outer(start, start)

    def logits(x):
        return np.tensordot(
            x[:2], [held.evidence[name] for name in hypothesis.weights], 1
        ) + np.hstack([held.evidence["degrees"], held.evidence["mixes"]]) @ x[2:].reshape(4, 3)

    def loss(x):
        likelihood = importance @ log_softmax(logits(x), axis=1)[held.seeds, held.truth]
        moved = x[:2] - start
        return (
            moved @ np.linalg.solve(covariance, moved) + x[2:] @ x[2:] / 0.3**2
        ) / 2 - likelihood

    default = blend.Blend.assuming(hypothesis, CHANNELS, balanced=False)
    fitted = blend.fit_blend(default, replace(held, importance=importance), TARGET)
    assert fitted.logits(held.evidence) == pytest.approx(
        logits(minimize(loss, np.zeros(14)).x), abs=0.02
    )


def test_held_out_seeds_overrule_the_favourite():
    average, _ = average_blends(STARTS[:3], COMMUNITIES, noise(telling="links"), TARGET)
    assert [member.hypothesis for member in average.blends] == [ROLES]


def test_weights_stay_positive_when_the_seeds_contradict_every_channel():
    held = noise()
    for name in NAMES:
        held.evidence[name][held.seeds, held.truth] -= 3
    fitted = blend.fit_blend(STARTS[0], held, TARGET)
    assert fitted.weights["region"] > 0


def test_no_blend_is_fitted_on_the_rows_that_it_is_judged_by():
    held = noise(telling="vote")
    _, before = average_blends(STARTS[-1:], COMMUNITIES, held, TARGET)
    changed = held.groups == 0
    held.truth[changed] = 0
    _, after = average_blends(STARTS[-1:], COMMUNITIES, held, TARGET)
    assert after[changed] == pytest.approx(before[changed])
    assert after[~changed] != pytest.approx(before[~changed], abs=0.01)


def test_held_out_rows_are_those_of_a_run_without_their_fold():
    graph, truth = planted_graph(0, size=150, degree=12)
    problem = problem_of(graph, seeds_of(np.arange(30), truth[:30]))
    training = Training(problem, Parameters(tol=1e-6))
    hidden = HiddenSeeds(training.graph, folds := hold_out(problem, 0), [PLAIN_SUM] * 5)
    hidden.ask(CHANNELS[:3])
    hidden.ask(CHANNELS[3:])
    held, fold = hidden.examples(), folds[2].positions
    others = np.setdiff1d(np.arange(30), fold)
    without = SeededGraph(training.graph(PLAIN_SUM), seeds_of(others, truth[others]))
    inside = held.take(np.isin(held.seeds, fold))
    expected = read(without, CHANNELS, inside.seeds)
    assert len(inside.seeds) == 6
    for name in NAMES:
        assert inside.evidence[name] == pytest.approx(expected[name]), name


def test_a_lean_blend_keeps_only_the_families_that_tell():
    held = noise(3000, telling="vote")
    held.evidence["links"][held.seeds, held.truth] += 1
    full = blend.fit_blend(STARTS[-2], held, TARGET)
    (lean,) = pruned(BlendAverage((full,)), held, TARGET).blends
    assert lean.weights.keys() == {"near", "vote", "links", "share"}
