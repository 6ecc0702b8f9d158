"""Choosing among candidates whose accuracy is known beforehand."""

import numpy as np
from graphs import problem_of, random_graph, seeds_of

from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.tuning import fit_tuned

GRAPH = random_graph(0, size=100)
TRUTH = np.arange(GRAPH.size) % 2
PROBLEM = problem_of(GRAPH, seeds_of(np.arange(100), TRUTH[:100]))


def tuned(mistakes, race):
    """Each candidate mislabels as many nodes as it says. Also, how often each was fitted."""
    fitted = []

    def fit(parameters, problem):
        fitted.append(parameters.mu)
        scores = np.eye(2)[TRUTH ^ (np.arange(GRAPH.size) < parameters.mu)]
        everywhere, solved = np.ones(GRAPH.size, bool), Convergence("gap", 0, 0, 0)
        used = Settings(tol=0, max_iter=0)
        return Fit(problem, scores, Leaders.of(scores), everywhere, used, solved, np.zeros(0, int))

    selection = fit_tuned(PROBLEM, Parameters(), {"mu": mistakes}, fit, race).selection
    return selection, [fitted.count(candidate) for candidate in mistakes]


def test_without_a_race_every_candidate_sees_every_fold():
    selection, fits = tuned([12, 90, 10, 95], None)
    assert (selection.chosen, fits) == ({"mu": 10}, [5, 5, 6, 5])
    assert [trial["accuracy"] for trial in selection.tried] == [0.88, 0.1, 0.9, 0.05]


def test_a_race_drops_a_clear_loser_at_once_and_sees_a_close_call_through():
    selection, fits = tuned([12, 90, 10, 95], lambda *outcome: False)
    assert (selection.chosen, fits) == ({"mu": 10}, [5, 1, 6, 1])
    assert [trial["held_out"] for trial in selection.tried] == [100, 20, 100, 20]


def test_a_race_may_end_at_a_clear_loser():
    selection, fits = tuned(
        [90, 10, 12, 95, 1], lambda place, gain, is_clear: is_clear and gain < 0
    )
    assert (selection.chosen, fits) == ({"mu": 10}, [1, 6, 5, 1, 0])
