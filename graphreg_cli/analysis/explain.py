"""Why a node has its label: the seeds that speak for it and for the runner-up, and their paths."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from graphreg_cli.analysis.columns import ColumnLead, by_column, in_words
from graphreg_cli.analysis.order import alphabetical, tie_broken
from graphreg_cli.analysis.paths import Paths
from graphreg_cli.analysis.reasons import Reasons
from graphreg_cli.data.target import Members
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.methods.linear import ALPHAS, contributions
from graphreg_cli.model.engine import Answer
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.diffusion import Coupling
from graphreg_cli.solvers.marching import FAINTEST


@dataclass(frozen=True)
class SeedShare:
    node: str
    share: float | None
    contribution: float | None
    """None where the shares are approximate."""
    path: list[str]
    directions: list[str]


@dataclass(frozen=True)
class SeedValue(SeedShare):
    number: float


@dataclass(frozen=True)
class OtherSeeds:
    count: int
    share: float | None
    contribution: float | None


@dataclass(frozen=True)
class ClassShares:
    class_: str
    score: float
    seeds: list[SeedShare]
    other_seeds: OtherSeeds


@dataclass(frozen=True)
class ChannelLead:
    name: str
    meaning: str
    lead: float
    """Its part in the log-odds of one class against another, or in a ranking's score."""


@dataclass(frozen=True)
class Attribution:
    """One node's scores, and how the seeds share them."""

    scores: Floats
    parts: Floats
    """One for each seed. If exact, those of a class add up to its score."""
    paths: Paths
    caveat: str | None = None
    """Why the parts are approximate, if they are."""


class Explainer:
    def __init__(self, answer: Answer) -> None:
        self.problem = (problem := answer.problem)
        self.fit = answer.fit
        self.reasons = Reasons(answer)
        self.places = alphabetical(problem.graph.ids_of(problem.seeds.nodes))
        self.has_path = self.reasons.links.has_path
        self._paths = cache(partial(Paths, problem))

    def attribute(self, node: int) -> Attribution:
        """For a node that has scores."""
        fit, used = self.fit, self.fit.settings
        if not self.has_path[node]:
            nothing = np.zeros(len(self.problem.seeds))
            return Attribution(fit.scores[node], nothing, self._paths(ALPHAS[0], None))
        if (parts := fit.contributions(node)) is None:
            return self._by_stand_in(node)
        paths = self._paths(used.alpha or ALPHAS[0], used.gamma)
        totals = self._totals(parts)
        if self.problem.target.priors is not None:
            caveat = "these are the shares before --priors tilted the scores"
        elif not fit.signed and totals.max() < FAINTEST:
            caveat = "the scores are too small for floating point, so only their order holds"
        else:
            return Attribution(totals, parts, paths)
        return Attribution(fit.scores[node], parts, paths, caveat)

    def by_class(self, node: int, found: Attribution, number: int, top: int) -> ClassShares:
        """A class's score, and the `top` seeds that gave most of it."""
        graph, seeds = self.problem.graph, self.problem.seeds
        parts, paths = found.parts, found.paths
        total = float(self._totals(parts)[number])
        adds_up = not found.caveat and seeds.values is None

        def portion(chosen: Ints) -> tuple[float | None, float | None]:
            part = float(parts[chosen].sum())
            return part / total if total > 0 else None, part if adds_up else None

        order = np.argsort(-tie_broken(np.maximum(parts, 0), self.places))
        own = order[(seeds.classes[order] == number) & (parts[order] != 0)]
        first, others = np.split(own, [min(top, int(np.sum(parts[own] > 0)))])
        shares = []
        for seed, walk in zip(first, paths.to(node, seeds.nodes[first]), strict=True):
            ids = graph.ids_of(np.array(walk)).to_pylist()
            facts = ids[0], *portion(seed), ids, [*map(paths.arrow, walk, walk[1:])]
            values = seeds.values
            shares.append(
                SeedShare(*facts) if values is None else SeedValue(*facts, float(values[seed]))
            )
        rest = OtherSeeds(len(others), *portion(others))
        return ClassShares(seeds.names[number], float(found.scores[number]), shares, rest)

    def leads(
        self, node: int, classes: Ints, top: int
    ) -> tuple[list[ChannelLead], list[ColumnLead]]:
        """What each channel, and each column, adds for the first class against the last, if any."""
        nodes = np.array([node])
        signs = np.zeros((1, len(self.problem.seeds.names)))
        signs[0, classes[-1]] = -1
        signs[0, classes[0]] = 1
        each = zip(self.fit.channels, self.reasons.channel_leads(nodes, signs), strict=True)
        leads = [ChannelLead(c.name, c.meaning, float(lead[0])) for c, lead in each]
        parts = self.reasons.effects(nodes, signs).columns
        links = self.reasons.links
        columns = by_column(
            parts, top, lambda part: next(in_words(links, part, nodes, np.arange(1)))
        )
        return sorted(leads, key=lambda c: -abs(c.lead)), columns

    def _by_stand_in(self, node: int) -> Attribution:
        """A linear method's shares: of the first that agrees on the best class, if one does."""
        scores = self.fit.scores[node]
        tried = []
        for name, coupling, gamma in self._stand_ins:
            parts = contributions(self.problem, coupling(), ALPHAS[0], node)
            totals = self._totals(parts)
            if isinstance(self.problem.target, Members):  # there is no class to disagree about
                return Attribution(totals, parts, self._paths(ALPHAS[0], gamma))
            if self.fit.channels:  # a blend does not favour a class for its number of seeds alone
                totals /= np.maximum(self.problem.seeds.counts, 1)
            tried.append((name, parts, gamma))
            if agrees := 0 < totals[scores.argmax()] >= (1 - 1e-6) * totals.max():
                break
        name, parts, gamma = tried[-1 if agrees else 0]
        caveat = f"this score is not a sum over seeds, so the shares are those of {name}"
        if not (agrees or self.fit.channels):  # a blend's channels say what does explain it
            caveat += (
                ", which favours another class here: nearness to seeds does not explain this label"
            )
        return Attribution(scores, parts, self._paths(ALPHAS[0], gamma), caveat)

    @cached_property
    def _stand_ins(self) -> list[tuple[str, Callable[[], Coupling], float | None]]:
        backend = self.problem.backend
        gamma = directed.GAMMAS[0]
        linked = "smooth2", cache(partial(smooth2.coupling, backend)), None
        siblings = "directed", cache(partial(directed.coupling, backend, gamma)), gamma
        # A blend's channels include hubs and authorities.
        return [linked, siblings] if self.fit.channels else [linked]

    def _totals(self, parts: Floats) -> Floats:
        seeds = self.problem.seeds
        return np.bincount(seeds.classes, parts, len(seeds.names)).astype(float)
