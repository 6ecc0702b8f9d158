"""Jobs on a real cluster give one machine's answers, and bring no whole array to the client.

This is the quick check after a change to `auto`, `rank` or a solver. `-k auto` is quicker still.
"""

import numpy as np
import pyarrow as pa
import pytest
from clusters import Cluster
from graphs import classify, edge_text, graph_of, planted_graph, rank

from graphreg_cli.auto.choosing import choose_graph
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.views import features, own
from graphreg_cli.distributed.attributes import DistributedAttributes
from graphreg_cli.distributed.rows import DistributedRows
from graphreg_cli.distributed.runner import DaskRunner
from graphreg_cli.distributed.session import connected
from graphreg_cli.errors import InputError
from graphreg_cli.jobs.runner import Runner
from graphreg_cli.model.fitted import fit
from graphreg_cli.options.declaration import build
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.parameters import Parameters, Recipe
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


@pytest.fixture(autouse=True)
def shared(monkeypatch):
    """On so small a graph, the time goes with the number of partitions."""
    monkeypatch.setattr("graphreg_cli.distributed.ingest.FEWEST_PARTITIONS", 2)
    monkeypatch.setattr("graphreg_cli.runtime.sizes.SHARED_FROM_ENTRIES", 0)


def forbid_fetching(patch):
    patch.setattr(DistributedRows, "fetch", lambda _: pytest.fail("it fetched every row"))
    patch.setattr(DistributedAttributes, "fetch", lambda _: pytest.fail("it fetched the table"))


@pytest.fixture
def answers(session, write, monkeypatch):
    """One machine's table and the cluster's. The graph has a hub, an island and perhaps a tail."""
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
                    forbid_fetching(patch)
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


def table_text(**more):
    """Mixed kinds, a stray cell, a far code, nodes without a row, and rows without a node."""
    rng, nodes = np.random.default_rng(0), range(40, NODES + 50)
    columns = {
        "id": [f"n{v}" for v in nodes],
        "size": ["big", -1e9, *(round(v % 3 + rng.normal(), 2) for v in nodes[2:])],
        "town": [f"t{v % 45}" for v in nodes],
        "note": [" ".join(rng.choice(["red", "late", "fine", "slow"][v % 3 :], 6)) for v in nodes],
    } | {name: [*map(cell, nodes)] for name, cell in more.items()}
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)]
    )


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
    ("files", "keywords"),
    [
        (
            {
                "nodes": "id\nnowhere\n",
                "features": table_text(
                    y=lambda v: f"c{v % 3}" * (v < 160), seen=lambda v: "x" * (v < 160)
                ),
            },
            {"label_column": "y"},
        ),
        ({"labels": labels(3)}, {"undirected": True}),
    ],
    ids=["many seeds in a table that marks them", "one seed a class"],
)
def test_auto(answers, files, keywords):
    assert_same_labels(*answers(classify, files, keywords | {"tol": 0.01}, tail=60))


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


def test_features_are_the_same_numbers(session, bank, write, monkeypatch):
    """Trees and principal components can turn the least difference into another answer."""
    monkeypatch.setattr("graphreg_cli.encoding.components.MOST_ROWS", 300)
    inputs = build(Inputs, bank | {"features": str(write("table.csv", table_text()))})

    def found(runner):
        loaded = runner.load(inputs, Journal())
        graph = PreparedGraph(runner.problem(loaded.dataset, loaded.target, Journal()), 0.01, 1)
        return fetched(features(graph, own))[np.argsort(fetched(graph.hashes))]

    np.testing.assert_allclose(*map(found, (Runner(), DaskRunner(session, None))), atol=1e-6)


RING = "".join(f"n{v},n{(v + 1) % 30}\n" for v in range(30))
SLIPS = {
    "letter case": ({"edges": RING.replace(",n", ",N")}, {}, "only in letter case"),
    "no weights": ({}, {"signed": "size"}, "edges.csv: --signed is for weights"),
    "no seed": ({"labels": "x,a\ny,b\n"}, {}, "no labelled node is in the graph"),
    "times": ({"edges": RING.replace("\n", ",2024-01-05\n")}, {}, "holds times"),
    "gaps": ({"edges": f"{RING}n1,\n{RING}n2,\n"}, {}, "were skipped (2 of them)"),
    "twice": ({"features": "id,x\nn1,1\nn2,2\nn1,3\n"}, {}, "features.csv, line 4: the id"),
    "allowed": ({"features": "id,x\nn1,1\nn2,2\nTotal,3\n"}, {}, "looks like a total"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_what_is_said_of_the_files(session, write, tmp_path, monkeypatch, slip):
    files, keywords, expected = SLIPS[slip]
    monkeypatch.chdir(tmp_path)
    files = {"edges": RING, "labels": "n1,a\nn2,b\n"} | files
    inputs = build(
        Inputs, {role: write(f"{role}.csv", text).name for role, text in files.items()} | keywords
    )

    def said(runner):
        try:
            loaded = runner.load(inputs, journal := Journal(allowed=("doubtful-row",)))
        except InputError as error:
            return str(error).partition(" as the graph does")[0]  # Its examples come in any order.
        return str((journal.notices, loaded.sections({})))

    here, there = map(said, (Runner(), DaskRunner(session, None)))
    assert there == here and expected in there


@pytest.fixture
def bank(write):
    """Uneven weights, foes as negative weights, two kinds of link, devices, a hub and a table."""
    rng = np.random.default_rng(0)
    tails = rng.integers(NODES, size=5000)
    is_foe = np.arange(len(tails)) % 5 == 0
    is_noise = rng.random(len(tails)) < 0.3
    heads = (tails + 3 * rng.integers(99, size=len(tails)) + is_foe + is_noise) % NODES
    weights = rng.lognormal(0, 1.5, len(tails)) * np.where(is_foe, -1, 1)
    rows = [f"n{u},n{v},{w:.4g},k{u % 2}\n" for u, v, w in zip(tails, heads, weights, strict=True)]
    devices = [rng.choice([v % 90, v % 60, "unknown", ""]) for v in range(NODES)]
    logins = [f"n{v},{device}\n" for v, device in enumerate(devices)]
    table = [f"n{v},{v % 3 + rng.normal():.2f},t{v % 7}\n" for v in range(5, NODES + 9)]
    return {
        "edges": (
            str(write("paid.csv", "source,target,weight,way\n" + "".join(rows))),
            str(write("logins.csv", "account,device\n" + "".join(logins))),
        ),
        "features": str(write("table.csv", "id,size,town\n" + "".join(table))),
        "labels": str(write("labels.csv", labels(180))),
        "via": ("device",),
        "relation_column": ("way",),
        "signed": "relation",
    }


def test_relations_and_weights_are_weighed_as_on_one_machine(session, bank, monkeypatch):
    def found(runner):
        loaded = runner.load(build(Inputs, bank), journal := Journal())
        with monkeypatch.context() as patch:
            forbid_fetching(patch)
            problem = runner.problem(loaded.dataset, loaded.target, journal)
            choice = choose_graph(problem, 0, passes=2)
        weights = [relation.as_summary() for relation in choice.relations]
        return weights, choice.ignored_hubs, loaded.sections({}), journal.warnings

    here, there = map(found, (Runner(), DaskRunner(session, None)))
    assert there == here
    assert len(here[0]) == 5 and here[1] == ("device:unknown",)
    assert {"ignored", "damped"} & {relation["weights"] for relation in here[0]}


@pytest.mark.parametrize("kind", ["classes", "numbers"])
def test_a_model_is_applied_by_the_workers(session, bank, write, monkeypatch, kind):
    del bank["relation_column"]
    if kind == "numbers":
        known = "".join(f"n{v},{v % 3 + v / 500}\n" for v in range(180))
        bank |= {"labels": str(write("numbers.csv", known)), "label_kind": kind}
    inputs = build(Inputs, bank)
    loaded = Runner().load(inputs, Journal())
    model = fit(loaded.dataset, loaded.target, Recipe("auto", Parameters(tol=0.01)))

    def table(runner):
        dataset = runner.load(inputs, Journal()).dataset
        with monkeypatch.context() as patch:
            forbid_fetching(patch)
            rows = model.predict(dataset, posed=runner.problem).as_table()
        return fetched(rows)

    assert_same_labels(*map(table, (Runner(), DaskRunner(session, None))))
