"""The Dask back end keeps the whole protocol, so any method could run on it."""

from clusters import Cluster
from graphs import edge_text, planted_graph

from graphreg_cli.distributed.runner import on_cluster
from graphreg_cli.io.readers.load import load
from graphreg_cli.jobs.classify import classify
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ClassifyOptions
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.runtime.journal import Journal

ROUGH = Parameters(tol=1e-4)


def test_auto_gives_the_labels_of_one_machine(write, tmp_path):
    graph, truth = planted_graph(0, size=200)
    seeds = "".join(f"n{v},{truth[v]}\n" for v in range(3))
    inputs = Inputs(str(write("edges.tsv", edge_text(graph))), str(write("seeds.csv", seeds)))
    with Cluster(tmp_path) as cluster:
        cluster.add_workers(1)
        with on_cluster(cluster.address, None, inputs, Recipe()) as runner:
            loaded = runner.load(inputs, Journal())
            there = classify(loaded, ClassifyOptions(parameters=ROUGH), Journal(), runner)
    here = classify(load(inputs, Journal()), ClassifyOptions(parameters=ROUGH), Journal())
    tables = (
        result.as_table(False).sort_by("node")["label"].to_pylist() for result in (here, there)
    )
    assert next(tables) == next(tables)
