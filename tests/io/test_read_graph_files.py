"""GraphML, GEXF, GML, Pajek, Matrix Market and SIF; and graphs that are already in memory."""

import io
import re
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reading import Read, read, refusal
from scipy import sparse
from scipy.io import mmwrite

import graphreg_cli
from graphreg_cli.data.build import build_graph
from graphreg_cli.data.convert import from_matrix
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.graph_elements import held_elements
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

GRAPHML = """<graphml><key id="w" for="edge" attr.name="cost" attr.type="double">
<default>5</default></key><graph edgedefault="directed"><node id="a"/><node id="b"/><node id="c"/>
<edge id="e" source="a" target="b"><data key="w">2</data></edge><edge id="e" source="a" target="b"/>
<edge source="b" target="c" directed="false"/></graph></graphml>"""
GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph><nodes><node id="1" label="a"/>
<node id="2" label="b"/><node id="3" label="c"/></nodes><edges><edge source="1" target="2"
type="directed" weight="7"/><edge source="2" target="3"/></edges></graph></gexf>"""
GML = """Creator "me" graph [ directed 1
node [ id 1 label "Zoë" side "x" ] node [ id 2 label "C#" side "y" ] node [ id 3 label "lone" ]
edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]""".replace(" graph", "\ngraph")
PAJEK = '% note\n*Vertices 4\n1 "a a" 0.1 0.2\n2 b\n*Arcs\n1 2 7 c Red\n*Edges\n2 3\n'
MTX = "%%MatrixMarket matrix coordinate real general\n% note\n"


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek])
def test_what_networkx_writes(tmp_path, kind, write):
    graph = kind()
    graph.add_nodes_from(["lone", "007", "7", "New York"])
    graph.add_weighted_edges_from([("7", "007", 0.1), ("7", "New York", 2.0)])
    packed = io.BytesIO()
    write(graph, packed)
    got = read(tmp_path, packed.getvalue())
    assert got.ids == list(graph) and got.loaded.dataset.graph.directed == graph.is_directed()
    assert got.edges == {(u, v): w for u, v, w in graph.to_directed().edges(data="weight")}
    assert got.codes == []


def test_mixed_directions(tmp_path):
    expected = {("a", "b"): 7, ("b", "c"): 5, ("c", "b"): 5}
    assert read(tmp_path, GRAPHML, weight_column="cost").edges == expected
    expected = {("a", "b"): 7, ("b", "c"): 1, ("c", "b"): 1}
    assert read(tmp_path, GEXF, node_attribute="label").edges == expected
    got = read(tmp_path, PAJEK)
    assert got.edges == {("a a", "b"): 7, ("b", "3"): 1, ("3", "b"): 1} and got.ids[-1] == "4"
    mixed = GML.replace("target 2 ] ]", "target 2 directed 0 ] ]")
    assert set(read(tmp_path, mixed).edges) == {("Zoë", "C#"), ("C#", "Zoë")}


def test_nodes_are_called_what_the_seeds_call_them(tmp_path):
    assert read(tmp_path, GML).ids == ["Zoë", "C#", "lone"]
    assert read(tmp_path, GML, labels="1,x\n2,y\n").ids == ["1", "2", "3"]
    assert read(tmp_path, GEXF).ids == ["1", "2", "3"]
    assert read(tmp_path, GEXF, labels="a,x\nb,y\n").ids == ["a", "b", "c"]


def test_labels_from_a_node_attribute(tmp_path):
    assert read(tmp_path, GML, label_column="side").seeds == [("C#", "y"), ("Zoë", "x")]


def test_xml_follows_its_own_declaration(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + GRAPHML.replace('"a"', '"Zoë"')
    assert read(tmp_path, text.encode("latin-1")).ids[0] == "Zoë"


@pytest.mark.parametrize("body", ["*Arcslist\n1 2 3\n", "*Matrix\n0 1 1\n0 0 0\n0 0 0\n"])
def test_other_pajek_sections(tmp_path, body):
    assert read(tmp_path, "*Vertices 3\n" + body).edges == {("1", "2"): 1, ("1", "3"): 1}


def test_sif(tmp_path):
    got = read(tmp_path, "a pp b c\nlone\n", name="net.sif")
    assert got.edges == {("a", "b"): 1, ("a", "c"): 1} and got.ids[-1] == "lone"
    assert read(tmp_path, "a a\tbinds to\tb\n", format="sif").edges == {("a a", "b"): 1}


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("back", [0.25, 3])
def test_what_scipy_writes(tmp_path, form, back):
    packed = io.BytesIO()
    mmwrite(packed, form([[0, 0.25, 0], [back, 0, 0], [0, 0, 0]]))
    got = read(tmp_path, packed.getvalue())
    assert got.edges == {("1", "2"): 0.25, ("2", "1"): back} and got.ids == ["1", "2", "3"]
    assert got.loaded.dataset.graph.directed == (back == 3)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (MTX + "2 2 2\n1 2 1\n2 1 -1\n", None, "from '2' to '1' is negative"),
        (MTX + "2 2 2\n1 2 1,5\n2 1 1\n", 4, "not a real entry"),
        (MTX + "2 2 1\n1 2.5\n", 4, "not a real entry"),
        (MTX.replace("real", "integer") + "2 2 1\n1 2 1.5\n", 4, "'1 2 1.5' is not"),
        (MTX.replace("real", "pattern") + "2 2 1\n1 2 7\n", 4, "not a pattern entry"),
        (MTX + "2 2 2\n1 2 1\n", None, "do not fit"),
        (MTX + "2 3 1\n1 2 1\n", None, "2 × 3"),
        (MTX + "2 2 1\n1 3 1\n", None, "Line 4"),
        (MTX.replace("real", "complex") + "2 2 1\n1 2 1 1\n", None, "complex"),
        (MTX.replace("coordinate", "array") + "2 2\n0\n1\n1\n", None, "do not fit"),
        ("%%MatrixMarket matrix array real symmetric\n3 3\n0\n1\n2\n", None, "do not fit"),
        (PAJEK + "2 9\n", 9, "not a vertex"),
        (PAJEK + "2\n", 9, "not a vertex"),
        (PAJEK + "2 3 -1\n", None, "from 'b' to '3' is negative"),
        (PAJEK + "2 3 1,5\n", None, "not a finite"),
        (PAJEK + "*Vertices 2\n", 9, "not read here"),
        ("*Vertices 3\n*Matrix\n0 1 1\n1 0 0\n", 5, "cut short"),
        (GEXF.replace('"7"', '"-7"'), None, "negative"),
        (GEXF[:-9], 3, "broken"),
        (GRAPHML.replace("</graph>", "</graph><graph/>"), None, "2 graphs"),
        (GRAPHML.replace("</graph>", "<hyperedge/></graph>"), None, "hyperedges"),
        (GRAPHML.replace(' target="c"', ""), None, "empty id"),
        (GML[:-1], None, "expected ']'"),
        (GML + "]", None, "found ']' at (4,"),
        (GML + GML, None, "more than one graph"),
        (GML.replace('"lone"', "New York City"), None, "found 'City' at (3,"),
        (GML.replace("id 3", "id 2"), None, "is duplicated"),
        (GML.replace("target 2", "target 9"), None, "undefined target"),
        (GML.replace("target 2", "target 2 weight 1 weight 2"), None, "not a finite"),
        (GML.replace("target 2", "target 2 weight 1,5"), None, "not a sound gml"),
    ],
)
def test_bad_graph_files(tmp_path, text, line, cause):
    error = refusal(tmp_path, text)
    assert error.line == line and cause in error.cause


def test_a_banner_with_one_percent_sign(tmp_path):
    assert read(tmp_path, MTX[1:] + "2 2 1\n1 2 3").edges == {("1", "2"): 3}


def test_scipy_calls_some_integers_unsigned(tmp_path):
    text = MTX.replace("real", "unsigned-integer") + "2 2 1\n1 2 3\n"
    assert read(tmp_path, text).edges == {("1", "2"): 3}


def test_graphs_in_memory():
    graph = nx.karate_club_graph()
    matrix = nx.to_scipy_sparse_array(graph)
    ids = texts(map(str, graph))
    held = held_elements(graph)
    for edges in (held.numbered(held.edges, ids, "weight"), from_matrix(matrix, ids)):
        built = build_graph(edges)
        assert not built.directed and (built.weights != matrix).nnz == 0


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
def test_missing_values_in_memory(missing):
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 5), (1, 2, missing), (2, 3, 5)])
    nx.set_node_attributes(graph, {0: "A", 1: missing, 2: missing, 3: "B"}, "side")
    nx.set_node_attributes(graph, {node: 1e5 + node for node in graph}, "account")
    result = graphreg_cli.classify(
        graph, label_column="side", node_attribute="account", method="smooth2"
    )
    assert "1 edges have no weight" in result.summary["hints"][0]
    assert result.to_frame()["node"].tolist() == ["100000", "100001", "100002", "100003"]
    assert result.to_frame()["label"].tolist() == list("AABB")


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml])
@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["A", np.nan, "B"], ["A", "B"]),
        ([1.0, np.nan, 1e16], ["1.0", "10000000000000000"]),
        ([-1.0, np.nan, 2], ["-1.0", "2"]),
        ([0.5, np.nan, "B"], ["0.5", "B"]),
    ],
)
def test_nan_is_missing_and_whole_numbers_keep_their_digits(tmp_path, write, values, names):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"side": value}) for node, value in zip("abc", values, strict=True))
    graph.add_weighted_edges_from([("a", "b", np.nan), ("b", "c", 2.0)])
    packed = io.BytesIO()
    write(graph, packed)
    got = read(tmp_path, packed.getvalue(), label_column="side")
    assert got.seeds == list(zip("ac", names, strict=True))
    assert got.edges["a", "b"] == 1 and got.codes == []


def graphml(keys, body):
    declared = "".join(
        f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
        for owner, name, kind in map(str.split, keys)
    )
    return f'<graphml xmlns:y="y">{declared}<graph edgedefault="directed">{body}</graph></graphml>'


def gexf(body):
    return f'<gexf><graph defaultedgetype="directed">{body}</graph></gexf>'


def gml(first, second):
    nodes = 'node [ id 0 name "a" ] node [ id 1 name "b" ] node [ id 2 name "c" ]'
    edges = f"edge [ source 0 target 1 {first} ] edge [ source 1 target 2 {second} ]"
    return f'Creator "igraph"\nVersion 1\ngraph\n[ directed 1 # note\n{nodes} {edges} ]'


KEYED = '<edge source="a" target="b"><data key="weight">3</data><data key="key">k</data></edge>'
A_TO_B, B_TO_C = '<edge source="a" target="b"/>', '<edge source="b" target="c"/>'


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        (gml("weight 1e-05", "weight 1E+20"), [1e-5, 1e20]),
        (gml("value 9.0", "value .5"), [9, 0.5]),
        (gml("value 9 weight 2", "value 9 Weight 4 weight 3"), [2, 3]),
        (gml('value "friend"', "graphics [ Line [ point [ x 1 ] point [ x 2 ] ] ]"), [1, 1]),
        (graphml(["edge weight double", "edge key string"], KEYED * 2), [6]),
        (graphml(["node weight double"], KEYED), [3]),
        (graphml([], KEYED), [3]),
        (graphml([], f'<node id="group"><graph>{A_TO_B}</graph></node>{B_TO_C}'), [1, 1]),
        (gexf(f'<nodes><node id="g"><edges>{A_TO_B}</edges></node></nodes>{B_TO_C}'), [1, 1]),
        (
            gexf(
                '<attributes class="edge"><attribute id="0" title="weight" type="double">'
                f"<default>9</default></attribute></attributes><edges>{A_TO_B}"
                '<edge source="b" target="c"><attvalues><attvalue for="0" value="2"/></attvalues>'
                "</edge></edges>"
            ),
            [9, 2],
        ),
    ],
)
def test_every_edge_and_weight_is_read(tmp_path, text, weights):
    got = read(tmp_path, text)
    assert got.edges == dict(zip([("a", "b"), ("b", "c")], weights, strict=False))
    assert got.codes == []


@pytest.mark.parametrize(
    ("keys", "data", "name"),
    [
        (["node name double"], "1e+05", "100000"),
        (["node name double"], "9007199254740993", "9007199254740993"),
        (["node name string", "edge name double", "graph name double"], "1.0", "1.0"),
        (["node name x"], "<y:ShapeNode><y:NodeLabel>Zoë</y:NodeLabel></y:ShapeNode>", "Zoë"),
    ],
)
def test_names_from_igraph_cytoscape_and_yed(tmp_path, keys, data, name):
    node = '<node id="{}"><data key="name">{}</data></node>'.format
    body = node("a", data) + node("b", re.sub("^[^<]+$|Zoë", "7", data)) + A_TO_B
    assert read(tmp_path, graphml(keys, body), labels=f"7,y\n{name},x\n").ids == [name, "7"]


def test_the_naming_that_finds_most_seeds_is_used(tmp_path):
    text = GEXF.replace('"a"', '"2"').replace('"b"', '"50"')
    got = read(tmp_path, text, labels="2,x\n50,y\n")
    assert got.ids == ["2", "50", "c"] and got.codes == []


def test_escapes_in_names(tmp_path):
    text = GML.replace("lone", "&quot;&#233;&#xe9;&amp;?a&copy=1")
    assert read(tmp_path, text).ids[-1] == '"éé&?a&copy=1'
    got = read(tmp_path, '*Vertices 2\n1 "&#34;a&#34;"\n2 "b"\n*Arcs\n1 2 NaN\n2 1 1e-05\n')
    assert got.edges == {('"a"', "b"): 1, ("b", '"a"'): 1e-5} and got.codes == []


def test_bare_words_in_gml_stay_as_written(tmp_path):
    text = "graph [ node [ id 12e3 label 007 ] node [ id a-1 label 1st ]\n"
    text += "edge [ source a-1 target 12e3 directed 1 ] ]"
    assert read(tmp_path, text).edges == {("1st", "007"): 1}
    assert read(tmp_path, text, node_attribute="id").ids == ["12e3", "a-1"]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("types", [("friend", "foe"), ("mutual", "one-sided"), ("1", "0")])
def test_an_attribute_called_type_is_not_a_direction(tmp_path, kind, types):
    graph = kind([("a", "b", {"type": types[0]}), ("c", "b", {"type": types[1]})])
    nx.write_gexf(graph, packed := io.BytesIO())
    assert set(read(tmp_path, packed.getvalue()).edges) == set(graph.to_directed().edges)
    parted = read(tmp_path, packed.getvalue(), relation_column="type")
    assert set(parted.loaded.dataset.relations) == set(types)


def test_a_value_that_changes_over_time_is_refused(tmp_path):
    values = '<attvalue for="side" value="x" end="1"/><attvalue for="side" value="y" start="2"/>'
    text = gexf(f'<node id="a"><attvalues>{values}</attvalues></node>{A_TO_B}')
    assert "several values" in refusal(tmp_path, text, label_column="side").cause


def together(folder, *graphs, form="graphml", attribute="name", seeds=None, **options):
    """Files that igraph writes, each of which numbers its own nodes."""
    paths = [str(folder / f"{name}.{form}") for name in ("kin", "work")[: len(graphs)]]
    for path, pairs in zip(paths, graphs, strict=True):
        graph = igraph.Graph.TupleList(pairs, directed=True, vertex_name_attr=attribute)
        graph.write(path, form)
    if seeds:
        (folder / "seeds").write_text("node,label\n" + seeds)
        options["labels"] = str(folder / "seeds")
    return Read(load(Inputs(tuple(paths), **options), journal := Journal(strict=True)), journal)


KIN, WORK = [("ann", "bob")], [("cy", "ann")]


@pytest.mark.parametrize("form", ["graphml", "gml"])
@pytest.mark.parametrize("seeds", [None, "ann,x\nbob,y\n"])
def test_serial_ids_do_not_join_two_files(tmp_path, form, seeds):
    got = together(tmp_path, KIN, [("cy", "dee")], form=form, seeds=seeds)
    assert sorted(got.ids) == ["ann", "bob", "cy", "dee"]


def test_serial_ids_do_not_join_a_file_to_a_table(tmp_path):
    (tmp_path / "table").write_text("node,age\nbob,1.5\nann,2.5\n")
    assert together(tmp_path, KIN, features=str(tmp_path / "table")).ids == ["ann", "bob"]


@pytest.mark.parametrize(
    "options",
    [{"attribute": "user"}, {"attribute": "user", "form": "gml"}, {"seeds": "n0,x\nn1,y\n"}],
)
def test_serial_ids_join_two_files_only_when_that_is_confirmed(tmp_path, options):
    with pytest.raises(InputError, match=r"serial numbers.*--node-attribute"):
        together(tmp_path, KIN, WORK, **options)
    assert len(together(tmp_path, KIN, WORK, node_attribute="id", **options).ids) == 2


def test_numbered_nodes_with_labels_are_shared_if_the_seeds_use_the_numbers(tmp_path):
    paths = tuple(str(tmp_path / f"{name}.gexf") for name in ("kin", "work"))
    for path in paths:
        Path(path).write_text(GEXF)
    with pytest.raises(InputError, match="serial numbers"):
        load(Inputs(paths), Journal(strict=True))
    (tmp_path / "seeds").write_text("node,label\n1,x\n3,y\n")
    got = load(Inputs(paths, labels=str(tmp_path / "seeds")), Journal(strict=True))
    assert got.dataset.graph.ids.to_pylist() == ["1", "2", "3"]
