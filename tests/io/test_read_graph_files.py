"""GraphML, GEXF, GML, Pajek, Matrix Market and SIF; and graphs that are already in memory."""

import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reading import read, refusal
from scipy import sparse
from scipy.io import mmwrite

import graphreg_cli
from graphreg_cli.data.build import build_graph
from graphreg_cli.data.convert import from_matrix
from graphreg_cli.errors import GraphregWarning
from graphreg_cli.io.readers.graph_elements import held_elements
from graphreg_cli.runtime.arrays import texts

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
        (MTX + "2 2 2\n1 2 1\n2 1 -1\n", 5, "negative"),
        (MTX + "2 2 1\n1 2 1,5\n", 4, "not a real entry"),
        (MTX + "2 2 2\n1 2 1\n", 3, "do not fit"),
        (MTX + "2 3 1\n1 2 1\n", 3, "2 × 3"),
        (MTX + "2 2 1\n1 3 1\n", None, "Line 4"),
        (MTX.replace("real", "complex") + "2 2 1\n1 2 1 1\n", 1, "header"),
        (PAJEK + "2 9\n", 9, "not a vertex"),
        (PAJEK + "2 3 -1\n", 9, "negative"),
        (GEXF.replace('"7"', '"-7"'), None, "negative"),
        (GEXF[:-9], 3, "broken"),
        (GRAPHML.replace("</graph>", "</graph><graph/>"), None, "2 graphs"),
        (GRAPHML.replace("</graph>", "<hyperedge/></graph>"), None, "hyperedges"),
        (GML[:-1], 4, "not a sound gml"),
        (GML + "]", 4, "not a sound gml"),
        (GML.replace('"lone"', "New York City"), 3, "'York City ]' is out of place"),
        (GML.replace("id 3", "id 2"), None, "no id of its own"),
        (GML.replace("target 2", "target 9"), None, "no node's id"),
        (GML.replace("target 2", "target 2 weight 1 weight 2"), None, "not a finite"),
        (MTX.replace("coordinate", "array") + "2 2\n0\n1\n1\n", 3, "do not fit"),
        ("%%MatrixMarket matrix array real symmetric\n3 3\n0\n1\n2\n", 2, "do not fit"),
        ("*Vertices 3\n*Matrix\n0 1 1\n1 0 0\n", 4, "2 of 3 rows"),
    ],
)
def test_bad_graph_files(tmp_path, text, line, cause):
    error = refusal(tmp_path, text)
    assert error.line == line and cause in error.cause


def test_scipy_calls_some_integers_unsigned(tmp_path):
    text = MTX.replace("real", "unsigned-integer") + "2 2 1\n1 2 3\n"
    assert read(tmp_path, text).edges == {("1", "2"): 3}


def test_graphs_in_memory():
    graph = nx.karate_club_graph()
    matrix = nx.to_scipy_sparse_array(graph)
    ids = texts(map(str, graph))
    for edges in (held_elements(graph).numbered(ids, "weight"), from_matrix(matrix, ids)):
        built = build_graph(edges)
        assert not built.directed and (built.weights != matrix).nnz == 0


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
def test_missing_values_in_memory(missing):
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 5), (1, 2, missing), (2, 3, 5)])
    nx.set_node_attributes(graph, {0: "A", 1: missing, 2: missing, 3: "B"}, "side")
    nx.set_node_attributes(graph, {node: 1e5 + node for node in graph}, "account")
    with pytest.warns(GraphregWarning, match="1 edges have no weight"):
        result = graphreg_cli.classify(
            graph, label_column="side", node_attribute="account", method="smooth2"
        )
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
    assert got.edges["a", "b"] == 1 and got.codes == ["doubtful-weights"]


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
    assert got.edges == {('"a"', "b"): 1, ("b", '"a"'): 1e-5} and got.codes == ["doubtful-weights"]
