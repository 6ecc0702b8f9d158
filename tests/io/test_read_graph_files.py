"""GraphML, GEXF, GML, Pajek, Matrix Market and SIF; and graphs that are already in memory."""

import io

import networkx as nx
import numpy as np
import pytest
from reading import read, refusal
from scipy import sparse
from scipy.io import mmwrite

from graphreg_cli.data.build import build_graph
from graphreg_cli.data.convert import from_matrix, from_networkx
from graphreg_cli.errors import InputError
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
    assert "directed" in refusal(tmp_path, mixed).cause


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
        (GML[:-1], None, "not a sound gml"),
    ],
)
def test_bad_graph_files(tmp_path, text, line, cause):
    error = refusal(tmp_path, text)
    assert error.line == line and cause in error.cause


def test_graphs_in_memory():
    graph = nx.karate_club_graph()
    matrix = nx.to_scipy_sparse_array(graph)
    ids = texts(map(str, graph))
    for edges in (from_networkx(graph, ids, "weight", 1), from_matrix(matrix, ids)):
        built = build_graph(edges)
        assert not built.directed and (built.weights != matrix).nnz == 0
    with pytest.raises(InputError, match="both called '1'"):
        from_networkx(nx.Graph([(1, "1")]), texts("11"), None, 1)
