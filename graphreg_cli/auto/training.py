"""Hide each fold of the seeds, ask the channels about it, and fit blends to their answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from graphreg_cli.auto.averaging import BlendAverage, average_blends, calibrated
from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels import CHANNELS, TRAITS
from graphreg_cli.auto.channels.near import VOTE
from graphreg_cli.auto.channels.siblings import HUB
from graphreg_cli.auto.channels.trees import TABLE_TREES, TREES
from graphreg_cli.auto.evidence import Examples
from graphreg_cli.auto.favourite import mostly_hubs
from graphreg_cli.auto.hidden_seeds import HiddenSeeds
from graphreg_cli.auto.hypotheses import (
    CLASS_HYPOTHESES,
    FIRST_GUESS,
    LIKENESS,
    PAST,
    VALUE_HYPOTHESES,
    Hypothesis,
)
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.data.target import Classes, Members
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.graph_choice import GraphChoice
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.jobs import FOLDS
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.memory import FEWER_SCORES, require_memory
from graphreg_cli.solvers.diffusion import MAX_ITER
from graphreg_cli.validation.folds import (
    ENOUGH_HIDDEN,
    Fold,
    has_rare_class,
    hold_out,
)
from graphreg_cli.validation.likeness import nearness

LOOSEST_TOL = 0.01
FINE_FOLDS = 9
"""With a rare class, which of its seeds are hidden together sways the blend. Smaller folds sway it
less, but each costs a pass over the graph."""
MOST_FOLDS_SIDE_BY_SIDE = 15
"""This many columns fit in a cache line, so they cost little more than one."""
NEARNESS = Channel("nearness", "", lambda seeded: nearness(seeded.backend, seeded.nodes))
"""No blend uses it. It shows whether the seeds are huddled together."""
FIRST_CHANNELS = *FIRST_GUESS.weights, "degrees", "nearness"
"""On a large graph these are asked first, as they are often enough."""
FEWEST_TO_STOP, FEW_ERRORS = 400, 0.003
"""With so few errors among so many seeds outside the largest class, little is left to gain."""
WORKING_BLOCKS = 12


class Training:
    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        self.problem, self.random_seed = problem, parameters.random_seed
        self.target, classes = problem.target, len(problem.seeds.names)
        self.ranks = isinstance(self.target, Members)
        work = problem.graph.edges * max(1, classes / 10)
        self.prunes = not self.ranks and work >= sizes.PRUNED_FROM_EDGES
        """If so, work that the hidden seeds show to be needless is left out."""
        if problem.backend.local:
            size, itemsize = problem.graph.size, np.dtype(problem.backend.fast_dtype).itemsize
            what = f"--method auto on {size:,} nodes in {classes:,} classes"
            require_memory(WORKING_BLOCKS * size * classes * itemsize, what, FEWER_SCORES)
        self.hides_all = bool(parameters.max_error)
        """Each further hidden seed lets a bound on the error cover more nodes."""
        tol = parameters.tol or (LOOSEST_TOL if self.ranks else _tolerance(problem))
        max_iter = parameters.max_iter or MAX_ITER
        self.graph = lru_cache(1)(
            lambda choice: PreparedGraph(problem.following(choice), tol, max_iter)
        )
        """The prepared graph for a choice. Only the latest is kept."""

    def channels(self, choice: GraphChoice) -> list[Channel]:
        problem = replace(self.problem, choice=choice)
        return [
            c
            for c in CHANNELS.values()
            if isinstance(self.target, c.serves)
            and c.applies_to(problem)
            and (not problem.dataset.dates or c.name in PAST.weights)
        ]

    def folds(self) -> list[Fold]:
        problem = self.problem
        if self.ranks:
            count = sizes.model_size(MOST_FOLDS_SIDE_BY_SIDE, 3, problem.graph.size)
            return hold_out(problem, self.random_seed, problem.folds or count, every_fold=True)
        fine = (
            has_rare_class(problem.seeds)
            and problem.graph.entries <= sizes.FINE_FOLDS_UP_TO_ENTRIES
        )
        enough = ENOUGH_HIDDEN // 2 if self.prunes else ENOUGH_HIDDEN
        enough = len(problem.seeds) if self.hides_all else enough
        return hold_out(problem, self.random_seed, FINE_FOLDS if fine else FOLDS, enough=enough)

    def hide(
        self, folds: Sequence[Fold], choices: Sequence[GraphChoice], channels: Sequence[Channel]
    ) -> HiddenSeeds:
        """Each fold has its choice of graph."""
        hidden = HiddenSeeds(self.graph, folds, choices)
        has_classes, dataset = isinstance(self.target, Classes), self.problem.dataset
        traits = () if self.ranks or dataset.dates else (*TRAITS.values(), NEARNESS)
        waiting = [*channels, *(trait for trait in traits if trait.applies_to(self.problem))]
        # Relations that are kept apart reach nodes that no edge of the sum does.
        is_whole = dataset.has_edges and not any(channel.default_weight for channel in channels)
        if self.prunes and has_classes and is_whole:
            hidden.ask([channel for channel in waiting if channel.name in FIRST_CHANNELS])
            if _leaves_nothing_to_gain(hidden.examples()):
                return hidden
            waiting = [channel for channel in waiting if channel.name not in FIRST_CHANNELS]
        costly = [channel for channel in waiting if channel in (TREES, TABLE_TREES)]
        siblings = [c for c in waiting if self.prunes and has_classes and c.family == HUB.family]
        hidden.ask([channel for channel in waiting if channel not in costly + siblings])
        if siblings and not _links_join_like_nodes(hidden.examples()):
            hidden.ask(siblings)
        if costly and not (has_classes and _leaves_nothing_to_gain(hidden.examples())):
            hidden.ask(costly)
        return hidden

    def blended(
        self, examples: Examples, graph: PreparedGraph, favourite: Hypothesis
    ) -> tuple[BlendAverage, Floats]:
        """The average of the blends that these examples can test, and its scores for them."""
        asked = [channel for name, channel in CHANNELS.items() if name in examples.evidence]
        hypotheses = [LIKENESS if self.ranks else FIRST_GUESS]
        if graph.dataset.dates:
            hypotheses = [favourite]
        elif isinstance(self.target, Values):
            hypotheses = [
                h for h in VALUE_HYPOTHESES if h.weights.keys() <= examples.evidence.keys()
            ]
        elif not self.ranks and examples.evidence.keys() - FIRST_CHANNELS:
            hubs = graph.dataset.has_edges and mostly_hubs(graph)
            hypotheses = [
                h
                for h in CLASS_HYPOTHESES
                if h.weights.keys() <= examples.evidence.keys()
                and not (h.others and len(examples.seeds) < sizes.ALL_CHANNELS_FROM_SEEDS)
                and not (hubs and (h.others or "degree" in h.weights))
            ]
        starts = [Blend.assuming(h, asked, self.problem.seeds.balanced) for h in hypotheses]
        average, unseen = average_blends(starts, favourite, examples, self.target)
        return calibrated(average, unseen, examples, self.target, bool(graph.dataset.dates))


def _leaves_nothing_to_gain(examples: Examples | None) -> bool:
    if examples is None:
        return False
    by_links = "region", "region_lift", "share"
    logits = sum(FIRST_GUESS.weights[name] * examples.evidence[name] for name in by_links)
    errors = np.count_nonzero(np.argmax(logits, axis=1) != examples.truth)
    rest = len(examples.truth) - np.bincount(examples.truth).max()
    return bool(rest >= FEWEST_TO_STOP and errors <= FEW_ERRORS * rest)


def _links_join_like_nodes(examples: Examples | None) -> bool:
    """If the neighbours' vote halves the errors of a blind guess, shared links add little to it."""
    if examples is None or len(examples.truth) < FEWEST_TO_STOP:
        return False
    errors = np.count_nonzero(examples.evidence[VOTE.name].argmax(axis=1) != examples.truth)
    return bool(2 * errors < len(examples.truth) - np.bincount(examples.truth).max())


def _tolerance(problem: Problem) -> float:
    per_class, size = len(problem.seeds) / len(problem.seeds.names), problem.graph.size
    tol = min(LOOSEST_TOL, size * 1e-7)  # on a small graph, precision costs nothing
    if per_class < sizes.LOOSE_FROM_SEEDS_A_CLASS:
        # A residual spreads over all nodes, as the scores do: sparser seeds need a smaller one.
        tol = min(tol, 0.1 * (per_class / size) ** 0.5)
    return float(f"{tol:.1g}")
