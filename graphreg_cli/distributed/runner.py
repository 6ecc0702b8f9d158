"""A job, with the graph and its arrays on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from math import prod
from typing import Any, cast

from graphreg_cli.backends import backend_for
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Target
from graphreg_cli.distributed.arrays import DistributedArray
from graphreg_cli.distributed.attributes import DistributedAttributes
from graphreg_cli.distributed.backend import DaskBackend
from graphreg_cli.distributed.checkpoint import Checkpoint
from graphreg_cli.distributed.group import WorkerGroup
from graphreg_cli.distributed.ingest import ingest
from graphreg_cli.distributed.matrix import DistributedMatrix
from graphreg_cli.distributed.session import Session, connected
from graphreg_cli.distributed.table import read_table
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.jobs.runner import Outcome, Runner
from graphreg_cli.options.inputs import FILES, Inputs
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.far import fetched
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
        loaded = load(
            inputs, journal, 0 if habits else 2, habits, partial(ingest, self._session), read_table
        )
        if self._checkpoint:
            self._checkpoint.bind([str(reading.checksum) for reading in loaded.readings])
        return loaded

    def problem(self, dataset: Dataset, target: Target, journal: Journal) -> Problem:
        dataset = _fetched(dataset) if _is_small(dataset, target) else _stored(dataset)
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


def _is_small(dataset: Dataset, target: Target) -> bool:
    graphs, table = dataset.relations.values(), dataset.attributes
    nodes = next(iter(graphs)).size
    width = len(target.seeds.names) + sum(prod(c.shape) for c in (table.types if table else ()))
    entries = sum(graph.entries for graph in graphs)
    return max(nodes + entries, nodes * width / 10) < sizes.SHARED_FROM_ENTRIES


def _fetched(dataset: Dataset) -> Dataset:
    ids = fetched(next(iter(dataset.relations.values())).ids)
    relations = {
        name: replace(graph, ids=ids, weights=fetched(graph.weights))
        for name, graph in dataset.relations.items()
    }
    return replace(dataset, relations=relations, attributes=fetched(dataset.attributes))


def _stored(dataset: Dataset) -> Dataset:
    """With its rows in the stores of a new group of workers."""
    graphs, table = dataset.relations, cast(DistributedAttributes | None, dataset.attributes)
    ids = next(iter(graphs.values())).ids
    pieces = [ids.pieces, *(graph.weights.pieces for graph in graphs.values())]
    given = iter(WorkerGroup(ids.session, *pieces, *(table.for_stores(ids) if table else ())).given)
    stored = DistributedArray(next(given), ids.lengths)
    relations = {
        name: replace(graph, ids=stored, weights=DistributedMatrix(next(given), ids.lengths))
        for name, graph in graphs.items()
    }
    return replace(
        dataset, relations=relations, attributes=cast(Any, table and table.stored(*given))
    )


def _settings(inputs: Inputs, recipe: Recipe) -> dict[str, Any]:
    """What the solves depend on. Files count by their content, and --max-iter may be raised."""
    chosen = asdict(inputs) | asdict(recipe.parameters) | {"method": recipe.method}
    ignored = (*FILES, "similarity", "max_iter", "min_confidence", "max_error", "flag", "coverage")
    ignored += ("via", "relation_column", "signed")  # Earlier releases did not record them.
    return {name: value for name, value in chosen.items() if name not in ignored}
