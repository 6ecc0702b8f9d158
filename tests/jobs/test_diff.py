"""`diff`, on every format that is written and on the files that a nightly job meets."""

import csv
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import igraph
import networkx as nx
import pyarrow as pa
import pytest
from conftest import SAMPLES, rows_of
from scipy.sparse import csr_array

import graphreg_cli as gr
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.io.writers import parts
from graphreg_cli.io.writers.run import writing
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

pytestmark = pytest.mark.filterwarnings("error::graphreg_cli.GraphregWarning")

NAMES = "o.csv o.tsv o.jsonl o.parquet o.xlsx o.graphml o.gexf o/ o.jsonl/ o.csv.gz o.jsonl.zst"
NAMES += " o.graphml.xz o.parquet.bz2 o.sif.20261229"
TEXTS = ["007", "7", "7.0", "1e3", "NA", "null", "node", "True", "'q", "#tag", "# c", "% d", "é😀"]
TEXTS += ['a,"b"', "a;b|c", "x\ty", "y\r\nz", "&amp;<node >", "\\n", "12345678901234567890", "-1"]
HEADER = "node,label,confidence,status\n"
OLD = HEADER + "a,good,0.9,predicted\nb,good,0.6,predicted\nc,bad,1,seed\nd,,0,unreachable\n"
NEW = HEADER + "e,bad,0.7,predicted\nb,bad,1,seed\nd,,0.5,tie\na,good,1,seed\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parts, "ROWS_PER_PART", 7)


def saved(name, rows):
    """By graphreg's own writers. In a graph file, a device comes before the nodes."""
    ids = ["device:1", *(row["node"] for row in rows)]
    weights = csr_array(([1.0], ([0], [1])), shape=(len(ids),) * 2)
    graph = Graph(texts(ids), weights, directed=True, kinds={"device": 1})
    flags = {"output": name, "output_format": None, "escape_formulas": False}
    with writing(flags, [], Journal()) as writer:
        writer.finish(pa.Table.from_pylist(rows), False, {}, Dataset({"uses": graph}))
    return name


def labelled(labels):
    return [{"node": n, "label": c, "confidence": 0.5, "status": "predicted"} for n, c in labels]


def ranking(name, order, seeds="s", negatives=""):
    """Each letter is a node."""
    lines = [f"{node},,9,seed" for node in seeds] + [f"{n},,-99,negative" for n in negatives]
    lines += [f"{node},{rank},{-rank},candidate" for rank, node in enumerate(order, 1)]
    Path(name).write_text("\n".join(["node,rank,score,status", *lines, ""]))
    return name


def records(result, *columns):
    frame = result.to_frame()[[*columns]].astype(object)
    return {*frame.where(frame.notna(), None).itertuples(index=False, name=None)}


@pytest.mark.parametrize("name", NAMES.split())
def test_texts_compare_exactly_in_every_format_and_order(name):
    chance = random.Random(name)
    old = dict(zip(TEXTS, TEXTS[::-1], strict=True)) | {"gone": "NA", "none": ""}
    new = {node: chance.choice([old[node], chance.choice(TEXTS)]) for node in TEXTS}
    new |= {"new": "", "none": ""}
    shuffled = chance.sample([*new.items()], len(new))
    found = gr.diff(saved(name, labelled(old.items())), saved("new.parquet", labelled(shuffled)))
    expected = {(node, "changed", old[node], new[node]) for node in TEXTS if old[node] != new[node]}
    expected |= {("gone", "gone", "NA", None), ("new", "new", None, None)}
    assert records(found, "node", "change", "old_label", "new_label") == expected
    moves = {(m["change"], m["old"], m["new"]): m["nodes"] for m in found.summary["moves"]}
    assert moves == Counter(row[1:] for row in expected)
    assert found.summary["changed_share"] == len(expected) / (len(TEXTS) + 3)


@pytest.mark.parametrize("name", NAMES.split())
def test_rankings_and_clusters_in_every_format(name):
    rows = [{"node": "s", "rank": None, "score": 9.5, "status": "seed"}]
    rows += [
        {"node": n, "rank": r, "score": -r, "status": "candidate"} for r, n in [(1, "b"), (2, "a")]
    ]
    found = gr.diff(ranking("old.txt", "ab"), saved(name, rows))
    assert records(found, "node", "old_rank", "new_rank") == {("a", 1, 2), ("b", 2, 1)}
    Path("old.txt").write_text("node,cluster\na,1\nb,1\nc,0\nd,\n")
    rows = [{"node": n, "cluster": c} for n, c in zip("abcd", ["0", "0", "", ""], strict=True)]
    found = gr.diff("old.txt", saved(name, rows))
    assert records(found, "node", "change", "old_cluster", "new_cluster") == {
        ("c", "changed", 0, None)
    }


def test_the_rows_the_counts_and_the_alert(graphreg, write):
    files = write("old.csv", OLD), "-"
    run = graphreg("diff", *files, "--max-changed", 0.6, stdin=NEW)
    assert run.stderr == "" and run.stdout == (
        "node,change,old_label,new_label,old_confidence,new_confidence,old_status,new_status\n"
        "b,changed,good,bad,0.6,1,predicted,seed\n"
        "c,gone,bad,,1,,seed,\n"
        "e,new,,bad,,0.7,,predicted\n"
    )
    flags = "--max-changed", 0.59, "--json", "-o", "c.csv", "-v"
    alert = graphreg("diff", *files, *flags, stdin=NEW, status=5)
    assert Path("c.csv").read_text() == run.stdout and alert.json["exceeded"]
    assert alert.json["counts"] == {"changed": 1, "new": 1, "gone": 1, "same": 2}
    assert "3 of 5 nodes are new, gone or changed (60%), which is more than" in alert.stderr
    assert ["good", "bad", "1"] in [line.split() for line in alert.stderr.splitlines()]
    same = graphreg("diff", "old.csv", "old.csv", "--max-changed", 0, "-o", "c.jsonl")
    assert (same.stdout, same.stderr, Path("c.jsonl").read_text()) == ("", "", "")


def test_the_first_night(graphreg, write):
    job = "diff", "old.csv", write("new.csv", NEW), "--max-changed", 0
    assert "add --missing-ok" in graphreg(*job, status=3).stderr
    run = graphreg(*job, "--missing-ok")
    assert {row["change"] for row in run.rows.values()} == {"new"} and len(run.rows) == 4
    found = gr.diff("old/*.csv", ranking("r.csv", "abc"), n=2, missing_ok=True, max_changed=0)
    assert found.summary["top"]["entered"] == ["a", "b"] and found.summary["changed_share"] is None
    for old, new in (write("empty.csv", ""), "new.csv"), ("new.csv", "absent.csv"):
        with pytest.raises(gr.InputError):
            gr.diff(old, new, missing_ok=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("node,label\na,good\n", "not a result"),
        ("a,b\nb,c\n", "not a result"),
        ("node,label,likelier,suspicion,status\na,x,y,0.5,seed\n", "not a result"),
        ("<graphml><graph><node id='a'/></graph></graphml>", "not a result"),
        ('{\n  "status": "ok"\n}\n', "JSON"),
        ("node,rank,score,status\na,1,2,candidate\n", "is a ranking, and old.csv is a classif"),
        (OLD[:-9], "line 5: the node 'd' has none of the statuses"),
        (OLD + "b,bad,1,seed\n", "line 6: the node 'b' has a second row"),
        (OLD + NEW, "line 8: the node 'b' has a second row"),
        (OLD.replace("0.6", "NaN"), "line 3: the confidence"),
        ("node,rank,score,status\na,,2,candidate\n", "a rank that does not fit"),
        ("node,cluster\na,left\n", "no cluster's number"),
        ((OLD + "é,bad,1,seed\n").encode("cp1252"), "not UTF-8 text; give a result as graphreg"),
    ],
)
def test_what_is_not_a_result_is_refused(write, content, message):
    write("old.csv", OLD), write("new", content)
    with pytest.raises(gr.InputError, match=f"^new.*{message}"):
        gr.diff("old.csv", "new")


@pytest.mark.parametrize("form", ["graphml", "gexf"])
def test_a_graph_file_that_was_saved_again_or_cut_short(form):
    path = Path(saved(f"o.{form}", labelled([("007", "a&b"), ("x", ""), ("y", "7")])))
    getattr(nx, f"write_{form}")(getattr(nx, f"read_{form}")(path), "networkx")
    if form == "graphml":
        igraph.Graph.Read_GraphML(str(path)).write_graphml("igraph")
    for copy in Path().glob("[ni]*"):
        assert gr.diff(path, copy).summary["counts"] == {
            "changed": 0,
            "new": 0,
            "gone": 0,
            "same": 3,
        }
    path.write_text(path.read_text().partition('<node id="y"')[0])
    with pytest.raises(gr.InputError, match="cut short"):
        gr.diff("networkx", path)


def test_a_result_that_a_spreadsheet_saved_again(write):
    rows = sorted(csv.reader(OLD.splitlines()[1:]), key=lambda row: row[2])
    lines = [f'"";"{n}";{c.replace(".", ",")};"{label}";{s}' for n, label, c, s in rows]
    write(
        "excel.csv", "\r\n".join(["\ufeffnotes;Node;Confidence;LABEL;status", *lines, ";;;;", ""])
    )
    write("old.csv", OLD), write("new.csv", NEW)
    assert (
        gr.diff("excel.csv", "new.csv").to_frame().equals(gr.diff("old.csv", "new.csv").to_frame())
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (("7", "x"), ("007", "x"), "the id '7' has become '007'"),
        (("1.23457E+17", "x"), ("123456789012345678", "x"), "has lost its digits"),
        (("'@ann", "x"), ("@ann", "x"), "has become '@ann'"),
        (("a", "TRUE"), ("a", "true"), "the class 'TRUE' has become 'true'"),
    ],
)
def test_texts_that_a_spreadsheet_changed_differ_with_a_warning(old, new, message):
    with pytest.warns(gr.GraphregWarning, match=message):
        found = gr.diff(saved("old.csv", labelled([old])), saved("new.csv", labelled([new])))
    assert found.summary["changed_share"] == 1


def test_who_entered_and_left_the_top(graphreg):
    files = ranking("old.csv", "abcdefghij"), ranking("new.csv", "acgbdefhij")
    run = graphreg("diff", *files, "-n", 3, "--json", "-o", "c.csv", "-v")
    assert run.json["top"] == {"size": 3, "entered": ["g"], "left": ["b"]}
    assert run.json["changed_share"] == 1 / 3 and "Entered the top 3: 1 (g)" in run.stderr
    rows = rows_of(Path("c.csv").read_text())
    assert [(n, row["old_rank"], row["new_rank"], row["top"]) for n, row in rows.items()] == [
        *[("c", "3", "2", ""), ("g", "7", "3", "entered"), ("b", "2", "4", "left")]
    ]
    assert records(gr.diff(*files), "node") == {*zip("bcdefg", strict=True)}


def test_reviewed_nodes_leave_the_top_and_raise_no_alert():
    old = ranking("old.csv", "abcdefghij")
    found = gr.diff(old, ranking("new.csv", "edcfghij", "sa", "b"), n=3, max_changed=0)
    assert found.summary["top"] == {"size": 3, "entered": ["e", "d"], "left": ["a", "b"]}
    with pytest.raises(gr.TooManyChangesError, match="2 of 3 leading candidates"):
        gr.diff(old, ranking("new.csv", "jicdefgh", "sa", "b"), n=3, max_changed=0.5)
    with pytest.raises(gr.TooManyChangesError, match="7 of 11 nodes are new or gone"):
        gr.diff(old, ranking("new.csv", "abc"), n=3, max_changed=0.5)


def test_rankings_that_were_cut():
    whole, three = ranking("whole.csv", "abcdefghij"), ranking("3.csv", "abd", seeds="")
    found = gr.diff(whole, three)
    assert found.summary["top"] == {"size": 3, "entered": ["d"], "left": ["c"]}
    assert records(found, "node", "change") == {("d", "changed"), ("c", "gone")}
    with pytest.warns(gr.GraphregWarning, match="2.csv holds only the top 2"):
        assert gr.diff(three, ranking("2.csv", "ab", seeds="")).summary["changed_share"] == 0
    with pytest.warns(gr.GraphregWarning, match="count as outside the top 5"):
        gr.diff(whole, three, n=5)
    empty = ranking("0.csv", "", seeds="")
    assert [
        gr.diff(*pair).summary["changed_share"] for pair in [(three, empty), (empty, three)]
    ] == [1, 1]


def test_clusters_that_swap_numbers_have_not_changed(write):
    def clusters(name, numbers):
        return write(name, "node,cluster\n" + "".join(f"{n},{c}\n" for n, c in enumerate(numbers)))

    old = clusters("old.csv", "00001112")
    assert records(gr.diff(old, clusters("new.csv", "11100002")), "node") == {("3",)}
    assert records(gr.diff(old, clusters("new.csv", "00000001")), "node") == {
        *zip("456", strict=True)
    }


def test_results_in_memory_against_each_other_and_a_file(graphreg, write):
    path, job = nx.path_graph(5), {"method": "smooth2", "multi_label": True}
    old = gr.classify(path, {0: [10, 2], 4: [7]}, **job)
    new = gr.classify(path, {0: [10, 2], 4: [7], 3: [2]}, **job)
    before, after = (result.to_frame()["label"] for result in (old, new))
    assert gr.diff(old, new.to_frame()).to_frame()["node"].tolist() == [
        *before.index[before != after]
    ]
    edges, seeds = (
        write("e.csv", "0,1\n1,2\n2,3\n3,4\n"),
        write("s.csv", "node,label\n0,10\n0,2\n4,7\n"),
    )
    graphreg(
        "classify", edges, "--labels", seeds, "--multi-label", "--method", "smooth2", "-o", "o.gexf"
    )
    assert gr.diff("o.gexf", old).summary["counts"]["same"] == 5
    single = [gr.classify(path, {0: 1, far: 2}, method="smooth2") for far in (4, 1)]
    assert (1, 1, 2) in records(gr.diff(*single), "node", "old_label", "new_label")
    with pytest.raises(gr.UsageError, match="old must be a path"):
        gr.diff({0: 1}, new)


def test_real_results_agree_with_a_comparison_by_hand(graphreg):
    job = "classify", SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv", "--method"
    old = graphreg(*job, "smooth2")
    graphreg(*job, "directed", "-o", "new.jsonl")
    rows = map(json.loads, Path("new.jsonl").read_text().splitlines())
    new = {row["node"]: row["label"] or "" for row in rows}
    changed = graphreg("diff", "-", "new.jsonl", stdin=old.stdout).rows
    assert changed and [*changed] == sorted(n for n, label in old.labels.items() if label != new[n])


@pytest.mark.parametrize("files", ["old.csv new.csv", "old.csv old.csv", "r.csv r.csv"])
def test_the_command_loads_no_slow_library(write, files):
    write("old.csv", OLD), write("new.csv", NEW), ranking("r.csv", "abc")
    command = [sys.executable, "-X", "importtime", "-m", "graphreg_cli", "diff", *files.split()]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not {"pandas", "sklearn", "numba"} & {*run.stderr.split()}
