"""Edges and attributes apart, to learn what each adds to the other."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Ints, to_arrow
from graphreg_cli.validation.intervals import difference
from graphreg_cli.validation.quality import Predictions


def edges_alone(problem: Problem) -> Problem:
    return replace(problem, dataset=replace(problem.dataset, attributes=None))


def attributes_alone(problem: Problem, random_seed: int) -> tuple[Problem, Ints]:
    """As if there had been no edge file, and each node's number in it: the rows come first."""
    from graphreg_cli.neighbours.table import table_graph

    ids, attributes = problem.graph.ids, problem.dataset.attributes
    assert attributes
    rows, similarity = attributes.nodes, Similarity(random_seed=random_seed)
    others = np.setdiff1d(np.arange(len(ids)), rows)
    attributes = replace(attributes, nodes=np.arange(len(rows)))
    graph, _ = table_graph(ids.take(to_arrow(rows)), attributes, similarity, problem.journal)
    relations = {"neighbours": graph.with_isolated(ids.take(to_arrow(others)))}
    dataset, numbers = Dataset(relations, attributes, similarity), np.argsort(np.r_[rows, others])
    seeds = replace(problem.seeds, nodes=numbers[problem.seeds.nodes])
    return Problem.in_process(dataset, problem.target, problem.journal).with_seeds(seeds), numbers


@dataclass(frozen=True)
class Worth:
    """What one source adds to the accuracy of the other alone."""

    gain: float
    interval: list[float]
    verdict: Literal["helps", "harms", "unclear"]

    @classmethod
    def of(cls, both: Predictions, other: Predictions, on_seeds: bool) -> Self:
        gain, (low, high) = difference(both.right, other.right, on_seeds)
        return cls(gain, [low, high], "helps" if low > 0 else "harms" if high < 0 else "unclear")

    def in_words(self, source: str, other: str) -> str:
        low, high = (100 * end for end in self.interval)
        verdict = {
            "helps": f"The {source} is worth keeping",
            "harms": f"The {source} does harm here",
            "unclear": f"These tests do not show that the {source} is worth keeping",
        }[self.verdict]
        noise = ", which is within the noise" * (self.verdict == "unclear")
        return (
            f"{verdict}: adding it to the {other} changes the accuracy by"
            f" {100 * self.gain:+.1f} points ({low:+.1f} to {high:+.1f}){noise}."
        )
