"""Cross-validation of `auto` in one pass over the graph for each fold.

Run afresh on a fold's seeds, it would hide some of those in turn, to fit its blends. Here the other
folds' hidden seeds serve for that. No seed's label reaches its own evidence or its own blend.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.choosing import choices_for
from graphreg_cli.auto.favourite import favourite
from graphreg_cli.auto.scoring import steady_rounding
from graphreg_cli.auto.training import Training
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.folds import GROUPS, Fold


def can_share_folds(problem: Problem, folds: Sequence[Fold]) -> bool:
    """Not with few seeds: each one's label would then weigh heavily in the others' evidence."""
    counts = [len(fold.hidden) for fold in folds]
    if (
        problem.target.multi_label
        or problem.target.priors is not None
        or not len(folds[0].positions)
    ):
        return False
    return sum(counts) >= sizes.ALL_CHANNELS_FROM_SEEDS and max(counts) <= sizes.MOST_EXAMPLES


def cross_validated(training: Training, folds: Sequence[Fold]) -> list[Floats]:
    """For each fold, the probabilities of its hidden seeds: zeros if no other seed reaches one.

    The list is empty if too few are reached.
    """
    problem = training.problem
    # Each group is judged by a blend fitted on the rest. A group is a fold, or part of a lone one.
    folds = [
        replace(
            fold,
            groups=np.arange(len(fold.hidden)) % GROUPS
            if len(folds) == 1
            else np.full(len(fold.hidden), at),
        )
        for at, fold in enumerate(folds)
    ]
    with steady_rounding(problem):
        choices, _ = choices_for(problem, folds, training.random_seed)
        channels = [*dict.fromkeys(c for choice in choices for c in training.channels(choice))]
        examples = training.hide(folds, choices, channels).examples()
        if examples is None or (parts := len(np.unique(examples.groups))) < 2:
            return []
        # A fold that is shown few seeds must not learn its blend from many.
        share = min(1.0, len(folds[0].trial.seeds) / (len(examples.seeds) * (1 - 1 / parts)))
        examples = replace(examples, importance=share * examples.importance)
        graph = training.graph(choices[-1])
        preferred, _ = favourite(SeededGraph(graph, problem.seeds), training.random_seed)
        _, unseen = training.blended(examples, graph, preferred)
    scores = np.zeros((len(problem.seeds), len(problem.seeds.names)))
    scores[examples.seeds] = unseen
    return [scores[fold.positions] for fold in folds]
