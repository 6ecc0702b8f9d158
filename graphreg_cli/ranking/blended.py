"""The default ranking: channels, weighed by how well they bring hidden seeds back."""

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.views import rows_of_nodes
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.ranking.attributes import ATTRIBUTES
from graphreg_cli.ranking.axes import LARGE
from graphreg_cli.ranking.blend import fit_weights, with_one_more
from graphreg_cli.ranking.recovery import places
from graphreg_cli.ranking.scoring import ChannelWeight, Scoring, Search
from graphreg_cli.ranking.structure import STRUCTURE
from graphreg_cli.ranking.trials import Channel, Trials
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.far import by_rows, fetched, order_of
from graphreg_cli.solvers.diffusion import MAX_ITER

TOL = 0.01
MOST_OTHERS = 20_000
"""So many unlisted nodes show how the rest score."""
GROUPS = 3
"""Of folds. Each is tested with weights that the others chose."""
DECIMALS = 5


def fold_count(nodes: int) -> int:
    """With the column of all seeds, these fill a cache line, or a quarter of one."""
    return 15 if nodes <= LARGE else 3


def blended(search: Search, parameters: Parameters) -> Scoring:
    with threadpool_limits(1):  # dense algebra's own threads would vary the rounding
        return _blended(search, parameters)


def _blended(search: Search, parameters: Parameters) -> Scoring:
    problem, backend, folds = search.problem, search.problem.backend, search.folds
    graph = PreparedGraph(problem, parameters.tol or TOL, parameters.max_iter or MAX_ITER)
    # The negatives stay among the others, so that listing them changes no other channel.
    unseeded = search.pool.copy()
    unseeded[negatives := problem.target.negatives[search.known[problem.target.negatives]]] = True
    trials = Trials(graph, problem.seeds, folds, unseeded)
    channels = [c for c in (*STRUCTURE, *ATTRIBUTES) if c.applies_to(problem.dataset)]
    if len(negatives):
        channels.append(_unlike(negatives, tuple(channels)))
    blocks = []
    for done, channel in enumerate(channels):
        problem.journal.progress(done / len(channels))
        blocks.append(trials.standardised(channel.scores(trials)))

    def seen(nodes: Ints, trial: int = 0) -> Floats:
        return np.column_stack([backend.gather(x, nodes)[:, trial % x.shape[1]] for x in blocks])

    sample, usual = _sample(search, unseeded), np.array([c.usual_weight for c in channels])
    others, either_way = seen(sample), np.array([channel.either_way for channel in channels])
    hidden = [seen(fold.hidden.nodes, trial) for trial, fold in enumerate(folds, 1)]

    def fitted(without: int | None) -> Floats:
        kept = [at for at in range(len(folds)) if at % GROUPS != without]
        rows = np.vstack([others[:0], *(hidden[at] for at in kept)])
        strengths = problem.seeds.strengths[[seed for at in kept for seed in folds[at].positions]]
        own = slice(-1 if len(negatives) else None)
        weights = fit_weights(rows[:, own], strengths, others[:, own], usual[own], either_way[own])
        if not len(negatives):
            return weights
        rest = others[search.pool[sample]]
        return with_one_more(weights, rows, strengths, rest)

    weights, *tested = map(fitted, [None, *range(GROUPS)])
    by_trial = np.column_stack([weights, *(tested[at % GROUPS] for at in range(len(folds)))])
    scores = backend.get(_sum(trials, blocks, by_trial)).round(DECIMALS)
    reached = _reached(graph, problem)
    ranks = [np.empty(0)]
    for trial, fold in enumerate(folds, 1):
        within, nodes = _reached(graph, fold.trial), fold.hidden.nodes
        found = places(scores[nodes, trial], scores[search.pool & reached, trial])
        ranks.append(np.where(within[nodes], found, np.inf))
    return Scoring(
        scores[:, 0].astype(float).round(DECIMALS),
        reached,
        np.concatenate(ranks),
        Settings(tol=graph.tol, max_iter=graph.max_iter),
        graph.convergence,
        tuple(
            ChannelWeight(c.name, c.meaning, round(w, 4))
            for c, w in zip(channels, weights.tolist(), strict=True)
        ),
        lambda nodes: seen(nodes) * weights,
    )


def _sum(trials: Trials, blocks: list[Block], weights: Floats) -> Block:
    """`weights` has a row a block and a column a trial."""
    factors = weights.astype(trials.graph.dtype)
    return trials.backend.map_rows(
        lambda *parts: np.asarray(sum(map(np.multiply, parts, factors))), *blocks
    )


def _unlike(negatives: Ints, channels: tuple[Channel, ...]) -> Channel:
    """The usual blend with the negatives as its seeds, upside down."""

    def scores(trials: Trials) -> Block:
        seeds = Seeds(negatives, np.zeros(len(negatives), int), ("negative",))
        against = Trials(trials.graph, seeds, (), trials.pool)
        used = [channel for channel in channels if channel.usual_weight and not channel.either_way]
        blocks = [against.standardised(channel.scores(against)) for channel in used]
        return _sum(against, blocks, -np.array([[channel.usual_weight] for channel in used]))

    return Channel("negatives", "how unlike the negatives it is", scores, 0)


def _sample(search: Search, pool: Mask) -> Ints:
    """Of the pool, evenly by id. The seeds are taken out last, so they move nothing."""
    graph = search.problem.graph
    order = order_of(by_rows(lambda _, ids: pa.table({"id": ids}), pool, graph.ids))
    nodes = np.compress(search.known[order], order)
    nodes = fetched(nodes[:: 1 + len(nodes) // MOST_OTHERS])
    return np.compress(pool[nodes], nodes)


def _reached(graph: PreparedGraph, problem: Problem) -> Mask:
    """By a path from a seed, or by having a row to compare with a seed's."""
    reached = problem.seeded(graph.components)
    if (
        problem.dataset.attributes
        and (described := rows_of_nodes(graph) >= 0)[problem.seeds.nodes].any()
    ):
        reached |= described
    return reached
