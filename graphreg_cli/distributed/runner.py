"""A job, with the graph and its arrays on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from graphreg_cli.backends import backend_for
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Target
from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.backend import DaskBackend
from graphreg_cli.distributed.checkpoint import Checkpoint
from graphreg_cli.distributed.group import WorkerGroup
from graphreg_cli.distributed.ingest import ingest
from graphreg_cli.distributed.matrix import DistributedMatrix
from graphreg_cli.distributed.session import Session, connected
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.jobs.runner import Outcome, Runner
from graphreg_cli.options.inputs import FILES, Inputs
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import conjugate_gradients

backend_for.register(DistributedMatrix, DaskBackend)


@contextmanager
def on_cluster(
    address: str, folder: str | None, inputs: Inputs, recipe: Recipe
) -> Iterator[Runner]:
    checkpoint = Checkpoint(folder, _settings(inputs, recipe)) if folder else None
    with connected(address) as session:
        yield DaskRunner(session, checkpoint)


class DaskRunner(Runner):
    def __init__(self, session: Session, checkpoint: Checkpoint | None) -> None:
        self._session, self._checkpoint = session, checkpoint

    def load(self, inputs: Inputs, journal: Journal, habits: Habits | None = None) -> Loaded:
        loaded = load(inputs, journal, 0 if habits else 2, partial(ingest, self._session), habits)
        if self._checkpoint:
            self._checkpoint.bind([str(reading.checksum) for reading in loaded.readings])
        return loaded

    def problem(self, dataset: Dataset, target: Target, journal: Journal) -> Problem:
        graphs = dataset.relations
        ids = next(iter(graphs.values())).ids
        given = [ids, *(graph.weights for graph in graphs.values())]
        if len(ids) + sum(graph.entries for graph in graphs.values()) < sizes.SHARED_FROM_ENTRIES:
            ids, *_ = given = [rows.joined() for rows in given]
        group = WorkerGroup(self._session, *(rows.pieces for rows in given))
        stored = DistributedArray(group.given[0], ids.lengths)
        relations = {
            name: replace(graph, ids=stored, weights=DistributedMatrix(rows, ids.lengths))
            for (name, graph), rows in zip(graphs.items(), group.given[1:], strict=True)
        }
        dataset = replace(dataset, relations=relations)
        solver = self._checkpoint.solver() if self._checkpoint else conjugate_gradients
        return replace(super().problem(dataset, target, journal), solver=solver)

    def surviving(self, job: Callable[[], Outcome]) -> Outcome:
        return self._session.surviving(job)

    def as_summary(self) -> dict[str, Any]:
        session, checkpoint = self._session, self._checkpoint
        facts = {
            "scheduler": session.address,
            "workers": len(session.workers),
            "workers_lost": session.workers_lost,
            "checkpoint": checkpoint and {"path": checkpoint.path, "resumed": checkpoint.resumed},
        }
        return {"dask": facts}


def _settings(inputs: Inputs, recipe: Recipe) -> dict[str, Any]:
    """What the solves depend on. Files count by their content, and --max-iter may be raised."""
    chosen = asdict(inputs) | asdict(recipe.parameters) | {"method": recipe.method}
    ignored = (*FILES, "similarity", "max_iter", "min_confidence", "max_error", "flag", "coverage")
    ignored += ("via", "relation_column", "signed")  # Earlier releases did not record them.
    return {name: value for name, value in chosen.items() if name not in ignored}
