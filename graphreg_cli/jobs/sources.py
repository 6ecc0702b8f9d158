"""What `evaluate` tries: each method, and then the edges and the attributes apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.errors import NotConvergedError
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.intervals import Z95, difference
from graphreg_cli.validation.quality import Predictions

ALONE = "edges alone", "attributes alone"
Result = TypeVar("Result")


def tried(
    problem: Problem,
    recipes: Sequence[Recipe],
    test: Callable[[str, Problem, Recipe], Result],
    journal: Journal,
) -> tuple[dict[str, Result], list[Result]]:
    """The results by method, and those of `auto` on each source `ALONE`, if there are two."""
    methods = dict[str, Result]()
    alone = []
    for done, recipe in enumerate(recipes, 1):
        name = recipe.method
        try:
            methods[name] = test(name, given_to(recipe, problem), recipe)
            if name == "auto" and problem.dataset.attributes and problem.dataset.has_edges:
                name = "the test of each source alone"
                each = edges_alone(problem), attributes_alone(problem, recipe)
                alone = [*map(test, ALONE, each, [recipe] * 2)]
        except NotConvergedError as error:
            if not methods and done == len(recipes):
                raise
            journal.warn("method-left-out", f"{name} is left out: {error}")
        journal.progress(done / len(recipes))
    return methods, alone


def given_to(recipe: Recipe, problem: Problem) -> Problem:
    """Beside edges, only `auto` is given attributes."""
    is_bare = recipe.method != "auto" and problem.dataset.has_edges
    return edges_alone(problem) if is_bare else problem


def edges_alone(problem: Problem) -> Problem:
    return replace(problem, dataset=replace(problem.dataset, attributes=None))


def attributes_alone(problem: Problem, recipe: Recipe) -> Problem:
    """As if there had been no edge file."""
    from graphreg_cli.neighbours.table import table_graph

    attributes = problem.dataset.attributes
    similarity = Similarity(random_seed=recipe.parameters.random_seed)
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

    def in_words(self, source: str, other: str, measure: str) -> str:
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


@dataclass(frozen=True)
class Sources:
    """How `auto` does with each source alone, and so what each adds to the other."""

    measures: Sequence[Any]
    worth: Sequence[Worth]
    """Of the edges and of the attributes, unless the tests are too few."""
    figure: str

    @property
    def verdicts(self) -> list[str]:
        sides = zip(self.worth, ("graph", "table"), ("table", "graph"), strict=False)
        return [worth.in_words(source, other, self.figure) for worth, source, other in sides]

    def as_summary(self) -> dict[str, Any]:
        named = zip(("edges", "attributes"), self.worth, strict=False)
        return {"measures": self.measures, **dict(named)}
