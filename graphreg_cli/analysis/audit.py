"""What the other seeds say about each seed, once its own label is hidden."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_method
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, ratio, texts
from graphreg_cli.runtime.far import taken
from graphreg_cli.solvers.leaders import TIE, Leaders
from graphreg_cli.validation.folds import Fold, hold_out
from graphreg_cli.validation.quality import classes_by_node
from graphreg_cli.validation.tuning import as_chosen

FEWEST_FOLDS, MOST_FOLDS = 3, 10
PSEUDO_SCORE = 0.1
"""Scores that sum to this share of the typical seed's are only half believed."""
RARE = 0.4
"""A class is rare if its mean support is below this part of an even share."""
FEWEST_FOR_A_RATE = 20
"""A class with fewer seeds has no base rate to speak of, and may be a slip itself."""


class Findings(NamedTuple):
    """Every array has an entry for each seed."""

    columns: dict[str, pa.Array]
    """Its `label`, and what the other seeds point to."""
    judged: Mask
    """Whether it could be hidden, and another seed then reached it."""
    contradicted: Mask
    suspicion: Floats
    """From 0 to 1, and above a half if it is contradicted."""
    folds: int
    settings: Settings | None = None


def audit_folds(problem: Problem, recipe: Recipe) -> list[Fold]:
    seeds, random_seed = problem.seeds, recipe.parameters.random_seed
    count = int(
        np.clip(sizes.AUDITED_UP_TO_EDGES // max(1, problem.graph.edges), FEWEST_FOLDS, MOST_FOLDS)
    )
    # A class's only seed may be a misspelling, so it is tried too if two classes would remain.
    lone_seeds = bool(np.count_nonzero(seeds.counts > 1) > 1)
    return hold_out(
        problem, random_seed, count, every_fold=True, lone_seeds=lone_seeds, like_others=False
    )


def cross_check(problem: Problem, recipe: Recipe) -> Findings:
    """Hide each fold of the seeds in turn, and fit the method to the rest."""
    seeds = problem.seeds
    folds = audit_folds(problem, recipe)
    support: Floats = np.zeros((len(seeds), len(seeds.names)))
    judged = np.zeros(len(seeds), bool)
    used = None
    for done, fold in enumerate(folds, 1):
        found = fit_method(recipe, fold.trial)
        nodes = fold.hidden.nodes
        support[fold.positions] = class_support(found, nodes)
        judged[fold.positions] = found.reached[nodes]
        recipe = replace(recipe, parameters=as_chosen(recipe.parameters, found))
        used = found.settings
        del found
        problem.journal.progress(done / len(folds))

    support = against_base_rates(support, seeds, judged)
    given = support[np.arange(len(seeds)), seeds.classes]
    nodes, own = classes_by_node(seeds)
    support[own[np.searchsorted(nodes, seeds.nodes)].nonzero()] = -1  # these are not its rivals
    rivals = Leaders.of(support.round(9))
    lead = np.maximum(rivals.best, 0) - given
    contradicted = judged & (lead > TIE)
    names = texts([*seeds.names, ""])
    likelier = np.where(contradicted, rivals.winner, len(seeds.names))
    columns = {"label": taken(names, seeds.classes), "likelier": taken(names, likelier)}
    return Findings(columns, judged, contradicted, judged * (1 + lead) / 2, len(folds), used)


def against_base_rates(support: Floats, seeds: Seeds, judged: Mask) -> Floats:
    """Without this, every label of a rare class would look wrong, and none of a common one.

    Where a seed's class or a rival is rare, both supports are divided by their usual level. That
    alone would accuse many right labels on faint evidence, so the rival must then lead by a margin:
    the square root of the ratio of those levels.
    """
    if not judged.any():
        return support
    usual = np.maximum(support[judged].mean(axis=0), 1e-9)
    known = seeds.counts >= FEWEST_FOR_A_RATE
    rare = usual < RARE / len(usual)
    ratios = usual[:, None] / usual
    pairs = (rare[:, None] | rare) & known[:, None] & known
    factors = np.where(pairs, ratios / np.sqrt(np.maximum(ratios, 1 / ratios)), 1)
    weighed = support * factors[seeds.classes]
    return np.asarray(weighed * ratio(support.sum(axis=1), weighed.sum(axis=1))[:, None])


def class_support(fit: Fit, nodes: Ints) -> Floats:
    """Any method's scores for these nodes, as rows that sum to 1."""
    scores = fit.scores[nodes]
    if fit.blend or not fit.reached.any():
        return scores  # they are probabilities already
    leaders = fit.leaders.rows(np.flatnonzero(fit.reached))
    if fit.signed:
        unit = float(np.median(leaders.margin)) or float(leaders.margin.max()) or 1.0
        shares = np.exp((scores - scores.max(axis=1, keepdims=True)) / unit)
    else:
        shares = scores + (
            PSEUDO_SCORE * float(np.median(leaders.total)) / scores.shape[1] or 1e-300
        )
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
