"""Distances among a set of points, and the exact search for each one's nearest.

scikit-learn's is a fifth faster, but its import doubles a small run, and its ties fall otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array, issparse
from threadpoolctl import threadpool_limits

from graphreg_cli.neighbours.points import Points, squared_lengths
from graphreg_cli.neighbours.shortlist import Shortlist, lowest
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel, row_ranges, thread_count

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")
Progress = Callable[[float], None]

SPARE = 6
"""Candidates beyond the k wanted, so that a search's rounding does not settle near ties."""
BLOCK_POINTS = 1024
"""Queries meet this many points at a time, so that their scores stay in the cache."""
_PIECE_CELLS = 2**22
_PIECE_PRODUCTS = 2**30
_BLAS_SPEEDUP = 16


@dataclass(frozen=True)
class Nearest:
    """A row for each query, nearest first."""

    index: Ints
    distance: Floats


def in_pieces(
    work: Callable[[Piece], Outcome], pieces: list[Piece], progress: Progress
) -> list[Outcome]:
    """`in_parallel`, with progress. BLAS keeps to one thread, so that it always rounds alike."""
    outcomes: list[Outcome] = []
    with threadpool_limits(1):
        for batch in row_ranges(len(pieces), 4 * thread_count()):
            outcomes += in_parallel(work, pieces[batch])
            progress(batch.stop / len(pieces))
    return outcomes


def joined(parts: list[Nearest]) -> Nearest:
    return Nearest(np.vstack([p.index for p in parts]), np.vstack([p.distance for p in parts]))


class Space:
    """Distinct points under the Manhattan (p = 1) or the Euclidean (p = 2) norm."""

    def __init__(self, points: Points, p: int) -> None:
        self.points, self.p = points, p
        self.size: int = points.shape[0]
        self.width: int = max(1, points.size // max(1, self.size))
        """The cells stored for a typical point."""
        self.suits_tree = not issparse(points) and self.width <= sizes.TREE_UP_TO_COLUMNS
        self._squares = squared_lengths(points)

    def pieces(self, queries: Ints, compared: int) -> list[Ints]:
        """Split so that a piece is small and quick, if each query meets `compared` points."""
        step = min(_PIECE_CELLS, _PIECE_PRODUCTS // self.width) // max(1, compared)
        return [queries[rows] for rows in row_ranges(len(queries), max(1, step))]

    def nearest(self, queries: Ints, k: int, progress: Progress) -> Nearest:
        """The k nearest other points of each query, exactly."""
        count = min(k + SPARE + 1, self.size)
        if self.suits_tree:
            search, compared = self._tree_search, 64 * count
        elif self.p == 2 and not issparse(self.points):
            search, compared = self._product_search, max(self.size // _BLAS_SPEEDUP, 8192)
        else:
            search, compared = self._plain_search, self.size
        pieces = self.pieces(queries, max(compared, count * self.width))
        return joined(
            in_pieces(lambda piece: self.best_of(piece, search(piece, count), k), pieces, progress)
        )

    def best_of(self, queries: Ints, candidates: Ints, k: int) -> Nearest:
        """The k nearest of each query's candidates, itself aside. A tie goes to the earlier."""
        distance = self._between(queries.repeat(candidates.shape[1]), candidates.ravel())
        distance = distance.reshape(candidates.shape)
        # Distances that are equal in one unit differ in their last bits in another.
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
            return np.asarray(cdist(self.points[queries], self.points, metric))
        if self.p == 1:
            return self._sparse_manhattan(queries)
        products = (self.points[queries] @ self._transposed).toarray()
        squares = self._squares[queries, None] + self._squares - 2 * products
        return np.asarray(np.sqrt(squares.clip(0)))

    def _between(self, these: Ints, those: Ints) -> Floats:
        gaps = self.points[these] - self.points[those]
        lengths = abs(gaps).sum(axis=1) if self.p == 1 else np.sqrt(squared_lengths(gaps))
        return np.asarray(lengths)

    def _sparse_manhattan(self, queries: Ints) -> Floats:
        """|a - b| is |a| + |b| but for the columns where both are stored, which are few."""
        distance = self._lengths[queries, None] + self._lengths
        for row, query in zip(distance, queries, strict=True):
            point: csr_array = self.points[[query]]
            shared = self._transposed[point.indices]
            a, b = point.data.repeat(np.diff(shared.indptr)), shared.data
            row -= np.bincount(shared.indices, abs(a) + abs(b) - abs(a - b), self.size)
        return np.asarray(distance.clip(0))

    def _plain_search(self, queries: Ints, count: int) -> Ints:
        return lowest(self.to_all(queries), count)

    def _product_search(self, queries: Ints, count: int) -> Ints:
        """‖q - x‖² = ‖q‖² + ‖x‖² - 2 q·x, and a matrix product gives the last quickly."""
        shortlist, everyone = Shortlist(queries, count), np.arange(len(queries))
        doubled, own = -2 * self.points[queries], self._squares[queries]
        for block in row_ranges(self.size, BLOCK_POINTS):
            scores = doubled @ self.points[block].T
            scores += self._squares[block]
            shortlist.offer(everyone, np.arange(block.start, block.stop), scores, own)
        found, reach = shortlist.settle()
        # In a tight cluster far from the origin that sum cancels to noise.
        for blurred in self.pieces(np.flatnonzero(reach < 1e-9 * own), self.size):
            found[blurred] = self._plain_search(queries[blurred], count)
        return found

    def _tree_search(self, queries: Ints, count: int) -> Ints:
        return np.asarray(self._tree.query(self.points[queries], count, p=self.p)[1])

    @cached_property
    def _transposed(self) -> csr_array:
        return csr_array(self.points.T)

    @cached_property
    def _lengths(self) -> Floats:
        return np.asarray(abs(self.points).sum(axis=1))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points)
