"""What each relation, and the weights on its edges, are worth. docs/auto.md has the method."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import hypot, log, log2

import numpy as np

from graphreg_cli.auto.agreement import Agreement, Estimate
from graphreg_cli.auto.hidden_edges import Agreements, HiddenEdges
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Members
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.fitting.relation_weights import POWERS, EdgeWeighting, Joins, RelationWeight
from graphreg_cli.runtime.arrays import Floats, Ints

UNEVEN = 0.5
"""Weights whose logarithms have a smaller deviation change too little to be worth a test."""
NEARLY_EVEN = 0.5
"""If a relation is weaker than this, the guesses are made again with the strengths found."""
LEAST_TRIAL_WEIGHT = 0.003
"""A relation keeps this weight while it is judged, so that its own nodes have guesses."""
GUESS_ERROR = 0.1
"""This error is added to an agreement between guesses, since they agree along edges that form
tight groups of any kind. Only seeds can show that the groups matter."""
CLEAR, LEAST_LIKENESS = 3.0, 0.02
"""A likeness is clear at so many standard errors, unless it is too faint to be of use."""
FEW = 5
"""Among more relations than this, one would seem clear by chance. So their errors are widened, by
the square root of the logarithm of their number."""
LIKENESS_PRIOR_SD = 0.3
"""How much relations differ in likeness. One with few edges is taken to be like the others."""
MOST_LIKENESS = 0.9
LEAST_UNCLEAR_WEIGHT = 0.05
"""An unclear relation is left out of the sum if it weighs less than this share of the best."""
SLIGHT_LIKENESS = 0.15
"""If its likeness is also surely below this, it is not even kept apart."""
POWER_PER_SLOPE = 3.3
"""If the odds that an edge joins like nodes grow as weight^b, then weight^(3.3 b) works best."""


def weigh_relations(problem: Problem, random_seed: int, passes: int) -> tuple[RelationWeight, ...]:
    """A weight for each relation. A lone relation with even weights needs none."""
    graphs = problem.dataset.relations
    if len(graphs) == 1 and not _is_uneven(*graphs.values()):
        return ()
    edges = HiddenEdges(problem, random_seed, passes)
    even = [RelationWeight(name, "unknown", 0.0, 1.0, "damped") for name in graphs]
    via = [relation for relation in even if graphs[relation.name].linked_kinds]
    groups = [group for group in (via, *([r] for r in even if r not in via)) if group]
    # In one sum, like and unlike may cancel, and a dense relation may drown a path by --via.
    found = even if via else _judged(graphs, edges.agreements(even))
    if via or (len(groups) > 1 and _are_unknown(found)):
        found = _judged(graphs, ChainMap(*map(edges.agreements, groups)))
    if min(relation.strength for relation in found) < NEARLY_EVEN:
        tried = [replace(r, strength=max(r.strength, LEAST_TRIAL_WEIGHT)) for r in found]
        found = found if _are_unknown(again := _judged(graphs, edges.agreements(tried))) else again
    if isinstance(problem.target, Members):
        # A ranking does better with strengths that differ less. As powers of two, they often come
        # out the same for every batch of folds, and those then share one graph.
        found = [
            replace(r, strength=r.strength and 2.0 ** round(log2(r.strength) / 2)) for r in found
        ]
    return (*found,)


def _are_unknown(relations: Sequence[RelationWeight]) -> bool:
    return all(relation.joins == "unknown" for relation in relations)


def _judged(graphs: Mapping[str, Graph], by_name: Mapping[str, Agreements]) -> list[RelationWeight]:
    found = [by_name[name] for name in graphs]
    multiplicity = max(1, log(len(graphs), FEW)) ** 0.5
    each = [_likeness(*pair).widened(multiplicity) for pair in found]
    if not _clear_edge_counts(each, [*graphs.values()]).any():
        # Random edges show without seeds, so the guesses decide wherever no seeds contradict them.
        each = [
            (_likeness(*pair) if _gap(*pair) else pair[0].likeness).widened(multiplicity)
            for pair in found
        ]
    uses: list[EdgeWeighting] = ["given"] * len(graphs)
    for at, graph in enumerate(graphs.values()):
        if _is_uneven(graph):
            uses[at] = _weighting(each[at], *found[at])
            if uses[at] == "given":
                each[at] = _with_weights(each[at], *found[at])
    weights = _strengths(each, [*graphs.values()]).tolist()
    return [
        RelationWeight(
            name, _joins(e, weight), round(e.value, 3) + 0.0, float(f"{weight:.3g}"), use
        )
        for name, e, weight, use in zip(graphs, each, weights, uses, strict=True)
    ]


def _likeness(guessed: Agreement, seeded: Agreement) -> Estimate:
    """Any pattern that is mostly not one of like to like counts as negative."""
    likeness = guessed.likeness
    if guessed.pattern > max(2 * abs(likeness.value), LEAST_LIKENESS):
        return Estimate(-guessed.pattern, min(likeness.error, guessed.pattern / 2 / CLEAR))
    if np.isinf(seeded.likeness.error):
        return likeness
    error = hypot(likeness.error, GUESS_ERROR, _gap(guessed, seeded))
    return Estimate(likeness.value, error) & seeded.likeness


def _gap(guessed: Agreement, seeded: Agreement) -> float:
    """How far the seeds' likeness lies from the guesses', beyond two standard errors."""
    return max(0, abs(guessed.likeness.value - seeded.likeness.value) - 2 * seeded.likeness.error)


def _with_weights(plain: Estimate, guessed: Agreement, seeded: Agreement) -> Estimate:
    """Where all pairs are linked, as by a similarity, only the weights say which are alike."""
    heavy = _likeness(Agreement(guessed.weighted), Agreement(seeded.weighted))
    is_telling = _is_clear(heavy) and _is_clear(guessed.slope & seeded.slope)
    return heavy if is_telling and heavy.value > 2 * abs(plain.value) else plain


def _is_clear(likeness: Estimate) -> bool:
    return bool(abs(likeness.value) > max(LEAST_LIKENESS, CLEAR * likeness.error))


def _clear_edge_counts(each: Sequence[Estimate], graphs: Sequence[Graph]) -> Ints:
    """Each clear relation's number of edges, or 0 if none of them reaches a node with a row."""
    edges = [
        graph.edges * (graph.entries > sum(graph.entries_by_kind.values())) for graph in graphs
    ]
    return np.where([*map(_is_clear, each)], edges, 0)


def _strengths(each: Sequence[Estimate], graphs: Sequence[Graph]) -> Floats:
    """Each edge counts as its ratio of signal to noise.

    Like and unlike would cancel, so the sum is of the side that has more signal in all.
    """
    clear, values = np.array([*map(_is_clear, each)]), np.array([e.value for e in each])
    opposed = np.array([graph.opposed for graph in graphs])
    if not (edges := _clear_edge_counts(each, graphs)).any():
        return np.where(opposed & ~opposed.all(), 0.0, 1.0)
    side = np.copysign(1, edges @ (np.sign(values) * _signal(values)))
    usual = Estimate(np.average(values, weights=edges * (side * values > 0)), LIKENESS_PRIOR_SD)
    weights = _signal(np.maximum([side * (likeness & usual).value for likeness in each], 0))
    doubtful = opposed | (weights < LEAST_UNCLEAR_WEIGHT * weights[clear].max())
    weights[np.where(clear, side * values < 0, doubtful)] = 0
    return np.asarray(weights / weights.max())


def _signal(likeness: Floats) -> Floats:
    squares = np.minimum(np.square(likeness), MOST_LIKENESS**2)
    return np.asarray(squares / (1 - squares))


def _joins(likeness: Estimate, weight: float) -> Joins:
    if _is_clear(likeness):
        return "alike" if likeness.value > 0 else "unlike"
    may_matter = abs(likeness.value) + 2 * likeness.error > SLIGHT_LIKENESS
    return "unknown" if weight or may_matter else "nothing"


def _is_uneven(graph: Graph) -> bool:
    weights = graph.weights.data
    return bool(len(weights) and np.ptp(weights) and np.log(weights).std() > UNEVEN)


def _weighting(likeness: Estimate, guessed: Agreement, seeded: Agreement) -> EdgeWeighting:
    power = Estimate(POWERS["given"], 1.0)
    if _is_clear(likeness):
        slope, size = guessed.slope & seeded.slope, min(abs(likeness.value), MOST_LIKENESS)
        factor = POWER_PER_SLOPE / (size * (1 - size))
        # Among unlike nodes, heavy edges that differ in either way tell something.
        growth = slope.value if likeness.value > 0 else abs(slope.value)
        power &= Estimate(factor * growth, factor * slope.error)
    return min(POWERS, key=lambda name: abs(POWERS[name] - power.value))
