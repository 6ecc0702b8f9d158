"""What each relation, and the weights on its edges, are worth. docs/weighing.md has the method."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import hypot, log

import numpy as np

from graphreg_cli.auto.agreement import Agreement, Estimate
from graphreg_cli.auto.hidden_edges import Agreements, HiddenEdges
from graphreg_cli.data.dataset import local
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.say import POWERS, Joins, Say, Weighting
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints

UNEVEN = 0.5
"""Weights whose logarithms have a smaller deviation change too little to be worth a test."""
NEARLY_EVEN = 0.5
TRACE = 0.003
"""A relation keeps this weight while it is judged, so that its own nodes have guesses."""
DOUBT = 0.1
"""Guesses can agree along edges that form groups of any kind. Only seeds show that they matter."""
CLEAR, FAINT = 3.0, 0.02
"""A likeness is clear at so many standard errors, unless it is too faint to be of use."""
FEW = 5
"""Among more relations, one would seem clear by luck, which grows as the root of the logarithm."""
VARIETY = 0.3
"""How much relations differ in likeness. One with few edges is taken to be like the others."""
MOST_LIKENESS = 0.9
NEGLIGIBLE, SLIGHT = 0.05, 0.15
"""An unclear relation leaves the sum below that weight, and all use below that likeness."""
POWER_PER_SLOPE = 3.3
"""If the odds of likeness grow as weight^b, then weight^(3.3 b) repays its unevenness best."""


def best_weighed(problem: Problem, random_seed: int) -> Problem:
    """The problem with its relations summed as its seeds advise."""
    dataset = problem.dataset
    if dataset.says or dataset.similarity or not isinstance(dataset.graph, Graph):
        return problem
    graphs = {name: local(relation) for name, relation in dataset.relations.items()}
    if len(graphs) == 1 and not _is_uneven(*graphs.values()):
        return problem
    edges = HiddenEdges(problem, random_seed)
    even = [Say(name, "unknown", 0.0, 1.0, "damped") for name in graphs]
    through = [say for say in even if graphs[say.name].has_via]
    groups = [group for group in (through, *([s] for s in even if s not in through)) if group]
    # In one sum, friends and foes may cancel, and a dense relation may drown a path by --via.
    says = even if through else _says(graphs, edges.agreements(even))
    if through or (len(groups) > 1 and _is_blank(says)):
        says = _says(graphs, ChainMap(*map(edges.agreements, groups)))
    if min(say.weight for say in says) < NEARLY_EVEN:  # then the guesses can be bettered
        tried = [replace(say, weight=max(say.weight, TRACE)) for say in says]
        says = says if _is_blank(again := _says(graphs, edges.agreements(tried))) else again
    if len(problem.seeds.names) == 1:  # a ranking does better with weights that differ less
        says = [replace(say, weight=float(f"{say.weight**0.5:.3g}")) for say in says]
    return problem.on(replace(dataset, says=tuple(says), unweighed=dataset.graph))


def _is_blank(says: Sequence[Say]) -> bool:
    return all(say.joins == "unknown" for say in says)


def _says(graphs: Mapping[str, Graph], by_name: Mapping[str, Agreements]) -> list[Say]:
    found = [by_name[name] for name in graphs]
    luck = max(1, log(len(graphs), FEW)) ** 0.5
    each = [_likeness(*pair).widened(luck) for pair in found]
    if not _telling_edges(each, [*graphs.values()]).any():  # random edges show without seeds
        each = [guessed.likeness.widened(luck) for guessed, _ in found]
    uses: list[Weighting] = ["given"] * len(graphs)
    for at, graph in enumerate(graphs.values()):
        if _is_uneven(graph):
            uses[at] = _weighting(each[at], *found[at])
            if uses[at] == "given":
                each[at] = _with_weights(each[at], *found[at])
    weights = _weights(each, [*graphs.values()]).tolist()
    return [
        Say(name, _joins(e, weight), round(e.value, 3) + 0.0, float(f"{weight:.3g}"), use)
        for name, e, weight, use in zip(graphs, each, weights, uses, strict=True)
    ]


def _likeness(guessed: Agreement, seeded: Agreement) -> Estimate:
    """Any pattern that is mostly not one of like to like counts as negative."""
    likeness = guessed.likeness
    if guessed.pattern > max(2 * abs(likeness.value), FAINT):
        return Estimate(-guessed.pattern, min(likeness.error, guessed.pattern / 2 / CLEAR))
    if np.isinf(seeded.likeness.error):
        return likeness
    gap = max(0, abs(likeness.value - seeded.likeness.value) - 2 * seeded.likeness.error)
    return Estimate(likeness.value, hypot(likeness.error, DOUBT, gap)) & seeded.likeness


def _with_weights(plain: Estimate, guessed: Agreement, seeded: Agreement) -> Estimate:
    """Where all pairs are linked, as by a similarity, only the weights say which are alike."""
    heavy = _likeness(Agreement(guessed.weighted), Agreement(seeded.weighted))
    is_telling = _is_clear(heavy) and _is_clear(guessed.slope & seeded.slope)
    return heavy if is_telling and heavy.value > 2 * abs(plain.value) else plain


def _is_clear(likeness: Estimate) -> bool:
    return bool(abs(likeness.value) > max(FAINT, CLEAR * likeness.error))


def _telling_edges(each: Sequence[Estimate], graphs: Sequence[Graph]) -> Ints:
    """Of each clear relation. None if it reaches no node with a row, as it then needs another."""
    edges = [graph.edges * (graph.entries > graph.weights.indptr[graph.via]) for graph in graphs]
    return np.where([*map(_is_clear, each)], edges, 0)


def _weights(each: Sequence[Estimate], graphs: Sequence[Graph]) -> Floats:
    """Each edge counts as its ratio of signal to noise.

    Like and unlike would cancel, so the sum is of the side that has more signal in all.
    """
    clear, values = np.array([*map(_is_clear, each)]), np.array([e.value for e in each])
    foes = np.array([graph.opposed for graph in graphs])
    if not (edges := _telling_edges(each, graphs)).any():
        return np.where(foes & ~foes.all(), 0.0, 1.0)
    side = np.copysign(1, edges @ (np.sign(values) * _signal(values)))
    usual = Estimate(np.average(values, weights=edges * (side * values > 0)), VARIETY)
    weights = _signal(np.maximum([side * (likeness & usual).value for likeness in each], 0))
    doubtful = foes | (weights < NEGLIGIBLE * weights[clear].max())
    weights[np.where(clear, side * values < 0, doubtful)] = 0
    return np.asarray(weights / weights.max())


def _signal(likeness: Floats) -> Floats:
    squares = np.minimum(np.square(likeness), MOST_LIKENESS**2)
    return np.asarray(squares / (1 - squares))


def _joins(likeness: Estimate, weight: float) -> Joins:
    if _is_clear(likeness):
        return "alike" if likeness.value > 0 else "unlike"
    return "unknown" if weight or abs(likeness.value) + 2 * likeness.error > SLIGHT else "nothing"


def _is_uneven(graph: Graph) -> bool:
    weights = graph.weights.data
    return bool(len(weights) and np.ptp(weights) and np.log(weights).std() > UNEVEN)


def _weighting(likeness: Estimate, guessed: Agreement, seeded: Agreement) -> Weighting:
    power = Estimate(POWERS["given"], 1.0)
    if _is_clear(likeness):
        slope, size = guessed.slope & seeded.slope, min(abs(likeness.value), MOST_LIKENESS)
        factor = POWER_PER_SLOPE / (size * (1 - size))
        # Among unlike nodes, heavy edges that differ in either way tell something.
        growth = slope.value if likeness.value > 0 else abs(slope.value)
        power &= Estimate(factor * growth, factor * slope.error)
    return min(POWERS, key=lambda name: abs(POWERS[name] - power.value))
