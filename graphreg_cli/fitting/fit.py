"""What a method gives back. The summary is written from these."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.far import fetched
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.leaders import Leaders


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The values that a fit used. None for one that its method does not have."""

    gamma: float | None = None
    p: float | None = None
    alpha: float | None = None
    mu: float | None = None
    epsilon: float | None = None
    tol: float
    max_iter: int

    def as_summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Confidence:
    values: Floats
    """In [0, 1], one a node."""
    meaning: str
    calibrated: bool


@dataclass(frozen=True)
class Looks:
    """What is seen of some nodes without their labels. A row a node."""

    probabilities: Floats
    """A column for each class that has a seed."""
    links: Floats
    """Measures of how well linked they are."""


@dataclass(frozen=True)
class HeldOutScores:
    """Scores for some of the seeds, made without their labels."""

    seeds: Ints
    """Positions among the problem's seeds."""
    scores: Floats
    groups: Ints
    """A split of them, for judging a choice on seeds that had no part in it."""
    looks: tuple[Looks, Looks] | None = field(default=None, kw_only=True)
    """Of these seeds, and of some unlabelled nodes in the same folds."""

    def right(self, seeds: Seeds) -> Mask:
        leaders = Leaders.of(self.scores)
        return np.asarray((leaders.winner == seeds.classes[self.seeds]) & ~leaders.tied)

    def hits(self, seeds: Seeds) -> int:
        return int(self.right(seeds).sum())


@dataclass(frozen=True)
class Selection:
    """How the parameters that were left to the seeds were chosen."""

    chosen: dict[str, Any]
    rule: str
    held_out: int
    tried: list[dict[str, float]]


@dataclass(frozen=True)
class AccuracyEstimate:
    """With no accuracy, there is a reason."""

    accuracy: float | None = None
    interval: list[float] | None = None
    held_out: int = 0
    reason: str | None = None
    typical: bool | None = None
    """Whether the seeds look like the other nodes. None if that could not be tested."""
    overrepresented: tuple[str, ...] = ()
    """The classes that the seeds look more like than the other nodes do."""
    advice: str | None = None

    def as_summary(self) -> dict[str, Any]:
        optional = "reason", "overrepresented", "advice"
        return {name: value for name, value in vars(self).items() if value or name not in optional}


@dataclass(frozen=True)
class Reliance:
    """What a blend based its answer on: in words, by hypothesis and by channel."""

    account: str
    hypotheses: list[dict[str, Any]]
    channels: list[dict[str, Any]]


@dataclass(frozen=True)
class ChannelPart:
    name: str
    meaning: str
    logits: Floats
    """What the channel adds: a row for each of the problem's `explained` nodes."""


@dataclass(frozen=True)
class ColumnPart:
    column: str
    term: str | None
    """One word or category of it."""
    of_neighbours: bool
    logits: Floats
    """What it adds, through all channels: a row for each of the problem's `explained` nodes."""


@dataclass(frozen=True)
class Fit:
    scores: Floats
    """A row a node, a column a class; no columns if they were not needed."""
    leaders: Leaders
    reached: Mask
    """The nodes that some seed influences, decided from the graph."""
    settings: Settings
    convergence: Convergence
    undecided: Ints = field(default_factory=lambda: np.empty(0, int))
    """The nodes whose winner rounding error hides."""
    signed: bool = False
    """Whether scores may be negative, so that their differences matter and not their ratios."""
    contributions: Callable[[int], Floats | None] = lambda node: None
    """What each seed adds to a node's score for its class, where that score is such a sum."""
    selection: Selection | None = None

    # The rest come from a method that holds seeds out and blends channels.
    confidence: Confidence | None = None
    held_out: HeldOutScores | None = None
    estimate: AccuracyEstimate | None = None
    reliance: Reliance | None = None
    channels: tuple[ChannelPart, ...] = ()
    columns: tuple[ColumnPart, ...] = ()

    def fetched(self) -> Self:
        """With every node's row in this process, should they lie on a cluster."""
        leaders, sure = Leaders(*map(fetched, vars(self.leaders).values())), self.confidence
        return replace(
            self,
            scores=fetched(self.scores),
            leaders=leaders,
            reached=fetched(self.reached),
            confidence=sure and replace(sure, values=fetched(sure.values)),
        )

    @property
    def decided(self) -> Mask:
        """The nodes that have a winner."""
        decided = self.reached & ~self.leaders.tied
        decided[self.undecided] = False
        return decided
