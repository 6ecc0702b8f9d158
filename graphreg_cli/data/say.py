"""How much a relation counts, and how to put that in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Floats

Joins = Literal["alike", "unlike", "nothing", "unknown"]
Weighting = Literal["given", "damped", "ignored"]
POWERS: dict[Weighting, float] = {"given": 1.0, "damped": 0.5, "ignored": 0.0}
WHY_APART = {
    "alike": "join like nodes, but would cancel links that say more",
    "unlike": "join unlike nodes",
    "unknown": "were not shown to help",
}
MOST_NAMED = 6
FREAK, FAINTEST = 100, 1e-12
"""A freak weighs so many times as much as the other heavy edges."""


@dataclass(frozen=True)
class Say:
    name: str
    joins: Joins
    likeness: float
    """The correlation between the classes at its edges' ends."""
    weight: float
    """Of its mean edge in the sum of the relations, where the most is 1."""
    weights: Weighting

    @property
    def is_apart(self) -> bool:
        """Whether it is not in the sum, though it may tell of the classes."""
        return not self.weight and self.joins != "nothing"

    def of_edges(self, graph: Graph) -> Floats:
        given = graph.weights.data
        values: Floats = (given / given.max(initial=0)) ** POWERS[self.weights]
        values *= self.weight * len(values) / _total(values)
        return values

    def apply(self, graph: Graph) -> Graph:
        w = graph.weights
        return replace(
            graph, weights=csr_array((self.of_edges(graph), w.indices, w.indptr), w.shape)
        )


def _total(values: Floats) -> float:
    """Of values up to 1. Freaks count for less, or one would make all other edges seem light."""
    if (total := float(values.sum())) * FREAK >= len(values):
        return max(1.0, total)
    heavy = np.partition(values, place := -isqrt(len(values)))[place]
    return float(np.minimum(values, max(FREAK * heavy, FAINTEST)).sum())


def in_words(says: Sequence[Say], fate: str = "kept apart") -> Iterator[str]:
    """`fate` is that of a relation which may tell something, but is not in the sum."""
    summed = sorted((say for say in says if say.weight), key=lambda say: -say.weight)
    if len(summed) > 1 and all(say.joins == "unknown" for say in says):
        which = "all" if len(summed) == len(says) else "those that were followed"
        yield f"The seeds could not tell which relation matters most, so {which} count alike."
    elif len(summed) > 1:
        each = [f"{say.weight:.2g} in {shown(say.name)}" for say in summed]
        yield f"A link counts {_some_of(each, 'no more in {} others')}."
    names = defaultdict[tuple[str, str], list[str]](list)
    for say in says:
        for remark in _remarks(say, fate, len(says) > 1):
            names[remark].append(shown(say.name))
    for (subject, rest), each in names.items():
        whose = f" in {_some_of(each, '{} others')}" * (len(says) > 1)
        yield f"The {subject}{whose} {rest}."


def _remarks(say: Say, fate: str, has_rivals: bool) -> Iterator[tuple[str, str]]:
    if say.joins == "nothing":
        yield "links", "say nothing of the classes, so they were not followed"
    elif say.is_apart:
        yield "links", f"{WHY_APART[say.joins]}, so they were {fate}"
    elif has_rivals and say.joins == "unlike":
        yield "links", "join unlike nodes"
    if say.weights == "ignored":
        yield "weights", "were ignored, as heavier links say no more of the classes"
    elif say.weights == "damped":
        yield "weights", "may help a little, so their square roots were used"


def _some_of(items: Sequence[str], others: str) -> str:
    if len(items) > MOST_NAMED:
        items = [*items[: MOST_NAMED - 1], others.format(len(items) - MOST_NAMED + 1)]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
