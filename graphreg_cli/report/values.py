"""What the page of a regression shows."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from graphreg_cli.errors import amount
from graphreg_cli.jobs.compare_values import ValueEvaluation
from graphreg_cli.model.regression import Regression
from graphreg_cli.report import charts
from graphreg_cli.report.columns import counted, to_explain
from graphreg_cli.report.legend import PALE, Legend, Mark
from graphreg_cli.report.picture import picture

SHADES = 7


def shown_of(result: Regression, comparison: ValueEvaluation | None) -> dict[str, Any]:
    """Each shade has about as many nodes, so that a long tail does not take all the colours."""
    fit = result.fit
    problem = result.problem
    values = result.numbers[0]
    ends = np.unique(np.nanquantile(values, np.linspace(0, 1, SHADES + 1)))
    colours = map(to_hex, colormaps["viridis"](np.linspace(0, 0.95, len(ends) - 1)))
    digits = next((n for n in range(3, 12) if len({amount(x, n) for x in ends}) == len(ends)), 12)
    marks = [
        Mark(f"{amount(low, digits)} to {amount(high, digits)}", colour, is_class=False)
        for (low, high), colour in zip(pairwise(ends), colours, strict=True)
    ]
    marks.append(Mark("no value", PALE, is_class=False))
    legend = Legend(np.arange(len(ends) - 1), marks, np.arange(len(marks)))
    shades = np.where(np.isnan(values), -1, np.searchsorted(ends[1:-1], values))
    errors = comparison.best.errors if comparison else fit.errors
    scatter = None
    if comparison:
        scatter = charts.against_truth(comparison.truth, comparison.best.values)
    elif not result.is_applied and fit.held_out and len(tested := fit.held_out.seeds):
        scatter = charts.against_truth(problem.seeds.numbers[tested], fit.held_out.scores[:, 0])
    return {
        "comparison": comparison,
        "errors": errors,
        "scatter": scatter,
        "legend": legend,
        "picture": picture(problem, shades, legend, result.recipe.parameters.random_seed),
        "explained": (explained := to_explain(fit)),
        "counted": counted(result, explained),
    }
