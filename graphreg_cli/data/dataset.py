"""All that is known about the nodes, apart from their labels. Nothing here is learnt."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.history import History
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.far import by_rows


@dataclass(frozen=True, eq=False)
class Dataset:
    relations: Mapping[str, Graph]
    """By name. They all have the same nodes."""
    attributes: Attributes | None = None
    similarity: Similarity | None = None
    """If there were no edges: how the one relation was built from the attributes."""
    history: History | None = None
    """The events behind the edges, if the seeds have dates."""
    dates: tuple[Floats, Floats] | None = None
    """For unlinked rows that are made from events: each one's date, and when its label is known."""

    @property
    def has_edges(self) -> bool:
        """Whether the edges were given. In a table's graph, degree and direction mean nothing."""
        return self.similarity is None and self.dates is None

    @property
    def log(self) -> History:
        """The `history`, where it is known to be there."""
        assert self.history
        return self.history

    @property
    def is_point_cloud(self) -> bool:
        """Whether this is a table of numbers alone. Its graph takes them as they stand."""
        return bool(self.similarity and self.attributes and self.attributes.is_numeric)

    @cached_property
    def graph(self) -> Graph:
        """The plain sum of the relations."""
        return summed([*self.relations.values()])

    @property
    def edges(self) -> int:
        """Each relation counts its own. In a directed sum, an undirected edge would be two."""
        return sum(relation.edges for relation in self.relations.values())

    @property
    def edge_kind(self) -> str:
        directed, *others = {relation.directed for relation in self.relations.values()}
        return "edge" if others else "directed edge" if directed else "undirected edge"

    @cached_property
    def without_opposed(self) -> "Dataset":
        """Without the edges that had negative weights, which a named method would misread."""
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


def summed(relations: Sequence[Graph]) -> Graph:
    first, *others = relations
    if not others:
        return first
    total = reduce(partial(by_rows, add), (relation.weights for relation in relations))
    directed = any(relation.directed for relation in relations)
    cleaned = Counter[str]()
    for relation in relations:
        cleaned.update(relation.cleaned)
    return Graph(first.ids, total, directed=directed, cleaned={**cleaned}, kinds=first.kinds)
