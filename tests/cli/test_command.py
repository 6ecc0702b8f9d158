"""`graphreg classify` as a script sees it: columns, summary, messages and exit statuses."""

import gzip
import hashlib
import json
import subprocess
import sys

import jsonschema
import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from conftest import ROOT, SAMPLES, rows_of
from graphs import (
    dense_scores,
    edge_text,
    label_text,
    planted_graph,
    random_graph,
    seeds_of,
    solved,
)

from graphreg_cli import __version__

SCHEMA = json.loads((ROOT / "graphreg_cli/io/writers/summary.schema.json").read_text())
SAMPLE = ["classify", SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv"]
TINY = ["classify", "edges.tsv", "--labels", "seeds.csv", "--method", "smooth2"]


@pytest.fixture
def tiny(write):
    write("edges.tsv", "a\tb\nb\tc\nc\td\nd\te\nx\ty\n")
    write("seeds.csv", "node,label\ne,red\na,blue\n")


@pytest.fixture
def summary(tmp_path):
    def read(name="out.summary.json"):
        document = json.loads((tmp_path / name).read_text())
        jsonschema.validate(document, SCHEMA)
        return document

    return read


def test_rows_follow_the_contract(graphreg, tiny):
    run = graphreg(*TINY, "--quiet")
    assert run.stdout.startswith(
        "node,label,confidence,status,score_blue,score_red\na,blue,1,seed,"
    )
    assert run.stdout.endswith("\ny,,0,unreachable,0,0\n")
    assert [(node, row["label"], row["status"]) for node, row in run.rows.items()] == [
        ("a", "blue", "seed"),
        ("b", "blue", "predicted"),
        ("c", "", "tie"),
        ("d", "red", "predicted"),
        ("e", "red", "seed"),
        ("x", "", "unreachable"),
        ("y", "", "unreachable"),
    ]
    assert graphreg(*TINY, "--no-scores").stdout.startswith("node,label,confidence,status\n")


@pytest.mark.parametrize(("options", "precision"), [([], 1e-5), (["--tol", "1e-12"], 1e-10)])
def test_printed_scores_are_the_papers(graphreg, write, options, precision):
    graph, seeds = random_graph(0, edges=400), seeds_of([0, 1, 2], [0, 1, 1])
    files = write("e.tsv", edge_text(graph)), "--labels", write("s.csv", label_text(seeds))
    rows = graphreg("classify", *files, "--method", "directed", "--gamma", 0.5, *options).rows
    printed = [[float(rows[f"n{v}"][f"score_{c}"]) for c in seeds.names] for v in range(graph.size)]
    assert printed == pytest.approx(dense_scores(graph, seeds, gamma=0.5), abs=precision / 10)


def test_scores_beyond_float32_are_printed(graphreg, write):
    write("edges.tsv", "".join(f"{v}\t{v + 1}\n" for v in range(999)))
    write("seeds.csv", "node,label\n0,left\n999,right\n")
    rows = graphreg(*TINY).rows
    assert 0 < float(rows["499"]["score_right"]) < float(rows["499"]["score_left"]) < 1e-90


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--method", "directed", "--gamma", "auto"],
        ["--method", "2-smoothness", "--balance"],
        ["--method", "smooth1", "--mu", "10"],
        ["--method", "poisson", "--min-confidence", "0.3"],
    ],
)
def test_a_clean_run_is_silent_and_summed_up(graphreg, tmp_path, summary, options):
    run = graphreg(*SAMPLE, *options, "-o", "out.csv")
    written, account = (tmp_path / "out.csv").read_bytes(), summary()
    assert run.stdout == ""
    assert run.stderr.count("\n") == len(account["warnings"])
    assert account["output"]["checksum"] == f"sha256:{hashlib.sha256(written).hexdigest()}"
    rows = rows_of(written.decode()).values()
    for column, counts in (("status", "by_status"), ("label", "by_class")):
        for value, count in account["counts"][counts].items():
            assert sum(row[column] == value for row in rows) == count
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "out.summary.json"]


def test_the_summary_of_a_feature_table(graphreg, summary):
    files = "--features", SAMPLES / "digits/features.csv", "--labels", SAMPLES / "digits/seeds.csv"
    assert graphreg("classify", *files, "-o", "out.csv").stderr == ""
    assert summary()["graph"]["construction"]["neighbors"] == 10


@pytest.mark.parametrize("method", ["auto", "directed"])
def test_reruns_threads_and_row_order(graphreg, write, method):
    first = graphreg(*SAMPLE, "--method", method)
    assert graphreg(*SAMPLE, "--method", method, "--threads", 1).stdout == first.stdout
    for name in ("edges.tsv", "seeds.csv"):
        header, *lines = (SAMPLES / name).read_text().splitlines(keepends=True)
        write(name, header + "".join(np.random.default_rng(0).permutation(lines)))
    assert graphreg(*TINY[:-1], method).labels == first.labels


def test_a_large_graph_takes_the_compiled_path_to_the_same_labels(
    graphreg, write, tmp_path, summary
):
    graph, truth = planted_graph(0, size=40_000, degree=27, within=0.4)
    w, seeds = graph.weights.tocoo(), seeds_of(range(90), truth[:90])
    write("edges.tsv", "".join(f"n{u}\tn{v}\n" for u, v in zip(w.row, w.col, strict=True)))
    write("seeds.csv", label_text(seeds))
    compiled = graphreg(*TINY, "--summary", "out.summary.json")
    assert summary()["solver"]["backend"] == "numba"
    assert graphreg(*TINY, "--threads", 1).stdout == compiled.stdout

    labels = compiled.labels
    expected = solved(graph, seeds, "smooth2")[1].labels
    assert [labels[f"n{v}"] for v in range(graph.size)] == [seeds.names[c] for c in expected]


def test_a_small_job_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "graphreg_cli"]
    for arguments, unwanted in [
        (SAMPLE, {"pandas", "numba", "sklearn", "networkx", "rich", "scipy.linalg"}),
        (["classify", "--help"], {"numpy", "pyarrow", "rich"}),
    ]:
        trace = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
        loaded = {line.split("|")[-1].strip() for line in trace.stderr.splitlines()}
        assert "click" in loaded
        assert not loaded & unwanted


AWKWARD = ["007", "7", "NA", "C#", 'say "hi"', "a,b", "two\nlines", "é😀", "=1+1", "@x", "-1"]


@pytest.fixture
def awkward(write):
    quoted = ['"' + name.replace('"', '""') + '"' for name in AWKWARD]
    write("edges.tsv", "source,target\n" + "".join(f"{u},7\n" for u in quoted if u != '"7"'))
    write("seeds.csv", 'node,label\n007,"x,y"\nNA,-1\nC#,-1\n')


def test_ids_come_back_exactly_but_for_formulas(graphreg, awkward):
    run = graphreg(*TINY, "--strict")
    assert list(run.rows) == [*AWKWARD[:-3], "'=1+1", "@x", "-1"]
    assert run.stdout.startswith('node,label,confidence,status,score_-1,"score_x,y"\n007,"x,y",1,')
    assert graphreg(*TINY, "--escape-formulas", "--allow", "formula").stdout == run.stdout
    assert list(graphreg(*TINY, "--no-escape-formulas", "--strict").rows) == AWKWARD
    for variable in {"GRAPHREG_ESCAPE_FORMULAS": "0"}, {"GRAPHREG_NO_ESCAPE_FORMULAS": "1"}:
        assert list(graphreg(*TINY, env=variable).rows) == AWKWARD


def test_every_format_holds_the_same_table(graphreg, awkward, tmp_path, summary):
    expected = graphreg(*TINY, "--no-escape-formulas")
    for name in ("out.parquet", "out.xlsx", "out.csv.gz"):
        graphreg(*TINY, "-o", name, "--no-escape-formulas")
        content = (tmp_path / name).read_bytes()
        assert summary()["output"]["checksum"].endswith(hashlib.sha256(content).hexdigest())
        graphreg(*TINY, "-o", name, "--no-escape-formulas")
        assert (tmp_path / name).read_bytes() == content
    assert gzip.decompress(content).decode() == expected.stdout

    header, *cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert {row[0].data_type for row in cells} == {"s"}
    sheet = [{h.value: c.value for h, c in zip(header, row, strict=True)} for row in cells]
    for rows in (sheet, pq.read_table(tmp_path / "out.parquet").to_pylist()):
        assert {row["node"]: row["label"] for row in rows} == expected.labels
        assert rows[1]["score_-1"] == pytest.approx(float(expected.rows["7"]["score_-1"]))


def test_min_confidence_abstains(graphreg):
    rows = graphreg(*SAMPLE, "--method", "smooth2", "--min-confidence", 0.6).rows.values()
    low = [row for row in rows if float(row["confidence"]) < 0.6]
    assert 0 < len(low) < len(rows)
    assert [row for row in rows if row["status"] == "uncertain"] == low
    assert {row["label"] for row in low} == {""}


def test_priors_come_from_a_file(graphreg, write):
    write("edges.tsv", "".join(f"{v}\t{v + 1}\n" for v in range(9)))
    write("seeds.csv", "node,label\n0,a\n9,b\n")
    labels = graphreg(*TINY, "--priors", write("p.csv", "class,share\nb,80%\na,20%\n")).labels
    assert "".join(labels.values()) == "aabbbbbbbb"


def test_the_unreachable_warning_names_what_would_help(graphreg, tiny, summary):
    run = graphreg(*TINY[:-1], "directed", "--gamma", 1, "-o", "out.csv")
    assert "5 of 7 nodes are unreachable; --method smooth2 would reach 3; 2 lie in" in run.stderr
    assert [warning["code"] for warning in summary()["warnings"]] == ["unreachable"]
    assert "--method smooth2 is made" in graphreg(*TINY[:-1], "directed", "--undirected").stderr


def test_a_collapse_draws_a_warning(graphreg, write):
    write("edges.tsv", "".join(f"hub\t{v}\n" for v in range(50)))
    write("seeds.csv", "node,label\n0,a\n1,a\n2,b\n")
    assert "nearly all predictions (48 of 48) are 'a'" in graphreg(*TINY).stderr


def test_strict_makes_a_warning_an_error(graphreg, tiny, tmp_path, summary):
    run = graphreg(*TINY, "--strict", "-o", "out.csv", status=3)
    assert run.stderr.count("\n") == 1
    assert not (tmp_path / "out.csv").exists()
    assert summary()["status"] == "error"


def test_a_failure_keeps_the_output_and_its_summary(graphreg, tiny, tmp_path, summary, write):
    graphreg(*TINY, "-o", "out.csv")
    before, good = (tmp_path / "out.csv").read_bytes(), summary()

    assert "--max-iter" in graphreg(*TINY, "--max-iter", 1, "-o", "out.csv", status=4).stderr
    assert (summary()["solver"]["converged"], summary()["previous"]) == (False, good)

    write("edges.tsv", "a\tb\t1\nb\te\t-2\n")
    run = graphreg(*TINY, "-o", "out.csv", status=3)
    assert run.stderr.startswith("graphreg: error: edges.tsv, line 2: ")
    assert run.stderr.count("\n") == 1
    assert (summary()["error"]["exit_status"], summary()["previous"]) == (3, good)
    assert (tmp_path / "out.csv").read_bytes() == before
    assert "Traceback" in graphreg(*TINY, "--verbose", status=3).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--gamma", "0.5"], "--method directed"),
        (["--alpha", "0.5", "--mu", "1"], "only one"),
        (["--alpha", "1"], "between 0 and 1"),
        (["--alpha", "nan"], "between 0 and 1"),
        (["--mu", "inf"], "positive"),
        (["--mu", "big"], "neither a number"),
        (["--method", "smoothp"], "needs --p"),
        (["--method", "poisson", "--alpha", "0.5"], "does not use --alpha"),
        (["--method", "smoth2"], "smooth2"),
        (["--min-confidence", "80"], "from 0 to 1"),
        (["--neighbors", "5"], "--features"),
        (["--tolerance", "1"], "--help"),
    ],
)
def test_wrong_usage_is_one_line(graphreg, tiny, options, cause):
    run = graphreg(*TINY, *options, status=2)
    assert cause in run.stderr
    assert run.stderr.count("\n") == 1


def test_options_come_from_the_environment(graphreg, tiny, summary):
    variables = {
        "GRAPHREG_ALPHA": "0.5",
        "GRAPHREG_OUTPUT": "out.csv",
        "GRAPHREG_METHOD": "poisson",
    }
    graphreg(*TINY, env=variables)
    assert summary()["method"] | {"name": "smooth2", "alpha": 0.5} == summary()["method"]


def test_version_help_and_completion(graphreg):
    assert graphreg("--version").stdout == f"graphreg {__version__}\n"
    assert "Examples:" in graphreg("--help").stdout
    typed = {"COMP_WORDS": "graphreg classify --method dir", "COMP_CWORD": "3"}
    assert (
        graphreg(env=typed | {"_GRAPHREG_COMPLETE": "bash_complete"}).stdout == "plain,directed\n"
    )


def test_shares_that_cannot_be_met_draw_a_warning(graphreg, write):
    write("edges.tsv", "".join(f"a\t{v}\nb\t-{v}\n" for v in range(1, 10)))
    write("seeds.csv", "node,label\na,a\nb,b\n")
    run = graphreg(*TINY, "--priors", write("p.csv", "class,share\na,9\nb,1\n"))
    assert "'a' has 50% of the labels, not the 90% of --priors" in run.stderr
