"""Compare ways of estimating numbers, on those that they were not shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphreg_cli.errors import amount
from graphreg_cli.fitting.fit import ErrorEstimate
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.jobs.sources import Sources, Worth, tried
from graphreg_cli.jobs.trials import Design, estimates
from graphreg_cli.options.jobs import EvaluateOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.errors import measure_errors
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE
from graphreg_cli.validation.folds import Fold


@dataclass(frozen=True)
class Trial:
    name: str
    problem: Problem
    recipe: Recipe
    values: Floats
    """For the tested nodes. One that no seed reaches gets the baseline's guess."""
    errors: ErrorEstimate
    within: float
    """The share of the true values that lie in their intervals."""
    width: float | None

    def as_summary(self) -> dict[str, Any]:
        own = {name: getattr(self.errors, name) for name in ("r2", "interval", "mae")}
        return {"name": self.name, **own, "within": self.within, "width": self.width}


@dataclass(frozen=True)
class ValueEvaluation:
    design: Design
    truth: Floats
    methods: list[Trial]
    sources: Sources

    @property
    def best(self) -> Trial:
        return min(self.methods, key=lambda trial: np.sum((trial.values - self.truth) ** 2))

    @property
    def baseline(self) -> dict[str, Any]:
        errors = self.best.errors
        blank = dict.fromkeys(self.best.as_summary())
        return blank | {"name": "mean", "r2": errors.baseline_r2, "mae": errors.baseline_mae}

    def rows(self) -> list[dict[str, Any]]:
        rows = [*map(Trial.as_summary, [*self.sources.measures, *self.methods]), self.baseline]
        return [
            {"method": row.pop("name"), "r2": row["r2"]}
            | dict(zip(("low", "high"), row.pop("interval") or [None] * 2, strict=True))
            | row
            for row in rows
        ]

    def cells(self) -> Iterator[list[str]]:
        """The rows for a person, under their headings."""
        yield ["method", "R²", "95% interval", "absolute error", "within interval", "mean width"]
        for name, r2, low, high, mae, within, width in map(dict.values, self.rows()):
            yield [
                name,
                "-" if r2 is None else f"{r2:z.3f}",
                "-" if low is None else f"{low:z.2f} to {high:z.2f}",
                amount(mae),
                "-" if within is None else f"{within:.1%}",
                "-" if width is None else amount(width),
            ]

    def as_summary(self) -> dict[str, Any]:
        sections = {"evaluation": self.design, "methods": [*self.methods, self.baseline]}
        return sections | ({"sources": self.sources} if self.sources.measures else {})


def compare_values(
    problem: Problem, options: EvaluateOptions, folds: list[Fold], design: Design, journal: Journal
) -> ValueEvaluation:
    truth = np.hstack([fold.hidden.numbers for fold in folds])
    means = np.hstack([np.full(len(f.hidden), f.trial.seeds.numbers.mean()) for f in folds])

    def trial(name: str, given: Problem, recipe: Recipe) -> Trial:
        values, low, high = estimates(given, recipe, folds)
        values = np.where(reached := ~np.isnan(values), values, means)
        within = float(np.mean((low <= truth) & (truth <= high)))
        width = float((high - low)[reached].mean()) if reached.any() else None
        errors = measure_errors(truth, values, means)
        if len(truth) < FEWEST_TO_ESTIMATE:
            errors = replace(errors, interval=None)
        return Trial(name, given, recipe, values, errors, within, width)

    recipes = options.recipes(problem.graph.directed, numbers=True)
    methods, alone = tried(problem, recipes, trial, journal)
    others = reversed(alone) if len(truth) >= FEWEST_TO_ESTIMATE else ()
    worth = [Worth.of_numbers(truth, methods["auto"].values, other.values) for other in others]
    return ValueEvaluation(design, truth, [*methods.values()], Sources(alone, worth, "R²"))
