"""Shards in, parts out, and checkpoints: all that needs no cluster."""

import gzip
import hashlib
import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.distributed import checkpoint
from graphreg_cli.errors import InputError
from graphreg_cli.io import source
from graphreg_cli.io.readers import spans
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.load import load
from graphreg_cli.io.writers import parts
from graphreg_cli.io.writers.atomic import Outputs
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

HEADER = "source;target;weight\n"
EDGES = {("007", "7"): 2.0, ("7", "NA"): 1.234, ("NA", "007"): 3.0}


def edges_of(name):
    graph = load(Inputs(str(name)), Journal()).dataset.graph
    ids, w = graph.ids.to_pylist(), graph.weights.tocoo()
    return {(ids[u], ids[v]): x for u, v, x in zip(w.row, w.col, w.data, strict=True)}


@pytest.mark.parametrize("top", ["", HEADER, "\ufeff" + HEADER, "Made on Friday\n\n" + HEADER])
@pytest.mark.parametrize("name", ["", "part-*"])
def test_shards_read_as_one_file(tmp_path, write, top, name):
    write("_SUCCESS", "not edges")
    write("part-0", "")
    write("part-1", HEADER)
    write("part-2", HEADER + "007;7;1,5\nNA;007;3\n")
    write("part-3.gz", gzip.compress(f"{top}7;NA;1,234\n007;7;0,5".encode()))
    assert edges_of(tmp_path / name) == EDGES


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (HEADER + "a;b;1\nb;c;-1\n", "line 3 of .*2.csv: the weight -1 is negative"),
        ("target;source;weight\na;b;1\n", "2.csv, line 1: the header is"),
        ("a\tb\t1\n", "line 1 of .*2.csv: the target"),
    ],
)
def test_an_error_names_its_shard(tmp_path, write, second, message):
    write("1.csv", HEADER + "a;b;1\n")
    write("2.csv", second)
    with pytest.raises(InputError, match=message):
        edges_of(tmp_path)


def test_a_pattern_that_matches_nothing_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no edges were found"):
        edges_of(tmp_path / "*.csv")


def test_parquet_columns_go_by_name(tmp_path):
    parquet.write_table(pa.table({"source": [1], "target": [2]}), tmp_path / "1.parquet")
    parquet.write_table(pa.table({"target": [3], "source": [2]}), tmp_path / "2.parquet")
    assert edges_of(tmp_path) == {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize("name", ["edges.csv", "edges.csv.gz", "edges.parquet"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_spans_hold_every_row_once(tmp_path, monkeypatch, name, mark):
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    monkeypatch.setattr(spans, "PARQUET_ROWS", 7)
    ids, path = [f"two\nlines {v}" for v in range(60)], tmp_path / name
    text = (f"{mark}source,target\n" + "".join(f'"{v}",hub\n' for v in ids)).encode()
    path.write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    if name.endswith("parquet"):
        parquet.write_table(pa.table({"source": ids, "target": ids}), path, row_group_size=25)
    options = ColumnOptions(Inputs(str(path)))
    reader = EdgeTable(*options.inputs.relations, options, Clock(options.inputs))
    plan, found = spans.plan_shards(reader, Clues(), Journal()), []
    with source.open_file(str(path)) as shard:
        pieces = [*spans.cut(plan.parts, shard)]
    for span in pieces:
        for links in spans.read_span(plan, span, Journal())[0].values():
            found += links.edges.sources.to_pylist()
    assert len(pieces) > 5 and found == ids


def test_parts_replace_only_parts_and_only_when_all_are_written(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "ROWS_PER_PART", 2)
    folder = tmp_path / "out"

    def write(nodes, publish=True):
        with Outputs({"-o": parts.Folder(f"{folder}/", [])}, []) as outputs:
            parts.PartsOutput(outputs["-o"]).write(pa.table({"node": list(nodes)}))
            if publish:
                outputs.publish()
        return {path.name: path.read_text() for path in folder.iterdir()}

    first = write("abc")
    assert first == {"part-00000.csv": "node\na\nb\n", "part-00001.csv": "node\nc\n"}
    assert write("vwxyz", publish=False) == first
    (folder / "notes").write_text("mine")
    assert write("z") == {"part-00000.csv": "node\nz\n", "notes": "mine"}


def test_the_summary_lists_the_parts(graphreg, tmp_path, write):
    (tmp_path / "in").mkdir()
    write("in/part-00000.csv", "a,b\nb,c\nc,d\n")
    write("in/seeds.csv", "a,x\nd,y\n")
    job = "classify", "in", "--labels", "in/seeds.csv", "--method", "smooth2"
    graphreg(*job, "-o", "out/")
    content = (tmp_path / "out/part-00000.csv").read_bytes()
    assert content.decode() == graphreg(*job).stdout
    output = json.loads((tmp_path / "out.summary.json").read_text())["output"]
    checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
    assert output["parts"] == [{"path": "part-00000.csv", "rows": 4, "checksum": checksum}]
    assert "holds the input" in graphreg(*job, "-o", "in/", status=2).stderr


def test_a_checkpoint_keeps_the_work_of_a_solve_that_died(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 0)
    diagonal, b = np.linspace(1, 10, 200)[:, None], np.ones((200, 1))

    def solve(folder, products):
        budget = iter(range(products))

        def system(x, out=None):
            if next(budget, None) is None:
                raise KeyboardInterrupt
            return diagonal * x

        saved = checkpoint.Checkpoint(str(tmp_path / folder), {})
        saved.bind([])
        return saved.solver()(NumpyArithmetic(), system, b, 1e-10, 1000)

    afresh = solve("other", 1000).convergence.iterations
    with pytest.raises(KeyboardInterrupt):
        solve("saved", 20)
    resumed = solve("saved", 1000)
    assert resumed.convergence.iterations <= afresh - 17
    np.testing.assert_allclose(resumed.x, b / diagonal, rtol=1e-8)

    monkeypatch.setattr(checkpoint, "FORMAT_VERSION", 2)
    with pytest.raises(InputError, match="format_version 1, not 2"):
        solve("saved", 1000)
