"""What the other seeds say about each seed, once its own label is hidden."""

from dataclasses import dataclass, replace

import numpy as np

from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.classification import fit_method
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.leaders import TIE, Leaders
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.tuning import as_chosen

FEWEST_FOLDS, MOST_FOLDS = 3, 10
EDGE_BUDGET = 2_000_000
"""Edges times folds. Each fold costs a fit, so a large graph gets fewer."""
FAINT = 0.1
"""Scores that sum to this share of the typical seed's are only half believed."""


@dataclass(frozen=True)
class Support:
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
    settings: Settings | None

    @property
    def contradicted(self) -> Mask:
        return self.judged & (self.against - self.given > TIE)

    @property
    def suspicion(self) -> Floats:
        """From 0 to 1, and above a half if another class is likelier."""
        return np.where(self.judged, (1 + self.against - self.given) / 2, 0)


def cross_check(problem: Problem, recipe: Recipe) -> Support:
    """Hide each fold of the seeds in turn, and fit the method to the rest."""
    seeds, random_seed = problem.seeds, recipe.parameters.random_seed
    count = int(np.clip(EDGE_BUDGET // max(1, problem.graph.edges), FEWEST_FOLDS, MOST_FOLDS))
    # A class's only seed may be a misspelling, so it is tried too if two classes would remain.
    lone_seeds = bool(np.count_nonzero(seeds.counts > 1) > 1)
    folds = hold_out(problem, random_seed, count, every_fold=True, lone_seeds=lone_seeds)

    support: Floats = np.zeros((len(seeds), len(seeds.names)))
    judged, used = np.zeros(len(seeds), bool), None
    for done, fold in enumerate(folds, 1):
        found, nodes = fit_method(recipe, fold.trial), fold.hidden.nodes
        support[fold.positions], judged[fold.positions] = (
            _support(found, nodes),
            found.reached[nodes],
        )
        recipe, used = (
            replace(recipe, parameters=as_chosen(recipe.parameters, found)),
            found.settings,
        )
        del found
        problem.journal.progress(done / len(folds))

    given = support[np.arange(len(seeds)), seeds.classes]
    _, first, owner = np.unique(seeds.nodes, return_index=True, return_inverse=True)
    support[first[owner], seeds.classes] = -1  # a node's own classes are not rivals
    rivals = Leaders.of(support[first].round(9)).rows(owner)
    return Support(judged, given, rivals.winner, np.maximum(rivals.best, 0), len(folds), used)


def _support(fit: Fit, nodes: Ints) -> Floats:
    """Any method's scores for these nodes, as rows that sum to 1."""
    scores = fit.scores[nodes]
    if fit.confidence or not fit.reached.any():
        return scores  # they are probabilities already
    leaders = fit.leaders.rows(np.flatnonzero(fit.reached))
    if fit.signed:
        unit = float(np.median(leaders.margin)) or float(leaders.margin.max()) or 1.0
        shares = np.exp((scores - scores.max(axis=1, keepdims=True)) / unit)
    else:
        shares = scores + (FAINT * float(np.median(leaders.total)) / scores.shape[1] or 1e-300)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
