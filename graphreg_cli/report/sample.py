"""Chooses the part of a graph to draw: all of a small one, or a connected piece of a large one."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints, places_in_groups
from graphreg_cli.runtime.sizes import DRAWN_UP_TO_NODES

MOST_COMPONENTS = 50
MINOR = 0.05
"""A component that is smaller than this share of the largest one is left out."""
MOST_SEEDS = 30
"""A sample starts from up to this many seeds, and from the paths that join them."""
MOST_ON_PATHS = DRAWN_UP_TO_NODES // 3
BATCH = 10
"""A sample grows by this many nodes at a time."""
MOST_LINKS = 10_000
"""Each step looks at only this many of the sample's links, so that a hub does not slow it down."""


@dataclass
class Sample:
    nodes: Ints
    weights: csr_array
    """The edges among those nodes, from `among`."""
    unlinked: int
    """The number of the graph's nodes that have no edge. They are never drawn."""


def sample(problem: Problem, groups: Ints, quotas: Ints, rng: np.random.Generator) -> Sample:
    """`groups` has a number for each node. Each group's share follows its entry in `quotas`."""
    w = problem.backend.rows("out")
    components = problem.backend.components()
    nodes: Ints = np.flatnonzero(np.bincount(components)[components] > 1)
    unlinked = problem.graph.row_count - np.count_nonzero(nodes >= problem.graph.via)
    if len(nodes) > DRAWN_UP_TO_NODES:
        links = w + w.T if problem.graph.directed else w
        seeds = _in_turns(rng.permutation(problem.seeds.nodes), groups, np.sign(quotas))
        nodes = _joined_seeds(links, components, seeds)
        while len(added := _best_neighbours(links, nodes, groups, quotas, rng)):
            nodes = np.r_[nodes, added]
    return Sample(nodes, among(w, nodes), int(unlinked))


def among(w: csr_array, nodes: Ints) -> csr_array:
    """The edges among some nodes, made symmetric, with weights that all fit in a float32."""
    part = w[nodes][:, nodes]
    part.data = np.maximum(part.data / part.data.max(), 1e-12)
    return part + part.T


def _joined_seeds(links: csr_array, components: Ints, seeds: Ints) -> Ints:
    """A root in each large component, and the shortest paths from it to the first seeds."""
    sizes = np.bincount(components)
    taken = set()
    largest = np.argsort(-sizes, kind="stable")[:MOST_COMPONENTS]
    for component in largest[sizes[largest] >= max(2, MINOR * sizes.max())]:
        own = seeds[components[seeds] == component][:MOST_SEEDS]
        root = own[0] if len(own) else np.argmax(components == component)
        _, parent = breadth_first_order(links, root)
        taken.add(root)
        for node in own:
            path = [node]
            while path[-1] not in taken and len(taken) + len(path) < MOST_ON_PATHS:
                path.append(parent[path[-1]])
            if path[-1] in taken:
                taken.update(path)
    return np.array(sorted(taken))


def _best_neighbours(
    links: csr_array, taken: Ints, groups: Ints, quotas: Ints, rng: np.random.Generator
) -> Ints:
    """The next nodes to add: those with most links into the sample, of the groups that lag most.

    Neighbours taken at random would form a tree. These close loops, and so show communities.
    """
    near = links[taken].indices
    near, ties = np.unique_counts(rng.choice(near, min(len(near), MOST_LINKS), replace=False))
    near = near[np.argsort(rng.random(len(near)) - ties)]
    turns = _in_turns(np.r_[taken, near[~np.isin(near, taken)]], groups, quotas)
    return turns[~np.isin(turns, taken)][: min(BATCH, DRAWN_UP_TO_NODES - len(taken))]


def _in_turns(nodes: Ints, groups: Ints, quotas: Ints) -> Ints:
    """Interleave the groups in proportion to their quotas, and keep the order within each."""
    own = groups[nodes]
    return nodes[np.lexsort((own, (places_in_groups(own) + 0.5) / np.maximum(quotas[own], 1)))]
