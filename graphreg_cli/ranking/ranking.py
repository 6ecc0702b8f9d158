"""From any way of scoring to each node's rank and status."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.auto.channel import has_real_edges
from graphreg_cli.auto.weighing import best_weighed
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.classification import describe_method
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.ranking.blended import DECIMALS, blended, fold_count
from graphreg_cli.ranking.plain import plain
from graphreg_cli.ranking.recovery import Recovery, places
from graphreg_cli.ranking.scoring import Scoring, Search
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow
from graphreg_cli.runtime.far import by_rows, order_of, taken

Standing = IntEnum("Standing", "seed candidate unreachable negative via", start=0)
SHOWN = tuple(standing for standing in Standing if standing != Standing.via)


@dataclass(frozen=True)
class Ranking:
    problem: Problem
    recipe: Recipe
    search: Search
    scoring: Scoring

    @cached_property
    def status(self) -> Ints:
        reached = self.scoring.reached & self.search.known
        status = np.where(reached, Standing.candidate, Standing.unreachable).astype(np.int8)
        status[self.problem.seeds.nodes] = Standing.seed
        status[self.problem.target.negatives] = Standing.negative
        status[: self.problem.graph.via] = Standing.via
        return status

    @cached_property
    def scores(self) -> Floats:
        """A blend says nothing of the other nodes, so they go above or below the candidates."""
        scores, asked = self.scoring.scores, self.status == Standing.candidate
        if not self.scoring.channels:
            return scores + 0.0  # no -0
        low, high = np.floor(scores[asked].min(initial=0)), np.ceil(scores[asked].max(initial=0))
        beyond = by_rows(np.array([high + 1, 0, low - 1, low - 2, low - 3]).take, self.status)
        return np.add(np.where(asked, scores, beyond).round(DECIMALS), 0.0)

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
        return np.compress(self.status[self.order] == Standing.candidate, self.order)

    @cached_property
    def ranks(self) -> Ints:
        """0 for a node that has none."""
        ranks = np.zeros(len(self.status), int)
        ranks[self.candidates] = np.arange(1, len(self.candidates) + 1)
        return ranks

    @cached_property
    def places_by_degree(self) -> Floats | None:
        if not has_real_edges(self.problem.dataset):
            return None
        degrees = self.problem.backend.degrees("both")
        return places(degrees[self.search.hidden], degrees[self.candidates])

    @cached_property
    def recovery(self) -> Recovery:
        return Recovery.of(self.scoring.places, self.places_by_degree, len(self.candidates))

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.status, minlength=len(Standing)).tolist()
        return {standing.name: counts[standing] for standing in SHOWN}

    @property
    def reliance(self) -> str:
        leading = sorted(self.scoring.channels, key=lambda channel: -abs(channel.weight))[:2]
        if not leading:
            return ""
        return f"It judged a node mostly by {', and by '.join(c.meaning for c in leading)}."

    def as_table(self, count: int | None = None) -> pa.Table:
        nodes = self.candidates[:count] if count else self.order
        status, ids = self.status[nodes], taken(self.problem.graph.ids, nodes)
        ranks = (status == Standing.candidate).cumsum()
        return by_rows(_table, status, ids, ranks, self.scores[nodes])

    def as_summary(self) -> dict[str, Any]:
        scoring = self.scoring
        return {
            "method": describe_method(self.problem, self.recipe, scoring.settings),
            "solver": scoring.convergence.as_summary() | {"backend": self.problem.backend.name},
            "ranking": {
                "by_status": self.counts,
                "channels": scoring.channels,
                "recovery": self.recovery,
            },
        }


def _keys(scores: Floats, status: Ints, ids: pa.Array) -> pa.Table:
    return pa.table({"score": to_arrow(-scores), "status": to_arrow(status), "id": ids})


def _table(status: Ints, ids: pa.Array, ranks: Ints, scores: Floats) -> pa.Table:
    ranked, names = to_arrow(status == Standing.candidate), texts(kind.name for kind in SHOWN)
    columns = {
        "node": ids,
        "rank": pc.if_else(ranked, to_arrow(ranks), pa.nulls(len(ids), pa.int64())),
        "score": to_arrow(scores),
        "status": pa.DictionaryArray.from_arrays(to_arrow(status), names),
    }
    return pa.table(columns)


def rank_nodes(recipe: Recipe, problem: Problem, folds: int | None = None) -> Ranking:
    is_blend = recipe.method == "auto"
    folds = folds or (fold_count(problem.graph.size) if is_blend else FOLDS)
    if is_blend:
        problem = best_weighed(problem, recipe.parameters.random_seed)
    search = Search.of(problem, recipe.parameters.random_seed, folds)
    scoring = blended(search, recipe.parameters) if is_blend else plain(search, recipe)
    return Ranking(problem, recipe, search, scoring)
