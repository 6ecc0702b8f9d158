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
    found = index.search(index.by_cell, k, probes, progress)
    place = np.argsort(index.by_cell)
    nearest = Nearest(found.index[place], found.distance[place])
    return nearest, float(np.mean(nearest.distance[sample] <= radius))


class _InvertedFile:
    """The points in single precision, grouped around √n centres."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space = space
        self.cells = math.isqrt(space.size)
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
            in_pieces(lambda piece: self._to_centres(piece).argmin(axis=1), pieces)
        )
        self.by_cell = np.argsort(self.cell_of, kind="stable")
        self.members = np.split(
            self.by_cell, np.bincount(self.cell_of, minlength=self.cells).cumsum()
        )

    def probes_needed(self, queries: Ints, neighbours: Ints) -> int:
        """How many cells a query must search to meet nearly all of its true neighbours."""
        with threadpool_limits(1):
            rank = self._to_centres(queries).argsort(axis=1).argsort(axis=1)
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

    def _to_centres(self, queries: Ints) -> Floats:
        """The squared distance from each query to each cell's centre."""
        faiss.omp_set_num_threads(1)  # Each thread has its own setting.
        return np.asarray(faiss.pairwise_distances(self.points[queries], self.centres))

    def _candidates(self, queries: Ints, wanted: int, probes: int) -> Ints:
        """The nearest points in each query's first `probes` cells, padded with the query."""
        distances = self._to_centres(queries)
        heaps = faiss.ResultHeap(len(queries), wanted)
        visits = distances <= np.partition(distances, probes - 1)[:, [probes - 1]]
        for cell in np.flatnonzero(visits.any(axis=0)):
            # Measuring from the cell's centre preserves precision far from the origin.
            visitors = np.flatnonzero(visits[:, cell])
            centre = self.centres[cell]
            offsets = self.points[queries[visitors]] - centre
            for block in row_ranges(len(self.members[cell]), BLOCK_POINTS):
                members = self.members[cell][block]
                squares = faiss.pairwise_distances(offsets, self.points[members] - centre)
                heaps.add_result_subset(visitors, squares, members)
        return np.where(heaps.I < 0, queries[:, None], heaps.I)
