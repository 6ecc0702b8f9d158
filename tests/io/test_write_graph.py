"""GraphML and GEXF, read back by networkx, by igraph and by graphreg."""

import gzip
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from conftest import SAMPLES
from scipy.sparse import csr_array

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.io.writers import graph_xml, text
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput
from graphreg_cli.runtime.arrays import texts

READERS = {"graphml": nx.read_graphml, "gexf": nx.read_gexf}
IDS = ["007", "NA", 'a&b <"c">', "x\ty\nz", "é😀", "&amp;{id}]]>"]
both_formats = pytest.mark.parametrize("form", READERS)


def relation(ids, edges, directed, **more):
    w = np.zeros((len(ids), len(ids)))
    for u, v, weight in edges:
        w[u, v] = weight
    return Graph(texts(ids), csr_array(w if directed else w + w.T), directed=directed, **more)


def written(path, table, **relations):
    destination = Destination(str(path))
    TableOutput(destination).write(pa.table(table), dataset=Dataset(relations))
    destination.publish()
    return path


@both_formats
@pytest.mark.parametrize("directed", [True, False])
def test_ids_weights_and_results_come_back(tmp_path, monkeypatch, form, directed):
    monkeypatch.setattr(graph_xml, "EDGES_PER_PIECE", 1)
    monkeypatch.setattr(text, "CELLS_PER_PIECE", 10)
    edges = [(0, 1, 0.1 + 0.2), (2, 1, 1e-300), (3, 5, 1.0)]
    table = {"node": IDS[::-1], "label": ["", *IDS[1:]], "confidence": np.arange(6) / 8}
    path = written(tmp_path / f"o.{form}", table, links=relation(IDS, edges, directed))
    graph = READERS[form](path)
    assert [*graph] == IDS and graph.is_directed() == directed and len(graph.edges) == 3
    assert all(graph.edges[IDS[u], IDS[v]]["weight"] == weight for u, v, weight in edges)
    for node, label, confidence in zip(*table.values(), strict=True):
        expected = {"name": node, "label": label, "class": label, "confidence": confidence}
        assert graph.nodes[node] == expected
    if form == "graphml":
        other = igraph.Graph.Read_GraphML(str(path))
        assert other.vs["label"] == table["label"][::-1] and other.is_directed() == directed
        assert other.vs["name"] == IDS
        assert sorted(other.es["weight"]) == sorted(weight for *_, weight in edges)


@both_formats
def test_relations_and_other_kinds_of_node_stay_apart(tmp_path, form):
    ids, kinds = ["device:1", "ip:1", "1", "device:1", "2"], {"device": 1, "ip": 1}
    path = written(
        tmp_path / f"o.{form}",
        {"node": ["2", "device:1"], "rank": [1, None]},
        paid=relation(ids, [(2, 3, 5)], True, kinds=kinds),
        knows=relation(ids, [(2, 3, 2)], False, kinds=kinds),
        uses=relation(ids, [(0, 3, 1)], False, kinds=kinds),
    )
    graph = READERS[form](path)
    found = [(node, data["kind"], data.get("rank")) for node, data in graph.nodes(data=True)]
    assert found == [
        *[("_device:1", "device", None), ("_ip:1", "ip", None)],
        *[("1", "node", None), ("device:1", "node", None), ("2", "node", 1)],
    ]
    assert Counter((u, v, e["relation"], e["weight"]) for u, v, e in graph.edges(data=True)) == {
        ("1", "device:1", "paid", 5): 1,
        ("1", "device:1", "knows", 2): 1,
        ("device:1", "1", "knows", 2): 1,
        ("_device:1", "device:1", "uses", 1): 1,
        ("device:1", "_device:1", "uses", 1): 1,
    }


@both_formats
def test_the_file_holds_the_result_and_gives_it_again(graphreg, tmp_path, form):
    job = "--labels", SAMPLES / "seeds.csv", "--method", "directed", "--strict"
    graphreg("classify", SAMPLES / "edges.tsv", *job, "-o", f"o.{form}.gz")
    again = graphreg("classify", f"o.{form}.gz", *job)
    graph = READERS[form](gzip.open(tmp_path / f"o.{form}.gz"))  # noqa: SIM115
    assert len(graph) == 1636 and len(graph.edges) == 8159
    for node, row in again.rows.items():
        data = graph.nodes[node]
        assert (data["label"], data["status"]) == (row["label"], row["status"])
        assert data["confidence"] == float(row["confidence"])


@pytest.mark.parametrize(
    ("job", "name", "values"),
    [
        ("rank --seeds - -n 1", "rank", [None, 1, None, None]),
        ("cluster -k 2", "cluster", ["0", "0", "1", "1"]),
        ("graph", "label", [None] * 4),
    ],
)
def test_other_commands_write_the_graph_too(graphreg, write, job, name, values):
    edges = write("e.csv", "a,b,9\nb,c,0.1\nc,d,9\n")
    run = graphreg(*job.split(), edges, "--output-format", "graphml", stdin="a\n")
    graph = nx.parse_graphml(run.stdout)
    assert [value for _, value in graph.nodes(data=name)] == values and len(graph.edges) == 3


@both_formats
@pytest.mark.parametrize("job", ["classify --labels s.csv", "rank --seeds k.txt", "cluster -k 2"])
def test_several_files_and_via_from_the_command(graphreg, write, tmp_path, form, job):
    write("paid.csv", "payer,payee\n1,2\n2,3\n4,5\n5,6\n")
    write("logins.csv", "account_id,device_id\n1,4\n3,4\n4,1\n6,1\n")
    write("s.csv", "node,label\n1,bad\n4,good\n"), write("k.txt", "1\n")
    given = *job.split(), "paid.csv", "logins.csv", "--via", "device_id", "--strict"
    rows = graphreg(*given).rows
    graphreg(*given, "-o", path := tmp_path / f"o.{form}")
    graph, column = READERS[form](path), [*rows["1"]][1]
    kinds = dict.fromkeys("123456", "node") | {
        "device_id:1": "device_id",
        "device_id:4": "device_id",
    }
    assert dict(graph.nodes(data="kind")) == kinds
    assert {n: str(graph.nodes[n].get(column, "")) for n in rows} == {
        n: row[column] for n, row in rows.items()
    }
    edges = Counter(relation for *_, relation in graph.edges(data="relation"))
    assert edges == {"paid": 4, "logins": 8} and graph.has_edge("device_id:4", "3")
    if form == "graphml":
        other = igraph.Graph.Read_GraphML(str(path))
        assert dict(zip(other.vs["name"], other.vs["kind"], strict=True)) == kinds
        assert Counter(other.es["relation"]) == edges


def test_what_cannot_be_written_is_refused_and_the_last_output_stays(graphreg, write):
    job = "classify", write("e.csv", "a,b\nc,d\x1b\n"), "--labels", write("s.csv", "a,x\nc,y\n")
    last = write("o.gexf", "last night's")
    assert "'d\\x1b' has a control character" in graphreg(*job, "-o", last, status=2).stderr
    on_cluster = graphreg(*job, "-o", last, "--scheduler", "local", status=2)
    assert "in one process" in on_cluster.stderr and last.read_text() == "last night's"
