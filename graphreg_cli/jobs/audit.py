"""Rank the given labels by how strongly the other seeds contradict them."""

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.audit import Findings, audit_folds, cross_check
from graphreg_cli.analysis.order import alphabetical
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.jobs.trials import estimates
from graphreg_cli.model.prediction import describe_method
from graphreg_cli.options.jobs import AuditOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import texts, to_arrow, with_blanks
from graphreg_cli.runtime.journal import Journal

STATUSES = ("contradicted", "supported", "unjudged")
DIGITS = 4


def audit(loaded: Loaded, options: AuditOptions, journal: Journal) -> TableAnswer:
    """A row for each given label, or for the `n` most suspect."""
    options.check_for(are_numbers := isinstance(loaded.target, Values))
    with journal.stage("solve"):
        problem = Problem.in_process(loaded.dataset, loaded.target, journal)
        graph, seeds, recipe = problem.graph, problem.seeds, options.answering_all
        support = _misses(problem, recipe) if are_numbers else cross_check(problem, recipe)
    if not support.judged.any():
        journal.warn(
            "nothing-judged",
            "no label could be checked: that takes two seeds of a class, and seeds that reach"
            " each other",
        )

    ids = graph.ids_of(seeds.nodes)
    suspicion = support.suspicion.round(DIGITS)
    status = np.select([support.contradicted, support.judged], [0, 1], 2)
    order = np.lexsort((seeds.classes, alphabetical(ids), -suspicion, status))[: options.n]
    columns = {
        "node": ids,
        **support.columns,
        "suspicion": to_arrow(suspicion),
        "status": texts(STATUSES).take(to_arrow(status)),
    }
    counts = dict(zip(STATUSES, np.bincount(status, minlength=3).tolist(), strict=True))
    sections = {
        "method": describe_method(problem, options, support.settings),
        "audit": {"labels": len(seeds), "folds": support.folds, **counts},
    }
    recap = "Labels: " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
    if are_numbers:
        recap += f"; chance alone puts {1 - recipe.parameters.coverage:.0%} outside their intervals"
    return TableAnswer(pa.table(columns).take(to_arrow(order)), recap, sections, are_numbers)


def _misses(problem: Problem, recipe: Recipe) -> Findings:
    """A number outside its interval is contradicted. If all are positive, a half is as odd as a
    double."""
    numbers = np.full((3, len(problem.seeds)), np.nan)
    folds = audit_folds(problem, recipe)
    if folds:
        numbers[:, np.hstack([f.positions for f in folds])] = estimates(problem, recipe, folds)
    rows = np.vstack([problem.seeds.numbers, numbers])
    least = rows[0].min()
    given, value, low, high = (
        np.log(rows.clip(least / 10)) if least > 0 else problem.target.logits(rows)
    )
    is_low = (given < value) & (numbers[1] != 0)  # An interval may have been cut off at 0.
    miss = np.abs(given - value)
    room = np.where(is_low, value - low, high - value)
    suspicion = np.nan_to_num(miss / (miss + room + 1e-12))
    columns = dict(zip(("label", "likelier", "low", "high"), map(with_blanks, rows), strict=True))
    return Findings(columns, ~np.isnan(value), suspicion > 0.5, suspicion, len(folds))
