"""Where to draw each node. Only edges count here, so colours that gather are evidence.

scikit-learn's t-SNE draws as well, but a run with `--report` takes half as long again with it.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree

from graphreg_cli.runtime.arrays import Floats

STRONGEST = 8
"""The edges that each node keeps. With all of them, a dense graph is a ball of wool."""
PIVOTS = 30
STEPS = 250
ASPECT = 1.5
"""The picture's width, for a height of 1."""


def backbone(weights: csr_array) -> coo_array:
    """Each node's strongest edges, as shares of its attention. Shared neighbours add strength."""
    w = weights.astype(np.float32).toarray()
    linked = np.sign(w)
    scale = 1 / np.sqrt(np.maximum(linked.sum(axis=1), 1))
    strength = w * (1 + linked @ linked) * scale
    rows = np.arange(len(w))[:, None]
    best = np.argsort(-strength, axis=1, kind="stable")[:, :STRONGEST]
    kept = np.zeros_like(w)
    kept[rows, best] = np.sqrt(strength[rows, best])
    kept /= np.maximum(kept.sum(axis=1, keepdims=True), 1e-30)
    return coo_array(kept + kept.T)


def spacing(size: int) -> float:
    """The least distance between two nodes."""
    return float(min(0.12, 0.52 / np.sqrt(size)))


def layout(edges: coo_array, rng: np.random.Generator) -> Floats:
    """Points that about fill a box ASPECT wide and 1 high."""
    points = _embedded(edges, _by_distances(edges, rng))
    points = _principal(points)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).max() * ASPECT
    # The narrow side is stretched to fit, but not so far that a chain turns into a zigzag.
    points[:, 1] *= min(1.5, 1 / max(points[:, 1].max(), 1e-9))
    return _parted(rng.normal(points, 1e-4), spacing(len(points)))


def _principal(points: Floats) -> Floats:
    left, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray(left[:, :2] * lengths[:2])


def _by_distances(edges: coo_array, rng: np.random.Generator) -> Floats:
    """A rough start that has the graph's overall shape: the main axes of hops from a few nodes."""
    size = edges.shape[0]
    hops = shortest_path(edges.tocsr(), unweighted=True, indices=rng.permutation(size)[:PIVOTS]).T
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    points = _principal(hops)
    return np.asarray(rng.normal(points / points.std(), 0.05))


def _embedded(edges: coo_array, start: Floats) -> Floats:
    """t-SNE's descent, with edges for affinities: they pull, and all pairs push.

    The pull is exaggerated, at first strongly, so that communities form before they settle.
    """
    size, (tails, heads) = len(start), edges.coords
    points, velocity = start.astype(np.float32), np.zeros(start.shape, np.float32)
    affinity = edges.data * size / edges.data.sum()
    load = np.maximum(np.bincount(tails, affinity, size), 1)[:, None]
    for step in range(STEPS):
        exaggeration = 6 if step < STEPS // 4 else 1.5
        along = points[heads] - points[tails]
        along *= (affinity / (1 + np.square(along).sum(axis=1)))[:, None]
        pull = np.column_stack([np.bincount(tails, axis, size) for axis in along.T])
        # Nothing else holds separate components in view.
        gravity = points / (1 + np.square(points).sum(axis=1).mean()) / 20
        velocity *= 0.85
        velocity += (pull + _push(points) / exaggeration - gravity) / load
        points += velocity
    return points.astype(float)


def _push(points: Floats) -> Floats:
    """n Σⱼ q²(xᵢ - xⱼ) / Σq, where q = 1 / (1 + |xᵢ - xⱼ|²), by blocks that stay in the cache."""
    ones, norms = np.ones(len(points), points.dtype), np.square(points).sum(axis=1)
    left, right = np.c_[points, norms + 1, ones], np.c_[-2 * points, ones, norms].T.copy()
    moments, total, summed = [], -float(len(points)), np.c_[points, ones]
    for first in range(0, len(points), 64):
        q = left[first : first + 64] @ right
        np.reciprocal(q, out=q)
        total += float((q @ ones).sum())
        moments.append(np.square(q, out=q) @ summed)
    sums = np.vstack(moments)
    return np.asarray((points * sums[:, 2:] - sums[:, :2]) * (len(points) / max(total, 1e-3)))


def _parted(points: Floats, gap: float) -> Floats:
    """Nudge apart the nodes that would hide each other."""
    for _ in range(60):
        u, v = KDTree(points).query_pairs(gap, output_type="ndarray").T
        apart = points[u] - points[v]
        distance = np.linalg.norm(apart, axis=1, keepdims=True)
        nudge = 0.4 * apart * (gap / np.maximum(distance, 1e-12) - 1)
        np.add.at(points, u, nudge)
        np.add.at(points, v, -nudge)
    return points
