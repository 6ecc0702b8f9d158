"""Label every node, or rank them all."""

from dataclasses import replace

from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.advice import review
from graphreg_cli.jobs.runner import Runner
from graphreg_cli.model.engine import Answer, fit_predict
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.journal import Journal


def predict(
    loaded: Loaded, options: Recipe, journal: Journal, runner: Runner | None = None
) -> Answer:
    with journal.stage("solve"):
        problem = (runner or Runner()).problem(loaded, journal)
        # A model of a table keeps the scores of its rows.
        needs_scores = getattr(options, "scores", True) or not loaded.dataset.has_edges
        problem = replace(problem, needs_scores=needs_scores)
        review(answer := fit_predict(options, problem))
    return answer
