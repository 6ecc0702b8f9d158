"""Why a node has its label: the seeds that speak for it and for the runner-up, and their paths."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphreg_cli.analysis.influence import Spreading, poisson_contributions
from graphreg_cli.analysis.order import alphabetical, standing
from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.methods.directed import GAMMAS
from graphreg_cli.methods.linear import ALPHAS
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow
from graphreg_cli.solvers.marching import FAINTEST


@dataclass(frozen=True)
class Attribution:
    """One node's scores, and how the seeds share them."""

    scores: Floats
    parts: Floats
    """One for each seed. If exact, those of a class add up to its score."""
    spreading: Spreading
    """Whose walks show the way from a seed."""
    caveat: str | None = None
    """Why the parts are approximate, if they are."""


class Explainer:
    def __init__(self, problem: Problem, fit: Fit, method: str) -> None:
        """`fit` is the method's, for this problem."""
        self.problem, self.fit, self.method = problem, fit, method
        self.places = alphabetical(problem.graph.ids.take(to_arrow(problem.seeds.nodes)))
        self.linear = method in ("directed", "smooth2")
        if self.linear:
            self.spreading = Spreading(
                problem, fit.parameters["alpha"], fit.parameters.get("gamma")
            )
        else:
            self.spreading = Spreading(problem, ALPHAS[0])
        self.siblings = Spreading(problem, ALPHAS[0], GAMMAS[0])

    def attribute(self, node: int) -> Attribution:
        """For a node that some seed reaches."""
        if self.linear:
            parts = self.spreading.contributions(node)
        elif self.method == "poisson" and self._contested(node):
            parts = poisson_contributions(self.problem, node)
        else:
            return self._by_stand_in(node)
        found = Attribution(self._totals(parts), parts, self.spreading)
        if "priors" in self.fit.parameters:
            caveat = "these are the shares before --priors tilted the scores"
            return replace(found, scores=self.fit.scores[node], caveat=caveat)
        if self.linear and found.scores.max() < FAINTEST:
            caveat = "the scores are too small for floating point, so only their order holds"
            return replace(found, scores=self.fit.scores[node], caveat=caveat)
        return found

    def by_class(self, node: int, found: Attribution, classes: Ints, top: int) -> list[Any]:
        """For each of these classes, its score and the `top` seeds that gave most of it."""
        graph, seeds, paths = self.problem.graph, self.problem.seeds, found.spreading.paths
        totals = self._totals(found.parts)

        def portion(chosen: Ints, number: int) -> dict[str, float | None]:
            part, total = float(found.parts[chosen].sum()), float(totals[number])
            share = part / total if total > 0 else None
            return {"share": share, "contribution": None if found.caveat else part}

        order = np.argsort(-standing(np.maximum(found.parts, 0), self.places))
        heard = [order[(seeds.classes[order] == c) & (found.parts[order] != 0)] for c in classes]
        leading = [own[found.parts[own] > 0][:top] for own in heard]
        walks = iter(paths.to(node, seeds.nodes[np.concatenate(leading)]))

        def about(seed: int, number: int) -> dict[str, Any]:
            walk = next(walks)
            ids = graph.ids.take(to_arrow(np.array(walk))).to_pylist()
            way = {"path": ids, "directions": [*map(paths.arrow, walk, walk[1:])]}
            return {"node": ids[0], **portion(np.array([seed]), number), **way}

        return [
            {
                "class": seeds.names[number],
                "score": float(found.scores[number]),
                "seeds": [about(seed, number) for seed in first],
                "other_seeds": {"count": len(own) - len(first)}
                | portion(own[len(first) :], number),
            }
            for number, own, first in zip(classes, heard, leading, strict=True)
        ]

    def by_channel(self, node: int, best: int, second: int) -> list[dict[str, Any]]:
        """Each channel's part in the log-odds of one class against another, the largest first."""
        row = self.problem.explained.index(node)
        leads = [float(c.logits[row, best] - c.logits[row, second]) for c in self.fit.channels]
        ranked = sorted(zip(self.fit.channels, leads, strict=True), key=lambda pair: -abs(pair[1]))
        return [{"name": c.name, "meaning": c.meaning, "lead": lead} for c, lead in ranked]

    def _by_stand_in(self, node: int) -> Attribution:
        """A linear method's shares: of the first that agrees on the best class, if one does."""
        scores = self.fit.scores[node]
        stand_ins = {"smooth2": self.spreading}
        if self.fit.channels:  # they include hubs and authorities
            stand_ins["directed"] = self.siblings
        tried = []
        for name, spreading in stand_ins.items():
            parts = spreading.contributions(node)
            caveat = f"this score is not a sum over seeds, so the shares are those of {name}"
            tried.append(Attribution(scores, parts, spreading, caveat))
            totals = self._totals(parts)
            if 0 < totals[scores.argmax()] >= (1 - 1e-6) * totals.max():
                return tried[-1]
        doubt = "which favours another class here: nearness to seeds does not explain this label"
        return replace(tried[0], caveat=f"{tried[0].caveat}, {doubt}")

    def _totals(self, parts: Floats) -> Floats:
        seeds = self.problem.seeds
        return np.bincount(seeds.classes, parts, len(seeds.names)).astype(float)

    def _contested(self, node: int) -> bool:
        """Whether the seeds of its component disagree. If not, `poisson` solves nothing."""
        seeds, groups = self.problem.seeds, self.spreading.coupling.groups
        near = groups[seeds.nodes] == groups[node]
        return len(np.unique(seeds.classes[near])) > 1 and len(np.unique(seeds.nodes[near])) > 1
