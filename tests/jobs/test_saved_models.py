"""A model is saved by one run, and applied by another."""

import json
import pickle
from itertools import pairwise, product
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES

import graphreg_cli

CUSTOMERS, PAYMENTS = SAMPLES / "customers", SAMPLES / "payments"
EDGES, TABLE = [CUSTOMERS / "edges.csv"], ["--features", CUSTOMERS / "features.csv"]
LABELS = ["--labels", CUSTOMERS / "seeds.csv"]
BANK = [PAYMENTS / "payments.csv", PAYMENTS / "logins.csv"]
BANK_OPTIONS = ["--via", "device_id", "--weight-column", "amount", "--signed", "size"]
JOBS = {
    "edges and a table": ("classify", EDGES + TABLE, LABELS),
    "a table": ("classify", TABLE, LABELS),
    "a table by poisson": ("classify", TABLE, [*LABELS, "--method", "poisson"]),
    "a tuned method": ("classify", EDGES, [*LABELS, "--method", "smooth1", "--undirected"]),
    "label sets": ("classify", EDGES, [*LABELS, "--multi-label", "--min-confidence", "0.6"]),
    "relations": ("classify", BANK, [*BANK_OPTIONS, "--labels", PAYMENTS / "seeds.csv"]),
    "a ranking": ("rank", BANK, [*BANK_OPTIONS, "--seeds", "in.txt", "--negatives", "out.txt"]),
    "a ranking of a table": ("rank", TABLE, ["--seeds", "customers.txt"]),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_fitted_data_gets_the_fit_s_answer_with_no_options(job, graphreg, write, tmp_path):
    command, data, options = JOBS[job]
    ids = pd.read_csv(PAYMENTS / "seeds.csv", dtype=str).iloc[:, 0]
    write("in.txt", "\n".join([*ids[:10], "stranger"])), write("out.txt", "\n".join(ids[10:15]))
    write("customers.txt", "\n".join(pd.read_csv(CUSTOMERS / "seeds.csv").iloc[:8, 0]))
    graphreg(command, *data, *options, "--save-model", "m.graphreg", "-o", "fit.csv")
    assert graphreg("predict", "m.graphreg", *data, "--strict", "-o", "new.csv").stderr == ""
    fit, new = (pd.read_csv(tmp_path / name) for name in ("fit.csv", "new.csv"))
    pd.testing.assert_frame_equal(fit, new, rtol=0, atol=1e-6)


FEATURES = pd.read_csv(CUSTOMERS / "features.csv")
LINKS = pd.read_csv(CUSTOMERS / "edges.csv")
TRUTH = pd.read_csv(CUSTOMERS / "labels.csv", index_col=0).label
SEEDS = TRUTH[:45]
MEMBERS = [*TRUTH.index[TRUTH == "shop"][:12]]


def fitted(job, edges=LINKS, **keywords):
    if job == "rank":
        return graphreg_cli.rank(edges, MEMBERS, **keywords)
    return graphreg_cli.classify(edges, SEEDS, method=job, **keywords)


def by_node(result):
    return result.to_frame().set_index("node")


def assert_same(one, other, within=1e-6):
    pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=0, atol=within)


@pytest.mark.filterwarnings("ignore::graphreg_cli.GraphregWarning")
@pytest.mark.parametrize(
    ("job", "data"),
    [*product(["auto", "rank", "poisson"], ["edges", "table"]), ("auto", "both"), ("rank", "both")],
)
def test_nodes_with_no_links_to_the_others_change_no_other_row(job, data):
    edges, table = None if data == "table" else LINKS, None if data == "edges" else FEATURES
    result = fitted(job, edges, features=table)
    newcomers = FEATURES[:150].assign(id="new" + FEATURES.id, spend=FEATURES.spend * 1.1)
    if table is not None:
        table = pd.concat([table, newcomers], ignore_index=True)
    if edges is not None:  # they are linked among themselves
        among = LINKS[LINKS.isin([*FEATURES.id[:150]]).all(axis=1)]
        edges = pd.concat([edges, "new" + among], ignore_index=True)
    before, after = by_node(result), by_node(result.model.predict(edges, features=table))
    if job == "rank":  # a new candidate takes a place, and the seeds' scores lie beyond all
        before = before.loc[before.status == "candidate", ["score"]]
    assert len(after) > 600
    # A ranking's scores have five decimals, and the last may round the other way.
    assert_same(before, after.loc[before.index, before.columns], 1.1e-5 if job == "rank" else 1e-6)


@pytest.mark.parametrize("job", ["auto", "poisson"])
def test_a_new_row_gets_the_same_answer_alone_and_among_many(job):
    model = fitted(job, None, features=FEATURES[:500]).model
    together = by_node(model.predict(features=FEATURES[500:]))
    alone = pd.concat(by_node(model.predict(features=FEATURES[at : at + 1])) for at in (500, 501))
    pd.testing.assert_frame_equal(alone, together[:2], atol=1e-5)


def test_newer_labels_correct_the_model_s_and_reach_other_nodes():
    model = fitted("smooth2").model
    newer = pd.concat([pd.Series({"c000": "school"}), TRUTH[100:130]])
    again = graphreg_cli.classify(LINKS, {**SEEDS, **newer}, method="smooth2")
    assert_same(by_node(model.predict(LINKS, newer)), by_node(again))
    with pytest.raises(graphreg_cli.InputError, match="no class 'circus'"):
        model.predict(LINKS, {"c100": "circus"})
    with pytest.raises(graphreg_cli.UsageError, match="give --labels"):
        model.predict(LINKS, seeds=["c100"])


def test_newer_seeds_and_negatives_correct_a_ranking():
    model = graphreg_cli.rank(LINKS, dict.fromkeys(MEMBERS, 2), negatives=["c300"]).model
    newer = model.predict(LINKS, seeds=["c300"], negatives=MEMBERS[:1])
    assert by_node(newer).status[["c300", *MEMBERS[:2]]].tolist() == ["seed", "negative", "seed"]
    assert by_node(model.predict(LINKS, negatives=["c301"])).status["c301"] == "negative"


def test_newer_labels_in_a_table_reach_other_rows_only_beside_the_fitted_ones():
    result = fitted("auto", None, features=FEATURES[:500])
    plain, taught = (result.model.predict(None, y, features=FEATURES) for y in (None, TRUTH[:200]))
    right = [(by_node(each).score_shop - (TRUTH == "shop"))[200:].abs() for each in (plain, taught)]
    assert right[1].mean() < right[0].mean()
    with pytest.warns(graphreg_cli.GraphregWarning, match="say nothing of other rows"):
        alone = result.model.predict(None, TRUTH[500:501], features=FEATURES[500:])
    assert by_node(alone).status.value_counts().to_dict() == {"predicted": 99, "seed": 1}


def test_an_island_does_not_change_how_relations_are_weighed():
    paid, logins = (pd.read_csv(path, dtype={"amount": float}) for path in BANK)
    edges, labels = {"paid": paid, "logins": logins}, PAYMENTS / "seeds.csv"
    result = graphreg_cli.classify(
        edges, labels, via="device_id", weight_column="amount", signed="size"
    )
    edges["paid"] = pd.concat([paid, pd.DataFrame([(9001, 9002, 1e5)], columns=paid.columns)])
    before, after = by_node(result), by_node(result.model.predict(edges))
    assert_same(before, after.drop([9001, 9002]))


def test_a_small_file_is_read_as_the_fitted_one_was(graphreg, write):
    """Alone, each cell here would be read in another way, and `account` would be no id."""
    rows = [
        f"{100 + v};{'AB'[v % 2] if v > 9 else v % 2};{v % 2 * 1000 + v},5;"
        f"{v % 28 + 1}/0{3 + v % 2}/2024"
        for v in range(60)
    ]
    head = "account;branch;amount;opened\n"
    write("all.csv", head + "\n".join(rows))
    write("seeds.csv", "node,label\n" + "".join(f"{100 + v},{'xy'[v % 2]}\n" for v in range(8)))
    reading = "--features", "all.csv", "--id-column", "account"
    fit = graphreg("classify", *reading, "--labels", "seeds.csv", "--save-model", "m").rows
    write("one.csv", "note;" + head + "hello;" + rows[9])
    assert graphreg("predict", "m", "--features", "one.csv").rows == {"109": fit["109"]}
    write("less.csv", "account;branch;opened\n7;A;1/03/2024\n")
    refusal = graphreg("predict", "m", "--features", "less.csv", status=3).stderr
    assert "less.csv: the model needs a number column called 'amount'" in refusal


def test_a_column_of_another_kind_or_length_is_refused_and_a_blank_one_is_not():
    points = np.random.default_rng(0).normal(size=(600, 3))
    table = FEATURES.assign(place=[*points])
    model, row = fitted("auto", None, features=table).model, table[-1:].assign(id="new")
    assert len(model.predict(features=row.assign(place=None, joined=np.nan)).to_frame()) == 1
    for cells, fault in ({"joined": 20230806}, "date column"), ({"place": [[1, 2]]}, "lists of 3"):
        with pytest.raises(graphreg_cli.InputError, match=fault):
            model.predict(features=row.assign(**cells))


def test_a_table_of_the_new_nodes_alone_beside_all_the_edges_draws_a_warning():
    with pytest.warns(graphreg_cli.GraphregWarning, match="row in the table was always filled in"):
        fitted("auto", features=FEATURES).model.predict(LINKS, features=FEATURES[-100:])


def test_numbered_rows_of_a_new_table_are_not_taken_for_the_seeds():
    table = FEATURES.drop(columns="id")
    result = graphreg_cli.classify(features=table[:500], labels=dict(enumerate(SEEDS)))
    new = result.model.predict(features=table[500:].reset_index(drop=True))
    assert {*new.to_frame().status} == {"predicted"}
    assert_same(result.model.predict(features=table[:500]).to_frame(), result.to_frame())


def test_a_frame_s_own_numbers_never_stand_for_ids_that_it_lacks():
    table, seeds = FEATURES.assign(id=range(1, 601)), dict(enumerate(SEEDS, 1))
    model = graphreg_cli.classify(features=table, labels=seeds, id_column="id").model
    assert {*model.predict(features=table[3:6].drop(columns="id")).to_frame().status} == {
        "predicted"
    }
    model = graphreg_cli.classify([*pairwise(table.id)], seeds, features=table).model
    with pytest.raises(graphreg_cli.InputError, match="no column 'id'"):
        model.predict([*pairwise(table.id)], features=table.drop(columns="id"))


def test_the_columns_of_edges_are_remembered_and_relations_are_matched_by_name(graphreg, write):
    write("paid-june.csv", "ref,payer,payee\nr1,a,b\nr2,b,c\nr3,c,d\n")
    write("met.csv", "from,to\na,b\nc,d\n")
    write("seeds.csv", "node,label\na,x\nd,y\n")
    options = "--labels", "seeds.csv", "--method", "smooth2", "--save-model", "m"
    fit = graphreg("classify", "paid-june.csv", "met.csv", *options).rows
    write("paid-july.csv", "payee,weight,payer\nb,100,a\nc,1,b\nd,1,c\n")
    assert graphreg("predict", "m", "met.csv", "paid-july.csv").rows == fit
    assert "the relation 'met'" in graphreg("predict", "m", "paid-july.csv", status=3).stderr
    graphreg("predict", "m", "met.csv", "paid-july.csv", "--undirected", status=2)
    graphreg("predict", "m", "met.csv", "paid-july.csv", "-o", "m", status=2)


def test_inspect_and_the_summary_give_the_fit_s_inputs_and_quality(graphreg, tmp_path):
    graphreg("classify", *EDGES, *LABELS, "--save-model", "m", "-o", "fit.csv")
    graphreg("predict", "m", *EDGES, "-o", "new.csv")
    fit, new = (json.loads((tmp_path / f"{n}.summary.json").read_text()) for n in ("fit", "new"))
    [schema] = Path(graphreg_cli.__file__).parent.rglob("summary.schema.json")
    jsonschema.validate(new, json.loads(schema.read_text()))
    assert "validation" not in new  # it would be a claim about other nodes
    for about in new["model"], graphreg("inspect", "m", "--json").json:
        assert [about[key] for key in ("version", "inputs", "validation")] == [
            fit[key] for key in ("version", "inputs", "validation")
        ]
    text = graphreg("inspect", "m").stdout
    assert fit["inputs"][0]["checksum"] in text and f"{fit['validation']['accuracy']:.0%}" in text


def test_a_loaded_model_gives_back_classes_that_were_numbers(tmp_path):
    result = graphreg_cli.classify(LINKS, (SEEDS == "shop").astype(int), method="smooth2")
    result.model.save(tmp_path / "m")
    assert_same(
        graphreg_cli.load_model(tmp_path / "m").predict(LINKS).to_frame(), result.to_frame()
    )


def test_a_bound_is_claimed_only_for_the_model_s_own_seeds():
    model = graphreg_cli.classify(LINKS, TRUTH[:200], method="smooth2", max_error=0.5).model
    assert model.predict(LINKS, TRUTH[:200]).summary["bound"]["nodes"] > 100
    with pytest.raises(graphreg_cli.InputError, match="fit again with them"):
        model.predict(LINKS, TRUTH[200:210])
    fewer = LINKS[~LINKS.isin([*TRUTH.index[:40]]).any(axis=1)]
    with pytest.warns(graphreg_cli.GraphregWarning, match="not proved: 4. of the model's 200"):
        assert model.predict(fewer).summary["bound"]["nodes"] == 0


@pytest.mark.parametrize(("job", "edges"), [("auto", LINKS), ("auto", None), ("rank", None)])
def test_the_report_of_a_prediction_claims_no_test_of_its_own(job, edges, tmp_path):
    model = fitted(job, edges, features=FEATURES).model
    table = FEATURES if edges is not None else FEATURES[:30].assign(id="new" + FEATURES.id)
    model.predict(edges, features=table).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "by a saved model" in page and "was fitted: " in page and "Expect" not in page


def test_a_model_is_built_when_wanted_and_is_not_swayed_by_later_edits_of_the_data():
    points = np.random.default_rng(0).normal(size=(100, 3))
    labels, given = dict(enumerate(points[:30, 0] > 0)), points.copy()
    result = graphreg_cli.classify(features=given, labels=labels)
    given[:] = 0
    assert "model" not in vars(result)
    assert_same(
        pickle.loads(pickle.dumps(result)).model.predict(features=points).to_frame(),
        result.to_frame(),
    )


def test_later_dates_and_decimals_may_be_written_in_another_way(write):
    days = pd.date_range("2024-01-01", periods=200)
    table = pd.DataFrame({"id": "n" + days.strftime("%j"), "day": days, "x": days.day / 8})
    labels = dict(zip(table.id[::3], days.day_of_week[::3] % 2, strict=True))
    result = graphreg_cli.classify(
        features=write("iso.csv", table.to_csv(index=False)), labels=labels
    )
    local = table.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    assert_same(
        by_node(result.model.predict(features=write("new.csv", local), decimal=",")),
        by_node(result),
    )
    with pytest.raises(graphreg_cli.InputError, match="month first or the day first"):
        result.model.predict(features=write("one.csv", "id,day,x\nnew,03/04/2024,1.5\n"))


def test_a_table_and_a_list_with_one_unfamiliar_heading_both_keep_it(write):
    table = write("t.csv", FEATURES.rename(columns={"id": "acct"}).to_csv(index=False))
    result = graphreg_cli.rank(features=table, seeds=write("s.csv", "\n".join(["acct", *MEMBERS])))
    assert {*result.to_frame().node} == {*FEATURES.id}


@pytest.mark.parametrize("edges", [None, LINKS])
def test_a_number_far_beyond_the_fitted_ones_can_be_held_back_by_its_confidence(edges):
    result, table = fitted("auto", edges, features=FEATURES), FEATURES.copy()
    rows = result.to_frame().query("status == 'predicted'")
    sure = rows.node[rows.confidence.idxmax()]
    table.loc[table.id == sure, "spend"] = 1e9
    later = result.model.predict(edges, features=table.to_dict("records"), min_confidence=0.6)
    assert by_node(later).status[sure] == "uncertain" and sure in later.summary["hints"][-1]
