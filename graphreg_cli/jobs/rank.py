"""Find more nodes like the seeds."""

from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.runner import Runner
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.ranking.ranking import Ranking, rank_nodes
from graphreg_cli.runtime.journal import Journal


def rank(
    loaded: Loaded, options: Recipe, journal: Journal, runner: Runner | None = None
) -> Ranking:
    with journal.stage("solve"):
        ranking = rank_nodes(options, (runner or Runner()).problem(loaded, journal))
        if not len(ranking.candidates):
            journal.warn(
                "no-candidates", "no seed reaches a node outside the lists, so none has a rank"
            )
    return ranking
