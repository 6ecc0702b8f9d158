"""Nodes of other kinds that link many nodes at random, as the device `unknown` does."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.weighing import CLEAR
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Members
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints, Mask, ratio
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import by_rows, taken
from graphreg_cli.runtime.sparse import row_lengths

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
    graph = dataset.graph
    links = row_lengths(graph.weights)
    large = np.flatnonzero(links[: graph.via] > max(LARGE_SHARE * graph.row_count, LARGE_LINKS))

    @cache
    def other_links() -> list[csr_array]:
        """Large nodes are no evidence: accounts that lack a device may all lack a browser too."""
        rest = (r.without(large).weights for r in dataset.relations.values())
        return [by_rows(lambda out, into: (out + into).sign(), w, w.T) for w in rest]

    def scattered(hubs: Ints, among: Mask, bar: float) -> Iterator[tuple[int, Mask, Mask]]:
        others = graph.weights @ among > 0
        for hub in hubs.tolist():
            peers = (own := graph.weights @ graph.marked(hub) > 0) | others
            least = bar * own.sum() / peers.sum()
            if not any(_is_a_group(own, peers, w, least) for w in other_links()):
                yield hub, own, peers

    found = []
    for first, stop in pairwise(np.cumsum([0, *graph.kinds.values()])):
        if not len(hubs := large[(large >= first) & (large < stop)]):
            continue
        place = stop - first - 1 - isqrt(stop - first)
        usual = np.partition(links[first:stop], place)[place] if place >= 0 else 0
        hubs, kind = hubs[links[hubs] > OUTSIZED * usual], graph.marked(slice(first, stop))
        # A node that has only a placeholder may belong to any real hub, so it is no peer of theirs.
        kind[[hub for hub, *_ in scattered(hubs, kind, 0)]] = False
        for hub, own, peers in scattered(hubs, kind, CORRELATION_PER_SHARE):
            found.append((taken(graph.ids, np.array([hub]))[0].as_py(), own, peers))
    return found


def _is_a_group(own: Mask, peers: Mask, w: csr_array, least: float) -> bool:
    """Whether being in `own` is correlated among the peers that have a neighbour in common."""
    counts = w @ peers
    if not (shared := counts > 1).any():
        return False
    # For each shared neighbour: the sum of its peers' centred memberships, and of their squares.
    counts, inside = counts[shared], (w @ own)[shared]
    mean = inside.sum() / counts.sum()
    sums, squares = inside - counts * mean, inside * (1 - mean) ** 2 + (counts - inside) * mean**2
    error = (2 / np.count_nonzero(peers & (w @ shared > 0))) ** 0.5
    products = ((sums**2 - squares) / (counts - 1)).sum()
    return bool(products > max(least, CLEAR * error) * squares.sum())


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
