"""What every kind of answer has: a table, a summary, and a few lines for a terminal."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from graphreg_cli.errors import GraphregError
from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.fitting.relation_weights import RelationWeight, hubs_in_words, in_words
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow


@dataclass(frozen=True)
class Prediction(ABC):
    recipe: Recipe
    fit: Fit
    is_applied: bool = field(default=False, kw_only=True)
    """Whether a model gave it, so that the held-out figures are those of other data."""

    @property
    def problem(self) -> Problem:
        return self.fit.problem

    @property
    def is_precise(self) -> bool:
        """Whether the scores were asked for to more digits than float32 shows."""
        return False

    def weighing(self, renamed: Sequence[RelationWeight] = ()) -> list[str]:
        """What became of each relation, in words. Only classes use one that is kept apart."""
        ranks = len(self.problem.seeds.names) == 1
        choice = self.problem.choice
        used = [r for r in choice.relations if r.strength or (r.is_apart and not ranks)]
        unused_kinds = self._kinds_in(choice.relations) - self._kinds_in(used)
        prefixes = tuple(f"{kind}:" for kind in unused_kinds)
        hubs = [hub for hub in choice.ignored_hubs if not hub.startswith(prefixes)]
        return [*in_words(renamed or choice.relations, ranks), *hubs_in_words(hubs)]

    def _kinds_in(self, relations: Sequence[RelationWeight]) -> set[str]:
        return {k for r in relations for k in self.problem.dataset.relations[r.name].linked_kinds}

    @property
    @abstractmethod
    def statuses(self) -> Sequence[IntEnum]:
        """Those that a row may have. They are numbered from 0."""

    @property
    @abstractmethod
    def status(self) -> Ints:
        """One for each node."""

    @cached_property
    def by_status(self) -> dict[str, int]:
        counts = np.bincount(self.status, minlength=len(self.statuses)).tolist()
        return {status.name: counts[status] for status in self.statuses}

    @property
    def figures(self) -> Sequence[Floats]:
        """The numbers behind its table."""
        return [self.fit.scores]

    def checked(self) -> Self:
        """Anyone can edit a model's file and renew its checksum, and NaN would pass for a score."""
        if not all(np.isfinite(x).all() for x in self.figures):
            remedy = "if its file was edited, fit it again; if not, this is a bug"
            raise GraphregError(f"the model gives scores that are not numbers; {remedy}")
        return self

    @abstractmethod
    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        """Labels may come without their `scores`, and a ranking with only its best `count`."""

    @abstractmethod
    def quality(self) -> Iterator[str]:
        """How good the answer is, in words."""

    def outcome(self) -> Iterator[str]:
        """What the nodes were given, in words."""
        yield from ()

    @abstractmethod
    def as_summary(self) -> dict[str, Any]: ...

    def _sections(self, **own: Any) -> dict[str, Any]:
        """Those that every answer has, and its `own` that are not empty."""
        fit = self.fit
        return {
            "method": describe_method(fit.problem, self.recipe, fit.settings),
            "solver": fit.convergence.as_summary() | {"backend": fit.problem.backend.name},
        } | {name: section for name, section in own.items() if section}


def describe_method(problem: Problem, recipe: Recipe, used: Settings | None) -> dict[str, Any]:
    """The summary's `method`."""
    described = {"name": recipe.method} | (used.as_summary() if used else {})
    if (priors := problem.target.priors) is not None:
        described["priors"] = dict(zip(problem.seeds.names, priors.tolist(), strict=True))
    described |= {name: chosen for name, chosen in vars(problem.choice).items() if chosen}
    shared = "balance", "min_confidence", "random_seed"
    return described | {name: getattr(recipe.parameters, name) for name in shared}


def status_column(status: Ints, statuses: Sequence[IntEnum]) -> pa.Array:
    return named(status, [each.name for each in statuses])


def named(codes: Ints, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(codes.astype(np.int32)), texts(names))
