"""Label every node, or rank them all."""

from dataclasses import replace

import pyarrow as pa

from graphreg_cli.events.forecast import Forecast
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.advice import review
from graphreg_cli.jobs.forecast import forecast
from graphreg_cli.jobs.runner import HERE, Runner
from graphreg_cli.model.engine import Answer, fit_predict
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.options.jobs import AnswerOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal


def predict(loaded: Loaded, options: Recipe, journal: Journal, runner: Runner = HERE) -> Prediction:
    with journal.stage("solve"):
        if loaded.dataset.history:
            return forecast(loaded.dataset, options, journal)
        problem = runner.problem(loaded.dataset, loaded.target, journal)
        # A model of a table keeps the scores of its rows.
        needs_scores = getattr(options, "scores", True) or not loaded.dataset.has_edges
        problem = replace(problem, needs_scores=needs_scores)
        if getattr(options, "reasons", None):
            problem = replace(problem, needs_scores=True, explained=range(problem.graph.size))
        review(answer := fit_predict(options, problem))
    return answer


def table_of(answer: Prediction, options: AnswerOptions, journal: Journal) -> pa.Table:
    """With the rows and the columns that the options ask for."""
    if isinstance(answer, Forecast):
        return answer.joined([table_of(part, options, journal) for part in answer.parts])
    table = answer.as_table(getattr(options, "scores", True), getattr(options, "n", None))
    if not options.reasons:
        return table
    assert isinstance(answer, Answer)
    from graphreg_cli.analysis.reasons import Reasons

    with journal.stage("explain"):
        nodes = answer.problem.graph.find(table["node"].combine_chunks())
        for place, words in enumerate(Reasons(answer).of(nodes, options.reasons), 1):
            table = table.append_column(f"reason_{place}", texts(words))
    return table
