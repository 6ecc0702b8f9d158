"""The part of a graph that is drawn: all of a small one, or a connected piece of a large one."""

import heapq
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import breadth_first_order

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints, Mask

WHOLE_UP_TO = 2000
SAMPLE = 1500
MOST_COMPONENTS = 50
MINOR = 0.05
"""A component smaller than this share of the largest would only add dust."""
LANDMARKS = 24
"""The seeds that a sample sets out to hold; or one of each class, if that is more."""
PATHS_SHARE = 0.3
"""Of a sample, for the paths that join them."""
MOST_NEIGHBOURS = 200
"""A hub offers only so many of its own, so that the work does not grow with its degree."""
FAINTEST = 1e-12
"""Beside the heaviest edge. The layout is in float32, and must lose none."""


@dataclass(frozen=True)
class Sample:
    nodes: Ints
    weights: csr_array
    """Among them: symmetric, and scaled to about 1."""
    unlinked: int
    """The graph's nodes that have no edge. They show no structure, so are not drawn."""


def sample(problem: Problem, groups: Ints, quotas: Ints, rng: np.random.Generator) -> Sample:
    """The nodes' `groups` share the sample about in the proportions of their `quotas`."""
    w, components = problem.backend.rows("out"), problem.backend.components()
    sizes = np.bincount(components)
    nodes: Ints = np.flatnonzero(sizes[components] > 1)
    unlinked = problem.graph.row_count - int(np.sum(nodes >= problem.graph.via))
    if len(nodes) > WHOLE_UP_TO:
        largest = np.argsort(-sizes, kind="stable")[:MOST_COMPONENTS]
        largest = largest[sizes[largest] >= max(2, MINOR * sizes.max())]
        nodes = np.flatnonzero(np.isin(components, largest))
    if len(nodes) > WHOLE_UP_TO:
        links = csr_array((np.ones(w.nnz, bool), w.indices, w.indptr), shape=w.shape)
        links = links + links.T if problem.graph.directed else links
        landmarks = _landmarks(nodes, problem.seeds.nodes, groups, rng)
        candidates = np.r_[landmarks, nodes]
        _, firsts = np.unique(components[candidates], return_index=True)
        start = _paths(links, candidates[firsts], landmarks)
        nodes = _grown(links, start, groups, quotas, rng)
    return Sample(nodes, among(w, nodes), unlinked)


def among(w: csr_array, nodes: Ints) -> csr_array:
    part = w[nodes][:, nodes]
    part.data = np.maximum(part.data / part.data.max(), FAINTEST)
    return part + part.T


def _landmarks(nodes: Ints, seeds: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Some of the seeds among `nodes`, the groups taking turns."""
    seeds = rng.permutation(np.unique(seeds[np.isin(seeds, nodes)]))
    seeds = seeds[np.argsort(groups[seeds], kind="stable")]
    turn = np.arange(len(seeds)) - np.searchsorted(groups[seeds], groups[seeds])
    return seeds[np.argsort(turn, kind="stable")[: max(LANDMARKS, np.count_nonzero(turn == 0))]]


def _paths(links: csr_array, roots: Ints, landmarks: Ints) -> list[int]:
    """The roots, one to a component, and shortest paths from them to the first landmarks."""
    size = links.shape[0]
    # One search serves all components, from an extra node that links to every root.
    origin = csr_array((np.ones(len(roots), bool), roots, [0, len(roots)]), shape=(1, size))
    joined = vstack([links, origin], format="csr")
    joined.resize(size + 1, size + 1)
    _, parent = breadth_first_order(joined, size)

    taken = dict.fromkeys(roots.tolist())
    for node in landmarks.tolist():
        path: list[int] = []
        while node not in taken and len(taken) + len(path) < PATHS_SHARE * SAMPLE:
            path.append(node)
            node = int(parent[node])
        if node in taken:
            taken |= dict.fromkeys(path)
    return list(taken)


def _grown(
    links: csr_array, start: list[int], groups: Ints, quotas: Ints, rng: np.random.Generator
) -> Ints:
    """Add to the group that lags most the neighbour that is best tied to the sample.

    Neighbours taken at random would form a tree. These close loops, and so show communities.
    """
    inside: Mask = np.zeros(links.shape[0], bool)
    taken, ties = np.zeros(len(quotas)), Counter[int]()
    queues: list[list[tuple[int, float, int]]] = [[] for _ in quotas]

    def take(node: int) -> None:
        inside[node] = True
        taken[groups[node]] += 1
        near = links.indices[links.indptr[node] : links.indptr[node + 1]]
        if len(near) > MOST_NEIGHBOURS:
            near = rng.choice(near, MOST_NEIGHBOURS, replace=False)
        near = near[~inside[near]]
        for other, group, draw in zip(
            near.tolist(), groups[near], rng.random(len(near)), strict=True
        ):
            ties[other] += 1
            heapq.heappush(queues[group], (-ties[other], draw, other))

    for node in start:
        take(node)
    while taken.sum() < SAMPLE and any(queues):
        lag = np.where([*map(bool, queues)], (taken + 1) / np.maximum(quotas, 1), np.inf)
        *_, node = heapq.heappop(queues[int(lag.argmin())])
        if not inside[node]:
            take(node)
    return np.flatnonzero(inside)
