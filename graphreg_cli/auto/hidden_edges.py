"""Judge relations on edges that were hidden.

A few seeds have too few edges between them to tell anything. So the other nodes' classes are
guessed too, without the edges in question: a guess that had crossed one would agree with itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphreg_cli.auto.agreement import Agreement
from graphreg_cli.backends import backend_for
from graphreg_cli.backends.protocol import Backend
from graphreg_cli.data.dataset import local
from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.fitting.relation_weights import RelationWeight
from graphreg_cli.methods.smooth2 import similarity
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, inverse_root, ratio
from graphreg_cli.runtime.rowwise import centred, faint_log, inverse_scale, row_sums, softmax
from graphreg_cli.solvers.diffusion import Diffusion
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.hashing import id_hashes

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
        self.relations, self.via = problem.dataset.relations, problem.graph.via
        self.hashes = id_hashes(problem.graph, np.arange(problem.graph.size), random_seed)
        self.hashes[: self.via] -= 2**62  # so an edge belongs to its end that gets a row
        self.short_hashes = self.hashes.astype(np.uint16)
        if isinstance(problem.target, Members):  # random nodes stand for a second class
            # They need their own draw: the first one decides which end of an edge is the near one.
            others = np.arange(self.via, problem.graph.size)
            others = others[np.argsort(id_hashes(problem.graph, others, random_seed + 1))]
            others = others[: min(MOST_OTHERS, len(others) // 5)]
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
        found = (
            Agreement.of(*map(np.concatenate, zip(*samples, strict=True)))
            for samples in zip(*folds, strict=True)
        )
        return {relation.name: (next(found), next(found)) for relation in relations}

    def _samples(
        self, part: int, shown: Seeds, hidden: Seeds, relations: Sequence[RelationWeight]
    ) -> Iterator[tuple[NDArray[Any], ...]]:
        graphs = [local(self.relations[relation.name]) for relation in relations]
        size, counts = len(self.short_hashes), self.seeds.counts
        is_hidden, rest, withheld = np.zeros(size, bool), csr_array((size, size)), []
        is_hidden[hidden.nodes] = True
        for graph, relation in zip(graphs, relations, strict=True):
            w = graph.weights
            tails, heads = w.tocoo(copy=False).coords
            drawn = (self.short_hashes[tails] + self.short_hashes[heads]) % PARTS == part
            gone = np.flatnonzero(~(kept := ~(drawn | is_hidden[tails] | is_hidden[heads])))
            withheld.append((tails[gone], heads[gone], w.data[gone], drawn[gone]))
            starts = w.indptr - np.searchsorted(gone, w.indptr).astype(w.indptr.dtype)
            rest += csr_array(
                (relation.edge_weights(graph)[kept], heads[kept], starts), shape=w.shape
            )
        directed = any(graph.directed for graph in graphs)
        guesses, known = _guesses(backend_for(rest, directed, len(counts)), shown, self.via)
        nodes, truth = _shares(hidden)
        guesses[nodes] = truth - counts / counts.sum()

        def sample(near: Ints, far: Ints, given: Floats, kept: Mask) -> tuple[NDArray[Any], ...]:
            share = min(MOST_EDGES, MOST_NUMBERS / len(counts)) / max(1, kept.sum())
            of_pair = self.short_hashes[near] ^ self.short_hashes[far]
            kept &= known[far] & (of_pair < share * 2**16)
            return near[kept], given[kept], guesses[near[kept]], guesses[far[kept]]

        for graph, (tails, heads, given, drawn) in zip(graphs, withheld, strict=True):
            once = graph.directed | (self.hashes[tails] > self.hashes[heads])
            yield sample(tails, heads, given, drawn & once & known[tails])
            if graph.directed:
                tails, heads, given = np.r_[tails, heads], np.r_[heads, tails], np.tile(given, 2)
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
        x[:via] = backend.gather(step(even, ALPHA, plus=even), np.arange(via))
    x = np.maximum(x, 0) * inverse_root(degrees)[:, None].astype(x.dtype)
    known = row_sums(x)[:, 0] > 0
    known[nodes] = True
    x = centred(faint_log(x * ratio(degrees.sum(), degrees @ x).astype(x.dtype)))
    gain = GUESS_GAIN * inverse_scale(np.array([np.square(x[known]).mean()]))
    x = softmax(gain * x)
    x[nodes] = given
    return x - x[via:][known[via:]].mean(axis=0, dtype=float).astype(x.dtype), known


def _shares(seeds: Seeds) -> tuple[Ints, Floats]:
    nodes, y = seeds.rows()
    return nodes, np.sign(y) / row_sums(np.sign(y))
