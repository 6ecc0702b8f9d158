"""How much a relation counts, and how to put that in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import isqrt
from typing import Any, Literal

import numpy as np

from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.sparse import with_entries

Joins = Literal["alike", "unlike", "nothing", "unknown"]
EdgeWeighting = Literal["given", "damped", "ignored"]
POWERS: dict[EdgeWeighting, float] = {"given": 1.0, "damped": 0.5, "ignored": 0.0}
"""The exponent that each way puts on the edges' own weights."""
WHY_APART = {
    "alike": "join like nodes, but would cancel links that say more",
    "unlike": "join unlike nodes",
    "unknown": "were not shown to help",
}
MOST_NAMED = 6
OUTLIER, FAINTEST = 100, 1e-12
"""An edge is an outlier if it is this many times heavier than the other heavy edges."""


@dataclass(frozen=True)
class RelationWeight:
    name: str
    joins: Joins
    likeness: float = field(compare=False)
    """The correlation between the classes at the two ends of its edges."""
    strength: float
    """The weight of its mean edge in the sum of the relations. The strongest relation has 1."""
    edge_weighting: EdgeWeighting
    units: tuple[float, float] | None = None
    """In a model: what `units_of` gave in the fit, so that later edges rescale no others."""

    @property
    def is_apart(self) -> bool:
        """Whether it is left out of the sum, although it may tell of the classes."""
        return not self.strength and self.joins != "nothing"

    def units_of(self, graph: Graph) -> tuple[float, float]:
        """The largest weight, and what brings the mean one to 1 once they are damped."""
        largest = float(graph.weights.data.max(initial=0))
        values = (graph.weights.data / largest) ** POWERS[self.edge_weighting]
        return largest or 1.0, len(values) / _robust_sum(values)

    def edge_weights(self, graph: Graph) -> Floats:
        largest, factor = self.units or self.units_of(graph)
        values: Floats = (graph.weights.data / largest) ** POWERS[self.edge_weighting]
        values *= self.strength * factor
        return values

    def apply(self, graph: Graph, factor: float = 1.0) -> Graph:
        values = self.edge_weights(graph)
        values *= factor
        return replace(graph, weights=with_entries(graph.weights, values))

    def as_summary(self) -> dict[str, Any]:
        keys = "name", "joins", "likeness", "weight", "weights"
        return dict(zip(keys, vars(self).values(), strict=False))


def _robust_sum(values: Floats) -> float:
    """The values are at most 1. Outliers are capped, or one would make all others seem light."""
    if (total := float(values.sum())) * OUTLIER >= len(values):
        return max(1.0, total)
    heavy = np.partition(values, place := -isqrt(len(values)))[place]
    return float(np.minimum(values, max(OUTLIER * heavy, FAINTEST)).sum())


def in_words(relations: Sequence[RelationWeight], ranks: bool = False) -> Iterator[str]:
    """A ranking has no classes, and no use for a relation that is not in the sum."""
    summed = sorted((r for r in relations if r.strength), key=lambda r: -r.strength)
    if len(summed) > 1 and all(r.joins == "unknown" for r in relations):
        which = "all" if len(summed) == len(relations) else "those that were followed"
        yield f"The seeds could not tell which relation matters most, so {which} count alike."
    elif len(summed) > 1:
        each = [f"{r.strength:.2g} in {shown(r.name)}" for r in summed]
        yield f"A link counts {_some_of(each, 'no more in {} others')}."
    names = defaultdict[tuple[str, str], list[str]](list)
    for relation in relations:
        for remark in _remarks(relation, ranks, len(relations) > 1):
            names[remark].append(shown(relation.name))
    for (subject, rest), each in names.items():
        whose = f" in {_some_of(each, '{} others')}" * (len(relations) > 1)
        yield f"The {subject}{whose} {rest}."


def hubs_in_words(ids: Sequence[str]) -> Iterator[str]:
    if ids:
        named = _some_of([*map(shown, ids)], "{} others")
        yield f"The links through {named} join many nodes at random, so they were not followed."


def _remarks(relation: RelationWeight, ranks: bool, has_rivals: bool) -> Iterator[tuple[str, str]]:
    about, fate = ("who belongs", "left out") if ranks else ("the classes", "kept apart")
    if relation.joins == "nothing":
        yield "links", f"say nothing of {about}, so they were not followed"
    elif relation.is_apart:
        yield "links", f"{WHY_APART[relation.joins]}, so they were {fate}"
    elif has_rivals and relation.joins == "unlike":
        yield "links", "join unlike nodes"
    if relation.edge_weighting == "ignored":
        yield "weights", f"were ignored, as heavier links say no more of {about}"
    elif relation.edge_weighting == "damped":
        yield "weights", "may help a little, so their square roots were used"


def _some_of(items: Sequence[str], others: str) -> str:
    if len(items) > MOST_NAMED:
        items = [*items[: MOST_NAMED - 1], others.format(len(items) - MOST_NAMED + 1)]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
