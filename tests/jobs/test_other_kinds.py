"""The nodes of a --via column get no row and are in no count, whatever the command."""

import csv
import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from conftest import SAMPLES, rows_of
from pages import Page

PAYMENTS, LOGINS, SEEDS, TRUTH = (
    SAMPLES / "payments" / f"{name}.csv" for name in ("payments", "logins", "seeds", "labels")
)
BOTH = PAYMENTS, LOGINS, "--via", "device_id", "--unweighted"
ACCOUNTS = {*map(str, range(500))}
DEVICES = {row["device_id"] for row in csv.DictReader(LOGINS.read_text().splitlines())}
FRAUD = [node for node, row in rows_of(SEEDS.read_text()).items() if row["label"] == "fraud"]

# Devices 1 and 2 are not accounts 1 and 2. Accounts 5, 6 and 7 have no path to a seed.
SMALL = "account,device\n1,2\n3,2\n2,1\n4,1\n5,8\n6,8\n7,9\n"


@pytest.fixture
def small(write):
    write("seeds.csv", "node,label\n1,bad\n2,good\n")
    return write("logins.csv", SMALL).name, "--via", "device", "--labels", "seeds.csv"


def summary_in(folder):
    return json.loads((folder / "out.summary.json").read_text())


@pytest.mark.parametrize("method", ["auto", "smooth2", "directed", "poisson", "smoothp"])
def test_classify_keeps_the_kinds_apart(graphreg, small, method):
    run = graphreg("classify", *small, "--method", method, *["--p", "1.5"] * (method == "smoothp"))
    assert run.labels == {"1": "bad", "3": "bad", "2": "good", "4": "good"} | dict.fromkeys(
        "567", ""
    )
    assert "3 of 7 nodes are unreachable; 3 lie in components with no seed" in run.stderr


def test_the_summary_the_recap_and_the_page_count_accounts(graphreg, tmp_path):
    more = "--labels", SEEDS, "-o", "out.csv", "--report", "out.html", "--strict", "-v"
    assert "500 nodes, " in graphreg("classify", *BOTH, *more).stderr
    summary, rows = summary_in(tmp_path), rows_of((tmp_path / "out.csv").read_text())
    assert {*rows} == ACCOUNTS
    assert (summary["graph"]["nodes"], summary["output"]["rows"]) == (500, 500)
    assert summary["graph"]["kinds"] == {"device_id": len(DEVICES)}
    assert summary["counts"]["by_class"] == Counter(row["label"] for row in rows.values())
    assert sum(summary["counts"]["by_status"].values()) == 500

    page = Page((tmp_path / "out.html").read_text())
    assert "The graph has 500 nodes" in page.text("header")
    assert f"{len(DEVICES)} of device_id" in page.text("header")
    assert "device_id" in page.text("picture") and "All 500 nodes" in page.text("picture")
    assert "no label" not in page.text("picture") + page.text("links")
    assert "device_id" not in page.text("doubtful")
    assert sum(float(row[3][:-1]) for row in page.rows("classes")[1:]) == pytest.approx(
        100, abs=0.2
    )


def test_priors_share_out_the_accounts(graphreg, write):
    shares = write("shares.csv", "class,share\nfraud,0.3\nhonest,0.7\n")
    run = graphreg("classify", *BOTH, "--labels", SEEDS, "--priors", shares, "--method", "smooth2")
    assert Counter(run.labels.values())["fraud"] == pytest.approx(150, abs=1)


def test_several_classes_a_node(graphreg, small, write, tmp_path):
    write("seeds.csv", "node,label\n1,bad\n1,new\n2,good\n")
    graphreg("classify", *small, "--multi-label", "--method", "smooth2", "-o", "out.csv")
    assert rows_of((tmp_path / "out.csv").read_text())["3"]["label"] == "bad|new"
    assert summary_in(tmp_path)["counts"]["by_class"] == {"bad": 2, "good": 2, "new": 2}


def test_features_describe_accounts_and_never_devices(graphreg, small, write, tmp_path):
    write("table.csv", "id,age\n1,3\n2,50\n3,4\n4,60\n5,2\n9,70\n")
    graphreg("classify", *small, "--features", "table.csv", "-o", "out.csv")
    assert {*rows_of((tmp_path / "out.csv").read_text())} == {*"12345679"}
    table = next(file for file in summary_in(tmp_path)["inputs"] if file["role"] == "features")
    assert (table["nodes_without_row"], table["rows_without_edge"]) == (2, 1)


def test_a_seed_is_never_a_device(graphreg, small, write):
    write("seeds.csv", "node,label\n1,bad\n2,good\n8,bad\ndevice:9,bad\n")
    run = graphreg("classify", *small, "--method", "smooth2")
    assert "missing-seeds" in run.stderr
    assert {run.rows[node]["status"] for node in "567"} == {"unreachable"}


def test_when_every_account_is_a_seed(graphreg, small, write):
    write("seeds.csv", "node,label\n" + "".join(f"{n},c{n % 2}\n" for n in range(1, 8)))
    assert "every node is a seed" in graphreg("classify", *small, "--method", "smooth2").stderr


@pytest.mark.parametrize("method", ["auto", "smooth2", "poisson"])
def test_rank(graphreg, write, tmp_path, method):
    known = write("known.txt", "\n".join(FRAUD))
    more = "--method", method, "-o", "out.csv"
    graphreg("rank", *BOTH, "--seeds", known, *more)
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert {*rows} == ACCOUNTS
    ranks = sorted(int(row["rank"]) for row in rows.values() if row["rank"])
    assert ranks == [*range(1, 501 - len(FRAUD))]
    assert sum(summary_in(tmp_path)["ranking"]["by_status"].values()) == 500


def test_a_ranking_s_page_names_the_kind(graphreg, small, write, tmp_path):
    graphreg("rank", *small[:3], "--seeds", write("known.txt", "1\n"), "--report", "out.html")
    page = Page((tmp_path / "out.html").read_text())
    assert "through device:2" in page.text("candidates")
    assert "candidate device " in page.text("picture")


def test_evaluate(graphreg, write):
    more = "--method", "smooth2", "--json"
    found = graphreg("evaluate", *BOTH, "--labels", SEEDS, "--truth", TRUTH, *more).json
    assert found["graph"]["nodes"] == 500 and found["evaluation"]["tested"] == 375
    found = graphreg("evaluate", *BOTH, "--seeds", write("known.txt", "\n".join(FRAUD)), *more).json
    assert found["evaluation"]["candidates"] == 500 - len(FRAUD)


def test_explain_names_the_kind_on_a_path(graphreg, small):
    nodes = "--node", 3, "--node", 5, "--node", 7
    said = graphreg("explain", *small, *nodes, "--method", "smooth2").stdout
    assert "1 -- device:2 -- 3" in said
    assert "its component of 2 nodes has no seed" in said
    assert "it has no links that lead to another node" in said
    assert "get no row" in graphreg("explain", *small, "--node", "device:2", status=3).stderr
    assert "device" not in graphreg("explain", *small, "--node", "9", status=3).stderr


@pytest.mark.parametrize("count", [3, 40, 1000])
def test_suggest(graphreg, count):
    rows = graphreg("suggest", *BOTH, "--labels", SEEDS, "--method", "smooth2", "-n", count).rows
    assert len(rows) == min(count, 375) and {*rows} <= ACCOUNTS


def test_suggest_explores_accounts(graphreg, small):
    rows = graphreg("suggest", *small, "-n", 9).rows
    assert {*rows} == {*"34567"}
    assert rows["5"]["reason"] == "its component of 2 nodes has no seed"


def test_audit(graphreg):
    rows = graphreg("audit", *BOTH, "--labels", SEEDS, "--method", "smooth2").rows
    assert {*rows} == {*rows_of(SEEDS.read_text())}


def test_clusters_are_numbered_by_their_accounts(graphreg, write, tmp_path):
    busy = "".join(f"{account},{device}\n" for account in "ab" for device in range(9))
    write("logins.csv", f"account,device\n{busy}c,x\nd,x\ne,x\nf,\n")
    graphreg("cluster", "logins.csv", "--via", "device", "-k", 2, "-o", "out.csv")
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert [rows[node]["cluster"] for node in "abcdef"] == [*"11000", ""] and len(rows) == 6
    counts = {"by_cluster": [3, 2], "in_tiny_components": 0, "unlinked": 1}
    assert summary_in(tmp_path)["counts"] == counts


@pytest.mark.parametrize("form", ["graphml", "gexf"])
def test_a_drawing_shows_the_kinds(graphreg, small, tmp_path, form):
    graphreg("classify", *small, "--method", "smooth2", "-o", f"out.{form}")
    graph = getattr(nx, f"read_{form}")(tmp_path / f"out.{form}")
    assert graph.has_edge("3", "device:2") and graph.nodes["3"]["status"] == "predicted"
    assert graph.nodes["device:2"]["kind"] == "device" and "status" not in graph.nodes["device:2"]


def test_the_written_graph_gives_the_same_scores(graphreg):
    graphreg("graph", *BOTH, "-o", "built.csv")
    more = "--labels", SEEDS, "--method", "smooth2", "--tol", "1e-10"
    first = graphreg("classify", *BOTH, *more).rows
    again = graphreg("classify", "built.csv", "--relation-column", "relation", *more).rows
    assert {*again} - {*first} == {f"device_id:{device}" for device in DEVICES}
    scores = [[float(rows[node]["score_fraud"]) for node in first] for rows in (first, again)]
    np.testing.assert_allclose(*scores, atol=1e-8)


def test_a_device_gives_way_to_an_account_of_its_name(graphreg, write):
    write("logins.csv", "account,device\ndevice:1,1\n")
    assert "_device:1,device:1,1" in graphreg("graph", "logins.csv", "--via", "device").stdout
