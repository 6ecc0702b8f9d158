"""`--max-error` and `--flag`: the test behind them, and what each command makes of them."""

import json
from dataclasses import replace
from itertools import product

import jsonschema
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from graphs import edge_text, label_text, planted_graph, run_job, seeds_of
from pages import page_of, result_of
from sklearn.metrics import precision_score
from tables import attributes_of

import graphreg_cli
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Classes
from graphreg_cli.jobs.audit import audit
from graphreg_cli.jobs.explain import explain
from graphreg_cli.model.fitted import fit
from graphreg_cli.model.verdict import Status
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.validation.quality import Predictions, membership
from graphreg_cli.validation.risk import error_limits, proved_top
from graphreg_cli.validation.trade_offs import TradeOffs

SCHEMA = json.loads((ROOT / "graphreg_cli/io/writers/summary.schema.json").read_text())
GRAPH, TRUTH = planted_graph(0, size=1500, within=0.6)
SEEDS = seeds_of(range(300), TRUTH[:300])


def loan_book(size=1500):
    """One loan in twelve defaults."""
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(size, 3))
    risk = 2 * columns[:, 0] + columns[:, 1] + rng.logistic(size=size)
    return columns, pd.Series((risk > np.quantile(risk, 11 / 12)).astype(int))


@pytest.mark.parametrize("max_error", [0.2, 0.35, 0.5, 0.8])
def test_labels_at_the_limit_pass_at_most_one_time_in_ten(max_error):
    wrong = np.array([*product([False, True], repeat=12)])
    chances = np.where(wrong, max_error, 1 - max_error).prod(axis=1)
    passed = (wrong.cumsum(axis=1) < error_limits(12, max_error)).any(axis=1)
    assert 0.06 < chances[passed].sum() <= 0.1


@pytest.mark.parametrize(("max_error", "needed"), [(0.1, 22), (0.05, 45), (0.01, 230)])
def test_a_clean_sweep_proves_it_from_the_stated_number(max_error, needed):
    for count, proved in (needed - 1, 0), (needed, needed):
        assert len(proved_top(np.arange(count), np.zeros(count, bool), max_error)) == proved


def test_one_error_at_the_top_does_not_end_the_search_and_no_tie_is_split():
    wrong = (np.arange(300) == 0) | (np.arange(300) >= 200)
    assert 200 < len(proved_top(-np.arange(300), wrong, 0.1)) < 220
    assert len(proved_top(-(np.arange(300) // 100), wrong, 0.1)) == 200
    assert len(proved_top(np.ones(300), wrong, 0.1)) == 0


@pytest.mark.parametrize(("method", "flag"), [("smooth2", None), ("poisson", "c0001")])
def test_the_bound_holds_over_draws_of_seeds_and_still_labels_many(method, flag):
    errors, counts = [], []
    for draw in range(20):
        nodes = np.sort(np.random.default_rng(draw).permutation(1500)[:300])
        seeds = seeds_of(nodes, TRUTH[nodes])
        verdict = result_of(GRAPH, seeds, method, max_error=0.2, flag=flag).verdict
        covered = (verdict.status == Status.predicted) & (not flag or verdict.labels == 1)
        errors.append(np.sum(verdict.labels[covered] != TRUTH[covered]))
        counts.append(covered.sum())
    assert np.sum(errors > 0.2 * np.array(counts)) <= 2
    assert np.mean(counts) > (80 if flag else 400)


@pytest.fixture
def job(write):
    write("edges.tsv", edge_text(GRAPH))
    write("seeds.csv", label_text(SEEDS))
    return "edges.tsv", "--labels", "seeds.csv"


def test_the_summary_the_table_and_evaluate_agree(graphreg, job, write, tmp_path):
    rows = graphreg("classify", *job, "--max-error", 0.08, "--summary", "s.json", "--strict").rows
    jsonschema.validate(summary := json.loads((tmp_path / "s.json").read_text()), SCHEMA)
    bound, plain = summary["bound"], graphreg("classify", *job).rows
    sure = {
        node: row["label"]
        for node, row in plain.items()
        if row["status"] == "predicted" and float(row["confidence"]) >= bound["threshold"]
    }
    assert {v: row["label"] for v, row in rows.items() if row["status"] == "predicted"} == sure
    assert 400 < bound["nodes"] == len(sure) < 1200
    assert {row["label"] for row in rows.values() if row["status"] == "uncertain"} == {""}
    wrong = sum(label != SEEDS.names[TRUTH[int(node[1:])]] for node, label in sure.items())
    write("truth.csv", label_text(seeds_of(range(1500), TRUTH)))
    options = "--truth", "truth.csv", "--method", "auto", "--no-curve", "--max-error", 0.08
    shown = graphreg("evaluate", *job, *options).stdout
    assert f"labelled {len(sure):,} of the tested nodes, and {wrong} of them wrongly" in shown
    assert "Error among the answered nodes" in shown


def test_a_saved_model_keeps_its_threshold(graphreg, job):
    options = "--method", "poisson", "--max-error", 0.2, "--flag", "c0001", "--save-model", "model"
    fitted = graphreg("classify", *job, *options, "--strict")
    assert graphreg("predict", "model", "edges.tsv").stdout == fitted.stdout


def test_the_limit_that_a_warning_names_is_proved(graphreg, job):
    job = "classify", *job, "--method", "smooth2", "--max-error"
    refused = graphreg(*job, 0.01)
    assert "predicted" not in refused.stdout and "unproved-bound" in refused.stderr
    looser = refused.stderr.split("give --max-error ")[1].split(",")[0]
    assert "predicted" in graphreg(*job, looser, "--strict").stdout


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--flag c0001", 2, "needs --max-error"),
        ("--max-error 5", 2, "such as 0.05"),
        ("--max-error 0.1 --multi-label", 2, "one class a node"),
        ("--max-error 0.1 --flag fraud", 3, "'c0001'"),
        ("--max-error 0.005 --strict --method smooth2", 3, "at least 460 held-out seeds"),
    ],
)
def test_what_cannot_be_done_is_refused(graphreg, job, options, status, words):
    assert words in graphreg("classify", *job, *options.split(), status=status).stderr


@pytest.mark.parametrize("method", ["auto", "smooth2"])
@pytest.mark.parametrize("nodes", [[0, 1], range(4), range(21)])
def test_too_few_seeds_label_nothing(method, nodes):
    result = result_of(GRAPH, seeds_of(nodes, TRUTH[nodes]), method, max_error=0.1)
    assert (result.covered, result.fit.bound.needed) == (0, 22)


def test_min_confidence_holds_as_well():
    result = result_of(GRAPH, SEEDS, "auto", max_error=0.3, min_confidence=0.8)
    assert 0.8 <= result.fit.bound.threshold < 0.82 and result.covered


def test_alerts_are_the_top_of_the_score_even_where_another_class_is_likelier():
    columns, truth = loan_book()
    result = graphreg_cli.classify(features=columns, labels=truth[:500], max_error=0.7, flag=1)
    rest = result.to_frame()[500:]
    alerts = rest[rest.label == 1]
    assert rest.score_1[rest.label != 1].max() < alerts.score_1.min() < 0.5
    assert alerts.confidence.tolist() == pytest.approx(alerts.score_1.tolist())
    assert truth[alerts.node].mean() >= 0.3 and truth[alerts.node].sum() > 40
    assert result.summary["bound"]["nodes"] == len(alerts) and set(rest.status) == {"predicted"}


@pytest.mark.parametrize("method", ["auto", "poisson"])
def test_seeds_picked_by_class_prove_nothing_without_priors(method):
    columns, truth = loan_book(3000)
    seeds = pd.concat([truth[truth == 1][:100], truth[truth == 0][:300]])
    job = {"features": columns, "labels": seeds, "max_error": 0.1, "method": method}
    with pytest.warns(graphreg_cli.GraphregWarning, match="not typical"):
        assert graphreg_cli.classify(**job).summary["bound"]["nodes"] == 0
    bound = graphreg_cli.classify(**job, priors={0: 11, 1: 1}).summary["bound"]
    assert bound["nodes"] > 1000 and 300 < bound["held_out"] < 340


def test_a_model_withdraws_its_bound_when_the_data_has_changed():
    sizes = np.random.default_rng(0).lognormal(TRUTH, 0.5)
    dataset = Dataset({"edges": GRAPH}, attributes_of(size=sizes))
    model = fit(dataset, Classes(SEEDS), Recipe("auto", Parameters(max_error=0.2)))
    assert model.predict(dataset).covered > 500
    changed = model.predict(replace(dataset, attributes=attributes_of(size=1000 * sizes)))
    assert changed.covered == 0 and "drift" in changed.fit.bound.reason


def test_explain_gives_the_bound_as_its_reason_and_audit_ignores_it():
    options = {"method": "smooth2", "max_error": 0.5, "flag": "c0001"}
    result = result_of(GRAPH, SEEDS, **options)
    overruled = (result.verdict.labels == 1) & (result.fit.leaders.winner != 1)
    node = (f"n{np.flatnonzero(overruled)[-1]}",)
    (account,) = run_job(explain, GRAPH, SEEDS, node=node, **options).nodes
    assert account.answer["label"] == "c0001" and "high enough to be flagged" in account.reason
    (account,) = run_job(explain, GRAPH, SEEDS, node=node, method="smooth2", max_error=0.01).nodes
    assert account.status == Status.uncertain and "--max-error" in account.reason
    plain = run_job(audit, GRAPH, SEEDS, method="smooth2")
    assert run_job(audit, GRAPH, SEEDS, **options).table == plain.table


def test_the_trade_offs_are_what_each_threshold_would_give():
    rng, rows = np.random.default_rng(0), np.arange(200)
    score = rng.random(200).round(2) ** 3
    truth, scores = (rng.random(200) < score).astype(int), np.c_[1 - score, score]
    sure, winner = scores.max(axis=1), scores.argmax(axis=1)
    given = membership(rows[sure > 0.9], winner[sure > 0.9], (200, 2))
    found = Predictions(membership(rows, truth, (200, 2)), given, sure, scores, 0 * rows)
    cuts = TradeOffs.of(found, ["paid", "default"], None, False)
    assert (cuts.flag, len(cuts.answered), cuts.answered[-1].share) == ("default", 10, 1)
    for cut in cuts.answered:
        kept = sure >= cut.threshold
        assert (cut.share, cut.precision) == (kept.mean(), np.mean((winner == truth)[kept]))
    for cut in cuts.flagged:
        kept = score >= cut.threshold
        assert (cut.nodes, cut.precision) == (kept.sum(), precision_score(truth, kept))


def test_the_report_says_what_was_proved_and_draws_both_curves():
    page = page_of(GRAPH, SEEDS, "auto", max_error=0.3, flag="c0001")
    assert "at most 30% of such nodes are wrong" in page.text("trust")
    assert "Precision against the number flagged" in page.text("confidence")
    assert len(page.images["confidence"]) == 3
