"""What the other seeds say about each seed, once its own label is hidden."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.leaders import TIE, Leaders
from graphreg_cli.validation.folds import deal, holdable
from graphreg_cli.validation.tuning import settled

FEWEST_FOLDS, MOST_FOLDS = 3, 10
EDGE_BUDGET = 2_000_000
"""Edges times folds. Each fold costs a fit, so a large graph gets fewer."""
FAINT = 0.1
"""Scores that sum to this share of the typical seed's are only half believed."""


@dataclass(frozen=True)
class Hearing:
    """Every array has an entry for each seed."""

    judged: Mask
    """Whether it could be hidden, and another seed then reached it."""
    given: Floats
    """The support for its label, from 0 to 1."""
    rival: Ints
    """The best of the classes that it was not given."""
    against: Floats
    """The support for that class."""
    folds: int
    parameters: dict[str, object]

    @property
    def contradicted(self) -> Mask:
        return self.judged & (self.against - self.given > TIE)

    @property
    def suspicion(self) -> Floats:
        """From 0 to 1, and above a half if another class is likelier."""
        return np.where(self.judged, (1 + self.against - self.given) / 2, 0)


def hear(
    problem: Problem, parameters: Parameters, fit: Callable[[Problem, Parameters], Fit]
) -> Hearing:
    """Hide each fold of the seeds in turn, and fit the method to the rest."""
    graph, seeds = problem.graph, problem.seeds
    most = int(np.clip(EDGE_BUDGET // max(1, graph.edges), FEWEST_FOLDS, MOST_FOLDS))
    fold_of = deal(graph, seeds, most, parameters.random_seed)
    # A class's only seed may be a misspelling, so it is tried too if two classes would remain.
    if np.count_nonzero(seeds.counts > 1) < 2:
        fold_of[~holdable(seeds)] = -1
    folds = np.unique(fold_of[fold_of >= 0])

    support, judged = np.zeros((len(seeds), len(seeds.names))), np.zeros(len(seeds), bool)
    used: dict[str, object] = {}
    for done, fold in enumerate(folds, 1):
        hidden = fold_of == fold
        found, nodes = fit(problem.trial(hidden), parameters), seeds.nodes[hidden]
        support[hidden], judged[hidden] = _support(found, nodes), found.reached[nodes]
        parameters, used = settled(parameters, found), found.parameters
        del found
        problem.journal.progress(done / len(folds))

    given = support[np.arange(len(seeds)), seeds.classes]
    _, first, owner = np.unique(seeds.nodes, return_index=True, return_inverse=True)
    support[first[owner], seeds.classes] = -1  # a node's own classes are not rivals
    rivals = Leaders.of(support[first].round(9)).rows(owner)
    return Hearing(judged, given, rivals.winner, np.maximum(rivals.best, 0), len(folds), used)


def _support(fit: Fit, nodes: Ints) -> Floats:
    """Any method's scores for these nodes, as rows that sum to 1."""
    scores = fit.scores[nodes]
    if fit.confidence or not fit.reached.any():
        return scores  # they are probabilities already
    ranking = (fit.ranking or Leaders.of(fit.scores)).rows(np.flatnonzero(fit.reached))
    if fit.signed:
        unit = float(np.median(ranking.margin)) or float(ranking.margin.max()) or 1.0
        shares = np.exp((scores - scores.max(axis=1, keepdims=True)) / unit)
    else:
        shares = scores + (FAINT * float(np.median(ranking.total)) / scores.shape[1] or 1e-300)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
