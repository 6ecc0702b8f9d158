"""A rare class: what is healthy draws no warning, and the figures do not mislead."""

import json
from dataclasses import replace

import numpy as np
import pytest
from graphs import (
    classify,
    edge_text,
    fold_of,
    graph_of,
    label_text,
    problem_of,
    run_job,
    seeds_of,
    solved,
)
from pages import Page
from scipy import stats
from sklearn import metrics

from graphreg_cli.fitting.fit import AccuracyEstimate, HeldOutScores, Profile
from graphreg_cli.jobs.advice import _is_rightly_common
from graphreg_cli.jobs.audit import audit
from graphreg_cli.jobs.evaluate import evaluate
from graphreg_cli.jobs.explain import explain
from graphreg_cli.jobs.trials import predict
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.report.trust import Trust
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.estimate import sets_apart
from graphreg_cli.validation.intervals import from_seeds
from graphreg_cli.validation.likeness import are_huddled, differences
from graphreg_cli.validation.quality import Predictions, by_class, measure, membership

SIZE, RARE = 3000, 120
TRUTH = (np.arange(SIZE) >= RARE).astype(int)
SHARES = np.bincount(TRUTH) / SIZE
CLASSIFY = "classify", "edges.tsv", "--labels", "seeds.csv", "-o", "out.csv", "--strict"


def rings(links):
    """Random links, and more of them within each ten of the rare class."""
    rng = np.random.default_rng(0)
    members = np.arange(RARE).repeat(links)
    sources = np.r_[np.arange(SIZE).repeat(3), members]
    within = members // 10 * 10 + rng.integers(10, size=len(members))
    return graph_of(sources, np.r_[rng.integers(SIZE, size=3 * SIZE), within])


def sample(rare, common):
    rng = np.random.default_rng(1)
    nodes = np.r_[rng.permutation(RARE)[:rare], RARE + rng.permutation(SIZE - RARE)[:common]]
    return seeds_of(nodes, TRUTH[nodes])


GRAPH, FAIR, EVEN = rings(2), sample(36, 864), sample(40, 160)


def codes(seeds, method, graph=GRAPH):
    run_job(classify, graph, seeds, journal := Journal(), method=method)
    return [warning.code for warning in journal.warnings]


@pytest.fixture
def run(graphreg, write, tmp_path):
    def classified(seeds, *options):
        write("edges.tsv", edge_text(GRAPH))
        write("seeds.csv", label_text(seeds))
        done = graphreg(*CLASSIFY, *options)
        return done, json.loads((tmp_path / "out.summary.json").read_text())

    return classified


def test_a_fair_sample_passes_strict_and_stays_calibrated(run):
    done, summary = run(FAIR)
    assert 0 < summary["counts"]["by_class"]["c0000"] - 36 < 0.05 * (SIZE - 900)
    assert done.stderr == "" and summary["confidence"]["calibrated"]
    assert summary["validation"]["typical"] and "advice" not in summary["validation"]


def test_a_swamped_class_is_still_a_collapse():
    assert codes(FAIR, "smooth2", rings(0)) == ["collapse"]
    # The predictions mirror these seeds, but the seeds do not mirror the graph.
    fit = replace(solved(GRAPH, FAIR, "smooth2")[0], estimate=None)
    skewed = replace(fit, estimate=AccuracyEstimate(typical=False, overrepresented=("c0001",)))
    assert _is_rightly_common(FAIR, fit, 1, 0.02) and not _is_rightly_common(FAIR, skewed, 1, 0.02)


@pytest.mark.parametrize("telling", [False, True])
def test_with_no_rare_prediction_it_is_a_collapse_only_if_the_scores_say_nothing(telling):
    rare = np.random.default_rng(0).uniform(0, 0.08, len(FAIR)) + 0.04 * telling * (
        1 - FAIR.classes
    )
    held_out = HeldOutScores(np.arange(len(FAIR)), np.c_[rare, 1 - rare], None)
    fit = solved(GRAPH, FAIR, "smooth2")[0]
    fit = replace(fit, held_out=held_out, estimate=AccuracyEstimate(typical=True))
    assert _is_rightly_common(FAIR, fit, 1, 0) == telling


def test_a_class_is_set_apart_as_scipy_would_judge():
    rng, seeds, verdicts = np.random.default_rng(0), sample(20, 200), []
    for shift in np.linspace(0, 1.5, 30):
        scores = rng.normal(shift * seeds.classes[:, None], size=(220, 2))
        test = stats.mannwhitneyu(scores[20:, 1], scores[:20, 1], False, "greater")
        verdicts.append(sets_apart(seeds, HeldOutScores(np.arange(220), scores, None), 1))
        assert verdicts[-1] == (test.pvalue < stats.norm.sf(3))
    assert 5 < sum(verdicts) < 25


def test_the_recap_counts_the_predictions_of_each_class(run):
    done, summary = run(FAIR, "--verbose")
    rare, common = np.subtract([*summary["counts"]["by_class"].values()], FAIR.counts)
    assert f"Predicted: {rare} 'c0000', {common:,} 'c0001'" in done.stderr


def test_skewed_seeds_draw_advice_and_no_warning(run, tmp_path):
    done, summary = run(EVEN)
    found = summary["validation"]
    assert (done.stderr, summary["warnings"]) == ("", [])
    assert (found["typical"], found["overrepresented"]) == (False, ["c0000"])
    assert "--priors" in found["advice"] and not summary["confidence"]["calibrated"]
    done, _ = run(EVEN, "--verbose", "--report", "page.html")
    trust = Page((tmp_path / "page.html").read_text()).text("trust")
    assert found["advice"] in done.stderr and found["advice"] in trust and "Expect" not in trust


def test_priors_keep_an_estimate_that_holds_for_the_other_nodes(run, write, tmp_path):
    priors = write("priors.csv", "class,share\nc0000,4%\nc0001,96%\n")
    _, summary = run(EVEN, "--priors", priors, "--report", "page.html")
    _, verdict = solved(GRAPH, EVEN, "auto", priors=SHARES)
    found, right = summary["validation"], np.delete(verdict.labels == TRUTH, EVEN.nodes)
    assert found["typical"] and found["accuracy"] == pytest.approx(right.mean(), abs=0.04)
    trust = Page((tmp_path / "page.html").read_text()).text("trust")
    assert f"{found['accuracy']:.0%} estimated" in trust


def test_well_linked_seeds_are_not_typical():
    links = GRAPH.weights.sum(axis=0)
    nodes = np.flatnonzero(links >= np.quantile(links, 0.8))[::3]
    fit, _ = solved(GRAPH, seeds_of(nodes, np.arange(len(nodes)) % 2), "auto")
    assert fit.estimate.typical is False


@pytest.mark.parametrize(("seeds", "classes"), [(20, 2), (60, 10), (500, 4)])
def test_random_samples_are_hardly_ever_called_untypical(seeds, classes):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        drawn = [
            Profile(
                rng.dirichlet(1 / np.arange(1, classes + 1), n),
                rng.normal(size=(n, 5)),
                rng.poisson(1, (n, 1)) / 7,
            )
            for n in (seeds, 10 * seeds)
        ]
        signs, links = differences(*drawn, np.ones(seeds))
        alarms += signs.any() or links or are_huddled(*drawn, np.ones(seeds))
    assert alarms <= 2


def test_the_auc_of_a_rare_class_is_that_of_its_own_score():
    fit, _ = solved(GRAPH, FAIR, "smooth2")
    tested = np.setdiff1d(np.arange(SIZE), FAIR.nodes)
    trial = fold_of(problem_of(GRAPH, FAIR), seeds_of(tested, TRUTH[tested]))
    found = predict(problem_of(GRAPH, FAIR), Recipe("smooth2", Parameters()), trial)
    expected = metrics.roc_auc_score(TRUTH[tested] == 0, fit.scores[tested, 0])
    assert measure("", found, "ab", False, from_seeds).auc == pytest.approx(expected)


def test_the_best_method_is_not_one_that_ignores_the_rare_class():
    found = run_job(evaluate, GRAPH, FAIR, method="smooth2,poisson", curve=False)
    timid, bold, _ = found.methods
    timid, bold = (
        replace(timid, accuracy=0.96, macro_f1=0.49),
        replace(bold, accuracy=0.9, macro_f1=0.7),
    )
    assert replace(found, methods=[timid, bold, found.methods[-1]]).best is bold


def predictions(truth, given, scores=None, weights=None):
    rows, shape = np.arange(len(truth)), (len(truth), 2)
    sets = (membership(rows, classes, shape) for classes in (truth, given))
    return Predictions(*sets, np.ones(len(rows)), scores, 0 * rows, weights)


def test_weighted_measures_with_ties_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth, given, weights = *rng.integers(2, size=(2, 200)), rng.random(200)
    scores = rng.integers(6, size=(200, 2)) + np.eye(2)[truth]
    found = by_class(predictions(truth, given, scores, weights), "ab")["b"]
    assert [found.precision, found.recall, found.f1] == pytest.approx(
        metrics.precision_recall_fscore_support(
            truth, given, average="binary", sample_weight=weights
        )[:3]
    )
    assert found.average_precision == pytest.approx(
        metrics.average_precision_score(truth, scores[:, 1], sample_weight=weights)
    )


@pytest.mark.parametrize(
    ("counts", "grade"),
    [
        ((12, 3, 2, 98), "weak"),
        ((0, 15, 0, 100), "unproven"),
        ((3, 12, 20, 80), "unproven"),
        ((40, 160, 5, 6295), "weak"),
        ((196, 4, 3, 6297), "strong"),
    ],
)
def test_the_pages_verdict_goes_by_the_rare_class(counts, grade):
    """Found, missed, false alarms, and the rest."""
    found = predictions(np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts))
    assert Trust.of(found, interval=from_seeds).grade == grade


def test_audit_does_not_blame_the_rare_class():
    planted = np.setdiff1d(np.arange(RARE), FAIR.nodes)[::8]
    seeds = seeds_of([*FAIR.nodes, *planted], [*FAIR.classes, *[1] * len(planted)])
    rows = run_job(audit, GRAPH, seeds).table.to_pylist()
    accused = [row for row in rows if row["status"] == "contradicted"]
    assert sum(row["label"] == "c0000" for row in accused) <= 3
    assert sum(int(row["node"][1:]) in planted for row in rows[:30]) >= len(planted) / 2
    assert all(row["suspicion"] >= 0.5 for row in accused)


@pytest.mark.parametrize("priors", [None, SHARES])
def test_explain_adds_up_to_the_score_that_was_given(priors):
    seeds = sample(4, 16)
    fit, _ = solved(GRAPH, seeds, "auto", priors=priors)
    nodes = np.setdiff1d(np.arange(RARE), seeds.nodes)[:10]
    found = run_job(explain, GRAPH, seeds, node=tuple(f"n{v}" for v in nodes), priors=priors)
    assert len(fit.reliance.hypotheses) > 1
    for node, account in zip(nodes, found.nodes, strict=True):
        odds = np.log(fit.scores[node].max() / fit.scores[node].min())
        assert sum(channel.lead for channel in account.channels) == pytest.approx(odds, abs=1e-4)
        assert account.channels[0].meaning in account.reason
        assert "does not explain" not in account.approximate
