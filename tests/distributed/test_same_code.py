"""Jobs on a real cluster give one machine's answers, and bring no whole array to the client.

This is the quick check after a change to `auto`, `rank` or a solver. `-k auto` is quicker still.
"""

import numpy as np
import pyarrow as pa
import pytest
from clusters import Cluster
from graphs import classify, edge_text, graph_of, planted_graph, rank

from graphreg_cli.distributed.rows import DistributedRows
from graphreg_cli.distributed.runner import DaskRunner
from graphreg_cli.distributed.session import connected
from graphreg_cli.jobs.runner import Runner
from graphreg_cli.options.declaration import build
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.far import fetched
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.laplacian import Laplacian

NODES = 600


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers(2)
        with connected(cluster.address) as opened:
            yield opened


@pytest.fixture
def answers(session, write, monkeypatch):
    """One machine's table and the cluster's. The graph has a hub, an island and perhaps a tail."""
    # On so small a graph, the time goes with the number of partitions.
    monkeypatch.setattr("graphreg_cli.distributed.ingest.FEWEST_PARTITIONS", 4)
    planted = planted_graph(0, size=NODES)[0].weights.tocoo()

    def both(job, files, keywords, tail=0, may_fetch=False):
        line = np.arange(NODES - 1, NODES + tail)
        sources = np.r_[planted.row, line[:-1], np.zeros(40, int), line[-1] + 1]
        targets = np.r_[planted.col, line[1:], 3 * np.arange(1, 41), line[-1] + 2]
        weights = np.random.default_rng(0).uniform(1, 2, len(sources))
        edges = str(
            write("edges.tsv", edge_text(graph_of(sources, targets, weights, size=line[-1] + 3)))
        )
        named = {role: str(write(f"{role}.csv", text)) for role, text in files.items()}
        inputs = build(Inputs, {"edges": edges, **named, **keywords})
        options = build(job.__annotations__["options"], keywords)

        def table(runner):
            journal = Journal()
            with monkeypatch.context() as patch:
                if not may_fetch:
                    patch.setattr(
                        DistributedRows, "fetch", lambda _: pytest.fail("it fetched every row")
                    )
                result = job(runner.load(inputs, journal), options, journal, runner)
                result.as_summary()
                rows = result.as_table(count=keywords.get("n"))
            return fetched(rows), journal.warnings

        (here, said_here), (there, said_there) = map(table, (Runner(), DaskRunner(session, None)))
        assert said_there == said_here
        return here, there

    return both


def labels(count):
    return "".join(f"n{v},c{v % 3}\n" for v in range(count))


def assert_same(here, there, within):
    assert there.schema == here.schema
    for name in here.column_names:
        if pa.types.is_floating(here[name].type):
            assert there[name].to_numpy() == pytest.approx(here[name].to_numpy(), abs=within)
        else:
            assert there[name].to_pylist() == here[name].to_pylist()


def assert_same_labels(*tables):
    assert_same(*(table.sort_by("node") for table in tables), 1e-3)


@pytest.mark.parametrize(
    ("seeds", "undirected"),
    [(labels(120) + "nowhere,c0\n", False), (labels(3), True)],
    ids=["many seeds", "one seed a class"],
)
def test_auto(answers, seeds, undirected):
    keywords = {"tol": 0.01, "undirected": undirected}
    assert_same_labels(*answers(classify, {"labels": seeds}, keywords, tail=60))


@pytest.mark.parametrize("keywords", [{"method": "smooth2", "alpha": 0.5}, {"method": "poisson"}])
def test_named_methods(answers, keywords):
    assert_same_labels(*answers(classify, {"labels": labels(120) + "n601,c1\n"}, keywords))


@pytest.mark.parametrize(
    ("files", "keywords"),
    [
        ({"labels": labels(3), "priors": "c0,0.5\nc1,0.3\nc2,0.2\n"}, {"tol": 0.01}),
        ({"labels": labels(3) + "n0,c1\n"}, {"method": "smooth2", "multi_label": True}),
    ],
    ids=["priors", "multi-label"],
)
def test_what_compares_all_nodes_is_done_by_the_client(answers, files, keywords):
    assert_same_labels(*answers(classify, files, keywords, may_fetch=True))


def test_poisson_solves_again_at_the_client_if_it_must(answers, monkeypatch):
    monkeypatch.setattr(Laplacian, "_is_accurate", lambda *_: False)
    files = {"labels": labels(120) + "n601,c1\n"}
    assert_same_labels(*answers(classify, files, {"method": "poisson"}, may_fetch=True))


@pytest.mark.parametrize(
    ("negatives", "keywords"),
    [({"negatives": "n1\nn2\n"}, {}), ({}, {"method": "smooth2", "alpha": 0.5, "n": 20})],
)
def test_rank(answers, negatives, keywords):
    files = {"seeds": "".join(f"n{3 * v}\n" for v in range(20)), **negatives}
    here, there = answers(rank, files, keywords)
    assert_same(here.drop("node"), there.drop("node"), 1e-3)
    assert_same_labels(here.drop("rank"), there.drop("rank"))
    rows = [(-row["score"], row["node"]) for row in there.to_pylist()]
    assert rows == sorted(rows)
