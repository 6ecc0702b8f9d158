"""Numbers as labels: how they are read, and what each command makes of them."""

import json
import pickle

import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SAMPLES
from sklearn.metrics import mean_absolute_error, r2_score

import graphreg_cli as gr

HOUSES = SAMPLES / "houses"
EDGES, FEATURES, SEEDS = (HOUSES / f"{name}.csv" for name in ("edges", "features", "seeds"))
KNOWN, TRUTH = (pd.read_csv(f, index_col=0).label for f in (SEEDS, HOUSES / "labels.csv"))
QUICK = {"method": "smooth2", "undirected": True}
PATH = nx.path_graph([*"abcdefgh"])
SCHEMA = json.loads((ROOT / "graphreg_cli/io/writers/summary.schema.json").read_text())


def read(labels, **keywords):
    frame = gr.regress(PATH, labels, method="smooth2", **keywords).to_frame()
    return frame[frame.status == "seed"].set_index("node").value.to_dict()


@pytest.fixture(scope="module")
def fitted():
    return gr.regress(EDGES, SEEDS, features=FEATURES, undirected=True)


@pytest.mark.parametrize(
    ("text", "keywords", "numbers"),
    [
        ('node,price\na,"$1,200"\nb,$35.50\nc,NA\nd,\n', {}, [1200, 35.5]),
        ("node;price\na;1.200,5 €\nb;-3,25 €\n", {}, [1200.5, -3.25]),
        ("a,12.5%\nb,3%\n", {}, [12.5, 3]),
        ("node,group,name,price\na,x,Ann,7\nb,x,Bo,9\n", {}, [7, 9]),
        ("node,price\na,1\nb,2\na,1.0\nc,-9999.0\nd,tbd\n", {"unlabelled": [-9999, "tbd"]}, [1, 2]),
    ],
)
def test_labels_are_read_as_a_tables_numbers(write, text, keywords, numbers):
    assert read(write("l.csv", text), **keywords) == dict(zip("ab", numbers, strict=True))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\nb,2\nc,high", "line 4: the label 'high' of 'c' is not a number"),
        ("a,1\nb,inf", "line 3: .* is not a number"),
        ("a,$1\nb,x\nc,y", "line 3: the label 'x'"),
        ("a,850\nb,1.2k\nc,3.5k", "line 3: the label '1.2k'"),
        ("a,1\nb,1e200", "line 3: .* is beyond"),
        ("a,x\nb,y", "line 2: .*use graphreg classify"),
        ("a,1\nb,2\na,3", "line 4: the node 'a' has two numbers"),
        ("a,1\nb,1.0", "at least two different numbers"),
        ("a,10\nb,20\nc,-9999", "add --unlabelled -9999"),
        ("a,10\nb,20\nc,9999", "add --unlabelled 9999"),
    ],
)
def test_bad_numbers_are_refused(write, rows, message):
    with pytest.raises(gr.InputError, match=message):
        read(write("l.csv", f"node,price\n{rows}\n"))


def test_two_columns_of_numbers_need_a_choice(write):
    labels = write("l.csv", "node,area,price\na,1,7\nb,2,9\n")
    with pytest.raises(gr.InputError, match="--label-column"):
        read(labels)
    assert read(labels, label_column="price") == {"a": 7, "b": 9}


def test_labels_from_memory():
    assert read([{"a": 1, "b": 2}, {"b": 1e20}]) == {"a": 1, "b": 1e20}
    frame = gr.regress(nx.path_graph(3), np.array([-1, np.nan, 1]), method="smooth2").to_frame()
    assert frame.value.tolist() == pytest.approx([-1, 0, 1])


def test_the_kind_of_the_labels():
    def is_numeric(labels, **keywords):
        return "r2" in gr.evaluate(EDGES, labels, folds=2, **QUICK, **keywords).to_frame()

    with pytest.raises(gr.InputError, match="graphreg regress"):
        gr.classify(EDGES, SEEDS)
    ratings = KNOWN.rank().astype(int) // 20
    assert is_numeric(KNOWN) and is_numeric(ratings, label_kind="numbers")
    assert not is_numeric(ratings) and not is_numeric(KNOWN.round(-4), label_kind="classes")
    with pytest.raises(gr.UsageError, match="--balance"):
        is_numeric(KNOWN, balance=True)
    with pytest.raises(gr.UsageError, match="--coverage"):
        is_numeric(ratings, coverage=0.5)


def test_evaluate_measures_what_regress_gives():
    unseen = TRUTH.drop(KNOWN.index)
    found = gr.regress(EDGES, SEEDS, **QUICK).to_frame().set_index("node").loc[unseen.index]
    values = found.value.fillna(KNOWN.mean())
    own, mean = gr.evaluate(EDGES, SEEDS, truth=TRUTH, **QUICK).to_frame().itertuples()
    assert own.r2 == pytest.approx(r2_score(unseen, values))
    assert own.mae == pytest.approx(mean_absolute_error(unseen, values))
    assert own.within == pytest.approx(unseen.between(found.low, found.high).mean())
    assert mean.mae == pytest.approx((unseen - KNOWN.mean()).abs().mean())


def test_a_model_takes_newer_labels_and_another_coverage(fitted):
    before = fitted.to_frame().set_index("node")
    after = fitted.model.predict(EDGES, {KNOWN.index[0]: 5e5}, features=FEATURES, coverage=0.5)
    after = after.to_frame().set_index("node")
    assert after.value[KNOWN.index[0]] == 5e5
    assert (after.high - after.low).mean() < 0.7 * (before.high - before.low).mean()


def test_a_model_of_a_table_needs_only_the_new_rows():
    table = pd.read_csv(FEATURES, index_col=0)
    model = gr.regress(features=table[:300].assign(price=KNOWN), label_column="price").model
    new = model.predict(features=table[300:]).to_frame()
    assert new.value.between(new.low, new.high).all() and len(new) == 100
    with pytest.raises(gr.InputError, match=r"labels: the label .* --unlabelled -9999"):
        model.predict(features=table, labels={"h399": -9999})


def test_the_parts_of_an_explanation_add_up(fitted):
    row = fitted.to_frame().query("status == 'predicted'").nlargest(1, "value").iloc[0]
    [account] = fitted.model.explain(EDGES, features=FEATURES, node=row.node).summary["nodes"]
    parts = sum(channel["lead"] for channel in account["channels"])
    assert account["usual"] + parts == pytest.approx(row.value, rel=1e-5)
    assert account["columns"][0]["column"] == "area"
    assert all(seed["number"] == KNOWN[seed["node"]] for seed in account["nearest"]["seeds"])


@pytest.mark.parametrize("factor", [10, 0.1])
def test_audit_finds_a_misplaced_point(factor):
    slipped = KNOWN * np.where(KNOWN.index == KNOWN.index[7], factor, 1)
    first = gr.audit(EDGES, slipped, **QUICK).to_frame().iloc[0]
    assert (first.node, first.status) == (KNOWN.index[7], "contradicted")
    assert not first.low <= first.label <= first.high


def test_a_sheet_makes_the_round_trip(tmp_path):
    sheet = gr.suggest(EDGES, SEEDS, n=10, **QUICK).to_frame()
    before = gr.regress(EDGES, SEEDS, **QUICK).to_frame().query("status == 'predicted'")
    assert (sheet.high - sheet.low).mean() > (before.high - before.low).mean()
    sheet.assign(label=TRUTH[sheet.node].to_numpy()).to_csv(tmp_path / "sheet.csv", index=False)
    after = gr.regress(EDGES, [SEEDS, tmp_path / "sheet.csv"], **QUICK)
    assert after.summary["counts"]["by_status"]["seed"] == len(KNOWN) + 10


def test_diff_ignores_a_small_move():
    old = pd.DataFrame({"node": [*"abc"], "value": 5.0, "low": 3, "high": 7, "status": "predicted"})
    new = old.assign(value=[5.9, 6.1, 5]).astype({"low": float, "high": float})
    new.loc[2, ["value", "low", "high", "status"]] = [np.nan] * 3 + ["unreachable"]
    assert gr.diff(old, new).to_frame().node.tolist() == ["b", "c"]


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx", "graphml", "gexf"])
def test_every_format_keeps_the_digits_and_the_blanks(graphreg, write, tmp_path, form):
    edges = write("e.csv", "source,target\na,b\nb,c\nx,y\n")
    labels = write("l.csv", "node,label\na,1000000001.25\nc,1000000002.25\n")
    graphreg("regress", edges, "--labels", labels, "--method", "smooth2", "-o", f"o.{form}")
    jsonschema.validate(json.loads((tmp_path / "o.summary.json").read_text()), SCHEMA)
    back = gr.diff(tmp_path / "none", tmp_path / f"o.{form}", missing_ok=True).to_frame()
    expected = [1000000001.25, 1000000001.75, 1000000002.25, np.nan, np.nan]
    np.testing.assert_allclose(back.new_value, expected, rtol=1e-14)


def test_the_commands_print_numbers(graphreg):
    given = EDGES, "--labels", SEEDS
    assert "absolute error" in graphreg("evaluate", *given, "--method", "smooth2").stdout
    assert f"from {KNOWN.min()} to" in graphreg("inspect", *given).stdout
    assert "beside the usual" in graphreg("explain", *given, "--node", "h000").stdout


def test_a_column_that_is_the_target_is_named():
    table = pd.read_csv(FEATURES, index_col=0).assign(tax=TRUTH / 100)
    with pytest.raises(gr.InputError, match="--ignore-column 'tax'"):
        gr.regress(features=table, labels=KNOWN, strict=True)


def test_the_report(fitted, tmp_path):
    for result in fitted, gr.evaluate(EDGES, SEEDS, folds=2, **QUICK):
        result.report(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        assert "Estimated against true" in page and "coloured by value" in page


def test_the_estimator_learns_from_a_partly_labelled_frame():
    table = pd.read_csv(FEATURES, index_col=0)
    y = (2 * table.area + 50 * (table.kind == "flat")).where(table.index.isin(KNOWN.index))
    model = pickle.loads(pickle.dumps(gr.GraphRegressor().fit(table[:300], y[:300])))
    assert model.score(table[300:], y[300:]) > 0.9
    given = y[:300].notna()
    assert np.array_equal(model.transduction_[given], y[:300][given])
