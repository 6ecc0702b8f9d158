"""All that is known about the nodes, apart from their labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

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
        total = sum(graph.weights for graph in graphs)
        directed = any(graph.directed for graph in graphs)
        return Graph(first.ids, total, directed=directed, kinds=first.kinds)


def local(relation: Relation) -> Graph:
    """For work that `--scheduler` does not offer."""
    assert isinstance(relation, Graph)
    return relation
