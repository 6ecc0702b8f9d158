"""What a notebook holds gives the answer that a frame and a mapping give."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

import graphreg_cli as gr

PAIRS = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]
ENDS = np.array(PAIRS).T
FRAME = pd.DataFrame(PAIRS, columns=["source", "target"])
MATRIX = csr_array((np.ones(7), (*ENDS,)), (6, 6))
SEEDS, ARRAY = {0: 7, 5: 9}, np.array([7, -1, -1, -1, -1, 9])
SIDES = dict(enumerate([7, 7, 7, 9, 9, 9]))


class Stream:
    """A frame of another library, such as polars, which offers only Arrow's interface."""

    def __init__(self, frame):
        self.__arrow_c_stream__ = pa.table(frame).__arrow_c_stream__


def labels_of(*arguments, **keywords):
    frame = gr.classify(*arguments, method="smooth2", alpha=0.5, **keywords).to_frame()
    return dict(zip(frame.node, frame.label, strict=True))


@pytest.mark.parametrize("labels", [SEEDS, ARRAY, [7, None, None, None, None, 9], pa.array(ARRAY)])
@pytest.mark.parametrize("edges", [PAIRS, ENDS, ENDS.T, ENDS.T.tolist(), Stream(FRAME), MATRIX])
def test_each_form_of_edges_and_of_labels(edges, labels):
    assert labels_of(edges, labels) == SIDES


def test_a_third_item_is_a_weight_and_a_list_of_lists_is_several_relations():
    assert labels_of([("a", "m", 1), ("m", "z", 9)], {"a": 1, "z": 2})["m"] == 2
    summary = gr.classify([PAIRS[:3], PAIRS[3:]], SEEDS).summary
    assert [relation["edges"] for relation in summary["graph"]["relations"]] == [3, 4]


def test_an_edge_index_gives_every_number_a_row_in_order():
    with pytest.warns(gr.GraphregWarning, match="unreachable"):
        labels = labels_of(ENDS[::-1, ::-1], np.r_[ARRAY, -1])
    assert [*labels.items()] == [*SIDES.items(), (6, None)]


@pytest.mark.parametrize("edges", [MATRIX, ENDS, {"one": MATRIX}])
def test_ids_name_the_rows_of_a_matrix(edges):
    names = [*"abcdef"]
    wanted = dict(zip(names, SIDES.values(), strict=True))
    assert labels_of(edges, {"a": 7, "f": 9}, ids=names) == wanted
    assert labels_of(edges, ARRAY, ids=names) == wanted
    both = gr.classify(edges, ARRAY, ids=names, features=np.c_[[1, 2, 3, 7, 8, 9]]).to_frame()
    assert both.node.tolist() == names and both.label.tolist() == [*SIDES.values()]


def test_an_array_of_labels_follows_the_rows_of_the_features_and_not_their_ids():
    table = pd.DataFrame({"id": [5, 4, 3, 2, 1, 0], "x": [0.1, 0.2, 0.3, 5.1, 5.2, 5.3]})
    found = labels_of(features=Stream(table), labels=ARRAY, neighbors=2)
    assert found == {5 - row: label for row, label in SIDES.items()}


@pytest.mark.parametrize(
    ("keywords", "fault"),
    [
        ({"labels": ARRAY[1:]}, "5 labels for 6 rows"),
        ({"labels": [1, -1, None, 0, 0, 0]}, "-1 may be a class"),
        ({"ids": [*"abcde"]}, "5 ids for 6 rows"),
        ({"ids": [*"abcdee"]}, "both called 'e'"),
        ({"edges": np.array([[0, 1], [1, 0]])}, "edges must be"),
    ],
)
def test_what_is_unclear_is_refused(keywords, fault):
    with pytest.raises(ValueError, match=fault):
        gr.classify(**{"edges": MATRIX, "labels": SEEDS} | keywords)


def test_a_result_writes_its_report_and_can_still_be_pickled(tmp_path):
    result = gr.classify(PAIRS, {0: "<left>", 5: "right"})
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;left&gt;" in page and "in memory" in page and "None" not in page
    copy = pickle.loads(pickle.dumps(result))
    assert copy.model.predict(PAIRS).to_frame().equals(result.to_frame())
    with pytest.raises(gr.UsageError, match="has a report"):
        gr.cluster(PAIRS, k=2).report(tmp_path / "none.html")
