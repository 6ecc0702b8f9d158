"""Compare ways of ranking, by where they put seeds that they were not shown."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from graphreg_cli.errors import InputError
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.options.jobs import FOLDS, EvaluateOptions
from graphreg_cli.validation.recovery import Finds, Recovery, top_of


@dataclass(frozen=True)
class RankingEvaluation:
    best: Ranking
    design: dict[str, Any]
    methods: list[Finds]
    """The best first, and then the baselines: degree, if there are edges, and chance."""

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"method": m.name, "found": m.found, "recall": m.recall}
            | dict(zip(("low", "high"), m.interval or [m.recall] * 2, strict=True))
            | {"median_rank": m.median_rank}
            for m in self.methods
        ]

    def as_summary(self) -> dict[str, Any]:
        return {"evaluation": self.design, "methods": self.methods}


def compare_rankings(problem: Problem, options: EvaluateOptions) -> RankingEvaluation:
    problem = replace(problem, folds=(folds := options.folds or FOLDS))
    recipes = options.recipes(problem.graph.directed)
    rankings = {recipe.method: cast(Ranking, fit_predict(recipe, problem)) for recipe in recipes}
    places = {name: ranking.fit.places for name, ranking in rankings.items() if ranking.fit.places}
    widest = max(places.values(), key=lambda own: own.candidates)
    if widest.doubt:
        raise InputError(f"the test would flatter: {widest.doubt}", "or else use --ignore-column")
    if reason := Recovery.of(widest).reason:
        raise InputError(f"there is nothing to test: {reason}", "give more --seeds")
    candidates = widest.candidates
    hidden = len(widest.ranks)
    top = top_of(candidates)
    methods = [
        Finds.of(name, own.ranks if len(own.ranks) else widest.ranks + np.inf, candidates)
        for name, own in places.items()
    ]
    methods.sort(key=lambda finds: (-finds.found, finds.median_rank))
    if (by_degree := widest.by_degree) is not None:
        methods.append(Finds.of("degree", by_degree, candidates))
    share = top / (candidates + 1)
    methods.append(Finds("chance", round(hidden * share, 2), share, None, candidates / 2 + 1))
    design = {
        "mode": "ranking",
        "folds": min(folds, hidden),
        "tested": hidden,
        "candidates": candidates,
        "top": top,
        "random_seed": options.parameters.random_seed,
    }
    return RankingEvaluation(rankings[methods[0].name], design, methods)
