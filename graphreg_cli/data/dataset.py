"""All that is known about the nodes, apart from their labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph, Relation
from graphreg_cli.options.similarity import Similarity


@dataclass(frozen=True)
class Dataset:
    relations: Mapping[str, Relation]
    """By name. They all have the same nodes."""
    attributes: Attributes | None = None
    similarity: Similarity | None = None
    """If there were no edges: how the one relation was built from the attributes."""
    rescaled: bool = False
    """Whether that relation was built again, from scaled columns."""

    @property
    def as_given(self) -> bool:
        """Whether the graph links the rows of a table of numbers, as they stand."""
        built = self.attributes and self.similarity and not self.rescaled
        return bool(built and self.attributes and self.attributes.is_numeric)

    @cached_property
    def graph(self) -> Relation:
        """The sum of the relations, which is what a named method sees."""
        first, *others = self.relations.values()
        if not others:
            return first
        graphs = [local(relation) for relation in (first, *others)]
        total = sum((graph.weights for graph in graphs[1:]), graphs[0].weights)
        directed = any(graph.directed for graph in graphs)
        cleaned = Counter[str]()
        for graph in graphs:
            cleaned.update(graph.cleaned)
        return Graph(first.ids, total, directed=directed, cleaned={**cleaned}, kinds=first.kinds)

    @cached_property
    def friendly(self) -> "Dataset":
        """Without the edges between foes, which a named method would take for friends."""
        kept = {name: edges for name, edges in self.relations.items() if not edges.opposed}
        return self if len(kept) == len(self.relations) else replace(self, relations=kept)

    def as_summary(self) -> dict[str, Any]:
        """The summary's `graph`."""
        whole = self.graph.as_summary()
        if len(self.relations) == 1 and not self.graph.kinds:
            return whole
        each = [{"name": name} | edges.as_summary() for name, edges in self.relations.items()]
        for relation in each:
            del relation["nodes"]
        return whole | {"relations": each, "kinds": self.graph.kinds}


def local(relation: Relation) -> Graph:
    """For work that `--scheduler` does not offer."""
    assert isinstance(relation, Graph)
    return relation
