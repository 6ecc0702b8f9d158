"""Distances among a set of points, and the exact search for each point's nearest neighbours.

scikit-learn's search is a little faster, but importing it doubles the time of a small run.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse
from threadpoolctl import threadpool_limits

from graphreg_cli.neighbours.points import Points, squared_lengths
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import (
    Outcome,
    Piece,
    Progress,
    in_parallel,
    row_ranges,
    thread_count,
    unreported,
)

SPARE_CANDIDATES = 6
"""A search finds this many more than the k wanted, so that its rounding does not settle ties."""
BLOCK_POINTS = 1024
"""Queries are compared with this many points at a time, so that their scores stay in the cache."""


class Nearest(NamedTuple):
    """A row for each query, with its nearest neighbour first."""

    index: Ints  # type: ignore[assignment]
    distance: Floats


def in_pieces(
    work: Callable[[Piece], Outcome], pieces: list[Piece], progress: Progress = unreported
) -> list[Outcome]:
    """`in_parallel`, with progress. BLAS keeps to one thread, so that it always rounds alike."""
    outcomes: list[Outcome] = []
    with threadpool_limits(1):
        for batch in row_ranges(len(pieces), 4 * thread_count()):
            outcomes += in_parallel(work, pieces[batch])
            progress(batch.stop / len(pieces))
    return outcomes


def joined(parts: list[Nearest]) -> Nearest:
    return Nearest(*map(np.vstack, zip(*parts, strict=True)))


class Space:
    """Points under the Manhattan (p = 1) or the Euclidean (p = 2) norm.

    Of dense points, those after the first `size` can be queries, and are never found.
    """

    def __init__(self, points: Points, p: int, size: int | None = None) -> None:
        self.points, self.p = points, p
        self.size: int = size or points.shape[0]
        self.width: int = max(1, points.size // max(1, points.shape[0]))
        """How many numbers a typical point stores."""
        self.suits_tree = not issparse(points) and self.width <= sizes.TREE_UP_TO_COLUMNS
        self.suits_products = p == 2 and not (issparse(points) or self.suits_tree)
        self._norms = abs(points).sum(axis=1) if p == 1 else squared_lengths(points)
        """Each point's norm, to the power p."""

    def pieces(self, queries: Ints, compared: int) -> list[Ints]:
        """Split the queries, if each is compared with so many points, into small, quick pieces."""
        step = min(2**22, 2**30 // self.width) // max(1, compared)
        return [queries[rows] for rows in row_ranges(len(queries), max(1, step))]

    def nearest(self, queries: Ints, k: int, progress: Progress = unreported) -> Nearest:
        """The k nearest other points of each query, exactly."""
        count = min(k + SPARE_CANDIDATES + 1, self.size)
        if self.suits_tree:
            search = self._tree_search
            compared = 64 * count
        elif self.suits_products:  # BLAS compares about 16 times as fast.
            search = self._product_search
            compared = max(self.size // 16, 8192)
        else:
            search, compared = self._plain_search, self.size
        pieces = self.pieces(queries, max(compared, count * self.width))
        return joined(
            in_pieces(lambda piece: self.best_of(piece, search(piece, count), k), pieces, progress)
        )

    def best_of(self, queries: Ints, candidates: Ints, k: int) -> Nearest:
        """The k nearest of each query's candidates, other than itself. The lower one wins a tie."""
        gaps = self.points[queries.repeat(candidates.shape[1])] - self.points[candidates.ravel()]
        distance = abs(gaps).sum(axis=1) if self.p == 1 else np.sqrt(squared_lengths(gaps))
        distance = distance.reshape(candidates.shape)
        # Distances that tie in one unit differ in their last bits in another, so drop those bits.
        fraction, exponent = np.frexp(distance)
        rounded = np.ldexp(fraction.astype(np.float32).astype(float), exponent)
        order = np.lexsort((candidates, rounded, candidates == queries[:, None]))[:, :k]
        rows = np.arange(len(queries))[:, None]
        return Nearest(candidates[rows, order], distance[rows, order])

    def to_all(self, queries: Ints) -> Floats:
        """The distance from each query to every point."""
        if not issparse(self.points):
            from scipy.spatial.distance import cdist

            metric = "cityblock" if self.p == 1 else "euclidean"
            return np.asarray(cdist(self.points[queries], self.points[: self.size], metric))
        powers: Floats = self._norms[queries, None] + self._norms
        if self.p == 2:
            powers -= 2 * (self.points[queries] @ self._transposed).toarray()
            return np.asarray(np.sqrt(powers.clip(0)))
        # |a - b| is |a| + |b|, except in the few columns where both points have an entry.
        for row, query in zip(powers, queries, strict=True):
            point: csr_array = self.points[[query]]
            shared = self._transposed[point.indices]
            a = point.data.repeat(np.diff(shared.indptr))
            b = shared.data
            row -= np.bincount(shared.indices, abs(a) + abs(b) - abs(a - b), self.size)
        return powers.clip(0)

    def _plain_search(self, queries: Ints, count: int) -> Ints:
        return _lowest(self.to_all(queries), count)

    def _product_search(self, queries: Ints, count: int) -> Ints:
        """‖q - x‖² - ‖q‖² = ‖x‖² - 2 q·x, which a matrix product gives for a block of points.

        Few scores beat a query's best `count` so far, so a block needs a comparison and no sort.
        """
        doubled = -2 * self.points[queries]
        everyone = np.arange(len(queries), dtype=np.uint16)
        blocks = max(1, self.size // max(BLOCK_POINTS, count))
        found = []
        bound = np.empty(0)
        for first in range(blocks):
            # The points are sorted, so a block takes every so many of them to be a fair sample.
            block = slice(first, self.size, blocks)
            scores = doubled @ self.points[block].T
            scores += self._norms[block].copy()
            if first:
                rows, columns = np.divmod(np.flatnonzero(scores < bound), scores.shape[1])
            else:
                rows = everyone.repeat(count)
                columns = _lowest(scores, count).ravel()
            found.append((everyone[rows], first + blocks * columns, scores[rows, columns]))
            # Each time that the blocks have doubled, keep only the best and tighten the bound.
            if first.bit_count() <= 1 or first == blocks - 1:
                who, points, values = map(np.concatenate, zip(*found, strict=True))
                order = np.argsort(values)
                order = order[np.argsort(who[order], kind="stable")]  # On uint16, a radix sort.
                best = order[np.searchsorted(who[order], everyone)[:, None] + np.arange(count)]
                found = [(who[best].ravel(), points[best].ravel(), values[best].ravel())]
                bound = values[best[:, -1:]]
        # In a tight cluster far from the origin, the sum cancels to noise.
        nearest = points[best]
        own = self._norms[queries]
        for noisy in self.pieces(everyone[bound[:, 0] + own < 1e-9 * own], self.size):
            nearest[noisy] = self._plain_search(queries[noisy], count)
        return np.asarray(nearest)

    def _tree_search(self, queries: Ints, count: int) -> Ints:
        return np.asarray(self._tree.query(self.points[queries], count, p=self.p)[1]).reshape(
            -1, count
        )

    @cached_property
    def _transposed(self) -> csr_array:
        return csr_array(self.points.T)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points[: self.size])


def _lowest(scores: Floats, count: int) -> Ints:
    """The columns of each row's lowest scores, in no order."""
    return np.argpartition(scores, count - 1, axis=1)[:, :count].copy()
