"""What a method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.cg import Solution, conjugate_gradients
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.leaders import Leaders


@dataclass(frozen=True)
class Problem:
    graph: Graph
    seeds: Seeds
    backend: Backend
    journal: Journal
    needs_scores: bool = True
    """If not, a method may save memory by returning only a ranking."""
    explained: tuple[int, ...] = ()
    """The nodes for which a method that blends several channels should give each one's part."""
    solver: Callable[..., Solution] = conjugate_gradients
    """Or something that wraps it, such as a checkpoint."""

    def trial(self, hidden: Mask | Ints) -> Self:
        """The same problem less some seeds, and silent."""
        shown = np.ones(len(self.seeds), bool)
        shown[hidden] = False
        return replace(self, seeds=self.seeds.subset(shown), journal=Journal(), needs_scores=True)

    def seeded(self, groups: Ints) -> Mask:
        """The nodes whose group, such as a component, holds a seed."""
        holds_seed = np.zeros(len(groups), bool)
        holds_seed[groups[self.seeds.nodes]] = True
        return holds_seed[groups]


@dataclass(frozen=True)
class Confidence:
    values: Floats
    """In [0, 1], one a node."""
    meaning: str
    calibrated: bool


@dataclass(frozen=True)
class Unseen:
    """Scores for some of the seeds, made without their labels."""

    seeds: Ints
    """Positions among the problem's seeds."""
    scores: Floats
    groups: Ints
    """A split of them, for judging a choice on seeds that had no part in it."""


@dataclass(frozen=True)
class Channel:
    """One of the kinds of evidence that a method adds up."""

    name: str
    meaning: str
    logits: Floats
    """Its part in them: a row for each of the problem's `explained` nodes, a column a class."""


@dataclass(frozen=True)
class Fit:
    scores: Floats
    """A row a node, a column a class; no columns if they were not needed and `ranking` is set."""
    reached: Mask
    """The nodes that some seed influences, decided from the graph."""
    parameters: dict[str, Any]
    """Every value that was used, for the summary."""
    convergence: Convergence
    notes: dict[str, Any] = field(default_factory=dict)
    """More sections for the summary."""
    ranking: Leaders | None = None
    """`Leaders.of(scores)`, if the method has it already."""
    undecided: Ints = field(default_factory=lambda: np.empty(0, int))
    """The nodes whose winner rounding error hides."""
    signed: bool = False
    """Whether scores may be negative, so that their differences matter and not their ratios."""
    confidence: Confidence | None = None
    """The method's own, if it knows better than the scores do."""
    unseen: Unseen | None = None
    """From a method that holds seeds out anyway."""
    channels: tuple[Channel, ...] = ()
