"""Find more nodes like the seeds."""

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.ranking.ranking import Ranking, rank_nodes
from graphreg_cli.runtime.journal import Journal


def rank(loaded: Loaded, options: Recipe, journal: Journal) -> Ranking:
    with journal.stage("solve"):
        ranking = rank_nodes(options, Problem.in_process(loaded.dataset, loaded.target, journal))
        if not len(ranking.candidates):
            journal.warn(
                "no-candidates", "no seed reaches a node outside the lists, so none has a rank"
            )
    return ranking
