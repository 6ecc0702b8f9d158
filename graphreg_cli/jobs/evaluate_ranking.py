"""Compare ways of ranking, by where they put seeds that they were not shown."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphreg_cli.errors import InputError
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.options.jobs import FOLDS, EvaluateOptions
from graphreg_cli.ranking.ranking import Ranking, rank_nodes
from graphreg_cli.ranking.recovery import top_of
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.intervals import from_seeds


@dataclass(frozen=True)
class Finds:
    name: str
    found: float
    """The hidden seeds that came back in the top."""
    recall: float
    interval: list[float] | None
    median_rank: float

    @classmethod
    def of(cls, name: str, places: Floats, top: int, candidates: int) -> Self:
        """A seed that is not reached comes after every candidate."""
        found, middle = int(np.sum(places <= top)), np.median(np.minimum(places, candidates + 1))
        recall = found / len(places)
        return cls(name, found, recall, from_seeds(recall, len(places)), float(middle))


@dataclass(frozen=True)
class RankingEvaluation:
    best: Ranking
    design: dict[str, Any]
    methods: list[Finds]
    """The best first, and then the baselines: degree, if there are edges, and chance."""

    def as_summary(self) -> dict[str, Any]:
        return {"evaluation": self.design, "methods": self.methods}


def evaluate_ranking(
    loaded: Loaded, options: EvaluateOptions, journal: Journal
) -> RankingEvaluation:
    with journal.stage("solve"):
        problem = Problem.in_process(loaded.dataset, loaded.target, journal)
        recipes = options.recipes(problem.graph.directed)
        folds = options.folds or FOLDS
        rankings = {recipe.method: rank_nodes(recipe, problem, folds) for recipe in recipes}
    widest = max(rankings.values(), key=lambda ranking: len(ranking.candidates))
    if reason := widest.recovery.reason:
        raise InputError(f"there is nothing to test: {reason}", "give more --seeds")
    candidates, hidden = len(widest.candidates), widest.recovery.held_out
    top = top_of(candidates)
    methods = [Finds.of(name, r.scoring.places, top, candidates) for name, r in rankings.items()]
    methods.sort(key=lambda finds: (-finds.found, finds.median_rank))
    if (by_degree := widest.places_by_degree) is not None:
        methods.append(Finds.of("degree", by_degree, top, candidates))
    share = top / (candidates + 1)
    methods.append(Finds("chance", round(hidden * share, 2), share, None, candidates / 2 + 1))
    design = {
        "mode": "ranking",
        "folds": len(widest.search.folds),
        "tested": hidden,
        "candidates": candidates,
        "top": top,
        "random_seed": options.parameters.random_seed,
    }
    return RankingEvaluation(rankings[methods[0].name], design, methods)
