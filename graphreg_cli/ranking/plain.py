"""A ranking by a named method's scores, with the seeds as its one class."""

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.classification import fit_method
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.ranking.recovery import places
from graphreg_cli.ranking.scoring import Scoring, Search
from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.runtime.far import by_rows

BITS = 21
"""Of each score: about six digits."""


def plain(search: Search, recipe: Recipe) -> Scoring:
    fit, scores, reached = _fitted(search.problem, recipe)
    ranks = [np.empty(0)]
    for fold in search.folds:
        (_, tried, within), nodes = _fitted(fold.trial, recipe), fold.hidden.nodes
        found = places(tried[nodes], tried[search.pool & within])
        ranks.append(np.where(within[nodes], found, np.inf))
    return Scoring(scores, reached, np.concatenate(ranks), fit.settings, fit.convergence)


def _fitted(problem: Problem, recipe: Recipe) -> tuple[Fit, Floats, Mask]:
    if recipe.method == "poisson":
        reached, fit = (
            problem.seeded(problem.backend.components()),
            fit_method(recipe, _against_the_rest(problem)),
        )
    else:
        fit = fit_method(recipe, problem)
        reached = fit.reached
    scores = by_rows(_rounded, fit.scores[:, 0])
    return fit, np.where(reached, scores, scores.min(initial=0) if fit.signed else 0), reached


def _rounded(scores: Floats) -> Floats:
    fractions, exponents = np.frexp(scores)
    return np.asarray(np.ldexp(np.rint(fractions * 2**BITS), exponents - BITS))


def _against_the_rest(problem: Problem) -> Problem:
    """Poisson learning's sources need a sink, so all other nodes form a second class."""
    seeds = problem.seeds
    rest = np.setdiff1d(np.arange(problem.graph.size), seeds.nodes)
    classes = np.repeat([0, 1], [len(seeds), len(rest)])
    weights = np.r_[seeds.strengths, np.ones(len(rest))]
    return problem.with_seeds(
        Seeds(np.r_[seeds.nodes, rest], classes, ("seed", "rest"), weights=weights)
    )
