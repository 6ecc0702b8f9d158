"""Which graph to spread the labels over, among those that a dataset allows."""

from dataclasses import dataclass, replace
from typing import Any

from graphreg_cli.data.dataset import Dataset, summed
from graphreg_cli.data.graph import Graph
from graphreg_cli.fitting.relation_weights import RelationWeight
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class GraphChoice:
    """The default is the plain sum of the relations."""

    relations: tuple[RelationWeight, ...] = ()
    rescaled: bool = False
    """Whether a table of numbers is linked by its scaled columns."""
    ignored_hubs: tuple[str, ...] = ()
    """The ids of nodes of other kinds whose edges are left out."""

    def dataset(self, whole: Dataset) -> Dataset:
        return _without_hubs(whole, self.ignored_hubs) if self.ignored_hubs else whole

    def fixed_on(self, dataset: Dataset) -> "GraphChoice":
        """With each relation's units as they are in this dataset."""
        each = (replace(r, units=r.units_of(dataset.relations[r.name])) for r in self.relations)
        return replace(self, relations=(*each,))

    def graph(self, dataset: Dataset) -> Graph:
        if self.rescaled:
            return _rescaled_graph(dataset)
        if [r.edge_weighting for r in self.relations] in ([], ["given"]):
            return dataset.graph
        directed = dataset.graph.directed
        graphs = {r: dataset.relations[r.name] for r in self.relations if r.strength}
        # Among directed edges an undirected one is two of them, so each takes half its weight.
        parts = [r.apply(g, 0.5 if directed > g.directed else 1) for r, g in graphs.items()]
        return replace(summed(parts), directed=directed)


PLAIN_SUM = GraphChoice()


@once
def _without_hubs(dataset: Dataset, ids: tuple[str, ...]) -> Dataset:
    """A node that has no other link keeps those to the hubs, which are all that is known of it."""
    graph = dataset.graph
    hubs = (found := graph.find(texts(ids), via=True))[found >= 0]
    spared: Any = sum(graph.without(hubs).link_counts) == 0
    spared[hubs] = False
    relations = {name: r.without(hubs, spared) for name, r in dataset.relations.items()}
    return replace(dataset, relations=relations)


@once
def _rescaled_graph(dataset: Dataset) -> Graph:
    from graphreg_cli.neighbours.table import table_graph

    assert dataset.attributes and dataset.similarity
    graph, _ = table_graph(
        dataset.graph.ids, dataset.attributes, dataset.similarity, Journal(), True
    )
    return replace(graph, kinds=dataset.graph.kinds)
