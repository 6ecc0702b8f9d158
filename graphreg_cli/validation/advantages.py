"""What a hidden seed may have that the other nodes lack: a copy of it in sight, or a row.

Either would flatter every estimate, and teach a blend to rely on it.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.encoding.table import encoded
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.neighbours.distances import Space
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.far import fetched_sample
from graphreg_cli.validation.hashing import HASH_LIMIT, all_id_hashes, id_hashes

NEARER = 2
"""Two seeds are copies if they are so much nearer to each other than to any unlabelled row, in
squared distance."""
SAMPLE, MOST_DISTANCES, ROUNDING = 300, 10**8, 1e-9
LINKS = 16
"""A seed's copies are sought among this many of its nearest seeds."""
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
    has_row = attributes.rows_by_node(problem.graph.size) >= 0
    wanted = count * (others & has_row).sum() / others.sum() if others.any() else count
    if wanted >= (1 - SLIGHT) * len(seeds):
        return seeds[:0]
    return seeds[id_hashes(problem.graph, seeds, 1) / HASH_LIMIT >= wanted / len(seeds)]


def originals(problem: Problem) -> Ints:
    """For each seed, the node that stands for it and for its copies among the seeds."""
    nodes = problem.seeds.nodes
    if not problem.dataset.attributes:
        return nodes
    # Trials share one search, so it is made among all the seeds.
    every = np.union1d(nodes, (problem.all_seeds or problem.seeds).nodes)
    groups = _groups(problem.dataset, (*every.tolist(),))[np.searchsorted(every, nodes)]
    order = np.argsort(id_hashes(problem.graph, nodes, 0))
    held, first = np.unique(groups[order], return_index=True)
    return nodes[order[first]][np.searchsorted(held, groups)]


@once
def _groups(dataset: Dataset, nodes: tuple[int, ...]) -> Ints:
    """A number for each of these sorted nodes, which only its copies share."""
    attributes = dataset.attributes
    assert attributes
    table = encoded(attributes)
    numbers = np.arange(len(nodes))

    def points_of(some: Ints) -> Floats:
        return table.points(attributes.rows_of(fetched_sample(some)))

    order = np.argsort(all_id_hashes(dataset.graph))
    order = order[attributes.rows_by_node(dataset.graph.size)[order] >= 0]
    is_seed = dataset.graph.marked(np.array(nodes, int))[order]
    seeds = fetched_sample(order[is_seed])
    others = order[~is_seed]
    points = points_of(seeds).astype(float)
    if len(seeds) < 2 or not (len(others) and points.size):
        return numbers
    if not _have_copies(points, points_of(others[:SAMPLE])):
        return numbers
    from scipy.sparse.csgraph import connected_components

    others = others[: max(len(seeds), MOST_DISTANCES // len(seeds))]
    radii = _squared_gaps(points, points_of(others)) / NEARER
    nearest = Space(points, 2).nearest(np.arange(len(seeds)), LINKS)
    is_copy = nearest.distance**2 + ROUNDING < np.minimum(radii[:, None], radii[nearest.index])
    ends = is_copy.nonzero()[0], nearest.index[is_copy]
    links = csr_array((is_copy[is_copy], ends), (len(seeds),) * 2)
    _, groups = connected_components(links, directed=False)
    bound = np.bincount(groups)[groups] <= LARGEST_GROUP * len(seeds)
    numbers[np.searchsorted(nodes, seeds[bound])] = -1 - groups[bound]
    return numbers


def _have_copies(seeds: Floats, others: Floats) -> bool:
    """Whether seeds have a seed close by clearly more often than the other rows do."""
    own = Space(seeds, 2).nearest(np.arange(len(seeds))[:SAMPLE], 1).distance[:, 0] ** 2
    theirs = _squared_gaps(others, seeds)
    close = np.quantile(theirs, 0.9) / NEARER**2 - ROUNDING
    excess = np.mean(own < close) - np.mean(theirs < close)
    share = np.mean(np.r_[own, theirs] < close)
    error = np.sqrt(share * (1 - share) * (1 / len(own) + 1 / len(theirs)))
    return bool(excess > max(CLEAR * error, 2.5 / len(own)))  # one pair may be chance


def _squared_gaps(queries: Floats, points: Floats) -> Floats:
    """From each query to the nearest point."""
    space = Space(np.vstack([points, queries]), 2, len(points))
    return space.nearest(len(points) + np.arange(len(queries)), 1).distance[:, 0] ** 2
