"""Event logs: the summaries against pandas, nothing from the future, and the commands."""

import json
from importlib.resources import files

import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import graphreg_cli
from graphreg_cli.data.attributes import Column
from graphreg_cli.data.history import Events, Moments
from graphreg_cli.events.summaries import Plan, own_events

pytestmark = pytest.mark.filterwarnings("ignore::graphreg_cli.errors.GraphregWarning")
STEPS = {"time_column": "step", "horizon": 5}
SCHEMA = json.loads(files("graphreg_cli.io.writers").joinpath("summary.schema.json").read_text())


def shop(seed=0, count=1500):
    """Each node has a rate that wanders. A label says how much it pays in the next five steps."""
    rng = np.random.default_rng(seed)
    rates = np.exp(rng.normal(size=60) + rng.normal(size=(10, 60)) / 2).repeat(10, axis=0)
    step, source = np.divmod(rng.choice(rates.size, count, p=(rates / rates.sum()).ravel()), 60)
    log = pd.DataFrame({"source": source, "target": rng.integers(60, size=count), "step": step})
    log["amount"], log["kind"] = rng.lognormal(size=count).round(2), rng.choice([*"abc"], count)
    rows = pd.DataFrame({"node": rng.integers(60, size=700), "time": rng.integers(5, 95, 700)})
    rows = rows.drop_duplicates().reset_index(drop=True)
    ahead = step - rows.time.to_numpy()[:, None]
    is_next = (source == rows.node.to_numpy()[:, None]) & (ahead > 0) & (ahead <= 5)
    return log, rows.assign(label=is_next.sum(axis=1))


def rings(seed=0):
    """Groups of six start to pay one another, and their members are confirmed one by one."""
    rng = np.random.default_rng(seed)
    ends, steps = rng.integers(600, size=(2, 4000)), rng.uniform(0, 200, 4000)
    groups, starts = rng.permutation(600)[:120].reshape(20, 6), np.linspace(0, 180, 20)
    group = rng.integers(20, size=400)
    ends = np.c_[ends, groups[group, rng.integers(6, size=(2, 400))]]
    steps = np.r_[steps, starts[group] + rng.uniform(0, 10, 400)].round()
    log = pd.DataFrame({"source": ends[0], "target": ends[1], "step": steps.astype(int)})
    confirmed = (starts[:, None] + rng.uniform(10, 50, (20, 6))).astype(int)
    return log, pd.DataFrame({"node": groups.ravel(), "step": confirmed.ravel()})


def test_the_summaries_are_those_of_pandas():
    log, rows = shop(count=400)
    log, rows = log.sort_values("step"), rows.sort_values(["node", "time"])[::12]
    log.loc[::7, "amount"] = np.nan
    cells = (Column("amount", "number", log.amount.to_numpy()),)
    ends, times = (log.source.to_numpy(), log.target.to_numpy()), log.step.to_numpy(float)
    events = Events("pay", *ends, times, np.ones(len(log)), cells, True)
    moments = Moments(rows.node.to_numpy(), rows.time.to_numpy(float))
    found = {
        c.name: c.values for c in own_events(events, Plan((20.0,), {}, False, (), 0), moments, 0)
    }
    for at, (node, time) in enumerate(zip(rows.node, rows.time, strict=True)):
        past = log[(log.target == node) & (log.step <= time)]
        recent, lately = past[past.step > time - 20], "pay in in the last 20 steps"
        wanted = {
            "number of pay in": len(past),
            f"number of {lately}": len(recent),
            f"partners of {lately}": recent.source.nunique(),
            f"mean amount of {lately}": recent.amount.mean(),
            f"least amount of {lately}": recent.amount.min(),
            "greatest amount of pay in": past.amount.max(),
            "steps since the first of pay in": time - past.step.min(),
            "steps since the last of pay in": time - past.step.max(),
        }
        assert {name: found[name][at] for name in wanted} == pytest.approx(wanted, nan_ok=True)


@pytest.mark.parametrize(
    ("seed", "job", "horizon"), [(0, "classify", 5), (1, "regress", 5), (2, "classify", 0)]
)
def test_neither_the_future_nor_the_order_of_rows_changes_an_answer(seed, job, horizon):
    log, rows = shop(seed)
    rng, options = np.random.default_rng(seed), STEPS | {"horizon": horizon}
    labels = rows.label if job == "regress" else rows.label.clip(0, 1 + seed // 2)
    rows["label"] = labels.astype(str).mask((rng.random(len(rows)) < 0.2) & (rows.time > 40), "")
    run, now = getattr(graphreg_cli, job), rng.integers(60, 75)
    whole = run(log, rows, **options).to_frame()
    is_known = (rows.time + horizon <= now) & (rows.time < now)
    past = log[log.step <= now], rows[is_known | ((rows.label == "") & (rows.time <= now))]
    cut = run(*(part.sample(frac=1, random_state=0) for part in past), **options).to_frame()
    both = whole[whole.time.astype(int) <= now], cut
    both = [frame.sort_values(["node", "time"], ignore_index=True) for frame in both]
    assert len(cut) > 10 and {*cut.status} == {"predicted"}
    pd.testing.assert_frame_equal(*both, rtol=1e-5)


def test_as_of_is_the_same_as_removing_what_is_later_and_a_model_agrees(tmp_path):
    log, members = rings()
    options = {"time_column": "step", "horizon": 16}
    then = graphreg_cli.rank(log, members, as_of=160, reasons=1, **options)
    cut = graphreg_cli.rank(log[log.step <= 160], members[members.step <= 160], **options)
    then.model.save(tmp_path / "model")
    model = graphreg_cli.load_model(tmp_path / "model")
    for other in cut, model.predict(log, as_of=160):
        pd.testing.assert_frame_equal(then.to_frame().iloc[:, :4], other.to_frame())
    jsonschema.validate(
        then.summary["ranking"], SCHEMA["properties"]["ranking"] | {"$defs": SCHEMA["$defs"]}
    )

    queue = then.to_frame().dropna(subset="rank")
    recovery, coming = then.summary["ranking"]["recovery"], members[members.step.between(161, 176)]
    recall = coming.node.isin(queue.node[: recovery["top"]]).mean()
    assert recall > 0.6 and 1 / 1.5 < recovery["recall"] / recall < 1.5
    assert queue.reason_1[:10].str.contains(r"edges.* = \d").all()
    tested = graphreg_cli.evaluate(log, seeds=members, truth=members, as_of=160, **options)
    assert tested.to_frame().recall.tolist() == pytest.approx([recall])

    later = model.predict(log, seeds=members, as_of=190).to_frame()
    assert {*later.node[later.status == "seed"]} == {*members.node[members.step <= 190]}
    with pytest.raises(graphreg_cli.InputError, match="knows what happened until 160"):
        model.predict(log, as_of=150)


def test_the_test_on_later_dates_does_not_flatter():
    log, rows = shop(3, 3000)
    rows["label"] = rows.label.clip(0, 1)
    seeds, truth = rows[rows.time <= 70], rows[rows.time >= 75]
    result = graphreg_cli.classify(log, pd.concat([seeds, truth.assign(label=None)]), **STEPS)
    auc = roc_auc_score(truth.label, result.to_frame().score_1)
    estimate = result.summary["backtest"]["overall"]
    assert auc > 0.75 and estimate["baseline"] < estimate["auc"] < auc + 0.05
    tested = graphreg_cli.evaluate(log, seeds, truth=truth, **STEPS).summary["backtest"]
    assert tested["overall"]["auc"] == pytest.approx(auc) and len(tested["periods"]) == 20

    # A label that all nodes of one date share can be told only from other labels of that date.
    rows["label"] = np.random.default_rng(0).integers(2, size=100)[rows.time]
    summary = graphreg_cli.classify(log, rows, **STEPS).summary
    assert summary["validation"]["accuracy"] < 0.65


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t,
        lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda t: t.dt.strftime("%d/%m/%Y %H:%M"),
        lambda t: t.dt.strftime("%b %d, %Y"),
        lambda t: t.dt.strftime("%Y%m%d"),
        lambda t: t.dt.strftime("%Y%m%d%H%M%S"),
        lambda t: t.dt.as_unit("s").astype(int),
        lambda t: t.dt.as_unit("ms").astype(int),
    ],
)
def test_times_are_read_however_they_are_spelt(spell):
    log, members = rings()
    for frame in log, members:
        frame["step"] = spell(pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.step, "D"))
    summary = graphreg_cli.rank(log, members, time_column="step", as_of="2024-01-21").summary
    events = int(np.sum(rings()[0].step <= 20))
    assert summary["time"].items() >= {"first": "2024-01-01", "events": events}.items()
    assert "too short" in summary["ranking"]["recovery"]["reason"]
    assert summary["ranking"]["recovery"]["recall"] is None


def test_an_estimate_that_needed_fresher_labels_than_the_questions_have_is_withheld():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(30, size=(2000, 2)), columns=["source", "target"])
    log["step"] = np.arange(2000)
    rows = pd.DataFrame({"node": log.source, "time": log.step})
    rows["label"] = rng.choice(["x", "y"], (8, 30))[log.step // 250, log.source]
    fresh, stale = (
        graphreg_cli.classify(
            log, rows.assign(label=rows.label.mask(is_asked, "")), time_column="step", horizon=0
        ).summary["validation"]
        for is_asked in ((rows.time > 1500) & (rows.time % 9 == 0), rows.time > 1500)
    )
    assert fresh["auc"] > 0.8 and stale["accuracy"] is None and "newer labels" in stale["reason"]


def test_later_cells_do_not_change_what_kind_a_column_is():
    log, rows = shop()
    log["amount"] = log.amount.astype(str).mask(log.step > 40, "withheld")
    rows["label"] = rows.label.clip(0, 1).astype(str).mask(rows.time == 40, "")
    whole, cut = (
        graphreg_cli.classify(some, rows, **STEPS).to_frame() for some in (log, log[log.step <= 40])
    )
    pd.testing.assert_frame_equal(whole, cut)


def test_a_log_that_ends_long_before_the_answers_is_pointed_out():
    summary = graphreg_cli.classify(*shop(), as_of=150, allow="numeric-classes", **STEPS).summary
    assert any("ends at 99" in warning["message"] for warning in summary["warnings"])
    assert summary["validation"]["accuracy"] is None


def test_python_takes_a_timedelta_and_gives_the_questions_times_back_in_their_type():
    log, rows = shop()
    start = pd.Timestamp("2024-01-01", tz="Europe/Paris")
    log["step"], rows["time"] = (start + pd.to_timedelta(x, "D") for x in (log.step, rows.time))
    rows["label"] = np.random.default_rng(0).normal(size=len(rows))
    rows.loc[is_asked := rows.time == rows.time.max(), "label"] = np.nan
    result = graphreg_cli.regress(log, rows, time_column="step", horizon=pd.Timedelta("36h"))
    assert len(result.to_frame().merge(rows, on=["node", "time"])) == is_asked.sum()
    assert result.summary["time"]["horizon"] == "36 hours"
    assert result.summary["backtest"]["baseline"] == "the usual label"


def test_the_dates_of_labels_and_lists_are_found_or_asked_for():
    log, rows = shop()
    with pytest.raises(graphreg_cli.InputError, match="use their dates with the edges"):
        graphreg_cli.regress(log, rows)
    log, members = rings()
    with pytest.raises(graphreg_cli.InputError, match="several columns hold times"):
        graphreg_cli.rank(
            log, members.set_axis(["node", "opened_on"], axis=1).assign(closedAt=9), **STEPS
        )


def test_a_column_of_the_edges_is_evidence_without_dates():
    log, _ = shop()
    is_large = pd.Series(np.arange(60) % 2)
    log["amount"] *= 1 + 9 * is_large[log.source].to_numpy()
    result = graphreg_cli.classify(log, is_large[:30], edge_column="amount", reasons=1)
    for frame in result.to_frame(), result.model.predict(log, reasons=1).to_frame():
        frame = frame[frame.status == "predicted"]
        assert np.mean(frame.label == frame.node % 2) > 0.9
        assert frame.reason_1.str.contains("amount of edges out").mean() > 0.7
    assert "not about the future" in result.summary["validation"]["caveat"]


def test_the_commands_with_several_relations_and_a_table(graphreg, tmp_path):
    log, rows = shop()
    log.to_csv(tmp_path / "paid.csv", index=False)
    visits = {"user": log.target, "device": log.source % 9, "when": log.step}
    pd.DataFrame(visits).to_csv(tmp_path / "visits.csv", index=False)
    pd.DataFrame({"id": range(50), "plan": [*"xy"] * 25}).to_csv(
        tmp_path / "nodes.csv", index=False
    )
    rows.assign(label=rows.label.clip(0, 2)).to_csv(tmp_path / "labels.csv", index=False)
    data = "paid.csv visits.csv --features nodes.csv".split()
    options = "--via device --time-column step --time-column visits:when --horizon 5".split()
    options += "--labels labels.csv --ignore-column kind".split()
    graphreg("classify", *data, *options, *"-o out.csv --save-model m --report page.html".split())
    out, summary = (
        pd.read_csv(tmp_path / "out.csv"),
        json.loads((tmp_path / "out.summary.json").read_text()),
    )
    jsonschema.validate(summary, SCHEMA)
    assert [*out][:3] == ["node", "time", "label"] and {*out.time} == {99} and len(out) == 60
    assert [column["used"] for column in summary["inputs"][0]["attributes"]] == [True, False]
    assert any("always true" in hint for hint in summary["hints"])
    assert "date by date" in (tmp_path / "page.html").read_text()
    assert (
        graphreg("predict", "m", *data, "--report", "again.html").stdout
        == (tmp_path / "out.csv").read_text()
    )
    assert "A plain rule" in graphreg("evaluate", *data, *options).stdout


@pytest.mark.parametrize(
    ("last", "options", "status", "words"),
    [
        ("b,c,", "--horizon 1d", 3, "line 3: the time in column at is missing"),
        ("b,c,2024-02-31", "--horizon 1d", 3, "line 3: the time in column at is '2024-02-31'"),
        ("b,c,2024-02-01", "--horizon 1d --scheduler local", 2, "does not run on a cluster"),
        ("b,c,2024-02-01\nc,a,9999-12-31", "--horizon 1d", 3, "on line 4 is decades from"),
        ("b,c,2024-02-01", "", 2, "--horizon 30d"),
        ("b,c,2024-02-01", "--horizon 7", 2, "--horizon 7d"),
        ("b,c,2024-02-01", "--horizon 3m", 2, "no duration"),
        ("b,c,2024-02-01", "--horizon 90d", 3, "too few labels were known by 2024-02-01"),
        ("b,c,2024-02-01", "--horizon 1d --as-of 7", 3, "the edges have dates"),
        ("b,c,2024-02-01", "--horizon 1d --as-of 2023-01-01", 3, "later than --as-of"),
        ("b,c,2024-02-01", "--horizon 1d --ignore-column amont", 3, "no further column"),
    ],
)
def test_bad_input_is_named(graphreg, write, last, options, status, words):
    write("log.csv", f"source,target,at\na,b,2024-01-01\n{last}\n")
    write("labels.csv", "node,time,label\na,2024-01-02,x\nb,2024-01-02,y\n")
    command = f"classify log.csv --labels labels.csv --time-column at {options}"
    assert words in graphreg(*command.split(), status=status).stderr
