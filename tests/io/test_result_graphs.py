"""The nodes of a result in GraphML or GEXF, read back."""

import pytest

from graphreg_cli.io.readers import result_graphs
from graphreg_cli.io.source import open_file


@pytest.mark.parametrize("form", ["graphml", "gexf"])
@pytest.mark.parametrize("batch", [1, 100])
def test_every_node_with_a_row_is_read_once(graphreg, write, tmp_path, monkeypatch, form, batch):
    edges = write("edges.csv", "account,device\na&b,1\n007,1\nc,2\nlone,3\n")
    seeds, path = write("seeds.csv", "a&b,x\nc,y\n"), tmp_path / f"result.{form}"
    graphreg("classify", edges, "--via", "device", "--labels", seeds, "-o", path)
    monkeypatch.setattr(result_graphs, "_BATCH_NODES", batch)
    with open_file(str(path)) as source:
        table = result_graphs.node_columns(source, form)
    rows = sorted(zip(table["node"].to_pylist(), table["label"].to_pylist(), strict=True))
    assert rows == [("007", "x"), ("a&b", "x"), ("c", "y"), ("lone", "")]
