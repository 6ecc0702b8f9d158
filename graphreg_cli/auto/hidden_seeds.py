"""What each fold's channels say of its hidden seeds, and of its share of some other nodes."""

from collections.abc import Sequence

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.evidence import Evidence, Examples, reached_by, read
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.validation.folds import FEWEST_HIDDEN, Fold

MOST_EXAMPLES = 3000
"""A blend has few weights, so more seeds of one fold would only cost time."""


class HiddenSeeds:
    def __init__(
        self, problem: Problem, graph: PreparedGraph, folds: Sequence[Fold], others: Ints
    ) -> None:
        self._problem, self._graph, self._folds = problem, graph, folds
        self._nodes = [
            np.r_[f.hidden.nodes, others[at :: len(folds)]] for at, f in enumerate(folds)
        ]
        self._reached = [np.zeros(len(nodes), bool) for nodes in self._nodes]
        self._found = [Evidence({}) for _ in folds]

    def ask(self, channels: Sequence[Channel]) -> None:
        """Add these channels to those that have been asked."""
        for at, (fold, nodes) in enumerate(zip(self._folds, self._nodes, strict=True)):
            seeded = SeededGraph(self._graph, fold.trial, self._problem.seeds.counts, nodes)
            self._reached[at] |= reached_by(channels, seeded)[nodes]
            self._found[at].parts.update(read(seeded, channels, nodes).parts)
            self._problem.journal.progress((at + 1) / (len(self._folds) + 1))

    def examples(self) -> Examples | None:
        """None if too few seeds can be hidden and still be reached."""
        seeds, kept = self._problem.seeds, []
        for fold, reached in zip(self._folds, self._reached, strict=True):
            nodes = fold.hidden.nodes
            kept.append(
                np.flatnonzero(np.isin(nodes, nodes[reached[: len(nodes)]][:MOST_EXAMPLES]))
            )
        if sum(map(len, kept)) < FEWEST_HIDDEN:
            return None
        places = zip(self._folds, kept, strict=True)
        hidden, groups = np.hstack([(f.positions[own], f.groups[own]) for f, own in places])
        rows = self._rows(kept)
        return Examples(hidden, seeds.classes[hidden], seeds.strengths[hidden], groups, rows)

    def others(self) -> Evidence:
        """About those of the other nodes that were reached."""
        places = zip(self._folds, map(np.flatnonzero, self._reached), strict=True)
        return self._rows([own[own >= len(fold.hidden)] for fold, own in places])

    def _rows(self, kept: Sequence[Ints]) -> Evidence:
        each = [*map(Evidence.take, self._found, kept)]
        return Evidence({name: np.concatenate([e[name] for e in each]) for name in each[0].parts})
