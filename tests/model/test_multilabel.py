"""--multi-label: thresholds against brute force, and overlapping communities end to end."""

import json

import numpy as np
import pytest
from conftest import rows_of
from graphs import classify, edge_text, graph_of, run_job
from sklearn.metrics import f1_score

from graphreg_cli.data.target import Seeds
from graphreg_cli.model.multilabel import choose_thresholds, micro_f1

NAMES = ("a", "b", "c", "d")
COMMAND = "classify", "edges.tsv", "--labels", "seeds.csv", "--multi-label"


def overlapping(size=600):
    """Every second node belongs to two communities. Returns the graph and the memberships."""
    rng = np.random.default_rng(0)
    truth = np.eye(4, dtype=bool)[rng.integers(4, size=size)]
    truth[::2] |= np.roll(truth[::2], 1, axis=1)
    pairs = [rng.choice(np.flatnonzero(members), (2, 3000)) for members in truth.T]
    return graph_of(*np.hstack(pairs), directed=False), truth


def run(method, known):
    graph, truth = overlapping()
    options = {"method": method, "mu": 100 if method == "smooth1" else None, "multi_label": True}
    return run_job(classify, graph, Seeds(*np.nonzero(truth[:known]), NAMES), **options), truth


def test_the_shared_threshold_is_the_best_one():
    rng = np.random.default_rng(1)
    strength = rng.random((30, 4)).round(1)
    truth = rng.random((30, 4)) < strength
    best = max(
        f1_score(truth, strength > cut, average="micro") for cut in np.arange(-0.05, 1.1, 0.1)
    )
    assert micro_f1(strength > choose_thresholds(strength, truth), truth) == pytest.approx(best)


def test_a_common_class_gets_a_threshold_of_its_own():
    strength = np.random.default_rng(2).random((400, 2))
    assert choose_thresholds(strength, strength > [0.3, 0.7]) == pytest.approx([0.3, 0.7], abs=0.02)


@pytest.mark.parametrize("method", ["auto", "smooth2", "directed", "poisson", "smooth1"])
def test_beats_one_class_a_node_and_knows_its_score(method):
    result, truth = run(method, known=150)
    members = result.sets.members
    assert (members[:150] == truth[:150]).all()
    score = f1_score(truth[150:], members[150:], average="micro")
    one_each = np.eye(4, dtype=bool)[result.fit.scores[150:].argmax(axis=1)]
    assert score > f1_score(truth[150:], one_each, average="micro") + 0.05
    # With a fifth of the seeds hidden, the estimate may fall short, but it must not flatter.
    assert score - 0.15 < result.sets.summary["micro_f1"] < score + 0.04


def test_few_seeds_set_only_how_many_classes_a_node_gets():
    result, _ = run("auto", known=12)
    assert result.sets.members[12:].sum(axis=1).mean() == pytest.approx(1.5, abs=0.01)
    assert result.sets.summary["micro_f1"] is None
    assert "too few seeds" in result.sets.summary["rule"]


def test_the_command_writes_one_row_a_node(graphreg, write, tmp_path):
    graph, truth = overlapping()
    write("edges.tsv", edge_text(graph) + "far\taway\t1\n")
    given = zip(*np.nonzero(truth[:150]), strict=True)
    write("seeds.csv", "node,label\n" + "".join(f"n{v},{NAMES[c]}\n" for v, c in given))
    graphreg(*COMMAND, "--no-scores", "-o", "out.csv")
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert (rows["far"]["label"], rows["far"]["status"]) == ("", "unreachable")
    found = np.array([np.isin(NAMES, rows[f"n{v}"]["label"].split("|")) for v in range(600)])
    assert f1_score(truth, found, average="micro") > 0.9
    summary = json.loads((tmp_path / "out.summary.json").read_text())
    assert list(summary["counts"]["by_class"].values()) == found.sum(axis=0).tolist()


@pytest.mark.parametrize("method", ["auto", "smooth2"])
def test_tied_classes_are_all_given_with_a_separator_that_no_name_holds(graphreg, write, method):
    write("edges.tsv", "a\tb\nc\td\n")
    write("seeds.csv", "node,label\na,x|y\na,z\nc,w\n")
    labels = graphreg(*COMMAND, "--method", method).labels
    assert labels == {"a": "x|y;z", "b": "x|y;z", "c": "w", "d": "w"}


def test_priors_are_refused(graphreg, write):
    write("edges.tsv", "a\tb\nb\tc\n")
    write("seeds.csv", "node,label\na,x\nc,y\n")
    write("priors.csv", "label,share\nx,1\ny,1\n")
    assert "--multi-label" in graphreg(*COMMAND, "--priors", "priors.csv", status=2).stderr
