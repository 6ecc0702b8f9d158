"""From points to a graph that links the near ones."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import InputError
from graphreg_cli.neighbours.distances import Nearest, Space, in_pieces
from graphreg_cli.neighbours.points import Cloud, Points, cloud_of
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime import limits, sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, to_numpy
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import require_memory

_LINKED_COPIES = 10
"""A link to a repeated point ends at this many of its rows, so that copies form no clique."""
_MAX_EXPONENT = 20.0
"""The local kernel never falls below exp(-20), so that an outlier keeps its links."""
_TINY = np.finfo(float).tiny


def similarity_graph(
    ids: pa.Array, points: Points, similarity: Similarity, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    """An undirected graph with a node for each row, and a summary of how it was built."""
    others = len(ids) - 1
    k = others if similarity.neighbors == "all" else min(similarity.neighbors, others)
    what = f"--neighbors {similarity.neighbors} on {len(ids):,} points"
    remedy = "give --neighbors a smaller number"
    if (links := len(ids) * k) > limits.NEIGHBOUR_LINKS:
        cause = f"{what} makes {links:,} links, and the limit is {limits.NEIGHBOUR_LINKS:,}"
        raise InputError(cause, remedy)
    bytes_per_link = 24 if k == others else 100
    require_memory(bytes_per_link * links, what, remedy)

    cloud = cloud_of(points, similarity)
    space = Space(cloud.points, p=1 if similarity.metric == "manhattan" else 2)
    kernel = _Kernel(similarity, cloud.unit)
    recall = None
    if not space.size:
        weights = csr_array((len(ids), len(ids)))
    elif k == others:
        weights = _complete(space, cloud, kernel, journal)
    else:
        nearest, recall = _search(space, min(k, space.size - 1), similarity, journal)
        weights = _among_rows(_among_points(nearest, kernel), cloud, ids, kernel)

    if zero_vectors := int((cloud.of_row < 0).sum()):
        journal.warn(
            "zero-vectors",
            f"{zero_vectors:,} of the points are all zeros, so have no angle and get no links;"
            " --metric euclidean would place them",
        )
    if kernel.underflowed:
        journal.warn(
            "weights-underflow",
            f"with --lambda {similarity.lambda_:g} some weights are too small to represent, and"
            " their edges are lost; lower it, or leave out --kernel and --lambda",
        )
    summary = {
        "neighbors": similarity.neighbors,
        "metric": similarity.metric,
        "standardize": similarity.standardize,
        "kernel": similarity.kernel,
        "lambda": similarity.lambda_,
        "duplicate_points": len(ids) - zero_vectors - space.size,
        "search": "exact" if recall is None else "approximate",
        "recall": recall,
    }
    return Graph(ids, weights, directed=False, points=cloud.of_row), summary


class _Kernel:
    """Turns distances into weights, and notes whether any of them underflowed."""

    def __init__(self, similarity: Similarity, unit: float) -> None:
        self.rate, self.metric, self.unit = similarity.lambda_, similarity.metric, unit
        self.underflowed = False

    def __call__(self, distance: Floats, radius: Floats, other_radius: Floats) -> Floats:
        """A radius is the distance from one end of the link to its last neighbour."""
        with np.errstate(over="ignore", under="ignore"):
            if self.rate is None:
                # Scaling by both ends (Zelnik-Manor and Perona, 2004) stops a dense class from
                # dominating a diffuse one beside it.
                spread = distance**2 / np.maximum(radius * other_radius, _TINY)
                return np.exp(-np.minimum(4 * spread, _MAX_EXPONENT))
            distance = distance * self.unit
            if self.metric == "cosine":
                distance = distance**2 / 2  # This is 1 - cos, from the chord between unit vectors.
            weight = np.exp(-self.rate * distance)
        if (lost := weight < _TINY).any():
            weight[lost], self.underflowed = 0, True
        return weight


def _search(
    space: Space, k: int, similarity: Similarity, journal: Journal
) -> tuple[Nearest, float | None]:
    """Every point's k nearest and, if the search was approximate, its recall."""
    if k == 0:
        return Nearest(np.zeros((1, 0), int), np.zeros((1, 0))), None
    large = space.size >= sizes.APPROXIMATE_FROM_POINTS
    if large and space.suits_products and not similarity.exact_neighbors:
        if find_spec("faiss"):
            from graphreg_cli.neighbours.approximate import approximate_nearest

            if found := approximate_nearest(space, k, similarity.random_seed, journal.progress):
                return found
        else:
            journal.warn(
                "slow-search",
                f"comparing all pairs of {space.size:,} points is slow; install graphreg's"
                " ann extra (faiss-cpu) for a fast approximate search, or pass --exact-neighbors",
            )
    return space.nearest(np.arange(space.size), k, journal.progress), None


def _among_points(nearest: Nearest, kernel: _Kernel) -> csr_array:
    """Each point's links to its neighbours, and a loop, which will link its copies together."""
    size, k = nearest.index.shape
    radius = nearest.distance.max(axis=1, initial=0)
    weight = kernel(nearest.distance, radius[:, None], radius[nearest.index])
    links = (weight.ravel(), nearest.index.ravel(), k * np.arange(size + 1))
    return csr_array(links, shape=(size, size)) + eye_array(size, format="csr")


def _among_rows(links: csr_array, cloud: Cloud, ids: pa.Array, kernel: _Kernel) -> csr_array:
    """Give each row its point's links, and make them symmetric."""
    rows = to_numpy(pc.sort_indices(ids)).astype(np.intp)  # The order of ids survives a shuffle.
    rows = rows[np.argsort(cloud.of_row[rows], kind="stable")]
    rows = rows[cloud.of_row[rows] >= 0]
    point = cloud.of_row[rows]
    # `place` numbers the copies of each point from 0.
    copies = np.bincount(point)
    place = np.arange(len(rows)) - np.searchsorted(point, point)
    ends = np.minimum(copies, _LINKED_COPIES)
    # Under the local kernel copies share a link, so that repeating a point adds nothing to its
    # influence. The exponential kernel's weights follow a documented formula, so stay whole.
    total = np.ones(len(ends)) if kernel.rate is None else ends

    def spread(values: Floats | Ints, chosen: Mask) -> csr_array:
        """A matrix of rows by points, with each point's value at its chosen rows."""
        cells = values[point[chosen]], (rows[chosen], point[chosen])
        return csr_array(cells, (len(ids), len(copies)), dtype=float)

    sources = spread(np.ones(len(ends)), place >= 0)
    allowed = max(sizes.COPIES_LINKED_UP_TO_LINKS, 2 * copies @ np.diff(links.indptr))
    if copies @ (links.sign() @ ends) <= allowed:
        w = sources @ links @ spread(total / ends, place < _LINKED_COPIES).T
    else:
        # One copy takes the links of all, and the others link to it alone. A seed there would
        # outweigh the rest, so it is the middle one: people label the first rows, or the last.
        middle = place == copies[point] // 2
        w = (spread(copies, middle) @ links + sources) @ spread(total, middle).T
    w.sort_indices()
    w = w - diags_array(w.diagonal())
    return (w + w.T) / 2 if kernel.rate is None else w.maximum(w.T)


def _complete(space: Space, cloud: Cloud, kernel: _Kernel, journal: Journal) -> csr_array:
    """Every row linked to every other."""
    radius: Floats = np.zeros(space.size)
    if kernel.rate is None and space.size > 1:
        k = min(int(Similarity.neighbors), space.size - 1)
        radius = space.nearest(np.arange(space.size), k, journal.progress).distance[:, -1]
    placed = cloud.of_row >= 0
    point = cloud.of_row.clip(0)

    def links_from(rows: Ints) -> csr_array:
        weight = kernel(space.to_all(point[rows]), radius[point[rows], None], radius)[:, point]
        weight *= placed[rows, None] & placed
        weight[np.arange(len(rows)), rows] = 0
        return csr_array(weight)

    pieces = space.pieces(np.arange(len(point)), len(point))
    return vstack(in_pieces(links_from, pieces, journal.progress), format="csr")
