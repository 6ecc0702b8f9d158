"""The command on real worker processes, against the same command in one process."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import jsonschema
import numpy as np
import psutil
import pyarrow as pa
import pytest
from clusters import SLOW_TO_CLOSE, Cluster, eventually
from conftest import ROOT, SAMPLES, clean_environment, rows_of
from pyarrow import dataset, parquet

SCHEMA = json.loads((ROOT / "graphreg_cli/io/writers/summary.schema.json").read_text())
NODES = 900
ODD_IDS = ["007", "7", "NA", "New York", 'a "b", c', "é"]
SHARED = {"graphreg_cli.runtime.sizes:SHARED_FROM_ENTRIES": 0}
"""Otherwise the client would solve so small a graph alone."""
SHARING = """
from graphreg_cli.cli.main import main
from graphreg_cli.runtime import sizes
sizes.SHARED_FROM_ENTRIES = 0
main()
"""
FEW_PARTITIONS = SHARED | {"graphreg_cli.distributed.ingest:FEWEST_PARTITIONS": 4}
"""For the jobs with many steps. On so small a graph, the time goes with this number."""
OTHER_CLIENTS = """
import pathlib
from distributed import Security, rpc
from graphreg_cli.distributed.session import connected

async def greet(address, security):
    credentials = security.get_connection_args("client")
    async with rpc(address, timeout=1, connection_args=credentials) as server:
        await server.identity()

with connected("local") as session:
    client = session.client
    for address in client.scheduler.address, *session.workers:
        plain = address.replace("tls://", "tcp://"), Security()
        for attempt in (address, client.security), (address, Security.temporary()), plain:
            try:
                client.sync(greet, *attempt)
                print("admitted")
            except OSError:
                print("refused")
    files = [file for file in pathlib.Path().rglob("*") if file.is_file()]
    print("keys:", sum(b"PRIVATE KEY" in file.read_bytes() for file in files))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.add_workers(2)
        yield started


@pytest.fixture
def job(tmp_path):
    """Shards with repeats across them, loops, zero weights, an island and a seed on no edge."""
    rng = np.random.default_rng(0)
    names = np.array([*ODD_IDS, *(f"n{v}" for v in range(len(ODD_IDS), NODES))])
    sources = rng.integers(NODES, size=6000)
    targets = (sources + rng.integers(-90, 91, size=6000)) % NODES
    table = pa.table(
        {
            "source": [*names[sources], "island"],
            "target": [*names[targets], "isle"],
            "weight": [*rng.integers(0, 9, size=6000) / 4, 1.0],
        }
    )
    (tmp_path / "shards").mkdir()
    for n in range(4):
        parquet.write_table(table[1600 * n : 1600 * (n + 1)], tmp_path / f"shards/{n}.parquet")
    seeds = "".join(f"n{v},c{v // 300}\n" for v in range(10, NODES, 45))
    (tmp_path / "seeds.csv").write_text(f"node,label\n{seeds}alone,c0\n")
    return "classify", "shards", "--labels", "seeds.csv"


def assert_same(rows, expected):
    assert rows.keys() == expected.keys()
    for column in ("label", "status"):
        assert [rows[v][column] for v in expected] == [row[column] for row in expected.values()]
    columns = [name for name in next(iter(expected.values())) if name.startswith("score_")]
    got, wanted = (
        np.array([[float(table[v][c]) for c in columns] for v in expected])
        for table in (rows, expected)
    )
    np.testing.assert_allclose(got, wanted, atol=1e-5 * np.abs(wanted).max())


def summary(path):
    document = json.loads(path.read_text())
    jsonschema.validate(document, SCHEMA)
    return document


@contextmanager
def in_mid_solve(folder, *arguments, output="out.csv"):
    command = [sys.executable, "-c", SHARING, *arguments, "--checkpoint", "saved", "-o", output]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, env=clean_environment(), **options) as client:
        try:
            eventually(lambda: client.poll() is not None or any(folder.glob("saved/solve-*")))
            assert client.poll() is None, client.stderr.read()
            yield client
        finally:
            client.kill()


@pytest.mark.parametrize(
    "options",
    [
        "--method directed --gamma 0.8 --reverse",
        "--method smooth2 --undirected --duplicates max",
        "--method poisson",
    ],
)
def test_the_answer_is_the_local_one(graphreg, tmp_path, cluster, job, options):
    job = *job, *options.split()
    local = graphreg(*job, "--summary", "local.json")
    graphreg(*job, "--scheduler", cluster.address, "-o", "parts/", constants=SHARED)
    assert_same(rows_of((tmp_path / "parts/part-00000.csv").read_text()), local.rows)
    there, here = summary(tmp_path / "parts.summary.json"), summary(tmp_path / "local.json")
    for section in ("inputs", "graph", "counts", "warnings"):
        assert there[section] == here[section]
    assert there["graph"]["duplicates"] and there["counts"]["by_status"]["unreachable"] == 2
    assert (there["solver"]["backend"], there["dask"]["workers"]) == ("dask", 2)


def test_a_small_graph_is_solved_by_the_client(graphreg, tmp_path, cluster, job, write):
    write("table.csv", "id,x\n" + "".join(f"n{v},{v // 200}.5\n" for v in range(10, NODES + 9)))
    job = *job, "--features", "table.csv", "--tol", "0.01"
    there = graphreg(*job, "--scheduler", cluster.address, "--summary", "s.json")
    assert_same(there.rows, graphreg(*job).rows)
    assert summary(tmp_path / "s.json")["solver"]["backend"] == "scipy"


def test_one_large_file_is_shared_out_and_its_errors_keep_their_line(graphreg, write, cluster):
    rows = [f"{'x' * 500}{v % 997}\t{'x' * 500}{v * v % 991}\r\n" for v in range(10_000)]
    write("seeds.csv", f"{'x' * 500}1,a\n{'x' * 500}2,b\n")
    job = "classify", "edges.tsv", "--labels", "seeds.csv", "--method", "smooth2"
    write("edges.tsv", "from\tto\r\n" + "".join(rows))
    assert_same(graphreg(*job, "--scheduler", cluster.address).rows, graphreg(*job).rows)
    write("edges.tsv", "from\tto\r\n" + "".join(rows) + "lonely\r\n")
    failed = graphreg(*job, "--scheduler", cluster.address, status=3)
    assert "error: edges.tsv, line 10002: the target" in failed.stderr


def test_a_strange_header_or_a_matrix_is_not_read_as_edges(graphreg, write, cluster):
    write("seeds.csv", "e1,a\ne3,b\n")
    job = "classify", "edges.csv", "--labels", "seeds.csv", "--method", "smooth2"
    write("edges.csv", "boss,worker\n" + "".join(f"e{v},e{v + 1}\n" for v in range(7)))
    assert_same(graphreg(*job, "--scheduler", cluster.address).rows, graphreg(*job).rows)
    write("edges.csv", ",e1,e2,e3\ne1,0,1,0\ne2,1,0,1\ne3,0,1,0\n")
    assert "cannot read a matrix" in graphreg(*job, "--scheduler", cluster.address, status=3).stderr


def test_a_killed_worker_costs_only_time(graphreg, tmp_path, cluster, job):
    job = *job, "--tol", "0.001", "--unweighted"
    with in_mid_solve(tmp_path, *job, "--scheduler", cluster.address, output="out/") as client:
        cluster.workers[0].kill()
        assert client.wait(400) == 0, client.stderr.read()
    cluster.add_workers(1)
    there, local = summary(tmp_path / "out.summary.json"), graphreg(*job, "--summary", "s.json")
    assert (there["dask"]["workers"], there["dask"]["workers_lost"]) == (1, 1)
    assert there["warnings"] == summary(tmp_path / "s.json")["warnings"]
    rows = rows_of((tmp_path / "out/part-00000.csv").read_text())
    assert {node: row["label"] for node, row in rows.items()} == local.labels


def test_predict_survives_a_killed_worker(graphreg, tmp_path, cluster, job):
    local = graphreg(*job, "--save-model", "model")
    with in_mid_solve(
        tmp_path, "predict", "model", "shards", "--scheduler", cluster.address
    ) as client:
        cluster.workers[-1].kill()
        assert client.wait(400) == 0, client.stderr.read()
    cluster.add_workers(1)
    assert summary(tmp_path / "out.summary.json")["dask"]["workers_lost"] == 1
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert {node: row["label"] for node, row in rows.items()} == local.labels


def test_numbers_are_fitted_there_as_here(graphreg, tmp_path, cluster):
    given = SAMPLES / "houses/edges.csv", "--features", SAMPLES / "houses/features.csv"
    job = "regress", *given, "--labels", SAMPLES / "houses/seeds.csv", "--tol", "0.01"
    there = graphreg(
        *job, "--scheduler", cluster.address, "--save-model", "model", constants=FEW_PARTITIONS
    )
    here = graphreg(*job).rows
    for rows in there.rows, graphreg("predict", "model", *given).rows:
        for column in ("value", "low", "high"):
            found, expected = ([float(x[v][column] or 0) for v in here] for x in (rows, here))
            assert found == pytest.approx(expected, rel=1e-4)


def test_a_ranking_is_the_local_one(graphreg, tmp_path, cluster, job, write):
    write("known.txt", "n10\nn55\nn100\nalone\n")
    job = "rank", "shards", "--seeds", "known.txt", "--unweighted"
    graphreg(*job, "--scheduler", cluster.address, "-o", "parts/", constants=FEW_PARTITIONS)
    there, here = rows_of((tmp_path / "parts/part-00000.csv").read_text()), graphreg(*job).rows
    assert list(there)[:50] == list(here)[:50]
    for column in ("rank", "status"):
        assert [row[column] for row in there.values()] == [row[column] for row in here.values()]
    assert summary(tmp_path / "parts.summary.json")["solver"]["backend"] == "dask"


def test_a_killed_client_resumes_and_only_the_same_job_may(graphreg, tmp_path, cluster, job):
    job = *job, "--method", "smooth2"
    remote = *job, "--scheduler", cluster.address
    with in_mid_solve(tmp_path, *remote) as client:
        client.kill()
    assert not (tmp_path / "out.csv").exists()
    remote = *remote, "--checkpoint", "saved", "--summary", "s.json"
    assert_same(graphreg(*remote).rows, graphreg(*job).rows)
    assert summary(tmp_path / "s.json")["dask"]["checkpoint"]["resumed"]

    assert "alpha null, not 0.5" in graphreg(*remote, "--alpha", "0.5", status=3).stderr
    (tmp_path / "shards/3.parquet").unlink()
    assert "other inputs" in graphreg(*remote, status=3).stderr


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_local_cluster_keeps_to_loopback_and_ends_with_the_client(tmp_path, job, ending):
    with in_mid_solve(tmp_path, *job, "--method", "poisson", "--scheduler", "local") as client:
        family = [psutil.Process(client.pid), *psutil.Process(client.pid).children(recursive=True)]
        sockets = [found for process in family for found in process.net_connections()]
        assert len(family) >= 3 and {found.laddr.ip for found in sockets} == {"127.0.0.1"}
        if ending == signal.SIGINT:
            os.killpg(client.pid, ending)  # as a terminal does
            assert client.wait(60) == 130
        else:
            client.kill()
        # The pipe stays open for as long as any of them lives.
        errors = client.communicate(timeout=60)[1].splitlines()
    said = ["graphreg: error: interrupted"] if ending == signal.SIGINT else []
    assert [line for line in errors if "warning: seeds.csv" not in line] == said


def test_a_local_cluster_admits_only_its_own_client(tmp_path):
    """In a process of its own, since starting a cluster changes the environment."""
    (scratch := tmp_path / "scratch").mkdir()
    environment = clean_environment() | {"TMPDIR": str(scratch), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", OTHER_CLIENTS]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["admitted", "refused", "refused"] * 3 + ["keys:", "0"]
    assert not any(b"PRIVATE KEY" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def refusal(graphreg, job, address, **options):
    run = graphreg(*job, "--method", "directed", "--scheduler", address, status=1, **options)
    [line] = run.stderr.splitlines()
    return line


def test_a_scheduler_that_never_answers_is_given_up(graphreg, job):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        brief = {"graphreg_cli.distributed.session:START_SECONDS": 1}
        said = refusal(graphreg, job, address, constants=brief)
        assert f"cannot reach a Dask scheduler at {address}" in said


def test_missing_and_outdated_workers_are_named(graphreg, tmp_path, job):
    with Cluster(tmp_path) as cluster:
        assert "has no workers" in refusal(graphreg, job, cluster.address)
        cluster.add_workers(
            1, "--preload", "import graphreg_cli; graphreg_cli.__version__ = '0.1.0'"
        )
        assert "has graphreg 0.1.0 (build" in refusal(graphreg, job, cluster.address)
        cluster.workers[0].kill()
        cluster.add_workers(
            1, "--preload", "import graphreg_cli.distributed as d; d.BUILD = ImportError()"
        )
        assert "has an older graphreg, or none;" in refusal(graphreg, job, cluster.address)


def test_a_scheduler_that_dies_ends_the_run(tmp_path, job):
    with Cluster(tmp_path) as cluster:
        cluster.add_workers(1, "--preload", SLOW_TO_CLOSE)
        job = *job, "--method", "poisson", "--scheduler", cluster.address
        with in_mid_solve(tmp_path, *job) as client:
            cluster.scheduler.kill()
            assert "has stopped answering" in client.communicate(timeout=200)[1]
    assert summary(tmp_path / "out.summary.json")["error"]["exit_status"] == client.returncode == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scheduler local -o out.graphml", "graphml needs all the edges in one process"),
        ("--scheduler local --edge-column weight", "an event log (--time-column or"),
        ("--scheduler local --reasons 2", "--reasons needs all the edges in one process"),
        (
            "--scheduler local --method smooth1",
            "choose --method auto, directed, smooth2 or poisson",
        ),
        ("--scheduler local --method smooth2 --report page.html", "--report needs"),
        ("--scheduler local --features -", "workers cannot read a pipe"),
        ("--checkpoint saved", "--checkpoint needs --scheduler"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused(graphreg, job, options, message):
    assert message in graphreg(*job, *options.split(), status=2).stderr


def test_a_table_alone_is_refused(graphreg, job):
    alone = "classify", "--features", "seeds.csv", *job[2:], "--scheduler", "local"
    assert "a table alone does not run on a cluster" in graphreg(*alone, status=2).stderr


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_workers_read_the_keys_of_partitions(graphreg, cluster, tmp_path, write, form):
    edges = pa.table({"source": ["007", "7", "a b"], "target": ["7", "a b", "end"]})
    keys = {"partitioning": ["source"], "partitioning_flavor": "hive"}
    dataset.write_dataset(edges, tmp_path / "edges", format=form, **keys)
    write("seeds-0", "007,x\n")
    write("seeds-1", "end,y\n")
    job = "classify", "edges", "--labels", "seeds-*", "--method", "smooth2", "--strict"
    run = graphreg(*job, "--scheduler", cluster.address)
    assert run.labels == {"007": "x", "7": "x", "a b": "y", "end": "y"}
