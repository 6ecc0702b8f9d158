"""Feature tables and arrays. Each must give the graph that its numbers give from memory."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import read, refusal
from scipy import sparse

from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

POINTS = np.array([[0.5, 1], [2.25, -1], [4, 1], [0.5, 7]])


def assert_holds_the_points(got, ids):
    graph, _ = similarity_graph(texts(ids), POINTS, Similarity(), Journal())
    assert got.ids == list(ids)
    np.testing.assert_allclose(
        got.loaded.dataset.graph.weights.toarray(), graph.weights.toarray(), 1e-6
    )


def saved(save, *arrays, **options):
    packed = io.BytesIO()
    save(packed, *arrays, **options)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("table", "ids"),
    [
        ("id,x,y\na,0.5,1\nb,2.25,-1\nc,4,1\nd,0.5,7\n", "abcd"),
        ("x;Name;y;\r\n0,5;a;1;\r\n2,25;b;-1;\r\n4;c;1;\r\n0,5;d;7;\r\n", "abcd"),
        ("My points\n\nx,y,who\n.5,1,a\n2.25,\u22121,b\n4,1,c\n0.5,7,d\n", "abcd"),
        ("a 0.5 1\nb 2.25 -1\nc 4 1\nd 0.5 7\n", "abcd"),
        ("x,y\n0.5,1\n2.25,-1\n4,1\n0.5,7\n", "0123"),
        ("0.5,1\n2.25,-1\n4,1\n0.5,7\n", "0123"),
        ("1,0.5,1\n2,2.25,-1\n3,4,1\n4,0.5,7\n", "1234"),
        (",0,1\n5,0.5,1\n6,2.25,-1\n7,4,1\n8,0.5,7\n", "5678"),
        (",id,x,y\n0,a,0.5,1\n1,b,2.25,-1\n2,c,4,1\n3,d,0.5,7\n", "abcd"),
        ("x,patient_id,y\n0.5,9,1\n2.25,3,-1\n4,5,1\n0.5,1,7\n", "9351"),
    ],
)
def test_every_spelling_of_a_table(tmp_path, table, ids):
    got = read(tmp_path, features=table)
    assert_holds_the_points(got, ids)
    assert got.codes == []


def test_labels_in_the_table(tmp_path):
    table = "key,x,note,y,label\na,0.5,hm,1,u\nb,2.25,,-1,\nc,4,,1,\nd,0.5,,7,v\n"
    got = read(tmp_path, features=table, label_column="label", ignore_column=("note",))
    assert_holds_the_points(got, "abcd")
    assert (got.seeds, got.codes) == ([("a", "u"), ("d", "v")], [])


def test_a_column_of_labels_never_becomes_a_feature(tmp_path):
    got = read(tmp_path, features="x,y,class\n0.5,1,0\n2.25,-1,0\n4,1,1\n0.5,7,1\n")
    assert_holds_the_points(got, "0123")
    assert "'class' was not used" in got.journal.hints[0]


def test_a_last_row_that_is_cut_short_is_doubted_unless_others_are_short_too(tmp_path):
    whole = "id,x,y\na,1,5\nb,2,\nc,4,6\nd,3,7\n"
    assert read(tmp_path, features=whole[:-3]).codes == ["doubtful-row"]
    assert read(tmp_path, features=whole[:-2]).codes == []
    assert read(tmp_path, features=whole[:-3].replace("2,\n", "2\n")).codes == []


def test_a_row_of_totals_is_doubted(tmp_path):
    assert read(tmp_path, features="id,x\na,1\nb,2\nTotal,3\n").codes == ["doubtful-row"]


def test_whole_numbers_in_the_first_column_are_ids(tmp_path):
    table = "9,0.5,1\n3,2.25,-1\n5,4,1\n1,0.5,7\n"
    assert_holds_the_points(read(tmp_path, features=table), "9351")
    assert read(tmp_path, features=table, id_column="none").loaded.readings[0].features == 3


def test_a_repeated_id_is_named_with_both_its_lines(tmp_path):
    error = refusal(tmp_path, features="id,x,y\na,0,0\n\na,1,1\nc,2,2\n")
    assert error.line == 4 and "line 2" in error.cause


@pytest.mark.parametrize(
    "content",
    [
        saved(np.save, POINTS),
        saved(np.save, np.asfortranarray(POINTS.astype(">f4"))),
        saved(np.savez_compressed, POINTS),
        saved(sparse.save_npz, sparse.csc_array(POINTS)),
        saved(lambda file: pq.write_table(pa.table({"x": POINTS[:, 0], "y": [1, -1, 1, 7]}), file)),
    ],
    ids=["npy", "big-endian", "npz", "sparse", "parquet"],
)
def test_binary_forms(tmp_path, content):
    assert_holds_the_points(read(tmp_path, features=content), "0123")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(np.save, np.array([[print]] * 2)), "pickled"),
        (saved(np.savez, np.array([[print]] * 2)), "pickled"),
        (saved(np.save, POINTS)[:-8], "more than the file holds"),
        (saved(np.save, np.where(POINTS == 7, np.nan, POINTS)), "row 3, column 1"),
        (saved(np.save, np.zeros((2, 2, 2))), "shape"),
        (
            saved(np.savez, format="csr", shape=[2, 2], data=[1.0], indices=[9], indptr=[0, 1, 1]),
            "sound",
        ),
    ],
    ids=["pickle", "pickle in npz", "cut short", "nan", "cube", "wild index"],
)
def test_bad_arrays(tmp_path, content, cause):
    assert cause in refusal(tmp_path, features=content).cause
