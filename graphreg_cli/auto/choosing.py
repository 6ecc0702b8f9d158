"""Choose the graph from the seeds in sight, so that the choice never sees a seed under test."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from graphreg_cli.auto.hubs import uninformative_hubs
from graphreg_cli.auto.scaling import prefers_scaled
from graphreg_cli.auto.weighing import weigh_relations
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.graph_choice import GraphChoice
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.runtime import sizes
from graphreg_cli.validation.folds import Fold

THOROUGH, QUICK = (5, 3), (3, 2)
"""Folds share a choice in this many batches, and each choice takes this many passes."""


def choose_graph(problem: Problem, random_seed: int, passes: int = FOLDS) -> GraphChoice:
    problem = replace(problem, target=problem.target.graded())
    if problem.dataset.similarity:
        return GraphChoice(rescaled=prefers_scaled(problem))
    if problem.dataset.dates:
        return GraphChoice()
    choice = GraphChoice(ignored_hubs=uninformative_hubs(problem))
    relations = weigh_relations(problem.following(choice), random_seed, passes)
    return replace(choice, relations=relations)


def choices_for(
    problem: Problem, folds: Sequence[Fold], random_seed: int
) -> tuple[list[GraphChoice], GraphChoice | None]:
    """A choice for each fold; and if one choice serves them all, that one."""
    if not folds:
        return [], None
    spare = _always_shown(problem.seeds, folds)
    counts = problem.trial(spare).target.graded().seeds.counts
    if len(spare) - counts.max(initial=0) >= sizes.SPARE_SEEDS:
        return [shared := choose_graph(problem.trial(spare), random_seed)] * len(folds), shared
    count, passes = THOROUGH if problem.graph.entries <= sizes.THOROUGH_UP_TO_ENTRIES else QUICK
    count = min(len(folds), count)
    batches = (_always_shown(problem.seeds, folds[first::count]) for first in range(count))
    each = [choose_graph(problem.trial(seeds), random_seed, passes) for seeds in batches]
    return [each[at % count] for at in range(len(folds))], None


def _always_shown(seeds: Seeds, folds: Sequence[Fold]) -> Seeds:
    shown = reduce(np.intersect1d, (fold.trial.seeds.nodes for fold in folds))
    return seeds.subset(np.isin(seeds.nodes, shown))
