"""From any method's scores to each node's rank and status."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.fitting.fit import Fit, Places
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.prediction import Prediction, status_column
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, to_arrow
from graphreg_cli.runtime.far import by_rows, order_of, taken
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.quality import count_above
from graphreg_cli.validation.recovery import Recovery, places

RankStatus = IntEnum("RankStatus", "seed candidate unreachable negative via", start=0)
SHOWN = tuple(status for status in RankStatus if status != RankStatus.via)
DECIMALS, BITS = 5, 21
"""A blend's scores keep these decimals, and another method's these bits, so that rounding error
seldom decides an order."""


@dataclass(frozen=True)
class Ranking(Prediction):
    statuses = SHOWN

    @cached_property
    def status(self) -> Ints:
        problem = self.problem
        status = np.where(
            _candidates(self.fit), RankStatus.candidate, RankStatus.unreachable
        ).astype(np.int8)
        status[problem.seeds.nodes] = RankStatus.seed
        status[problem.target.negatives] = RankStatus.negative
        status[: problem.graph.via] = RankStatus.via
        return status

    @cached_property
    def scores(self) -> Floats:
        """A blend says nothing of the other nodes, so they go above or below the candidates."""
        fit = self.fit
        if not fit.blend:
            scores = _rounded(fit)
            return np.where(fit.reached, scores, scores.min(initial=0) if fit.signed else 0) + 0.0
        scores = fit.scores[:, 0]
        ranked = self.status == RankStatus.candidate
        low = np.floor(scores[ranked].min(initial=0))
        high = np.ceil(scores[ranked].max(initial=0))
        beyond = by_rows(np.array([high + 1, 0, low - 1, low - 2, low - 3]).take, self.status)
        return np.add(np.where(ranked, scores, beyond).round(DECIMALS), 0.0)  # adding 0 clears -0

    @cached_property
    def order(self) -> Ints:
        """All nodes that get a row, the best first. Ids settle a tie."""
        graph = self.problem.graph
        return (
            order_of(by_rows(_keys, self.scores, self.status, graph.ids)[graph.via :]) + graph.via
        )

    @cached_property
    def candidates(self) -> Ints:
        """The best first."""
        return np.compress(self.status[self.order] == RankStatus.candidate, self.order)

    @cached_property
    def ranks(self) -> Ints:
        """0 for a node that has none."""
        ranks = np.zeros(len(self.status), int)
        ranks[self.candidates] = np.arange(1, len(self.candidates) + 1)
        return ranks

    @cached_property
    def recovery(self) -> Recovery:
        assert self.fit.places
        return Recovery.of(self.fit.places)

    def quality(self) -> Iterator[str]:
        yield self.recovery.account

    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        nodes = self.candidates[:count] if count else self.order
        status = self.status[nodes]
        ids = taken(self.problem.graph.ids, nodes)
        ranks = (status == RankStatus.candidate).cumsum()
        return by_rows(_table, status, ids, ranks, self.scores[nodes])

    def as_summary(self) -> dict[str, Any]:
        channels = self.fit.reliance.channels if self.fit.reliance else []
        section = {"by_status": self.by_status, "channels": channels, "recovery": self.recovery}
        return self._sections(ranking=section)


def informative(problem: Problem) -> Problem:
    """Without the listed nodes that have neither a link nor a row, unless that is all the seeds."""
    known, target = problem.with_data, problem.target
    useful = known[target.seeds.nodes]
    seeds = target.seeds.subset(useful) if useful.any() else target.seeds
    negatives = target.negatives[known[target.negatives]]
    return replace(problem, target=replace(target, seeds=seeds, negatives=negatives))


def hidden_places(
    fit: Fit, given: Problem, refit: Callable[[Problem], Fit], random_seed: int
) -> Places:
    """Where each informative seed ranks when it is hidden.

    `auto` hid the seeds of the `given` problem. Its chosen graph may leave some of them unlinked.
    """
    problem = informative(given if fit.blend else fit.problem)
    found = np.full(len(problem.seeds), np.inf)
    candidates = _candidates(fit)
    if (count := int(np.count_nonzero(candidates))) == 0 or len(found) < 2:
        return Places(found[:0], None, count)
    if held_out := fit.held_out:  # its other rows are a sample of the candidates
        is_seed = held_out.seeds >= 0
        scores = held_out.scores[:, 0]
        share = count_above(scores[is_seed], scores[~is_seed]) / np.count_nonzero(~is_seed)
        found[held_out.seeds[is_seed]] = 1 + share * count
    elif not fit.blend:
        for fold in hold_out(problem, random_seed, problem.folds or FOLDS, every_fold=True):
            nodes = fold.hidden.nodes
            scores = _rounded(trial := refit(fold.trial))
            ranks = places(scores[nodes], scores[candidates & trial.reached])
            found[fold.positions] = np.where(trial.reached[nodes], ranks, np.inf)
    degrees = fit.problem.backend.degrees("both")
    by_degree = places(degrees[problem.seeds.nodes], degrees[candidates])
    journal = given.journal
    doubt = None
    if journal.has_warned("giveaway-column") and "giveaway-column" not in journal.allowed:
        doubt = "one column gives the seeds away; if it is fair evidence, --allow giveaway-column"
    return Places(found, by_degree if problem.dataset.has_edges else None, count, doubt)


def _candidates(fit: Fit) -> Mask:
    problem = fit.problem
    kept = fit.reached & fit.problem.with_data
    kept[problem.seeds.nodes] = kept[problem.target.negatives] = kept[: problem.graph.via] = False
    return kept


def _rounded(fit: Fit) -> Floats:
    def rounded(scores: Floats) -> Floats:
        fractions, exponents = np.frexp(scores)
        return np.asarray(np.ldexp(np.rint(fractions * 2**BITS), exponents - BITS))

    return by_rows(rounded, fit.scores[:, 0])


def _keys(scores: Floats, status: Ints, ids: pa.Array) -> pa.Table:
    return pa.table({"score": to_arrow(-scores), "status": to_arrow(status), "id": ids})


def _table(status: Ints, ids: pa.Array, ranks: Ints, scores: Floats) -> pa.Table:
    ranked = to_arrow(status == RankStatus.candidate)
    columns = {
        "node": ids,
        "rank": pc.if_else(ranked, to_arrow(ranks), pa.nulls(len(ids), pa.int64())),
        "score": to_arrow(scores),
        "status": status_column(status, SHOWN),
    }
    return pa.table(columns)
