"""Splitting the seeds, so that some can judge what the others predict."""

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.runtime.arrays import Ints, Mask, to_arrow, to_numpy


def shuffled(graph: Graph, seeds: Seeds, random_seed: int) -> Ints:
    """The seeds' positions in a random order that depends on their ids, not on any row order."""
    nodes, owner = np.unique(seeds.nodes, return_inverse=True)
    by_id = to_numpy(pc.sort_indices(graph.ids.take(to_arrow(nodes))))
    turn = np.empty(len(nodes), int)
    turn[by_id] = np.random.default_rng(random_seed).permutation(len(nodes))
    return np.lexsort((seeds.classes, turn[owner]))


def holdable(seeds: Seeds) -> Mask:
    """The seeds that may be hidden: a class's only seed never is."""
    return ~np.isin(seeds.nodes, seeds.nodes[seeds.counts[seeds.classes] < 2])


def deal(graph: Graph, seeds: Seeds, folds: int, random_seed: int) -> Ints:
    """Each seed's fold. Classes are dealt out in turn, like cards, so every fold has its share."""
    order = shuffled(graph, seeds, random_seed)
    order = order[np.argsort(seeds.classes[order], kind="stable")]
    # A node with several classes goes whole into one fold, or it would give itself away.
    _, first, owner = np.unique(seeds.nodes[order], return_index=True, return_inverse=True)
    fold = np.empty(len(seeds), int)
    fold[order] = np.argsort(np.argsort(first))[owner] % folds
    return fold
