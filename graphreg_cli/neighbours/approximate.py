"""Approximate neighbours by an inverted file: k-means divides the points into cells, and each point
searches only the cells nearest to it.

Every point is also a query, so each cell is compared with all its queries in one matrix product.
faiss's own index, which takes one query at a time, needs 2 to 6 times as long at this recall,
except on clusters that lie far apart.
"""

import math

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.neighbours.distances import BLOCK_POINTS, Nearest, Space, in_pieces, joined
from graphreg_cli.neighbours.points import squared_lengths
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import Progress, row_ranges, unreported

TARGET_RECALL = 0.97
ACCEPTED_RECALL = 0.96
"""The least recall on a second sample. It leaves room for sampling error above a true 0.95."""
SAMPLE_SIZE = 500
TRAINING_POINTS_PER_CELL = 40


def approximate_nearest(
    space: Space, k: int, random_seed: int, progress: Progress
) -> tuple[Nearest, float] | None:
    """Each point's k nearest, and their recall on a sample. None if only exact search will do."""
    rng = np.random.default_rng(random_seed)
    index = _InvertedFile(space, rng)
    pilot, sample = np.array_split(rng.permutation(space.size)[: 2 * SAMPLE_SIZE], 2)
    probes = index.probes_needed(pilot, space.nearest(pilot, k).index)
    # Recall is judged by distance, since one of two tied neighbours is as right as the other.
    radius = space.nearest(sample, k).distance[:, -1:] * (1 + 1e-6)
    while np.mean(index.search(sample, k, probes).distance <= radius) < ACCEPTED_RECALL:
        if probes == index.cells:
            return None
        probes = min(probes + 1 + probes // 3, index.cells)
    # In this order, the queries of one piece visit much the same cells.
    found, place = index.search(index.by_cell, k, probes, progress), np.argsort(index.by_cell)
    nearest = Nearest(found.index[place], found.distance[place])
    return nearest, float(np.mean(nearest.distance[sample] <= radius))


class _InvertedFile:
    """The points in single precision, grouped around √n centres."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space, self.cells = space, math.isqrt(space.size)
        self.points = space.points.clip(-1e15, 1e15).astype(np.float32)  # Squares stay finite.
        training = rng.permutation(space.size)[: TRAINING_POINTS_PER_CELL * self.cells]
        kmeans = faiss.Kmeans(
            space.width,
            self.cells,
            niter=10,
            min_points_per_centroid=1,
            seed=int(rng.integers(2**31)),
        )
        with threadpool_limits(1):
            kmeans.train(self.points[training])
        self.centres: Floats = np.asarray(kmeans.centroids)
        pieces = space.pieces(np.arange(space.size), self.cells)
        self.cell_of = np.concatenate(
            in_pieces(lambda piece: self._cell_scores(piece).argmin(axis=1), pieces)
        )
        self.by_cell = np.argsort(self.cell_of, kind="stable")
        self.starts = np.searchsorted(self.cell_of[self.by_cell], np.arange(self.cells + 1))
        # ‖q - r‖² = (q, 1, ‖q‖²)·(-2r, ‖r‖², 1). Measuring from the centre preserves precision.
        r = self.points[self.by_cell] - self.centres[self.cell_of[self.by_cell]]
        self.lifted = np.column_stack([-2 * r, squared_lengths(r), np.ones_like(r[:, 0])])

    def probes_needed(self, queries: Ints, neighbours: Ints) -> int:
        """How many cells a query must search to meet nearly all of its true neighbours."""
        with threadpool_limits(1):
            rank = self._cell_scores(queries).argsort(axis=1).argsort(axis=1)
        met_at = np.take_along_axis(rank, self.cell_of[neighbours], axis=1)
        return int(np.quantile(met_at, TARGET_RECALL)) + 1

    def search(
        self, queries: Ints, k: int, probes: int, progress: Progress = unreported
    ) -> Nearest:
        wanted = k + 1  # A query also finds itself.
        products = probes * self.space.points.size // self.cells
        # A piece is small enough to end within a second or so, and to need little memory.
        step = max(1, min(8192, 2**34 // products, 2**18 // wanted))

        def search_piece(rows: slice) -> Nearest:
            piece = queries[rows]
            candidates = self._candidates(piece, wanted, probes)
            parts = self.space.pieces(np.arange(len(piece)), 8 * wanted * self.space.width)
            return joined([self.space.best_of(piece[at], candidates[at], k) for at in parts])

        nearest = joined(in_pieces(search_piece, row_ranges(len(queries), step), progress))
        # A point whose cells held fewer than k others has itself for its last neighbour.
        if (short := nearest.index[:, -1] == queries).any():
            nearest.index[short], nearest.distance[short] = self.space.nearest(queries[short], k)
        return nearest

    def _cell_scores(self, queries: Ints) -> Floats:
        """For each query, numbers that sort the cells by the distance to their centres."""
        products = self.points[queries] @ self.centres.T
        return np.subtract(squared_lengths(self.centres) / 2, products, out=products)

    def _candidates(self, queries: Ints, wanted: int, probes: int) -> Ints:
        """The nearest points in each query's first `probes` cells, padded with the query."""
        faiss.omp_set_num_threads(1)  # Each thread has its own setting.
        scores, heaps = self._cell_scores(queries), faiss.ResultHeap(len(queries), wanted)
        visits = scores <= np.partition(scores, probes - 1)[:, [probes - 1]]
        points = self.points[queries]
        for cell in np.flatnonzero(visits.any(axis=0)):
            visitors = np.flatnonzero(visits[:, cell])
            q = np.ones((len(visitors), self.lifted.shape[1]), np.float32)
            q[:, -1] = squared_lengths(np.subtract(points[visitors], self.centres[cell], q[:, :-2]))
            first, last = self.starts[cell : cell + 2]
            for start in range(first, last, BLOCK_POINTS):
                block = slice(start, min(start + BLOCK_POINTS, last))
                heaps.add_result_subset(visitors, q @ self.lifted[block].T, self.by_cell[block])
        return np.where(heaps.I < 0, queries[:, None], heaps.I)
