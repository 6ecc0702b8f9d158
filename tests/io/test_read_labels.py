"""Labels, lists of nodes and class shares."""

import pytest
from reading import read, refusal

from graphreg_cli.data.spelling import near_matches
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.priors import read_priors
from graphreg_cli.io.readers.table_options import side_table
from graphreg_cli.io.tables.opening import load_table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal


def load_priors(path, names, inputs):
    options = side_table(inputs, "priors", ("label", "share"))
    return read_priors(load_table(path, {}, options, Journal()), names), None


EDGES = "ann\tbob\nbob\t007\n007\tann\n"


@pytest.mark.parametrize(
    "labels",
    [
        "ann,-1\nbob,NA\n",
        "node,label\nann,-1\nbob,NA\n007,\nann,-1\n",
        "Class;Note;ID\r\n-1;;ann\r\nNA;x;bob\r\n",
        "Seeds\n\nperson\tlabel\nann\t-1\nbob\tNA\n007\n",
        ",node,label\n0,ann,-1\n1,bob,NA\n",
        ",label\nann,-1\nbob,NA\n",
        "# seeds\nann  -1\nbob  NA\n",
        "node,label,confidence,status\nann,-1,1,seed\nbob,NA,1,seed\n007,,0,tie\n",
    ],
)
def test_every_spelling_of_two_seeds(tmp_path, labels):
    got = read(tmp_path, EDGES, labels=labels)
    assert (got.seeds, got.codes) == ([("ann", "-1"), ("bob", "NA")], [])


def test_text_above_numbers_is_a_header_unless_it_looks_like_a_seed(tmp_path):
    edges = "root,1\n1,2\n"
    got = read(tmp_path, edges, labels="paper,field\n1,y\n2,z\n")
    assert (len(got.seeds), got.codes) == (2, [])
    assert len(read(tmp_path, edges, labels="root,y\n1,y\n2,z\n").seeds) == 3
    assert len(read(tmp_path, edges, labels="root,x\n1,y\n2,z\n").seeds) == 3


def test_an_unfamiliar_header_is_doubted(tmp_path):
    labels = "person,party\nann,x\nbob,y\n"
    assert "--labels-header" in read(tmp_path, EDGES, labels=labels).said
    for settled in ({"labels_header": True}, {"label_column": "party"}):
        got = read(tmp_path, EDGES, labels=labels, **settled)
        assert (got.seeds, got.codes) == ([("ann", "x"), ("bob", "y")], [])


def test_options_for_the_edges_do_not_break_the_labels(tmp_path):
    for labels in ("ann,x\nbob,y\n", "ann:x\nbob:y\n"):
        got = read(tmp_path, "p:q\nann:bob\n", labels=labels, delimiter=":", header=True)
        assert got.seeds == [("ann", "x"), ("bob", "y")]
    mixed = {"encoding": "utf-16", "labels_encoding": "utf-8"}
    assert len(read(tmp_path, EDGES.encode("utf-16"), labels="ann,x\nbob,y\n", **mixed).seeds) == 2


def test_two_classes_for_a_node(tmp_path):
    labels = "node,label\nann,x\nbob,y\n\nann,y\n"
    error = refusal(tmp_path, EDGES, labels=labels)
    assert error.line == 5 and "line 2" in error.cause and "--multi-label" in error.remedy
    got = read(tmp_path, EDGES, labels=labels, multi_label=True)
    assert got.seeds == [("ann", "x"), ("ann", "y"), ("bob", "y")]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("ann,x\nbob,x\n", "every seed"),
        ("node,label\nann,\n", "no node has a label"),
        ("node,label\nAnn,x\n7,y\n", "did you mean '007'"),
        ("ann,x\n,y\n", "missing"),
    ],
)
def test_unusable_labels(tmp_path, labels, cause):
    error = refusal(tmp_path, EDGES, labels=labels)
    assert cause in error.cause and error.path.endswith("labels.txt")


def test_a_missing_seed_is_reported_and_gets_a_node(tmp_path):
    got = read(tmp_path, EDGES, labels="ann,x\nBob,y\n")
    assert got.codes == ["missing-seeds"] and "did you mean 'bob'" in got.said
    assert got.ids[-1] == "Bob" and got.seeds == [("Bob", "y"), ("ann", "x")]


def test_near_matches_in_a_large_graph():
    ids = texts([*(f"page/{n}.html" for n in range(5000)), "Valparaiso", "12"])
    assert near_matches("PAGE/4321.html", ids, 1) == ["page/4321.html"]
    assert near_matches("Valparaisso", ids, 1) == ["Valparaiso"]
    assert near_matches("12.0", ids, 1) == ["12"]
    assert near_matches("13", ids, 1) == []


@pytest.mark.parametrize("names", [("Spam", "spam"), ("a b", "a\u00a0b"), ("e\u0301", "\u00e9")])
def test_classes_that_look_alike_are_kept_apart(tmp_path, names):
    got = read(tmp_path, EDGES, labels="ann,{}\nbob,{}\n".format(*names))
    assert got.codes == ["class-case"] and got.loaded.target.seeds.names == names


@pytest.mark.parametrize("ids", [("a b", "a\u00a0b"), ("e\u0301", "\u00e9")])
def test_ids_that_look_alike_are_kept_apart(tmp_path, ids):
    got = read(tmp_path, "{},x\n{},x\n".format(*ids))
    assert got.codes == ["lookalike-ids"] and len(got.ids) == 3
    assert read(tmp_path, f"{ids[0]},x\n").codes == read(tmp_path, f"{ids[1]},x\n").codes == []


@pytest.mark.parametrize("nodes", ["New York\nbob\nNew York\n", "size,id\n1,bob\n2,New York\n"])
def test_more_nodes(tmp_path, nodes):
    assert read(tmp_path, EDGES, nodes=nodes).ids == ["ann", "bob", "007", "New York"]


@pytest.mark.parametrize(
    "table",
    [
        "class,share\ny,0.75\nx,0.25\n",
        "x\t10\ny\t30\n",
        "Percent;Label\n25,0 %;x\n75,0 %;y\n",
        "class,part\nx,25%\ny,75%\n",
    ],
)
def test_priors(write, table):
    shares, _ = load_priors(str(write("priors", table)), ["x", "y"], Inputs("edges"))
    assert shares == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("x,1\n", "'y' has no share"),
        ("x,1\ny,1\nz,1\n", "line 3: the class 'z' has no seed"),
        ("x,1\ny,1\nx,2\n", "line 3: the class 'x' is listed twice"),
        ("x,1\ny,-1\n", "line 2"),
    ],
)
def test_bad_priors(write, table, fault):
    with pytest.raises(InputError, match=fault):
        load_priors(str(write("priors", table)), ["x", "y"], Inputs("edges"))
