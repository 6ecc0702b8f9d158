"""The options of a feature graph, and the sample data, through the real command."""

import json

import numpy as np
import pytest
from conftest import SAMPLES, rows_of


def job(name):
    folder = SAMPLES / name
    return "classify", "--features", folder / "features.csv", "--labels", folder / "seeds.csv"


def accuracy(labels, name=""):
    truth = rows_of((SAMPLES / name / "labels.csv").read_text())
    assert labels.keys() == truth.keys()
    return np.mean([labels[node] == row["label"] for node, row in truth.items()])


def test_the_sample_graph_is_labelled_well_and_quietly(graphreg):
    files = SAMPLES / "edges.tsv", "--labels", SAMPLES / "seeds.csv"
    run = graphreg("classify", *files, "--method", "directed", "--gamma", "0.5")
    assert accuracy(run.labels) > 0.98
    assert run.stderr == ""


def test_the_sample_digits_are_labelled_well_and_quietly(graphreg):
    run = graphreg(*job("digits"), "--method", "smooth2")
    assert accuracy(run.labels, "digits") > 0.92
    assert run.stderr == ""


def test_the_summary_says_how_the_graph_was_built(graphreg, tmp_path):
    options = "--neighbors ALL --metric Manhattan --standardize --kernel exponential --lambda 9"
    graphreg(*job("spirals"), "--method", "smooth2", *options.split(), "-o", "out.csv")
    summary = json.loads((tmp_path / "out.summary.json").read_text())
    assert summary["graph"]["edges"] == 160 * 159 // 2
    assert summary["graph"]["construction"] == {
        "neighbors": "all",
        "metric": "manhattan",
        "standardize": True,
        "kernel": "exponential",
        "lambda": 9,
        "duplicate_points": 0,
        "search": "exact",
        "recall": None,
    }


@pytest.mark.parametrize(
    "options",
    ["--lambda 2", "--kernel exponential", "--neighbors 0", "--neighbors 2.5", "--lambda 0"],
)
def test_a_wrong_option_is_named(graphreg, options):
    run = graphreg(*job("spirals"), *options.split(), status=2)
    assert options.split()[0] in run.stderr
