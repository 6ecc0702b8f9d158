"""A job, with the graph and its arrays on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from graphreg_cli.distributed.backend import DaskBackend
from graphreg_cli.distributed.checkpoint import Checkpoint
from graphreg_cli.distributed.ingest import PartitionedGraph, ingest
from graphreg_cli.distributed.session import Session, connected
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.jobs.runner import Outcome, Runner
from graphreg_cli.options.inputs import FILES, Inputs
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import conjugate_gradients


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

    def load(self, inputs: Inputs, journal: Journal) -> Loaded:
        loaded = load(inputs, journal, read_shards=partial(ingest, self._session))
        if self._checkpoint:
            self._checkpoint.bind([str(reading.checksum) for reading in loaded.readings])
        return loaded

    def problem(self, loaded: Loaded, journal: Journal) -> Problem:
        graph = loaded.dataset.graph
        assert isinstance(graph, PartitionedGraph)
        solver = self._checkpoint.solver() if self._checkpoint else conjugate_gradients
        return Problem(loaded.dataset, loaded.target, DaskBackend(graph), journal, solver=solver)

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
    ignored += ("via", "relation_column", "signed")  # None changes a run that a cluster accepts.
    return {name: value for name, value in chosen.items() if name not in ignored}
