"""Nodes of other kinds that link many nodes at random, as the device `unknown` does."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.weighing import CLEAR
from graphreg_cli.data.dataset import Dataset, local
from graphreg_cli.data.target import Members
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Mask, ratio
from graphreg_cli.runtime.caching import once

LARGE_SHARE, LARGE_LINKS = 0.02, 10
"""A node is large if its links pass both this share of the number of nodes, and this count."""
OUTSIZED = 3
"""A hub is large, and has this many times the links of the √n-th largest of its kind."""
FAINTEST_CORRELATION, SIGNIFICANCE = 0.05, 0.01


def uninformative_hubs(problem: Problem) -> tuple[str, ...]:
    """The ids of the hubs whose neighbours neither the other links nor the seeds set apart."""
    if not problem.graph.via:
        return ()
    hubs = _scattered_hubs(problem.dataset)
    return (*sorted(id for id, own, peers in hubs if not _tells_the_class(own, peers, problem)),)


@once
def _scattered_hubs(dataset: Dataset) -> list[tuple[str, Mask, Mask]]:
    """Each one's id, its neighbours, and its peers: all the nodes that are linked to its kind."""
    graph = local(dataset.graph)
    links = np.diff(graph.weights.indptr[: graph.via + 1])
    is_large = links > max(LARGE_SHARE * graph.row_count, LARGE_LINKS)

    def neighbours(nodes: slice) -> Mask:
        return np.bincount(graph.weights[nodes].indices, minlength=graph.size) > 0

    def hubs() -> Iterator[tuple[str, Mask, Mask]]:
        first = 0
        for count in graph.kinds.values():
            kind = slice(first, first := first + count)
            usual = np.sort(np.r_[0, links[kind]])[-1 - isqrt(count)]
            are_hubs = is_large[kind] & (links[kind] > OUTSIZED * usual)
            for hub in kind.start + np.flatnonzero(are_hubs):
                yield graph.ids[hub].as_py(), neighbours(slice(hub, hub + 1)), neighbours(kind)

    if not (found := [*hubs()]):
        return []
    # Large nodes are no evidence: the accounts that lack a device may all lack a browser too.
    rest = [local(r).without(np.flatnonzero(is_large)).weights for r in dataset.relations.values()]
    rest = [w + w.T for w in rest]
    return [hub for hub in found if not any(_is_a_group(*hub[1:], w) for w in rest)]


def _is_a_group(own: Mask, peers: Mask, w: csr_array) -> bool:
    """Whether being in `own` is correlated among the peers that have a neighbour in common."""
    nodes, shared = w[peers].nonzero()
    others = np.bincount(shared)[shared] - 1
    nodes, shared, others = (column[others > 0] for column in (nodes, shared, others))
    if not len(nodes):
        return False
    x = (inside := own[peers][nodes]) - inside.mean()
    mean_of_others = (np.bincount(shared, x)[shared] - x) / others
    error = (2 / np.count_nonzero(np.bincount(nodes))) ** 0.5
    least = max(FAINTEST_CORRELATION, CLEAR * error)
    return bool((x * mean_of_others).sum() > least * (x * x).sum())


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
