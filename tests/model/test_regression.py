"""Estimates of a number against dense algebra, and their intervals against the truth."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from graphs import dense_similarity, graph_of, path, planted_graph, random_graph
from tables import attributes_of

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels import field
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.data.values import Values, Warp
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.errors import measure_errors

GRAPH, KNOWN = random_graph(0, edges=300), np.array([3.0, 250, -40, 7, 7, 90, 12, 0])
IS_SEED = np.arange(GRAPH.size) < len(KNOWN)


def problem_of(graph, values, nodes=None, **columns):
    nodes = np.arange(len(values)) if nodes is None else np.array(nodes)
    target = Values.of(Seeds(nodes, 0 * nodes, ("value",), values=np.array(values, float)))
    dataset = Dataset({"edges": graph}, attributes_of(**columns) if columns else None)
    return Problem.in_process(dataset, target, Journal())


@pytest.mark.parametrize(("method", "gamma"), [("smooth2", None), ("directed", 0.3)])
def test_a_linear_method_gives_the_weighted_mean_of_the_seeds(method, gamma):
    s = dense_similarity(GRAPH.weights.toarray(), gamma)
    k = np.linalg.inv(np.eye(GRAPH.size) - 0.8 * s)[:, IS_SEED]
    recipe = Recipe(method, Parameters(alpha=0.8, gamma=gamma))
    values = fit_predict(recipe, problem_of(GRAPH, KNOWN)).numbers[0]
    assert values[~IS_SEED] == pytest.approx((k @ KNOWN / k.sum(axis=1))[~IS_SEED], abs=1e-4)
    assert values[IS_SEED].tolist() == KNOWN.tolist()


def test_nodes_far_from_every_seed_are_exact_too():
    """On a path, the odds between its two ends change by the same factor at every step."""
    recipe = Recipe("smooth2", Parameters(alpha=0.5))
    values = fit_predict(recipe, problem_of(path(301), [10, 20], [0, 300])).numbers[0]
    odds = (2 + 3**0.5) ** (2.0 * (np.arange(301) - 150))
    assert values == pytest.approx(10 + 10 * odds / (1 + odds), abs=1e-4)


def test_smooth1_minimises_the_variation_with_only_the_seeds_held():
    w = GRAPH.weights.toarray()
    w, x, z = w + w.T, cp.Variable(GRAPH.size), (KNOWN - KNOWN.mean()) / KNOWN.std()
    variation = sum(
        cp.norm(cp.hstack([cp.multiply(row[row > 0] ** 0.5, x[v] - x[row > 0]), 0.01]))
        for v, row in enumerate(w)
    )
    misfit = w.sum(axis=1)[IS_SEED] @ cp.square(x[IS_SEED] - z)
    cp.Problem(cp.Minimize(variation + 2 / 2 * misfit)).solve()
    fit = fit_predict(Recipe("smooth1", Parameters(mu=2.0)), problem_of(GRAPH, KNOWN)).fit
    assert fit.scores[:, 0] == pytest.approx(KNOWN.mean() + KNOWN.std() * x.value, abs=0.05)


def test_the_field_holds_the_seeds_and_is_harmonic_elsewhere():
    problem, w = problem_of(GRAPH, KNOWN), GRAPH.weights.toarray()
    seeded = SeededGraph(PreparedGraph(problem, 1e-9, 1000), problem.seeds)
    found = field.FIELD.scores(seeded)[:, 0]
    means = (w + w.T) @ found / (w + w.T).sum(axis=1)
    assert found[~IS_SEED] == pytest.approx(field.FIELD_ALPHA * means[~IS_SEED], abs=1e-6)
    assert problem.target.scores(found[IS_SEED]) == pytest.approx(KNOWN, abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_warp_tames_either_tail_in_any_unit_and_is_undone(sign):
    values = sign * np.random.default_rng(0).lognormal(sigma=2, size=500)
    scores = (warp := Warp.fit(values)).scores(values)
    assert abs(np.mean(scores**3)) < 0.8 and np.corrcoef(scores, values)[0, 1] > 0
    assert Warp.fit(1e9 + 1e4 * values).scores(1e9 + 1e4 * values) == pytest.approx(scores)
    assert warp.values(warp.scores(3 * values)) == pytest.approx(3 * values)


def test_errors_are_measured_as_by_hand():
    found = measure_errors(np.array([1.0, 2, 3, 6]), np.array([1.0, 3, 3, 4]), 3.0)
    assert (found.r2, found.mae) == pytest.approx((1 - 5 / 14, 0.75))
    assert (found.baseline_r2, found.baseline_mae) == pytest.approx((0, 1.5))


SIZE, SEEDS = 2400, 600
RNG = np.random.default_rng(0)
PLANTED, COMMUNITY = planted_graph(0, SIZE, classes=4)
SIGNAL, RISK, NOISE = RNG.normal(size=(3, SIZE))
TRUTH = 2 * COMMUNITY + SIGNAL + np.exp(RISK / 1.5) * NOISE / 2


def test_auto_uses_links_and_columns_and_knows_its_errors():
    problem = problem_of(PLANTED, TRUTH[:SEEDS], signal=SIGNAL, risk=RISK)
    answer, truth = fit_predict(Recipe(), problem), TRUTH[SEEDS:]
    value, low, high = answer.numbers[:, SEEDS:]
    r2, (least, most) = 1 - np.mean((truth - value) ** 2) / truth.var(), answer.fit.errors.interval
    assert r2 > 0.75 and least - 0.03 < r2 < most + 0.03
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.04)
    risky = RISK[SEEDS:] > 1
    assert (high - low)[risky].mean() > 1.3 * (high - low)[~risky].mean()
    halves = replace(answer, recipe=Recipe("auto", Parameters(coverage=0.5))).numbers[:, SEEDS:]
    assert np.mean((halves[1] <= truth) & (truth <= halves[2])) == pytest.approx(0.5, abs=0.06)


def test_the_unit_changes_nothing():
    plain, other = (
        fit_predict(Recipe(), problem_of(PLANTED, values[:40])).numbers
        for values in (TRUTH - 5, 1e-9 * (TRUTH - 5))
    )
    assert other == pytest.approx(1e-9 * plain, abs=1e-12, nan_ok=True)


def test_three_seeds_give_wide_intervals_and_no_estimate_and_a_stranger_gets_nothing():
    answer = fit_predict(Recipe(), problem_of(graph_of([0, 1, 2], [1, 2, 3], size=5), [-1, 2, 4]))
    value, low, high = answer.numbers[:, 3]
    assert low < -1 < value < 4 < high and answer.fit.errors.r2 is None
    assert np.isnan(answer.numbers[:, 4]).all() and answer.by_status["unreachable"] == 1


def test_seeds_from_one_end_of_the_scale_are_called_untypical():
    nodes = np.r_[np.flatnonzero(COMMUNITY == 3)[:150], np.flatnonzero(COMMUNITY < 3)[:60]]
    problem = problem_of(PLANTED, TRUTH[nodes], nodes)
    assert "seem higher" in fit_predict(Recipe(), problem).fit.errors.advice
