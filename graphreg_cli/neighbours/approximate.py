"""Approximate neighbours: faiss divides the points into cells, and each point searches the nearest.

Every point is also a query, so a cell meets its visitors in one matrix product.
faiss's own searches take 2 to 6 times as long at this recall, except on well-parted clusters.
"""

import math

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.neighbours.distances import (
    BLOCK_POINTS,
    Nearest,
    Progress,
    Space,
    in_pieces,
    joined,
)
from graphreg_cli.neighbours.points import squared_lengths
from graphreg_cli.neighbours.shortlist import Shortlist
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import row_ranges

_AIMED_RECALL = 0.97
_ACCEPTED_RECALL = 0.96
"""On the sample, whose sampling error must not hide a true recall under 0.95."""
_SAMPLE = 500
_TRAINING_POINTS_PER_CELL = 40
_PIECE_QUERIES = 8192
_PIECE_PRODUCTS = 2**34


def approximate_nearest(
    space: Space, k: int, random_seed: int, progress: Progress
) -> tuple[Nearest, float] | None:
    """Each point's k nearest, and their recall on a sample. None if only exact search will do."""
    rng = np.random.default_rng(random_seed)
    cells = _Cells(space, rng)
    pilot, sample = np.array_split(rng.permutation(space.size)[: 2 * _SAMPLE], 2)
    probes = cells.probes_needed(pilot, space.nearest(pilot, k, _unreported).index)
    truth = space.nearest(sample, k, _unreported).distance
    while _recall(cells.search(sample, k, probes, _unreported).distance, truth) < _ACCEPTED_RECALL:
        if probes >= cells.count:
            return None
        probes += 1 + probes // 3
    found = cells.search(cells.members, k, probes, progress)
    place = np.argsort(cells.members)
    nearest = Nearest(found.index[place], found.distance[place])
    return nearest, _recall(nearest.distance[sample], truth)


def _recall(found: Floats, truth: Floats) -> float:
    """Judged by distance, as one of two tied neighbours is as right as the other."""
    return float(np.mean(found <= truth[:, -1:] * (1 + 1e-6)))


def _unreported(done: float) -> None:
    """The samples are too small a part of the work to show."""


class _Cells:
    """The points in single precision, grouped around √n centres."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space = space
        self.points = space.points.clip(-1e15, 1e15).astype(np.float32)  # squares stay finite
        self.count = math.isqrt(space.size)
        training = rng.permutation(space.size)[: _TRAINING_POINTS_PER_CELL * self.count]
        kmeans = faiss.Kmeans(
            space.width,
            self.count,
            niter=10,
            min_points_per_centroid=1,
            seed=int(rng.integers(2**31)),
        )
        with threadpool_limits(1):
            kmeans.train(self.points[training])
        self.centres: Floats = np.asarray(kmeans.centroids)
        pieces = space.pieces(np.arange(space.size), self.count)
        self.cell_of = np.concatenate(
            in_pieces(lambda piece: self._remoteness(piece).argmin(axis=1), pieces, _unreported)
        )
        self.members = np.argsort(self.cell_of, kind="stable")
        self.starts = np.searchsorted(self.cell_of[self.members], np.arange(self.count + 1))
        # With r measured from the centre to spare precision, (q, 1)·(-2r, ‖r‖²) = ‖q - r‖² - ‖q‖².
        r = self.points[self.members] - self.centres[self.cell_of[self.members]]
        self.lifted = np.column_stack([-2 * r, squared_lengths(r)])

    def probes_needed(self, queries: Ints, neighbours: Ints) -> int:
        """How many cells a query must search to meet nearly all of its true neighbours."""
        with threadpool_limits(1):
            rank = self._remoteness(queries).argsort(axis=1).argsort(axis=1)
        met_at = np.take_along_axis(rank, self.cell_of[neighbours], axis=1)
        return int(np.quantile(met_at, _AIMED_RECALL)) + 1

    def search(self, queries: Ints, k: int, probes: int, progress: Progress) -> Nearest:
        probes = min(probes, self.count)
        wanted = k + 1  # a query finds itself too
        products = probes * self.space.points.size // self.count
        step = max(1, min(_PIECE_QUERIES, _PIECE_PRODUCTS // products, 2**18 // wanted))

        def search_piece(piece: Ints) -> Nearest:
            candidates = self._candidates(piece, wanted, probes)
            parts = self.space.pieces(np.arange(len(piece)), 8 * wanted * self.space.width)
            return joined([self.space.best_of(piece[at], candidates[at], k) for at in parts])

        pieces = [queries[rows] for rows in row_ranges(len(queries), step)]
        nearest = joined(in_pieces(search_piece, pieces, progress))
        # A point whose cells held fewer than k others has itself for its last neighbour.
        if (short := nearest.index[:, -1] == queries).any():
            exact = self.space.nearest(queries[short], k, _unreported)
            nearest.index[short], nearest.distance[short] = exact.index, exact.distance
        return nearest

    def _remoteness(self, queries: Ints) -> Floats:
        """Sorts the cells as their centres' distance from each query does."""
        products = self.points[queries] @ self.centres.T
        return np.asarray(np.subtract(squared_lengths(self.centres) / 2, products, out=products))

    def _candidates(self, queries: Ints, wanted: int, probes: int) -> Ints:
        """The nearest points in each query's first `probes` cells, padded with the query."""
        remoteness = self._remoteness(queries)
        ranked = np.sort(remoteness, axis=1)
        shortlist, points = Shortlist(queries, wanted), self.points[queries]
        visited = np.zeros(remoteness.shape, bool)
        # The nearest cells come first, and set a bound that few points in the others pass.
        for depth in sorted({1, min(6, probes), probes}):
            due = (remoteness <= ranked[:, [depth - 1]]) & ~visited
            for cell in np.flatnonzero(due.any(axis=0)):
                who = np.flatnonzero(due[:, cell])
                self._visit(int(cell), who, points[who], shortlist)
            visited |= due
            best, _ = shortlist.settle()
        return best

    def _visit(self, cell: int, who: Ints, points: Floats, shortlist: Shortlist) -> None:
        q = np.ones((len(who), self.lifted.shape[1]), np.float32)
        np.subtract(points, self.centres[cell], out=q[:, :-1])
        own = squared_lengths(q[:, :-1])
        for start in range(self.starts[cell], self.starts[cell + 1], BLOCK_POINTS):
            block = slice(start, min(start + BLOCK_POINTS, self.starts[cell + 1]))
            shortlist.offer(who, self.members[block], q @ self.lifted[block].T, own)
