"""All that is known about the nodes, apart from their labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph, Relation
from graphreg_cli.data.say import Say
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
    says: tuple[Say, ...] = ()
    """How much each relation counts, once `auto` has asked the seeds."""
    unweighed: Relation | None = None
    """Then, the `graph` that there was before."""

    @property
    def as_given(self) -> bool:
        """Whether the graph links the rows of a table of numbers, as they stand."""
        built = self.attributes and self.similarity and not self.rescaled
        return bool(built and self.attributes and self.attributes.is_numeric)

    @cached_property
    def graph(self) -> Relation:
        """The sum of the relations: a plain one, until they have their `says`."""
        first, *others = self._counted() or self.relations.values()
        if not others:
            return first
        graphs = [local(relation) for relation in (first, *others)]
        total = sum((graph.weights for graph in graphs[1:]), graphs[0].weights)
        directed = any(graph.directed for graph in graphs)
        cleaned = Counter[str]()
        for graph in graphs:
            cleaned.update(graph.cleaned)
        return Graph(first.ids, total, directed=directed, cleaned={**cleaned}, kinds=first.kinds)

    @property
    def given(self) -> Relation:
        """The plain sum, which is the graph that the user knows."""
        return self.unweighed or self.graph

    def _counted(self) -> list[Relation]:
        if [say.weights for say in self.says] == ["given"]:
            return [self.given]
        graphs = {say: local(self.relations[say.name]) for say in self.says if say.weight}
        # Beside directed edges an undirected one is two of them, so each takes half its weight.
        halved = any(graph.directed for graph in graphs.values())
        return [
            replace(say, weight=say.weight / 2 if halved > graph.directed else say.weight).apply(
                graph
            )
            for say, graph in graphs.items()
        ]

    @cached_property
    def apart(self) -> list[Graph]:
        """The relations that tell of the classes, but would work against the others in the sum."""
        telling = (say for say in self.says if say.is_apart)
        return [replace(say, weight=1.0).apply(local(self.relations[say.name])) for say in telling]

    @cached_property
    def friendly(self) -> "Dataset":
        """Without the edges between foes, which a named method would take for friends."""
        kept = {name: edges for name, edges in self.relations.items() if not edges.opposed}
        return (
            self if self.says or len(kept) == len(self.relations) else replace(self, relations=kept)
        )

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
