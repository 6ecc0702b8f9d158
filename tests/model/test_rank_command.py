"""`graphreg rank`, through real processes and files, and the Python function."""

import json
import random
from importlib.resources import files

import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from pages import Page

import graphreg_cli
from graphreg_cli import InputError, UsageError

EDGES = SAMPLES / "edges.tsv"
KNOWN = ["pandas.core.frame", "pandas.io.sql", "pandas.core.sorting", "pandas.plotting"]
TWO_TRIANGLES = "a,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\nx,y\n"


def lines(ids):
    return "".join(f"{node}\n" for node in ids)


def statuses(result):
    return result.to_frame().groupby("status")["node"].apply(sorted).to_dict()


def test_every_node_has_a_row_and_only_candidates_a_rank(graphreg, write):
    given = "--seeds", write("s.txt", "a\n"), "--negatives", write("n.txt", "f\n")
    run = graphreg("rank", "-", "--undirected", *given, stdin=TWO_TRIANGLES)
    assert run.stdout.startswith("node,rank,score,status\n") and run.stderr == ""
    assert [(node, row["rank"], row["status"]) for node, row in run.rows.items()] == [
        ("a", "", "seed"),
        *((node, str(rank), "candidate") for rank, node in enumerate([*run.rows][1:5], 1)),
        ("x", "", "unreachable"),
        ("y", "", "unreachable"),
        ("f", "", "negative"),
    ]
    assert {*[*run.rows][1:3]} == {"b", "c"}
    scores = [float(row["score"]) for row in run.rows.values()]
    assert np.isfinite(scores).all() and scores == sorted(scores, reverse=True)


def test_the_top_is_like_the_seeds_and_the_summary_says_how_good(graphreg, write, tmp_path):
    seeds = write("s.txt", lines(KNOWN))
    run = graphreg("rank", EDGES, "--seeds", seeds, "-n", 50, "-o", "out.csv", "-v")
    out = pd.read_csv(tmp_path / "out.csv")
    assert out["rank"].tolist() == [*range(1, 51)] and not out["node"].isin(KNOWN).any()
    assert out["node"].str.startswith("pandas").all()
    summary = json.loads((tmp_path / "out.summary.json").read_text())
    schema = files("graphreg_cli.io.writers").joinpath("summary.schema.json").read_text()
    jsonschema.validate(summary, json.loads(schema))
    found = summary["ranking"]["recovery"]["found"]
    assert (
        f"{found} of 4 hidden seeds came back in the top 100; chance would find 0.2" in run.stderr
    )


def test_shuffled_rows_and_other_threads_give_the_same_bytes(graphreg, write):
    rows = EDGES.read_text().splitlines()[1:]
    random.Random(0).shuffle(rows)
    first = graphreg("rank", EDGES, "--seeds", write("s.txt", lines(KNOWN)), "--threads", 1)
    again = graphreg("rank", "-", "--seeds", write("t.txt", lines(KNOWN[::-1])), stdin=lines(rows))
    assert first.stdout == again.stdout


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet"])
def test_a_missing_rank_is_an_empty_cell(graphreg, write, tmp_path, name):
    graphreg("rank", write("e.csv", TWO_TRIANGLES), "--seeds", write("s.txt", "a\n"), "-o", name)
    out = (pd.read_excel if name.endswith("xlsx") else pd.read_parquet)(tmp_path / name)
    assert out["rank"].fillna(0).tolist() == [0, 1, 2, 3, 4, 5, 0, 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "listed",
    [
        "a\nb\n",
        "a\r\n\r\nb\r\na",
        "node\na\nb\n",
        "account_id\na\nb\n",
        "Gene\na\nb\n",
        "# confirmed\na\nb\n",
        "account,amount\na,0.5\nb,0.5\n",
        "node,label\na,bad\nb,bad\n",
        "note,id\nseen twice,a\nreported,b\n",
        ",account\n0,a\n1,b\n",
    ],
)
def test_a_list_is_read_with_or_without_a_header(write, listed):
    edges = write("e.csv", TWO_TRIANGLES)
    expected = graphreg_cli.rank(edges, ["a", "b"]).to_frame()
    assert graphreg_cli.rank(edges, write("s.txt", listed)).to_frame().equals(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "ids",
    [["Jon Snow", "Arya Stark"], ["Jon Snow", "Bran"], ["007", "7.0"], ["0", "1"], ["NA", "user"]],
)
def test_ids_in_a_list_come_back_exactly(write, ids):
    edges = write("e.csv", "source,target\n" + lines(f"{node},hub" for node in ids))
    assert statuses(graphreg_cli.rank(edges, write("s.txt", lines(ids))))["seed"] == sorted(ids)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("listed", ["", "node\n", "account_id\n", "id,note\n", None])
def test_there_may_be_no_negatives_yet(write, listed):
    job = write("e.csv", TWO_TRIANGLES), ["a"]
    found = graphreg_cli.rank(*job, negatives=[] if listed is None else write("n.csv", listed))
    assert found.to_frame().equals(graphreg_cli.rank(*job).to_frame())


@pytest.mark.parametrize(("weights", "winner"), [("1\ne,9", "d"), ("9\ne,1", "b")])
def test_a_heavier_seed_draws_the_ranking(write, weights, winner):
    path = write("e.csv", "a,b\nb,c\nc,d\nd,e\n")
    frame = graphreg_cli.rank(
        path, write("s.csv", f"node,weight\na,{weights}\n"), undirected=True
    ).to_frame()
    assert frame["node"][frame["node"].isin(["b", "d"])].iloc[0] == winner


@pytest.mark.parametrize(
    ("listed", "fault"),
    [
        ("", "no rows"),
        ("node\n", "s.txt"),
        ("A\nq\n", "no listed node is in the graph: 'A' (did you mean 'a'?)"),
        ("id,weight\na,1\nb,0\n", "line 3: the weight is not positive"),
        ("id,w\na,1\nb,2\nc,much\n", "line 4: the weight in column w is 'much'"),
        ("id,w\na,1\nb,2\na,3\n", "line 4: the node 'a' has two weights"),
        ("a\nf\n", "line 1: the node 'f' is also a seed"),
    ],
)
def test_a_bad_list_is_exit_3(graphreg, write, listed, fault):
    given = "--seeds", write("s.txt", listed), "--negatives", write("n.txt", "f\n")
    run = graphreg("rank", write("e.csv", TWO_TRIANGLES), *given, status=3)
    assert fault in run.stderr and run.stderr.count("\n") == 1 and not run.stdout


@pytest.mark.parametrize(
    ("listed", "code"),
    [
        ("node,label\na,bad\nb,good\n", "doubtful-column"),
        pytest.param("node,label\n" + "a,bad\n" * 9000 + "b,good\n", "doubtful-column", id="late"),
        ("node,label\na,1\nb,0\n", "doubtful-column"),
        ("a,bad\nb,bad\nc,good\nd,good\n", "doubtful-column"),
        ("a,0.5\nb,2\n", "doubtful-weights"),
    ],
)
def test_a_doubtful_list_stops_the_run_unless_it_is_allowed(write, listed, code):
    job = write("e.csv", TWO_TRIANGLES), write("s.txt", listed)
    with pytest.raises(InputError, match=f"--allow {code}"):
        graphreg_cli.rank(*job)
    assert [w["code"] for w in graphreg_cli.rank(*job, allow=code).summary["warnings"]] == [code]


@pytest.mark.parametrize("method", ["auto", "smooth2", "directed", "poisson"])
@pytest.mark.filterwarnings("ignore:the graph is undirected")
def test_every_method_ranks_the_seeds_own_clique_first(method):
    frame = graphreg_cli.rank(nx.barbell_graph(6, 2), [0], method=method, n=5).to_frame()
    assert sorted(frame["node"]) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("method", ["auto", "smooth2", "poisson"])
@pytest.mark.parametrize("seeds", [["alone"], [0, 1], [0, 1, 2, 3, "alone"]])
def test_with_nothing_to_rank_it_warns(method, seeds):
    graph = nx.Graph({0: [1], 2: [3], "alone": []})
    with pytest.warns(graphreg_cli.GraphregWarning, match="none has a rank"):
        result = graphreg_cli.rank(graph, seeds, method=method)
    assert np.isfinite(result.to_frame()["score"]).all()
    assert result.summary["ranking"]["recovery"]["found"] is None


@pytest.mark.parametrize("edges", [None, SAMPLES / "customers/edges.csv"])
def test_attributes_rank_rows_that_have_no_edge(edges):
    folder = SAMPLES / "customers"
    truth = pd.read_csv(folder / "labels.csv", dtype=str)
    schools = truth["node"][truth["label"] == "school"]
    result = graphreg_cli.rank(edges, schools[:30], features=folder / "features.csv")
    frame = result.to_frame().query("status == 'candidate'")
    assert len(frame) == 570 and frame["node"][:80].isin(schools).mean() > 2 * len(schools) / 600
    assert (result.summary["ranking"]["recovery"]["by_degree"] is None) == (edges is None)


def test_python_takes_weights_and_refuses_what_is_for_classes():
    graph = nx.path_graph(5)
    frame = graphreg_cli.rank(graph, {0: 1, 4: 9}, negatives={2}, n=1).to_frame()
    assert frame.values[0, [0, 1, 3]].tolist() == [3, 1, "candidate"]
    with pytest.raises(InputError, match="the list is empty"):
        graphreg_cli.rank(graph, [])
    for keywords, fault in [
        ({}, "give --seeds"),
        ({"seeds": [0], "balance": True}, "no keyword"),
        ({"seeds": [0], "method": "smooth2", "alpha": "auto"}, "give a number"),
        ({"seeds": [0], "method": "smooth1"}, "cannot rank"),
    ]:
        with pytest.raises(UsageError, match=fault):
            graphreg_cli.rank(graph, **keywords)


def test_evaluate_compares_rankings_beside_degree_and_chance(graphreg, write, tmp_path):
    seeds = write("s.txt", lines(KNOWN))
    run = graphreg("evaluate", EDGES, "--seeds", seeds, "--json", "--report", "page.html")
    methods = {method["name"]: method for method in run.json["methods"]}
    assert {*methods} == {"auto", "smooth2", "directed", "poisson", "degree", "chance"}
    alone = graphreg_cli.rank(EDGES, KNOWN, method="smooth2").summary["ranking"]["recovery"]
    assert methods["smooth2"]["found"] == alone["found"]
    assert methods["degree"]["found"] == alone["by_degree"]
    assert methods["auto"]["median_rank"] < methods["chance"]["median_rank"] / 3
    rows = Page((tmp_path / "page.html").read_text()).rows("trust")[1:]
    assert [row[0] for row in rows] == graphreg_cli.evaluate(EDGES, seeds=KNOWN).to_frame()[
        "method"
    ].tolist()
    assert "median rank" in graphreg("evaluate", EDGES, "--seeds", seeds, "--method", "auto").stdout
    graphreg("evaluate", EDGES, "--seeds", write("one.txt", KNOWN[0]), status=3)
    graphreg("evaluate", EDGES, "--seeds", seeds, "--labels", SAMPLES / "seeds.csv", status=2)


def test_explain_accounts_for_the_score_that_rank_gave(graphreg, write):
    folder = SAMPLES / "customers"
    known = pd.read_csv(folder / "seeds.csv").query("label == 'school'")["node"].tolist()
    given = (
        folder / "edges.csv",
        "--features",
        folder / "features.csv",
        "--seeds",
        write("s.txt", lines(known)),
    )
    best, row = next(iter(graphreg("rank", *given, "-n", 1).rows.items()))
    account, seed = graphreg("explain", *given, "--node", best, "--node", known[0], "--json").json[
        "nodes"
    ]
    assert (account["rank"], seed["rank"], seed["status"]) == (1, None, "seed")
    total = sum(channel["lead"] for channel in account["channels"])
    assert total == pytest.approx(float(row["score"]), abs=1e-4)
    assert account["columns"][0]["lead"] > 0
    assert graphreg("explain", *given, "--node", best).stdout.startswith(f"{best}: rank 1, score")


def test_explain_gives_the_path_from_the_nearest_seed():
    frame = graphreg_cli.explain(
        nx.path_graph(7), seeds=[0, 6], node=2, method="smooth2"
    ).to_frame()
    assert frame["path"].tolist() == ["0 -- 1 -- 2", "6 -- 5 -- 4 -- 3 -- 2"]
    assert frame["share"].sum() == pytest.approx(1) and frame["seed"].tolist() == [0, 6]


def test_the_page_leads_with_the_candidates_and_names_them_in_the_picture(
    graphreg, write, tmp_path
):
    edges = write("e.csv", "a,<i>b\n<i>b,c\nc,d\n")
    run = graphreg("rank", edges, "--seeds", write("s.txt", "a\n"), "-n", 9, "--report", "p.html")
    page = Page((tmp_path / "p.html").read_text())
    assert page.sections[:2] == ["candidates", "picture"]
    rows = page.rows("candidates")[1:]
    assert [row[1] for row in rows] == [*run.rows]
    ties = {"<i>b": "a", "c": "a through <i>b", "d": "none within two links"}
    assert {row[1]: row[3] for row in rows} == ties
    assert all(f"#{row['rank']}: {node}" in page.text("picture") for node, row in run.rows.items())
    assert "could not be tested" in page.text("header") and "i" not in page.tags


@pytest.mark.parametrize(("command", "flag"), [("rank", "--labels"), ("classify", "--seeds")])
def test_the_other_commands_flag_names_the_right_one(graphreg, command, flag):
    run = graphreg(command, "edges.tsv", flag, "known.txt", status=2)
    assert "classify takes --labels, rank --seeds" in run.stderr


def test_in_a_tiny_graph_the_node_beside_most_seeds_comes_first():
    graph = nx.Graph([*zip("abcd", "HHHH", strict=True), "ab", "cd", "Hp", "ek", "ks"])
    nx.add_path(graph, "pqrste")
    assert graphreg_cli.rank(graph, [*"abcde"]).to_frame().set_index("node")["rank"]["H"] == 1
