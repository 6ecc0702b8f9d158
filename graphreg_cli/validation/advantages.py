"""What a hidden seed may have that the other nodes lack: a copy of it in sight, or a row.

Either would flatter every estimate, and teach a blend to rely on it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.encoding.table import encoded
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.threads import row_ranges
from graphreg_cli.validation.hashing import HASH_LIMIT, id_hashes

NEARER = 2
"""Two seeds are copies if they are so much nearer to each other than to any unlabelled row, in
squared distance."""
SAMPLE, MOST_DISTANCES, ROUNDING = 300, 10**8, 1e-9
CLEAR = 2.5
"""In standard errors."""
SLIGHT = 0.1
"""So small a surplus of rows among the seeds may be chance, and does little harm."""
LARGEST_GROUP = 1 / 3
"""A group with a larger share of the seeds is a cluster, and could not be hidden whole."""


def without_rows(problem: Problem) -> Ints:
    """The seeds to be judged without their rows, so that as few have one as the other nodes do."""
    attributes = problem.dataset.attributes
    seeds = np.unique(problem.seeds.nodes)
    if not attributes:
        return seeds[:0]
    others = problem.with_data
    others[seeds] = others[: problem.graph.via] = False
    seeds, count = seeds[attributes.rows_of(seeds) >= 0], len(seeds)
    wanted = count * others[attributes.nodes].sum() / others.sum() if others.any() else count
    if wanted >= (1 - SLIGHT) * len(seeds):
        return seeds[:0]
    return seeds[id_hashes(problem.graph, seeds, 1) / HASH_LIMIT >= wanted / len(seeds)]


def originals(problem: Problem) -> Ints:
    """For each seed, the node that stands for it and for its copies among the seeds."""
    attributes, nodes = problem.dataset.attributes, problem.seeds.nodes
    if not attributes:
        return nodes
    table = encoded(attributes)
    order = _shuffled_rows(problem.dataset)
    is_seed = np.isin(attributes.nodes, nodes)[order]
    seeds = order[is_seed]
    others = order[~is_seed]
    if len(seeds) < 2 or not len(others):
        return nodes
    if not _are_huddled(points := table.points(seeds), table.points(others[:SAMPLE])):
        return nodes
    from scipy.sparse.csgraph import connected_components

    others = others[: max(len(seeds), MOST_DISTANCES // len(seeds))]
    radii = _nearest(points, table.points(others)) / NEARER
    first = np.arange(len(seeds))
    for rows, squares in _squared_distances(points, points):
        near = squares + ROUNDING < radii[rows, None]
        first[rows] = np.where(near.any(axis=1), near.argmax(axis=1), first[rows])
    links = csr_array((np.ones(len(seeds)), first, np.arange(len(seeds) + 1)), (len(seeds),) * 2)
    _, groups = connected_components(links, directed=False)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    bound = sizes[groups] <= LARGEST_GROUP * len(seeds)
    seeds = attributes.nodes[seeds]
    original = np.arange(problem.graph.size)
    original[seeds[bound]] = seeds[firsts[groups[bound]]]
    return original[nodes]


@once
def _shuffled_rows(dataset: Dataset) -> Ints:
    assert dataset.attributes
    return np.argsort(id_hashes(dataset.graph, dataset.attributes.nodes, 0))


def _are_huddled(seeds: Floats, others: Floats) -> bool:
    """Whether seeds have a seed close by clearly more often than the other rows do."""
    own = _nearest(seeds[:SAMPLE], seeds, skipped=1)
    theirs = _nearest(others, seeds)
    close = np.quantile(theirs, 0.9) / NEARER**2 - ROUNDING
    excess = np.mean(own < close) - np.mean(theirs < close)
    share = np.mean(np.r_[own, theirs] < close)
    error = np.sqrt(share * (1 - share) * (1 / len(own) + 1 / len(theirs)))
    return bool(excess > max(CLEAR * error, 2.5 / len(own)))  # one pair may be chance


def _nearest(queries: Floats, points: Floats, skipped: int = 0) -> Floats:
    """The squared distance to the nearest point, once so many are skipped."""
    blocks = _squared_distances(queries, points)
    return np.concatenate([np.partition(squares, skipped)[:, skipped] for _, squares in blocks])


def _squared_distances(queries: Floats, points: Floats) -> Iterator[tuple[slice, Floats]]:
    queries, points = queries.astype(float), points.astype(float)
    lengths = row_sums(points**2).T
    for rows in row_ranges(len(queries), 1 + 2**20 // len(points)):
        yield rows, row_sums(queries[rows] ** 2) - 2 * queries[rows] @ points.T + lengths
