"""What a graph holds, and how well its seeds cover it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphreg_cli.data.dataset import local
from graphreg_cli.data.target import Seeds
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.options.jobs import InspectOptions
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.quality import classes_by_node


@dataclass(frozen=True)
class Spread:
    min: float
    median: float
    max: float

    @classmethod
    def of(cls, values: Floats | Ints) -> Self:
        # The lower median is one of the values, so it cannot overflow.
        return cls(*np.quantile(values, [0, 0.5, 1], method="lower").tolist())


@dataclass(frozen=True)
class Components:
    count: int
    largest: int


@dataclass(frozen=True)
class SeedFacts:
    seeds: int
    by_class: dict[str, int]
    coverage: float
    linked_pairs: int
    agreement: float | None


@dataclass(frozen=True)
class GraphFacts:
    weights: Spread | None
    degrees: dict[str, Spread]
    isolated: int
    components: Components
    reciprocity: float | None
    labels: SeedFacts | None


def inspect(loaded: Loaded, options: InspectOptions, journal: Journal) -> GraphFacts:
    graph, seeds = local(loaded.dataset.graph), loaded.target.seeds
    with journal.stage("inspect"):
        w = graph.weights
        links = csr_array((np.ones(w.nnz, bool), w.indices, w.indptr), shape=w.shape)
        leaving, entering = np.diff(w.indptr), np.bincount(w.indices, minlength=graph.size)
        degrees = {"out": leaving, "in": entering} if graph.directed else {"both": leaving}
        count, component = connected_components(w, connection="weak")
        return GraphFacts(
            Spread.of(w.data) if w.nnz else None,
            {kind: Spread.of(values) for kind, values in degrees.items()},
            int(np.sum(leaving + entering == 0)),
            Components(int(count), int(np.bincount(component).max())),
            links.multiply(links.T).nnz / w.nnz if graph.directed and w.nnz else None,
            _seed_facts(links, graph.directed, seeds, component) if seeds else None,
        )


def _seed_facts(links: csr_array, directed: bool, seeds: Seeds, component: Ints) -> SeedFacts:
    nodes, classes = classes_by_node(seeds)
    sources, targets = links[nodes][:, nodes].nonzero()
    agreeing = np.count_nonzero(classes[sources].multiply(classes[targets]).sum(axis=1))
    return SeedFacts(
        len(nodes),
        dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
        float(np.isin(component, component[nodes]).mean()),
        len(sources) if directed else len(sources) // 2,
        agreeing / len(sources) if len(sources) else None,
    )
