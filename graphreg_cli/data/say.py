"""How much a relation counts, and how to put that in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Floats

Joins = Literal["alike", "unlike", "nothing", "unknown"]
Weighting = Literal["given", "damped", "ignored"]
POWERS: dict[Weighting, float] = {"given": 1.0, "damped": 0.5, "ignored": 0.0}


@dataclass(frozen=True)
class Say:
    name: str
    joins: Joins
    likeness: float
    """The correlation between the classes at its edges' ends."""
    weight: float
    """Of its mean edge in the sum of the relations, where the most is 1."""
    weights: Weighting

    def of_edges(self, graph: Graph) -> Floats:
        given = graph.weights.data
        values: Floats = (given / given.max(initial=0)) ** POWERS[self.weights]
        values *= self.weight * len(values) / max(1, values.sum())
        return values

    def apply(self, graph: Graph) -> Graph:
        w = graph.weights
        return replace(
            graph, weights=csr_array((self.of_edges(graph), w.indices, w.indptr), w.shape)
        )


def in_words(says: Sequence[Say]) -> Iterator[str]:
    summed = sorted((say for say in says if say.weight), key=lambda say: -say.weight)
    if len(says) > 1 and all(say.joins == "unknown" for say in says):
        yield "The seeds could not tell which relation matters most, so all count alike."
    elif len(summed) > 1:
        each = ", ".join(f"{say.weight:.2g} in {shown(say.name)}" for say in summed)
        yield f"A link counts {each}."
    for say in says:
        name = shown(say.name)
        if say.joins == "nothing":
            yield f"The links in {name} say nothing of the classes, so they were not followed."
        elif len(says) > 1 and say.joins == "unlike":
            yield f"The links in {name} join unlike nodes."
        elif not say.weight:
            yield f"The links in {name} may join unlike nodes, so they were kept apart."
        whose = f"The weights in {name}" if len(says) > 1 else "The weights"
        if say.weights == "ignored":
            yield f"{whose} were ignored, as heavier links say no more of the classes."
        elif say.weights == "damped":
            yield f"{whose} help a little, so their square roots were used."
