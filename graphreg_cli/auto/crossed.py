"""Cross-validation of `auto` in one pass over the graph for each fold.

Run afresh on a fold's seeds, it would hide some of those in turn, to fit its blends. Here the other
folds' hidden seeds serve for that. No seed's label reaches its own evidence or its own blend.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphreg_cli.auto.averaging import average_blends
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.favourite import favourite
from graphreg_cli.auto.hidden_seeds import MOST_EXAMPLES
from graphreg_cli.auto.training import FEWEST_FOR_ALL_CHANNELS, Training, steady_rounding
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.folds import GROUPS, Fold


def suits(problem: Problem, fold_sizes: Sequence[int]) -> bool:
    """Not with few seeds, which would have too much say in each other's blends."""
    if problem.target.multi_label or problem.target.priors is not None or len(fold_sizes) < 2:
        return False
    return sum(fold_sizes) >= FEWEST_FOR_ALL_CHANNELS and max(fold_sizes) <= MOST_EXAMPLES


class Crossed:
    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        with steady_rounding(problem):
            self.training = Training(problem, parameters)
            seeded = SeededGraph(self.training.graph, problem, problem.seeds.counts)
            self.preferred, _ = favourite(seeded, parameters.random_seed)

    def probabilities(self, splits: Sequence[tuple[Seeds, Seeds]]) -> list[Floats]:
        """Given the seeds that are shown and hidden in each fold, a row for each hidden one.

        It has zeros if no seed reaches the node. The list is empty if too few are reached.
        """
        problem, folds = self.training.problem, []
        seeds, order = problem.seeds, np.argsort(problem.seeds.nodes)
        for number, (shown, hidden) in enumerate(splits):
            positions = order[np.searchsorted(seeds.nodes, hidden.nodes, sorter=order)]
            # A lone fold has no others to learn a blend from, so its parts teach each other.
            groups = np.arange(len(hidden)) % GROUPS if len(splits) == 1 else 0 * positions + number
            folds.append(Fold(problem.trial(shown), hidden, positions, groups))
        with steady_rounding(problem):
            examples = self.training.hide(folds, np.empty(0, int)).examples()
            if examples is None or (parts := len(np.unique(examples.groups))) < 2:
                return []
            # A fold that is shown few seeds must not learn its blend from many.
            taught = len(examples.seeds) * (1 - 1 / parts)
            share = min(1.0, len(folds[0].trial.seeds) / taught)
            examples = replace(examples, importance=share * examples.importance)
            _, unseen = average_blends(self.training.starts(examples), self.preferred, examples)
        scores = np.zeros((len(seeds), len(seeds.names)))
        scores[examples.seeds] = unseen
        return [scores[fold.positions] for fold in folds]
