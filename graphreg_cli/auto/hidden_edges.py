"""Judge relations on edges that were hidden.

A few seeds have too few edges between them to tell anything. So the other nodes' classes are
guessed too, without the edges in question: a guess that had crossed one would agree with itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphreg_cli.auto.agreement import Agreement
from graphreg_cli.backends import backend_for
from graphreg_cli.backends.protocol import Backend
from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.fitting.relation_weights import RelationWeight
from graphreg_cli.methods.smooth2 import similarity
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, inverse_root, ratio
from graphreg_cli.runtime.far import by_rows, inner
from graphreg_cli.runtime.rowwise import centred, faint_log, inverse_scale, row_sums, softmax
from graphreg_cli.runtime.sparse import with_entries
from graphreg_cli.solvers.diffusion import Diffusion
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.hashing import HASH_LIMIT, all_id_hashes

ALPHA, TOL, GUESS_GAIN = 0.9, 0.003, 2
PARTS = 5
"""Each fold hides its seeds, and one part of the pairs of nodes: the same in every relation."""
MOST_EDGES, MOST_NUMBERS = 100_000, 1_000_000
"""These bound one sample of edges, and its table of classes. More would only cost time."""
MOST_OTHERS = 10_000

Agreements = tuple[Agreement, Agreement]
"""The agreement between two guesses, and that between a hidden seed and a guess."""


class HiddenEdges:
    def __init__(self, problem: Problem, random_seed: int, passes: int) -> None:
        graph, self.via = problem.graph, problem.graph.via
        self.relations, self.hashes = problem.dataset.relations, all_id_hashes(graph, random_seed)
        self.hashes[: self.via] -= HASH_LIMIT  # so an edge belongs to its end that gets a row
        self.short_hashes = self.hashes.astype(np.uint16)
        if isinstance(problem.target, Members):  # random nodes stand for a second class
            # They need their own draw: the first one decides which end of an edge is the near one.
            order = np.argsort(all_id_hashes(graph, random_seed + 1)[self.via :])
            others = self.via + order[np.arange(min(MOST_OTHERS, len(order) // 5))]
            problem = problem.with_seeds(replace(problem.seeds.against(others), weights=None))
        self.seeds = problem.seeds
        folds = [(fold.trial.seeds, fold.hidden) for fold in hold_out(problem, random_seed, passes)]
        nothing_hidden = self.seeds, self.seeds.subset(np.empty(0, int))
        if isinstance(problem.target, Members) and self.seeds.alone[0]:
            folds = [nothing_hidden] * passes  # the drawn nodes alone can test no guess
        self.folds = folds or [nothing_hidden]

    def agreements(self, relations: Sequence[RelationWeight]) -> dict[str, Agreements]:
        """The agreement along each of these relations, of guesses that are made from their sum."""
        folds = [[*self._samples(part, *fold, relations)] for part, fold in enumerate(self.folds)]
        found = (Agreement.of(*map(_joined, *samples)) for samples in zip(*folds, strict=True))
        return {relation.name: (next(found), next(found)) for relation in relations}

    def _samples(
        self, part: int, shown: Seeds, hidden: Seeds, relations: Sequence[RelationWeight]
    ) -> Iterator[tuple[NDArray[Any], ...]]:
        graphs = [self.relations[relation.name] for relation in relations]
        counts, is_hidden, rest, withheld = (
            self.seeds.counts,
            graphs[0].marked(hidden.nodes),
            [],
            [],
        )
        for graph, relation in zip(graphs, relations, strict=True):
            w = graph.weights
            tails, heads = w.tocoo(copy=False).coords
            drawn = (self.short_hashes[tails] + self.short_hashes[heads]) % PARTS == part
            gone = drawn | is_hidden[tails] | is_hidden[heads]
            withheld.append([np.compress(gone, x) for x in (tails, heads, w.data, drawn)])
            rest.append(with_entries(w, relation.edge_weights(graph), ~gone))
            rest = [reduce(partial(by_rows, add), rest)]
        directed = any(graph.directed for graph in graphs)
        guesses, known = _guesses(backend_for(rest.pop(), directed, len(counts)), shown, self.via)
        nodes, truth = _shares(hidden)
        guesses[nodes] = truth - counts / counts.sum()

        def sample(near: Any, far: Any, given: Any, kept: Mask) -> tuple[NDArray[Any], ...]:
            share = min(MOST_EDGES, MOST_NUMBERS / len(counts)) / max(1, kept.sum())
            of_pair = self.short_hashes[near] ^ self.short_hashes[far]
            kept = kept & known[far] & (of_pair < share * 2**16)
            near, far, given = (np.compress(kept, x) for x in (near, far, given))
            return near, given, guesses[near], guesses[far]

        for graph, (tails, heads, given, drawn) in zip(graphs, withheld, strict=True):
            once = graph.directed | (self.hashes[tails] > self.hashes[heads])
            yield sample(tails, heads, given, drawn & once & known[tails])
            if graph.directed:
                tails, heads, given = (
                    by_rows(np.append, *pair)
                    for pair in ((tails, heads), (heads, tails), (given, given))
                )
            yield sample(tails, heads, given, is_hidden[tails])


def _guesses(backend: Backend, seeds: Seeds, via: int) -> tuple[Floats, Mask]:
    """Each node's class probabilities, less their mean; and the nodes that have any.

    They come by walks of even length, whose ends are alike whether or not linked nodes are.
    """
    step, degrees, (nodes, given) = similarity(backend), backend.degrees("both"), _shares(seeds)
    diffusion = Diffusion(backend, backend.sum_of_products([(1, step, step)]), ALPHA**2)
    even = diffusion.solve(backend.scatter(nodes, given.astype(backend.fast_dtype)), TOL).x
    x = backend.get(even)
    if via:  # these may lie at odd distances from every seed
        x[:via] = backend.get(step(even, ALPHA, plus=even))[:via]
    x = np.maximum(x, 0) * inverse_root(degrees)[:, None].astype(x.dtype)
    known = by_rows(row_sums, x)[:, 0] > 0
    known[nodes] = True
    x *= ratio(degrees.sum(), inner(degrees, x)).astype(x.dtype)
    x = by_rows(lambda lift: centred(faint_log(lift)), x)
    gain = GUESS_GAIN * inverse_scale(np.array([np.square(x[known]).mean()]))
    x = by_rows(softmax, gain * x)
    x[nodes] = given
    return x - x[via:][known[via:]].mean(axis=0, dtype=float).astype(x.dtype), known


def _joined(*parts: NDArray[Any]) -> NDArray[Any]:
    return by_rows(lambda *own: np.concatenate(own), *parts)


def _shares(seeds: Seeds) -> tuple[Ints, Floats]:
    nodes, y = seeds.rows()
    return nodes, np.sign(y) / row_sums(np.sign(y))
