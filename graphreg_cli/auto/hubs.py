"""Nodes of other kinds that link many nodes at random, as the device `unknown` does."""

from collections.abc import Iterator
from functools import cache
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.weighing import CLEAR
from graphreg_cli.data.dataset import Dataset, local
from graphreg_cli.data.target import Members
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints, Mask, ratio
from graphreg_cli.runtime.caching import once

LARGE_SHARE, LARGE_LINKS = 0.02, 10
"""A node is large if its links pass both this share of the number of nodes, and this count."""
OUTSIZED = 3
"""A hub is large, and has this many times the links of the √n-th largest of its kind."""
CORRELATION_PER_SHARE = 0.5
"""The more nodes a hub links, the more it blurs the classes, and so the more it has to show."""
SIGNIFICANCE = 0.01


def uninformative_hubs(problem: Problem) -> tuple[str, ...]:
    """The ids of the hubs whose neighbours neither the other links nor the seeds set apart."""
    if not problem.graph.via:
        return ()
    hubs = _scattered_hubs(problem.dataset)
    return (*sorted(id for id, own, peers in hubs if not _tells_the_class(own, peers, problem)),)


@once
def _scattered_hubs(dataset: Dataset) -> list[tuple[str, Mask, Mask]]:
    """Each one's id, its neighbours, and its peers: the nodes that are linked to its kind."""
    graph = local(dataset.graph)
    links = np.diff(graph.weights.indptr[: graph.via + 1])
    is_large = links > max(LARGE_SHARE * graph.row_count, LARGE_LINKS)

    @cache
    def other_links() -> list[csr_array]:
        """Large nodes are no evidence: accounts that lack a device may all lack a browser too."""
        rest = (local(r).without(np.flatnonzero(is_large)) for r in dataset.relations.values())
        return [relation.weights + relation.weights.T for relation in rest]

    def neighbours(nodes: Ints | list[int]) -> Mask:
        return np.bincount(graph.weights[nodes].indices, minlength=graph.size) > 0

    def scattered(hubs: Ints, among: Ints, bar: float) -> Iterator[tuple[int, Mask, Mask]]:
        for hub in hubs.tolist():
            peers = (own := neighbours([hub])) | neighbours(among)
            least = bar * own.sum() / peers.sum()
            if not any(_is_a_group(own, peers, w, least) for w in other_links()):
                yield hub, own, peers

    found, first = [], 0
    for count in graph.kinds.values():
        kind = np.arange(first, first := first + count)
        usual = np.sort(np.r_[0, links[kind]])[-1 - isqrt(count)]
        hubs = kind[is_large[kind] & (links[kind] > OUTSIZED * usual)]
        # A node that has only a placeholder may belong to any real hub, so it is no peer of theirs.
        random = [hub for hub, *_ in scattered(hubs, kind, 0)]
        for hub, own, peers in scattered(hubs, kind[~np.isin(kind, random)], CORRELATION_PER_SHARE):
            found.append((graph.ids[hub].as_py(), own, peers))
    return found


def _is_a_group(own: Mask, peers: Mask, w: csr_array, least: float) -> bool:
    """Whether being in `own` is correlated among the peers that have a neighbour in common."""
    nodes, shared = w[peers].nonzero()
    others = np.bincount(shared)[shared] - 1
    nodes, shared, others = (column[others > 0] for column in (nodes, shared, others))
    if not len(nodes):
        return False
    x = (inside := own[peers][nodes]) - inside.mean()
    mean_of_others = (np.bincount(shared, x)[shared] - x) / others
    error = (2 / np.count_nonzero(np.bincount(nodes))) ** 0.5
    return bool((x * mean_of_others).sum() > max(least, CLEAR * error) * (x * x).sum())


def _tells_the_class(own: Mask, peers: Mask, problem: Problem) -> bool:
    """Pearson's χ² test. For a ranking, the nodes that are not seeds stand for a second class."""
    from scipy.special import chdtrc

    seeds = problem.seeds
    inside, total = (np.bincount(seeds.classes, m[seeds.nodes]) for m in (own, peers))
    if isinstance(problem.target, Members):
        inside, total = np.r_[inside, own.sum() - inside], np.r_[total, peers.sum() - total]
    share = inside.sum() / max(total.sum(), 1)
    statistic = ratio((inside - share * total) ** 2, total * share * (1 - share)).sum()
    return bool(chdtrc(max(1, np.count_nonzero(total) - 1), statistic) < SIGNIFICANCE)
