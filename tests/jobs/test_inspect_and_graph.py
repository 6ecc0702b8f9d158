"""The commands that read a graph and do not classify it."""

import csv
import gzip
import hashlib
import io
import subprocess
import sys

import numpy as np
import pytest
from reading import read

EDGES = "# links\nfrom,to\na,b\nb,a\nb,c\nb,c\nc,c\nd,e\nf,f\n"


def test_inspect_counts(graphreg, write):
    labels = write("labels", "a,x\nb,x\nc,y\n")
    packed = gzip.compress(EDGES.encode())
    facts = graphreg("inspect", "-", "--labels", labels, "--json", stdin=packed).json
    assert (facts["nodes"], facts["edges"], facts["directed"]) == (6, 4, True)
    assert (facts["self_loops"], facts["duplicates"], facts["isolated"]) == (2, 1, 1)
    assert facts["components"] == {"count": 3, "largest": 3}
    assert facts["degrees"]["out"] == {"min": 0, "median": 0, "max": 2}
    assert facts["reciprocity"] == 0.5
    assert facts["labels"] == {
        "seeds": 3,
        "by_class": {"x": 2, "y": 1},
        "coverage": 0.5,
        "linked_pairs": 3,
        "agreement": 2 / 3,
    }
    assert facts["inputs"][0]["checksum"] == f"sha256:{hashlib.sha256(packed).hexdigest()}"


def test_inspect_for_people(graphreg, write):
    run = graphreg(
        "inspect", write("edges", EDGES), "--labels", write("labels", "a,\x1b[2J\nd,y\n")
    )
    assert "comma-separated, with a header" in run.stdout and "2 self-loops" in run.stdout
    assert "\\x1b[2J" in run.stdout and "\x1b" not in run.stdout and run.stderr == ""


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["e", "--features", "f", "--neighbors", "3"],
        ["e", "--text-column", "a"],
        ["--features", "f", "--features-sheet", "a"],
        ["-", "--labels", "-"],
        ["e", "--neighbors", "3"],
        ["--features", "f", "--reverse"],
        ["e", "--unweighted", "--weight-column", "w"],
        ["e", "--delimiter", "ab"],
        ["e", "--encoding", "hex"],
    ],
)
def test_contradictions_are_wrong_usage(graphreg, arguments):
    assert graphreg("inspect", *arguments, status=2).stderr.count("\n") == 1


def test_a_file_that_is_not_there(graphreg):
    assert "nowhere.tsv: cannot be read" in graphreg("inspect", "nowhere.tsv", status=3).stderr


@pytest.mark.parametrize(
    ("name", "flags"),
    [("g.csv", []), ("g.tsv.gz", ["--undirected"]), ("g.parquet", ["--reverse"]), ("g.xlsx", [])],
)
def test_the_written_graph_reads_back_the_same(graphreg, tmp_path, name, flags):
    ids = ["source", "target", "# no comment", "#tag", "a,b", 'q"q', "007", "7", "two\nlines", "é"]
    rng = np.random.default_rng(0)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([["from", "to", "weight"], ["lone", "lone", 1]])
    for _ in range(25):
        writer.writerow([*rng.choice(ids, 2), rng.random() * 10.0 ** rng.integers(-12, 12)])
    first = read(tmp_path, text.getvalue(), **{flag[2:]: True for flag in flags})
    graphreg("graph", "edges.txt", *flags, "--keep-order", "-o", name)
    again = read(tmp_path, (tmp_path / name).read_bytes())
    assert (again.ids, again.codes) == (first.ids, [])
    assert again.loaded.dataset.graph.directed == first.loaded.dataset.graph.directed
    digits = 1e-15 if name.endswith("xlsx") else 0  # a workbook holds sixteen
    assert again.edges == pytest.approx(first.edges, rel=digits, abs=0)


def test_classifying_a_written_feature_graph_gives_the_same_answer(graphreg, write):
    points = np.random.default_rng(0).normal(size=(60, 2))
    table = write("points", "".join(f"p{n},{x},{y}\n" for n, (x, y) in enumerate(points)))
    seeds = ["--labels", write("labels", "p0,x\np1,y\n"), "--method", "smooth2"]
    written = graphreg("graph", "--features", table).stdout
    assert all(row["source"] != row["target"] for row in csv.DictReader(io.StringIO(written)))
    direct = graphreg("classify", "--features", table, *seeds)
    assert graphreg("classify", "-", *seeds, stdin=written).labels == direct.labels


def test_a_small_edge_list_needs_no_heavy_library(write):
    paths = str(write("edges", "a;b;1,5\nb;c;2\n\n")), str(write("labels", "a,x\nz,y\n"))
    script = (
        "import sys; from graphreg_cli.io.readers.load import Inputs, load;"
        f"from graphreg_cli.runtime.journal import Journal; load(Inputs(*{paths}), Journal());"
        "print(*{'pandas', 'sklearn', 'networkx', 'numba', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
