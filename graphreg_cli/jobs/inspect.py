"""What a graph holds, and how well its seeds cover it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphreg_cli.data.dataset import local
from graphreg_cli.data.graph import Graph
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

    @property
    def chance(self) -> float:
        """The agreement of two seeds drawn at random."""
        labels = sum(self.by_class.values())
        return sum(n * (n - 1) for n in self.by_class.values()) / max(1, labels * (labels - 1))


@dataclass(frozen=True)
class RelationFacts:
    name: str
    edges: int
    directed: bool
    nodes: int
    """Those that it links, of the kind that gets a row."""
    kinds: dict[str, int]
    """Likewise, of each other kind."""
    weights: Spread | None
    linked_pairs: int
    """Of seeds, directly or through one node of another kind."""
    agreement: float | None


@dataclass(frozen=True)
class GraphFacts:
    weights: Spread | None
    degrees: dict[str, Spread]
    isolated: int
    components: Components
    reciprocity: float | None
    labels: SeedFacts | None
    relations: list[RelationFacts]


def inspect(loaded: Loaded, options: InspectOptions, journal: Journal) -> GraphFacts:
    dataset, seeds = loaded.dataset, loaded.target.seeds
    with journal.stage("inspect"):
        graph = local(dataset.graph)
        w, via, links = graph.weights, graph.via, _links(graph)
        leaving, entering = (degrees[via:] for degrees in _degrees(w))
        degrees = {"out": leaving, "in": entering} if graph.directed else {"both": leaving}
        component = connected_components(w, connection="weak")[1]
        sizes, direct = graph.group_sizes(component), links[via:, via:] if via else links
        return GraphFacts(
            _weights(w),
            {kind: Spread.of(values) for kind, values in degrees.items()},
            int(np.sum(leaving + entering == 0)),
            Components(int(np.count_nonzero(sizes)), int(sizes.max())),
            direct.multiply(direct.T).nnz / direct.nnz if graph.directed and direct.nnz else None,
            _seed_facts(graph, seeds, component) if seeds else None,
            [_relation_facts(name, local(r), seeds) for name, r in dataset.relations.items()],
        )


def _links(graph: Graph) -> csr_array:
    w = graph.weights
    return csr_array((np.ones(w.nnz, bool), w.indices, w.indptr), shape=w.shape)


def _degrees(w: csr_array) -> tuple[Ints, Ints]:
    return np.diff(w.indptr), np.bincount(w.indices, minlength=w.shape[0])


def _weights(w: csr_array) -> Spread | None:
    return Spread.of(w.data) if w.nnz else None


def _relation_facts(name: str, graph: Graph, seeds: Seeds) -> RelationFacts:
    linked = np.add(*_degrees(graph.weights)) > 0
    *others, own = map(
        np.count_nonzero, np.split(linked, np.cumsum([*graph.kinds.values()], dtype=int))
    )
    kinds = {kind: int(count) for kind, count in zip(graph.kinds, others, strict=True) if count}
    weights, agreement = _weights(graph.weights), _agreement(graph, seeds) if seeds else (0, None)
    return RelationFacts(name, graph.edges, graph.directed, int(own), kinds, weights, *agreement)


def _seed_facts(graph: Graph, seeds: Seeds, component: Ints) -> SeedFacts:
    return SeedFacts(
        seeds.node_count,
        dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
        float(np.isin(component[graph.via :], component[seeds.nodes]).mean()),
        *_agreement(graph, seeds),
    )


def _agreement(graph: Graph, seeds: Seeds) -> tuple[int, float | None]:
    """How many links join two seeds, and the share of those that have a class in common."""
    nodes, classes = classes_by_node(seeds)
    rows = _links(graph)[nodes]
    sources, targets = rows[:, nodes].nonzero()
    alike = np.count_nonzero(classes[sources].multiply(classes[targets]).sum(axis=1))
    times = 1 if graph.directed else 2
    pairs, agreeing = len(sources) // times, alike / times
    # A busy device joins too many pairs to list, so they are counted. Two seeds agree by the
    # chance that a class drawn from one is the class drawn from the other.
    through, shares = rows[:, : graph.via].T.astype(int), classes / classes.sum(axis=1)[:, None]
    pairs += (np.square(through.sum(axis=1)).sum() - through.nnz) // 2
    agreeing += ((through @ shares).power(2).sum() - (through @ shares.power(2)).sum()) / 2
    return int(pairs), float(agreeing / pairs) if pairs else None
