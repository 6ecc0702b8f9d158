"""Where to draw each node. Only the edges decide, so a class that gathers is evidence.

The method is t-SNE, with the edges as its affinities. scikit-learn's t-SNE draws as well, but with
it a run with `--report` takes half as long again. A point (x, y) is held as the number x + iy.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree

from graphreg_cli.runtime.arrays import Floats

STRONGEST = 8
"""Each node keeps this many edges. With all of them, a dense graph would be one tangle."""
PIVOTS = 30
STEPS = 250
REPELLERS = 64
"""In each step, this many random nodes stand for all the others in pushing a node away."""
ASPECT = 1.5
"""The picture's width, for a height of 1."""


def backbone(weights: csr_array) -> coo_array:
    """Each node's strongest edges, scaled to sum to 1. Shared neighbours make an edge stronger."""
    w = weights.astype(np.float32).toarray()
    linked = np.sign(w)
    strength = w * (1 + linked @ linked) / np.sqrt(np.maximum(linked.sum(axis=1), 1))
    np.put_along_axis(strength, np.argsort(-strength, kind="stable")[:, STRONGEST:], 0, axis=1)
    kept = np.sqrt(strength)
    kept /= np.maximum(kept.sum(axis=1, keepdims=True), 1e-30)
    return coo_array(kept + kept.T)


def spacing(size: int) -> float:
    """The least distance between two nodes, in a picture of `size` nodes."""
    return float(min(0.12, 0.52 / size**0.5))


def layout(edges: coo_array, rng: np.random.Generator) -> Floats:
    """A row (x, y) for each node. They about fill a box that is ASPECT wide and 1 high."""
    points = _t_sne(edges, _start(edges, rng), rng).view(np.float32).reshape(-1, 2)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0) * [ASPECT, 1]
    # The jitter gives nodes that coincide a direction in which to part.
    return _without_overlaps(rng.normal(points, 1e-4), spacing(len(points)))


def _start(edges: coo_array, rng: np.random.Generator) -> NDArray[Any]:
    """The graph's overall shape: two principal components of the hops from some random nodes."""
    pivots = rng.permutation(edges.shape[0])[:PIVOTS]
    hops = shortest_path(edges.tocsr(), unweighted=True, indices=pivots).T
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    left, lengths, _ = np.linalg.svd(hops - hops.mean(axis=0), full_matrices=False)
    points = left[:, :2] * lengths[:2]
    return np.asarray(rng.normal(points / points.std(), 0.05) @ [1, 1j], np.complex64)


def _t_sne(edges: coo_array, z: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Gradient descent with momentum, in which edges pull and all pairs push.

    The pull is exaggerated, at first strongly, so that communities form before they settle.
    """
    tails, heads = edges.coords
    velocity = np.zeros_like(z)
    affinity = edges.data * len(z) / edges.data.sum()
    inertia = np.maximum(np.bincount(tails, affinity, len(z)), 1)
    for step in range(STEPS):
        exaggeration = 6 if step < STEPS // 4 else 1.5
        apart = z[:, None] - rng.permutation(z)[:REPELLERS]
        q = 1 / (1 + abs(apart) ** 2)
        force = (q**2 * apart).mean(axis=1) / q.mean() / exaggeration
        along = z[heads] - z[tails]
        np.add.at(force, tails, affinity * along / (1 + abs(along) ** 2))
        force -= z / (1 + z.var()) / 20  # Only this gravity keeps separate components in view.
        velocity *= 0.85
        velocity += force / inertia
        z += velocity
    return z


def _without_overlaps(points: Floats, gap: float) -> Floats:
    """Nudge apart the nodes that are closer than `gap`, and so would hide each other."""
    for _ in range(60):
        u, v = KDTree(points).query_pairs(gap, output_type="ndarray").T
        apart = points[u] - points[v]
        distance = np.linalg.norm(apart, axis=1, keepdims=True)
        nudge = 0.4 * apart * (gap / np.maximum(distance, 1e-12) - 1)
        np.add.at(points, u, nudge)
        np.add.at(points, v, -nudge)
    return points
