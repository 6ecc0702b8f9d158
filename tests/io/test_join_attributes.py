"""Where a table of attributes has its header and ids, and its join to a graph."""

import warnings

import numpy as np
import pandas as pd
import pytest
from attribute_tables import COLUMNS, IDS, SEEDS, SIZE, Read, as_array, as_csv, one_column

import graphreg_cli as gr
from graphreg_cli.errors import InputError


@pytest.mark.parametrize("first", ["note", "region", "since"])
def test_what_describes_a_row_is_not_its_id(tmp_path, first):
    columns = {first: COLUMNS[first], "colour": ["red", "blue"] * 15, "team": [*"ab", ""] * 10}
    got = Read(tmp_path, as_csv(columns), edges=None, label_column="team")
    assert got.ids == [*map(str, range(SIZE))] and [*got.values] == [first, "colour"]


def test_phrases_are_ids_if_the_labels_use_them(tmp_path):
    titles = [f"On the theory of part {row}" for row in range(SIZE)]
    seeds = as_csv({"node": titles[:2], "label": [*"ab"]})
    table = as_csv({"title": titles, "x": [0.5, 2, 7] * 10})
    assert Read(tmp_path, table, edges=None, labels=seeds).ids == titles
    assert Read(tmp_path, table, edges=None).kinds["title"] == "text"


def test_the_labels_heading_names_the_ids(tmp_path):
    table, seeds = "x,account\n0.5,2\n1.5,0\n2.5,1\n", "account,label\n0,a\n1,b\n"
    assert Read(tmp_path, table, edges=None, labels=seeds).ids == [*"201"]


def test_a_header_is_found_above_words_alone(tmp_path):
    table = as_csv({"account": IDS, "colour": ["red", "blue"] * 15})
    got = Read(tmp_path, table)
    assert (got.ids, got.kinds, got.codes) == (IDS, {"colour": "category"}, [])
    assert Read(tmp_path, "n0,green\n" + table.split("\n", 2)[2]).ids == IDS
    bare, edges = "ann,green\nbob,red\ncy,red\ndee,blue\n", "from,to\nann,bob\ncy,dee\n"
    assert Read(tmp_path, bare, edges).ids == ["ann", "bob", "cy", "dee"]
    assert len(Read(tmp_path, bare, edges, features_header=False).ids) == 4
    alone = Read(tmp_path, as_csv({"body": COLUMNS["note"]}), edges=None)
    assert alone.values["body"].to_pylist() == COLUMNS["note"]


def test_a_note_below_the_table_is_doubted(tmp_path):
    assert Read(tmp_path, as_csv(COLUMNS) + "Source: our books\n").codes == ["doubtful-row"]


def test_a_column_called_class_is_a_feature_unless_it_holds_the_answers(tmp_path):
    got = one_column(tmp_path, ["First", "Third"], "class", labels=SEEDS)
    assert (got.kinds["class"], got.codes) == ("category", [])
    got = one_column(tmp_path, ["p", "q"], "class", labels=SEEDS)
    assert (got.kinds["class"], got.codes) == ("labels", [])
    assert one_column(tmp_path, [*"pq"], "class", labels=SEEDS, category_column="class").codes == []


def test_either_side_may_have_nodes_that_the_other_lacks(tmp_path):
    table = "id,x,team\nc,1,p\nz,2,q\na,3,\n"
    got = Read(tmp_path, table, edges="a,b\nb,c\nc,d\n", label_column="team")
    graph, seeds = got.loaded.dataset.graph, got.loaded.target.seeds
    assert (graph.ids.to_pylist(), got.ids, got.codes) == ([*"abcdz"], [*"cza"], [])
    assert (got.reading.nodes_without_row, got.reading.rows_without_edge) == (2, 1)
    assert graph.ids.take(seeds.nodes).to_pylist() == [*"cz"]


NUMBERED = "from,to\n1,2\n2,3\n3,7\n"


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("id,x\n001,1\n007,2\n", "the table has '001' and the graph '1'"),
        ("id,x\na,1\nb,2\n", "no row's id is a node"),
        ("id,x\n1,1\n1,2\n", "also on line 2"),
        ("x,y\n0.5,1\n1.5,1\n2.5,9\n", "name the --id-column"),
        (",x\n0,0.5\n1,1.5\n2,2.5\n3,1.5\n", "name the --id-column"),
        (as_array(np.eye(8)), "give --ids"),
    ],
    ids=["zeros", "disjoint", "repeat", "no ids", "row numbers", "array"],
)
def test_a_join_that_cannot_be_trusted_is_refused(tmp_path, features, message):
    with pytest.raises(InputError, match=f"features.*{message}"):
        Read(tmp_path, features, NUMBERED)


@pytest.mark.parametrize(
    ("features", "options", "ids", "codes"),
    [
        ("account,x\n7,1\n1,2\n3,5\n", {}, "7 1 3", []),
        (",account,x\n0,7,1\n1,1,2\n2,3,5\n", {}, "7 1 3", []),
        (",x\n3,0.5\n1,1.5\n7,2.5\n", {}, "3 1 7", []),
        (",x\n" + "".join(f"{n},{n}.5\n" for n in range(8)), {}, "0 1 2 3 4 5 6 7", []),
        ("id,x\n1,1\n2,2\n007,5\n", {}, "1 2 007", ["lookalike-ids"]),
        ("id,x,y\n0,7,0\n1,1,0\n2,2,1\n3,3,1\n", {}, "0 1 2 3", []),
        ("x,account\n0.5,1\n1.5,2\n2.5,7\n", {}, "1 2 7", ["doubtful-column"]),
        (as_array(np.eye(4)), {"id_column": "none"}, "0 1 2 3", []),
    ],
    ids=["first", "after an index", "index", "whole index", "zeros", "rival", "later", "array"],
)
def test_the_graph_shows_which_column_holds_the_ids(tmp_path, features, options, ids, codes):
    got = Read(tmp_path, features, NUMBERED, **options)
    assert (got.ids, got.codes) == (ids.split(), codes)


def test_python_objects_come_back_from_both_sides():
    edges = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 4]})
    table = pd.DataFrame({"colour": ["red", "red", "blue", "blue"]}, index=[1, 2, 4, 9])
    with warnings.catch_warnings(action="ignore"):
        result = gr.classify(edges, {1: "a", 4: "b"}, features=table)
    assert result.to_frame()["node"].tolist() == [1, 2, 3, 4, 9]
