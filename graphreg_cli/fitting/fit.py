"""What a method gives back. The summary is written from these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.target import Seeds
from graphreg_cli.encoding.table import Encoder
from graphreg_cli.errors import amount
from graphreg_cli.fitting.problem import Problem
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
class Profile:
    """What can be seen of some nodes without their labels. Each array has a row for each node."""

    scores: Floats
    """A column for each class that has a seed."""
    degrees: Floats
    """Several measures of how well linked they are."""
    nearness: Floats
    """A column: how much of what lies within two links is seeds that were in sight."""


@dataclass(frozen=True)
class HeldOutScores:
    """Scores for some of the seeds, made without their labels."""

    seeds: Ints
    """Positions among the problem's seeds."""
    scores: Floats
    groups: Ints
    """A split of them, for judging a choice on seeds that had no part in it."""
    profiles: tuple[Profile, ...] = field(default=(), kw_only=True)
    """The profiles of these seeds, and of some unlabelled nodes in the same folds."""

    def right(self, seeds: Seeds) -> Mask:
        leaders = Leaders.of(self.scores)
        return np.asarray((leaders.winner == seeds.classes[self.seeds]) & ~leaders.tied)

    def merits(self, seeds: Seeds) -> Floats:
        """Their mean is the accuracy or, for numbers, R²."""
        if (values := seeds.values) is None:
            return self.right(seeds) * 1.0
        return np.asarray(1 - ((self.scores[:, 0] - values[self.seeds]) / values.std()) ** 2)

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
class ErrorEstimate:
    """For numbers. The baseline always guesses the mean. With no figures, there is a reason."""

    held_out: int
    r2: float | None = None
    interval: list[float] | None = None
    """Of R²."""
    mae: float | None = None
    baseline_r2: float | None = None
    baseline_mae: float | None = None
    reason: str | None = None
    typical: bool | None = None
    advice: str | None = None

    def in_words(self) -> str:
        own, theirs = (
            f"mean absolute error {amount(x or 0)}" for x in (self.mae, self.baseline_mae)
        )
        if self.interval:
            low, high = self.interval
            own = f"R² {self.r2:.2f} ({low:.2f} to {high:.2f}), {own}"
            theirs = f"R² {round(self.baseline_r2 or 0, 2) + 0:.2f}, {theirs}"
        return f"{own}. Guessing the mean: {theirs}"


@dataclass(frozen=True)
class Spread:
    """How large the errors of a number's estimates are: see `model/intervals.py`."""

    encoder: Encoder | None
    mean: Floats
    scale: Floats
    coefficients: Floats
    shift: float
    """The mean error, which the intervals are centred on."""
    errors: Floats
    """The held-out ones over their spreads, in order."""

    def quantile(self, coverage: float) -> float | None:
        """What a new error stays within, with at least that chance. None if they are too few."""
        place = ceil((len(self.errors) + 1) * coverage - 1e-9)
        return float(self.errors[place - 1]) if place <= len(self.errors) else None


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
    usual: Floats = field(default_factory=lambda: np.zeros((1, 1)))
    """What it adds for an average node."""


@dataclass(frozen=True)
class ColumnPart:
    column: Column
    of_neighbours: bool
    leads: Floats
    """What it adds to each node's lead, through all channels."""
    terms: Sequence[str] = ()
    """Its words or categories."""
    by_term: Any = None
    """If it has terms, a sparse array of their leads, with a row for each node."""


class Effects(NamedTuple):
    """What the channels that learn from attributes rest on."""

    columns: list[ColumnPart]
    by_seeds: Floats | float = 0.0
    """What the seeds near each node add through those channels."""


EffectsOf = Callable[[Ints, Floats], Effects]
"""It takes nodes, and for each a sign on each class's logit. That sum is the node's lead."""


class RowScores(NamedTuple):
    """For rows that are in no graph."""

    scores: Floats
    channels: tuple[ChannelPart, ...] = ()
    effects: EffectsOf | None = None
    familiarity: Floats | float = 1.0


@dataclass(frozen=True)
class Thresholds:
    """The score that each class must pass to be among a node's classes."""

    values: Floats
    rule: str
    held_out: int
    micro_f1: float | None


@dataclass(frozen=True)
class Bound:
    """What the held-out seeds proved for `--max-error`. With no threshold, there is a reason."""

    max_error: float
    flag: str | None
    threshold: float | None = None
    """The least confidence for a label or, with a `flag`, the least score for that class."""
    held_out: int = 0
    passed: int = 0
    """How many of the held-out seeds reach the threshold."""
    wrong: int = 0
    """How many of those would be labelled wrongly."""
    needed: int | None = None
    """The fewest held-out seeds that could prove it, if there were too few."""
    reason: str | None = None

    def withdrawn(self, reason: str) -> "Bound":
        return Bound(self.max_error, self.flag, reason=reason)


@dataclass(frozen=True)
class Places:
    """Where each seed of a ranking came, among so many candidates, when it was hidden."""

    ranks: Floats
    """A rank is infinite if no other seed reached that one. There are none if there is one seed."""
    by_degree: Floats | None
    """Where ranking by the number of links would put them. A table has no links."""
    candidates: int
    doubt: str | None = None
    """Why the ranks may say nothing of the unknown members."""


@dataclass(frozen=True, kw_only=True)
class Learnt:
    """What a fit learnt from the seeds: arrays and plain values. A `Model` keeps it."""

    selection: Selection | None = None
    offsets: Floats | None = None
    """How `--priors` tilts each class."""
    thresholds: Thresholds | None = None
    bound: Bound | None = None
    places: Places | None = None
    errors: ErrorEstimate | None = None
    spread: Spread | None = None
    lead: float | None = None
    """In a model of signed scores, the unit of its confidence."""

    # The rest come from `auto`.
    blend: Any = None
    """An `auto.scoring.FittedBlend`."""
    held_out: HeldOutScores | None = None
    estimate: AccuracyEstimate | None = None
    reliance: Reliance | None = None


@dataclass(frozen=True)
class Fit(Learnt):
    """What was learnt, and the scores that it gives the nodes of one problem."""

    problem: Problem
    """With the graph that the method chose to follow."""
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
    channels: tuple[ChannelPart, ...] = ()
    effects: EffectsOf | None = None
    familiarity: Floats | None = None
    """From 1 down to 0 for a row unlike any that was fitted, whose label is only a guess."""
    graph_logits: Floats | None = None
    """For a table under `auto`: the part of each blend's logits that comes through the graph."""

    @property
    def learnt(self) -> Learnt:
        """The part that refers to no problem."""
        return Learnt(**{part.name: getattr(self, part.name) for part in fields(Learnt)})

    def fetched(self) -> Self:
        """With every node's row in this process, should they lie on a cluster."""
        leaders = Leaders(*map(fetched, vars(self.leaders).values()))
        return replace(
            self, scores=fetched(self.scores), leaders=leaders, reached=fetched(self.reached)
        )

    def with_copies_alike(self) -> Self:
        """Each row of a table that is no seed takes the answer of its stand-in."""
        problem, logits = self.problem, self.graph_logits
        if problem.graph.points is None:
            return self
        rows = problem.stand_ins(np.arange(problem.graph.size))
        rows[problem.seeds.nodes] = problem.seeds.nodes
        return replace(
            self,
            scores=self.scores[rows],
            leaders=self.leaders.rows(rows),
            reached=self.reached[rows],
            undecided=np.flatnonzero(np.isin(rows, self.undecided)),
            contributions=lambda node: self.contributions(int(rows[node])),
            graph_logits=None if logits is None else logits[rows],
        )

    @property
    def decided(self) -> Mask:
        """The nodes that have a winner."""
        decided = self.reached & ~self.leaders.tied
        decided[self.undecided] = False
        return decided
