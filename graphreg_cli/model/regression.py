"""From any method's estimates to each node's number, interval and status."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.values import Values
from graphreg_cli.fitting.fit import ErrorEstimate, Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.intervals import fit_spread, intervals
from graphreg_cli.model.prediction import Prediction, status_column
from graphreg_cli.model.verdict import Status
from graphreg_cli.runtime.arrays import Floats, Ints, with_blanks
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.validation.drift import UNLIKE_SEEDS
from graphreg_cli.validation.errors import estimate_errors
from graphreg_cli.validation.folds import held_out_scores, hold_out

SHOWN = Status.seed, Status.predicted, Status.unreachable
DIGITS = 7
"""A row keeps the decimals that give its interval's width so many digits."""


def with_errors(fit: Fit, refit: Callable[[Problem], Fit], random_seed: int) -> Fit:
    """`refit` is the method that gave `fit`. `auto` has already hidden the seeds."""
    problem, held_out = fit.problem, fit.held_out
    assert isinstance(problem.target, Values)
    if not fit.blend and (folds := hold_out(problem, random_seed)):
        held_out = held_out_scores(folds, refit)
    errors = estimate_errors(problem.target, held_out)
    if problem.journal.has_warned("unlike-seeds"):
        errors = ErrorEstimate(errors.held_out, reason=UNLIKE_SEEDS, typical=False)
    # Errors that are no guide to R² are none to an interval either.
    is_misleading = errors.reason and errors.typical is False
    spread = (
        fit_spread(fit, held_out)
        if held_out and len(held_out.seeds) and not is_misleading
        else None
    )
    return replace(fit, held_out=held_out, errors=errors, spread=spread)


@dataclass(frozen=True)
class Regression(Prediction):
    statuses = SHOWN
    is_precise = True

    @cached_property
    def status(self) -> Ints:
        status = np.where(self.fit.reached, Status.predicted, Status.unreachable).astype(np.int8)
        status[self.problem.seeds.nodes] = Status.seed
        status[: self.problem.graph.via] = Status.via
        return status

    @cached_property
    def _rows(self) -> Floats:
        low, high = intervals(self.fit, self.recipe.parameters.coverage)
        powers = 10.0 ** np.clip(DIGITS - np.ceil(np.log10(high - low + 1e-300)), 0, 22)[:, None]
        rows = np.column_stack([self.fit.scores[:, 0], low, high])
        seeds = self.problem.seeds
        rows = np.where(powers < 1e22, np.rint(rows * powers) / powers, rows) + 0.0
        rows[~self.fit.reached] = np.nan
        rows[seeds.nodes] = seeds.numbers[:, None]
        return rows

    @property
    def numbers(self) -> Floats:
        """Three rows: each node's value, low and high. They are NaN where nothing is known."""
        return self._rows.T

    @property
    def figures(self) -> list[Floats]:
        return [self._rows[self.fit.reached]]

    def quality(self) -> Iterator[str]:
        errors, coverage = self.fit.errors, self.recipe.parameters.coverage
        assert errors
        if errors.mae is None:
            yield f"Error: unknown ({errors.reason})"
        else:
            yield f"On {errors.held_out:,} held-out seeds: {errors.in_words()}"
        yield f"Intervals for {100 * coverage:g}% of the true values, {self._basis}"

    @property
    def _basis(self) -> str:
        spread = self.fit.spread
        if spread and spread.quantile(self.recipe.parameters.coverage) is not None:
            return "from the held-out errors"
        return "from how the seeds vary, for want of held-out errors to go by"

    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        def table(rows: Floats, ids: pa.Array, status: Ints) -> pa.Table:
            columns = dict(zip(("value", "low", "high"), map(with_blanks, rows.T), strict=True))
            return pa.table({"node": ids, **columns, "status": status_column(status, SHOWN)})

        graph = self.problem.graph
        return by_rows(table, *(x[graph.via :] for x in (self._rows, graph.ids, self.status)))

    def as_summary(self) -> dict[str, Any]:
        fit = self.fit
        return self._sections(
            intervals={"coverage": self.recipe.parameters.coverage, "basis": self._basis},
            counts={"by_status": self.by_status},
            selection=fit.selection,
            relied_on=fit.reliance,
            validation=fit.errors,
        )
