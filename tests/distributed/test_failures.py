"""A cluster that falls apart is told from a fault in the job, whatever error Dask raises."""

from itertools import count

import pytest
from clusters import SLOW_TO_CLOSE, Cluster, eventually
from graphs import edge_text, random_graph

from graphreg_cli.distributed.runner import DaskRunner
from graphreg_cli.distributed.session import connected
from graphreg_cli.errors import GraphregError
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal


def test_a_worker_that_is_closing_counts_as_lost_and_a_fault_in_a_step_does_not(
    tmp_path, write, monkeypatch
):
    monkeypatch.setattr("graphreg_cli.runtime.sizes.SHARED_FROM_ENTRIES", 0)
    inputs = Inputs(str(write("edges.tsv", edge_text(random_graph(0, 50, 200)))))
    attempts = count()

    def start_closing(dask_worker):
        dask_worker.loop.add_callback(dask_worker.close)

    with Cluster(tmp_path) as cluster:
        cluster.add_workers(2, "--preload", SLOW_TO_CLOSE)
        with connected(cluster.address) as session:
            runner = DaskRunner(session, None)
            loaded = runner.load(inputs, Journal())

            def job():
                ones = runner.problem(loaded.dataset, loaded.target, Journal()).backend.blank() + 1
                if next(attempts) == 0:
                    session.client.run(start_closing, workers=session.workers[:1])
                    eventually((tmp_path / "half-closed").exists)
                    ones.sum()
                with pytest.raises(ZeroDivisionError):
                    ones.by_pieces(lambda _: 1 / 0)
                return ones.sum()

            assert runner.surviving(job) == loaded.dataset.graph.size
            assert session.workers_lost == 1


def test_a_client_that_has_given_up_on_its_scheduler_says_so(tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.add_workers(1)
        stopped = pytest.raises(GraphregError, match="has stopped answering")
        with stopped, connected(cluster.address) as session:
            session.client.close()  # as Dask does, once it has failed to connect again
            session.submit(len, "")
