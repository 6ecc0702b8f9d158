"""What is known about the answer."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Seeds:
    """Distinct (node, class) pairs. A node appears more than once only in a multi-label job."""

    nodes: Ints
    classes: Ints
    """Positions in `names`."""
    names: tuple[str, ...]
    """The classes, sorted. A subset keeps them all, so a class may have no seed."""
    balanced: bool = False
    """Whether every class weighs the same in all, however many seeds it has."""
    weights: Floats | None = None
    """How much each counts, if a ranking's list says so."""

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.names))

    @property
    def node_count(self) -> int:
        return len(np.unique(self.nodes))

    @property
    def alone(self) -> Mask:
        """Which are the only seed of their class."""
        return np.asarray(self.counts[self.classes] == 1)

    def subset(self, keep: Mask | Ints) -> Self:
        weights = None if self.weights is None else self.weights[keep]
        return replace(self, nodes=self.nodes[keep], classes=self.classes[keep], weights=weights)

    @property
    def strengths(self) -> Floats:
        """Each seed's entry in Y: 1, or 1 on average if balanced or weighted."""
        if self.weights is not None:
            shares = self.weights / self.weights.max()
            return np.asarray(shares / shares.mean())
        if not self.balanced:
            return np.ones(len(self))
        counts = self.counts
        return len(self) / np.count_nonzero(counts) / counts[self.classes]

    def rows(self, classes: range | None = None) -> tuple[Ints, Floats]:
        """The distinct nodes, and their rows of the papers' Y or of some of its columns."""
        classes = classes or range(len(self.names))
        nodes, row = np.unique(self.nodes, return_inverse=True)
        kept = (classes.start <= self.classes) & (self.classes < classes.stop)
        y = np.zeros((len(nodes), len(classes)))
        y[row[kept], self.classes[kept] - classes.start] = self.strengths[kept]
        return nodes, y


@dataclass(frozen=True)
class Target:
    seeds: Seeds = field(default_factory=lambda: Seeds(np.empty(0, int), np.empty(0, int), ()))
    multi_label: bool = False
    """Whether a node has a set of classes, and not just one."""
    priors: Floats | None = None
    """Each class's share of all nodes."""
    negatives: Ints = field(default_factory=lambda: np.empty(0, int))
    """For a ranking: the nodes that are known not to belong with the seeds."""
