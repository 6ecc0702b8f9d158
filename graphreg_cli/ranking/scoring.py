"""What a way of ranking gives back, and the parts of a problem that every way needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphreg_cli.fitting.fit import Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.validation.folds import Fold, hold_out


@dataclass(frozen=True)
class Search:
    """A problem whose seeds are those that say something: each has a link, or a row."""

    problem: Problem
    known: Mask
    """The nodes that have either."""
    pool: Mask
    """Those of them that are in neither list."""
    folds: list[Fold]

    @classmethod
    def of(cls, problem: Problem, random_seed: int, folds: int) -> "Search":
        known = problem.backend.degrees("both") > 0
        if attributes := problem.dataset.attributes:
            known[attributes.nodes] = True
        pool = known.copy()
        pool[problem.seeds.nodes] = pool[problem.target.negatives] = False
        pool[: problem.graph.via] = False
        if (useful := known[problem.seeds.nodes]).any():
            problem = problem.with_seeds(problem.seeds.subset(useful))
        hidden = hold_out(problem, random_seed, folds, every_fold=True) if useful.any() else []
        return cls(problem, known, pool, hidden)

    @cached_property
    def hidden(self) -> Ints:
        """Fold after fold."""
        return np.concatenate([np.empty(0, int), *(fold.hidden.nodes for fold in self.folds)])


@dataclass(frozen=True)
class ChannelWeight:
    name: str
    meaning: str
    weight: float


@dataclass(frozen=True)
class Scoring:
    scores: Floats
    """Rounded, so that rounding error seldom decides an order."""
    reached: Mask
    places: Floats
    """Of the search's `hidden` seeds."""
    settings: Settings
    convergence: Convergence
    channels: tuple[ChannelWeight, ...] = ()
    parts: Callable[[Ints], Floats] = lambda nodes: np.empty((len(nodes), 0))
    """What each channel adds to these nodes' scores."""
