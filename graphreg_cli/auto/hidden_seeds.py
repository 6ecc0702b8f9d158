"""What each fold's channels say of its hidden seeds, and of its share of some other nodes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from graphreg_cli.auto.channel import BACKGROUND, Channel, SeededGraph
from graphreg_cli.auto.evidence import Evidence, Examples, reached, read, rows_of
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.target import Members
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.graph_choice import GraphChoice
from graphreg_cli.runtime import sizes
from graphreg_cli.validation.folds import FEWEST_HIDDEN, GROUPS, Fold

MOST_COMPARED, COMPARED_FOR_A_SEED = 4000, 20
"""This many unlabelled nodes show whether the seeds are typical."""
OTHERS_PER_MEMBER = 10.0
"""What the unlisted nodes weigh in all. The more, the more the top of a ranking matters."""
LEAST_VARIANCE = 1e-3
FEW_OTHERS = 30
"""Fewer unlisted nodes hardly show what is usual, so the weights then stay near their defaults."""


class HiddenSeeds:
    """Its arrays have a row for each hidden seed, and then for each of the other nodes."""

    def __init__(
        self,
        graph_for: Callable[[GraphChoice], PreparedGraph],
        folds: Sequence[Fold],
        choices: Sequence[GraphChoice],
    ) -> None:
        """There must be a fold, and each has its choice of graph."""
        self._graph_for, self._folds, self._choices = graph_for, folds, choices
        graph = graph_for(choices[0])
        self._target, self._journal = (target := graph.problem.target), graph.problem.journal
        self._ranks, parts = isinstance(target, Members), []
        for at, fold in enumerate(folds):
            nodes = fold.hidden.nodes
            is_whole = self._ranks or graph.dataset.dates
            kept = np.isin(nodes, nodes[: None if is_whole else sizes.MOST_EXAMPLES])
            parts.append(np.array([nodes, fold.positions, fold.groups, 0 * nodes + at])[:, kept])
        compared = min(MOST_COMPARED, COMPARED_FOR_A_SEED * len(target.seeds))
        others = graph.sample(BACKGROUND if self._ranks else compared)
        others = others[~np.isin(others, np.r_[target.seeds.nodes, target.negatives])]
        group, fold_of = np.divmod(np.arange(len(others)), len(folds))
        parts.append(np.array([others, 0 * others - 1, group % GROUPS, fold_of]))
        nodes, self._seeds, self._groups, self._fold_of = np.hstack(parts)
        self._nodes = graph.problem.stand_ins(nodes)
        self._rowless = np.isin(nodes, np.concatenate([fold.rowless for fold in folds]))
        self._reached = np.zeros(len(self._nodes), bool)
        self._evidence: Evidence = {}

    def ask(self, channels: Sequence[Channel]) -> None:
        """Add these channels to those that have been asked."""
        for done, together in enumerate(passes := [*self._passes()], 1):
            rows = np.flatnonzero(np.isin(self._fold_of, together))
            nodes, columns = self._nodes[rows], np.searchsorted(together, self._fold_of[rows])
            shown = [self._folds[at].trial.seeds for at in together]
            graph = self._graph_for(self._choices[together[0]])
            seeded = SeededGraph(graph, *shown, wanted=np.unique(nodes))
            for column, seeds in enumerate(shown):
                own = columns == column
                self._reached[rows[own]] = reached(seeded, seeds)[nodes[own]]
            for name, found in read(seeded, channels, nodes).items():
                if self._ranks:  # a channel that no seed affects has one column for all the folds
                    found = np.take_along_axis(found, columns[:, None] % found.shape[1], axis=1)
                blank = np.zeros((len(self._nodes), found.shape[1]), found.dtype)
                self._evidence.setdefault(name, blank)[rows] = found
            self._journal.progress(done / (len(passes) + 1))
        for channel in channels:
            if channel.family == "attributes":
                self._evidence[channel.name][self._rowless] = 0

    def _passes(self) -> Iterator[list[int]]:
        """The folds that share a pass over the graph. A ranking's lie side by side in one block."""
        for choice in dict.fromkeys(self._choices):
            same = [at for at, own in enumerate(self._choices) if own == choice]
            yield from [same] if self._ranks else ([at] for at in same)

    def examples(self) -> Examples | None:
        """None if too few of them were reached. A ranking's include the other nodes."""
        seeds, kept = self._target.seeds, self._reached & ((self._seeds >= 0) | self._ranks)
        is_seed = (positions := self._seeds[kept]) >= 0
        if is_seed.sum() < (1 if self._ranks else FEWEST_HIDDEN) or (self._ranks and is_seed.all()):
            return None
        truth, importance = (
            np.where(is_seed, seeds.classes[positions], 1),
            seeds.strengths[positions],
        )
        if isinstance(self._target, Values):
            truth = self._target.entries(seeds.subset(positions))
            # The errors' variance is taken to be that of the best channel's.
            errors = (x[kept] - truth[:, None] for x in self._evidence.values() if x.shape[1] == 1)
            importance /= max(LEAST_VARIANCE, min(1, *(np.mean(e**2) for e in errors)))
        if others := np.count_nonzero(~is_seed):
            importance[~is_seed] = OTHERS_PER_MEMBER * importance[is_seed].sum() / others
            importance *= others**2 / (others**2 + FEW_OTHERS**2)
        return Examples(
            positions, truth, importance, self._groups[kept], rows_of(self._evidence, kept)
        )

    def others(self) -> Evidence:
        """The evidence about those of the other nodes that were reached."""
        return rows_of(self._evidence, self._reached & (self._seeds < 0))
