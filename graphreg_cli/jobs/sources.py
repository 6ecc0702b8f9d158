"""Edges and attributes apart, to learn what each adds to the other."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.intervals import Z95, difference
from graphreg_cli.validation.quality import Predictions


def edges_alone(problem: Problem) -> Problem:
    return replace(problem, dataset=replace(problem.dataset, attributes=None))


def attributes_alone(problem: Problem, random_seed: int) -> Problem:
    """As if there had been no edge file."""
    from graphreg_cli.neighbours.table import table_graph

    attributes = problem.dataset.attributes
    similarity = Similarity(random_seed=random_seed)
    assert attributes
    graph, _ = table_graph(problem.graph.ids, attributes, similarity, problem.journal)
    dataset = Dataset(
        {"neighbours": replace(graph, kinds=problem.graph.kinds)}, attributes, similarity
    )
    return Problem.in_process(dataset, problem.target, problem.journal)


@dataclass(frozen=True)
class Worth:
    """What one source adds to the accuracy of the other alone."""

    gain: float
    interval: list[float]
    verdict: Literal["helps", "harms", "unclear"]

    @classmethod
    def of(cls, both: Predictions, other: Predictions, on_seeds: bool) -> Self:
        gain, (low, high) = difference(both.right, other.right, on_seeds)
        return cls._judged(gain, low, high)

    @classmethod
    def of_numbers(cls, truth: Floats, both: Floats, other: Floats) -> Self:
        """In R²."""
        unit = truth.std() or 1
        gains = ((other - truth) / unit) ** 2 - ((both - truth) / unit) ** 2
        gain = float(gains.mean())
        half = float(Z95 * gains.std() / len(gains) ** 0.5)
        return cls._judged(gain, gain - half, gain + half)

    @classmethod
    def _judged(cls, gain: float, low: float, high: float) -> Self:
        return cls(gain, [low, high], "helps" if low > 0 else "harms" if high < 0 else "unclear")

    def in_words(self, source: str, other: str, measure: str = "the accuracy") -> str:
        low, high = (100 * end for end in self.interval)
        verdict = {
            "helps": f"The {source} is worth keeping",
            "harms": f"The {source} does harm here",
            "unclear": f"These tests do not show that the {source} is worth keeping",
        }[self.verdict]
        noise = ", which is within the noise" * (self.verdict == "unclear")
        return (
            f"{verdict}: adding it to the {other} changes {measure} by"
            f" {100 * self.gain:+.1f} points ({low:+.1f} to {high:+.1f}){noise}."
        )
