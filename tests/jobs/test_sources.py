"""`evaluate`, `explain`, `audit` and the page, given edges and a table about their nodes."""

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from pages import Page

import graphreg_cli as gr
from graphreg_cli.api.call import Call
from graphreg_cli.jobs.predict import predict
from graphreg_cli.options.jobs import ClassifyOptions
from graphreg_cli.report.columns import counted, to_explain
from graphreg_cli.validation.intervals import difference

FOLDER = SAMPLES / "customers"
EDGES, TABLE, SEEDS, TRUTH = (FOLDER / f"{n}.csv" for n in ("edges", "features", "seeds", "labels"))
JOB = [EDGES, "--features", TABLE, "--labels", SEEDS]


def accuracy(**given):
    """Of `classify`, on the nodes that are not seeds. One without a row is wrong."""
    labels = gr.classify(labels=SEEDS, allow="missing-seeds", **given).to_frame()
    truth = pd.read_csv(TRUTH, index_col="node").drop(pd.read_csv(SEEDS)["node"])["label"]
    return (labels.set_index("node")["label"].reindex(truth.index) == truth).mean()


def evaluation(edges=EDGES, **options):
    return gr.evaluate(edges, SEEDS, features=TABLE, truth=TRUTH, curve=False, **options)


def test_each_source_scores_what_classify_would_with_it_alone():
    result = evaluation(method="auto,smooth2")
    measured = result.to_frame().set_index("method")["accuracy"]
    expected = {
        "edges alone": accuracy(edges=EDGES, nodes=TRUTH),
        "attributes alone": accuracy(features=TABLE),
        "both": accuracy(edges=EDGES, features=TABLE),
        "smooth2": accuracy(edges=EDGES, method="smooth2"),
    }
    assert measured[[*expected]].to_dict() == pytest.approx(expected, abs=0.004)
    assert measured["auto"] == measured["both"]
    edges, table = (result.summary["sources"][name] for name in ("edges", "attributes"))
    assert (edges["verdict"], table["verdict"]) == ("helps", "helps")
    assert edges["gain"] == pytest.approx(measured["both"] - measured["attributes alone"])


def test_numbers_alone_are_scaled_as_classify_would_whatever_the_nodes_order():
    rng, kind = np.random.default_rng(0), np.arange(150) % 2
    ids = np.array([f"n{row}" for row in range(150)])
    x = kind[:, None] * [1, 1, 0] + rng.normal(size=(150, 3)) * [0.6, 0.6, 1000]
    table, truth = pd.DataFrame(x, ids, [*"abc"]), pd.Series(kind, ids)
    edges = pd.DataFrame({"source": rng.permutation(ids), "target": rng.permutation(ids)})
    result = gr.evaluate(edges, truth[:40], features=table, truth=truth, curve=False, method="auto")
    alone = gr.classify(features=table, labels=truth[:40]).to_frame()["label"]
    measured = result.summary["sources"]["measures"][1]["accuracy"]
    assert measured == pytest.approx(np.mean(alone[40:] == kind[40:]))


def test_shuffled_edges_are_not_called_worth_keeping(graphreg, tmp_path):
    edges = pd.read_csv(EDGES)
    edges["target"] = np.random.default_rng(0).permutation(edges["target"])
    edges.to_csv(tmp_path / "edges.csv", index=False)
    options = "--truth", TRUTH, "--no-curve", "--method", "auto", "--report", "page.html"
    text = graphreg("evaluate", "edges.csv", *JOB[1:], *options).stdout
    assert "The table is worth keeping" in text and "The graph is worth keeping" not in text
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert "The table is worth keeping" in page.text("sources")
    for name, share, *_ in page.rows("sources")[1:]:
        assert f"{name} {share}" in " ".join(text.split())


def test_named_methods_alone_point_to_auto():
    with pytest.raises(gr.UsageError, match="--method auto"):
        evaluation(method="smooth2,poisson")


@pytest.mark.parametrize(
    ("tests", "won", "lost"), [(30, 0.1, 0.1), (200, 0.08, 0.01), (60, 0.4, 0)]
)
def test_the_interval_of_a_gain_holds_it_nineteen_times_in_twenty(tests, won, lost):
    draws = np.random.default_rng(0).choice(3, (2000, tests), p=[won, lost, 1 - won - lost])
    low, high = np.transpose([difference(d != 1, d != 0, on_seeds=False)[1] for d in draws])
    assert 0.93 < np.mean((low <= won - lost) & (won - lost <= high)) < 0.985


@pytest.fixture(scope="module")
def parcels():
    """Only `colour`, and one word of `note`, tell the class. The last ten rows have no edges."""
    rng = np.random.default_rng(0)
    kind = np.arange(200) % 2
    filler = rng.choice(["please", "hurry", "today", "thanks", "again", "now"], (200, 4))
    words = np.where(kind, "fragile", "heavy")
    table = pd.DataFrame(
        {
            "id": [f"p{row}" for row in range(200)],
            "noise": rng.normal(size=200),
            "colour": np.where(kind ^ (rng.random(200) < 0.2), "red", "blue"),
            "note": [" ".join([*some, word]) for some, word in zip(filler, words, strict=True)],
        }
    )
    table.loc[rng.random(200) < 0.25, "note"] = "no more to say today"
    table.loc[199, ["colour", "note"]] = "red", "please hurry fragile"
    edges = pd.DataFrame({"source": table["id"][:188].values, "target": table["id"][2:190].values})
    return edges, dict(zip(table["id"][:60], np.where(kind, "glass", "iron"), strict=False)), table


@pytest.mark.parametrize("linked", [True, False])
def test_explain_names_the_column_and_the_word_that_decide(parcels, linked):
    edges, seeds, table = parcels
    result = gr.explain(edges if linked else None, seeds, features=table, node="p199")
    (account,) = result.summary["nodes"]
    assert (account["label"], account["status"]) == ("glass", "predicted")
    leads = {c["column"]: c for c in account["columns"] if not c["of_neighbours"]}
    assert leads["note"]["terms"][0]["term"] == "fragile"
    assert leads["note"]["lead"] > 3 * abs(leads.get("noise", {"lead": 0})["lead"])
    assert "fragile +" in result.to_frame()["columns"][0]
    assert account["paths"] == ("alike rows" if linked is False else None)
    assert bool(account["classes"][0]["seeds"]) != linked


def test_explain_tells_a_node_without_edges_from_one_without_anything(graphreg, write):
    write("nodes.csv", "node\nstranger\n")
    nodes = "--node", "c540", "--node", "stranger"
    alone, stranger = graphreg("explain", *JOB, "--nodes", "nodes.csv", *nodes).stdout.split(
        "\n" * 3
    )
    assert "no path to a seed" in alone and "Columns: " in alone and "strongest path" not in alone
    assert "it has no links; the features have no row for it" in stranger


def test_audit_judges_a_seed_that_has_no_edges(parcels):
    edges, seeds, table = parcels
    rows = gr.audit(edges, seeds | {"p199": "iron"}, features=table).to_frame()
    assert rows.iloc[0][["node", "likelier"]].tolist() == ["p199", "glass"]


def test_the_page_says_how_columns_were_read_and_which_counted(graphreg, parcels, tmp_path):
    edges, seeds, table = parcels
    edges.to_csv(tmp_path / "edges.csv", index=False)
    table.rename(columns={"note": "<b>note"}).assign(same=1).to_csv(tmp_path / "t.csv", index=False)
    pd.Series(seeds, name="label").rename_axis("node").to_csv(tmp_path / "seeds.csv")
    job = "classify", "edges.csv", "--features", "t.csv", "--labels", "seeds.csv"
    with_page = graphreg(*job, "--report", "page.html")
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    words = {row[0]: row[-1].split(", ")[:2] for row in page.rows("columns")[1:]}
    assert sorted(words["<b>note"]) == ["fragile", "heavy"]
    for fact in "10 rows are of nodes that have no edge", "Text <b>note", "constant same":
        assert fact in page.text("columns")
    assert with_page.stdout == graphreg(*job).stdout


def test_the_page_finds_the_column_that_tells_a_rare_class():
    rng = np.random.default_rng(0)
    classes = np.where(rng.random(3000) < 0.01, 2, rng.integers(2, size=3000))
    columns = {"common": rng.normal(3 * (classes == 1)), "rare": rng.normal(5 * (classes == 2))}
    answer = Call(
        ClassifyOptions, {}, features=pd.DataFrame(columns), labels=pd.Series(classes[:1200])
    ).run(predict)
    nodes = to_explain(answer.fit)
    assert np.bincount(answer.fit.leaders.winner[nodes]).min() >= 10
    assert {column.column for column in counted(answer, nodes) if column.lead > 0.5} == {*columns}
