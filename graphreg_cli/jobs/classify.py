"""Label every node."""

from dataclasses import replace

from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.advice import review
from graphreg_cli.jobs.runner import Runner
from graphreg_cli.labelling.classification import Classification, label_nodes
from graphreg_cli.options.jobs import ClassifyOptions
from graphreg_cli.runtime.journal import Journal


def classify(
    loaded: Loaded,
    options: ClassifyOptions,
    journal: Journal,
    runner: Runner | None = None,
    explained: tuple[int, ...] = (),
) -> Classification:
    with journal.stage("solve"):
        problem = (runner or Runner()).problem(loaded, journal)
        problem = replace(problem, needs_scores=options.scores, explained=explained)
        result = label_nodes(options, problem)
        review(result)
    return result
