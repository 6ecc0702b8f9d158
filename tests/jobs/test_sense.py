"""Results and labels that cannot be what was meant draw a warning, and sound ones draw none."""

import warnings

import networkx as nx
import pandas as pd
import pytest
from reading import lenient

import graphreg_cli as gr

BARBELL = nx.barbell_graph(3, 0)
ENDS = {0: "a", 5: "b"}


def said(*arguments, **keywords):
    with warnings.catch_warnings(action="ignore"):
        summary = gr.classify(
            *arguments, **{"method": "smooth2", "allow": lenient().allowed} | keywords
        ).summary
    return {warning["code"]: warning["message"] for warning in summary["warnings"]}


@pytest.mark.parametrize("mark", ["unknown", "NA", -1, 0])
def test_a_file_that_labels_every_node_names_the_class_that_may_mean_none(mark):
    labels = dict.fromkeys(BARBELL, mark) | ENDS
    assert f"--unlabelled '{mark}'" in said(BARBELL, labels)["nothing-predicted"]
    result = gr.classify(BARBELL, labels, unlabelled=mark, strict=True)
    assert result.to_frame()["label"].tolist() == [*"aaabbb"]


def test_a_placeholder_on_most_nodes_is_doubted_although_some_are_predicted():
    graph = nx.barbell_graph(10, 0)
    labels = dict.fromkeys(range(17), "Unknown") | {0: "a", 19: "b"}
    assert "--unlabelled 'Unknown'" in said(graph, labels)["placeholder-class"]
    assert said(graph, {0: "NA", 1: "NA", 19: "EU"}) == {}
    assert said(graph, dict.fromkeys(range(12), -1) | {19: 1}).keys() <= {"collapse"}


def test_unlabelled_applies_to_a_graphs_attribute_and_to_the_truth():
    graph = BARBELL.copy()
    nx.set_node_attributes(graph, dict.fromkeys(graph, "?") | ENDS, "kind")
    assert said(graph, label_column="kind", unlabelled=["x", "?"]) == {}
    truth = {1: "a", 2: "?", 4: "b"}
    tested = gr.evaluate(BARBELL, ENDS, truth=truth, unlabelled="?", strict=True).summary
    assert tested["evaluation"]["tested"] == 2


def test_ties_are_blamed_on_their_cause():
    assert "weights that differ" in said(nx.complete_graph(8), ENDS)["mostly-ties"]
    assert "label more nodes" in said(nx.star_graph(8), {1: "a", 2: "b"})["mostly-ties"]
    assert said(nx.path_graph(7), {0: "a", 6: "b"}) == {}  # one tie, in the middle


def test_labels_that_rounding_hides_are_not_left_out_in_silence():
    path, ends = nx.path_graph(2000), {0: "a", 1999: "b"}
    assert "lower --mu" in said(path, ends, method="smooth1", mu=1000)["mostly-ties"]
    assert said(path, ends, method="smooth1", mu=1) == {}


def test_nothing_predicted_names_the_threshold():
    assert "--min-confidence" in said(BARBELL, ENDS, min_confidence=1.0)["nothing-predicted"]


@pytest.mark.parametrize(
    ("classes", "doubted"),
    [
        (["2.31", "-0.42", "-1.87"], True),
        (["12.5%", "13.1%", "$80.20"], True),
        (["2,31", "0,42", "1e-3", "NA"], True),
        ([str(v * v // 2 + 100) for v in range(30)] + ["100"], True),
        ([f"${v * v + 1},000" for v in range(12)], True),
        ([f"{v * v:05}" for v in range(30)], False),
        (["$233,040", "$458,585", "$389,071"], True),
        (["$10", "$20", "$50"] * 4, False),
        (["1.0", "2.0", "3.0"], False),
        (["0.5", "1.5", "2.5"] * 4, False),
        ([str(v) for v in range(40)], False),
        ([str(1000 * v) for v in range(40)], False),
    ],
)
def test_measurements_are_told_from_numbered_classes(classes, doubted):
    warned = said(
        nx.path_graph(90), dict(enumerate(classes)), allow=["numeric-classes", "placeholder-class"]
    )
    assert ("numeric-classes" in warned) == doubted


def test_a_number_spelt_two_ways(write):
    edges, seeds = write("e.csv", "1,2.0\n2,3.0\n3,1.0\n"), write("s.csv", "1,x\n2,y\n3,y\n")
    assert "'2' and '2.0' are two nodes" in said(edges, seeds)["lookalike-ids"]
    from_r, from_excel = write("r.csv", "1,1e+05\n100000,2\n"), write("x.csv", "1,1.2E+11\n1,2\n")
    assert "'100000' and '1e+05'" in said(from_r, {"1": "x", "2": "y"})["lookalike-ids"]
    assert "'1.2E+11'" in said(from_excel, {"1": "x", "2": "y"})["rounded-ids"]
    assert "'1' and '1.0'" in said(BARBELL, {0: "1", 1: "1.0", 5: "2"})["class-case"]
    assert said(write("v.csv", "v1,v1.0\nv1.0,1.0\n1.0,2\n"), {"v1": "x", "2": "y"}) == {}


def test_every_missing_seed_is_in_the_summary():
    absent = [f"lost{n}" for n in range(7)]
    with pytest.warns(gr.GraphregWarning, match="list them all"):
        summary = gr.classify(BARBELL, ENDS | dict.fromkeys(absent, "a")).summary
    assert summary["warnings"][0]["ids"] == absent


def test_seeds_that_are_cut_off_from_each_other_are_not_called_too_few():
    pairs = pd.DataFrame({"source": range(300), "target": range(300, 600)})
    summary = gr.classify(pairs, {node: node % 3 for node in range(300)}).summary
    for text in (
        summary["validation"]["reason"],
        summary["relied_on"]["account"],
        summary["confidence"]["meaning"],
    ):
        assert "no path to another seed" in text and "too few" not in text
