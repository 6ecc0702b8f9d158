"""Approximate neighbours: faiss divides the points into cells, and each point searches the nearest.

faiss's own inverted-file search compares one pair at a time. Here every point is also a query, so
a cell meets its visitors in one matrix product, which is about ten times as fast.
"""

import math
from collections.abc import Iterator

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.arrays import Floats, Ints
from graphreg_cli.backends.threads import row_ranges
from graphreg_cli.graph.distances import SPARE, Nearest, Progress, Space, in_pieces, joined

_AIMED_RECALL = 0.975
_ACCEPTED_RECALL = 0.96
"""On the sample, whose sampling error must not hide a true recall under 0.95."""
_SAMPLE = 500
_TRAINING_POINTS_PER_CELL = 40
_BLOCK_POINTS = 1024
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
        probes *= 2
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
        self.centres = kmeans.centroids.astype(float)
        pieces = space.pieces(np.arange(space.size), self.count)
        self.cell_of = np.concatenate(
            in_pieces(lambda piece: self._remoteness(piece).argmin(axis=1), pieces, _unreported)
        )
        self.members = np.argsort(self.cell_of, kind="stable")
        self.starts = np.searchsorted(self.cell_of[self.members], np.arange(self.count + 1))
        # With r measured from the centre to spare precision, (q, 1)·(-2r, ‖r‖²) = ‖q - r‖² - ‖q‖².
        r = self.points[self.members] - kmeans.centroids[self.cell_of[self.members]]
        self.lifted = np.column_stack([-2 * r, np.einsum("ij,ij->i", r, r)])

    def probes_needed(self, queries: Ints, neighbours: Ints) -> int:
        """How many cells a query must search to meet nearly all of its true neighbours."""
        with threadpool_limits(1):
            rank = self._remoteness(queries).argsort(axis=1).argsort(axis=1)
        met_at = np.take_along_axis(rank, self.cell_of[neighbours], axis=1)
        return int(np.quantile(met_at, _AIMED_RECALL)) + 1

    def search(self, queries: Ints, k: int, probes: int, progress: Progress) -> Nearest:
        probes = min(probes, self.count)
        wanted = k + SPARE + 1
        products = probes * self.count * self.space.width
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
        halves = np.einsum("ij,ij->i", self.centres, self.centres) / 2
        return np.asarray(halves - self.points[queries] @ self.centres.T)

    def _candidates(self, queries: Ints, wanted: int, probes: int) -> Ints:
        """The nearest points in each query's first `probes` cells, padded with the query."""
        route = self._remoteness(queries).argsort(axis=1)[:, :probes]
        own = np.arange(len(queries))
        best = queries.repeat(wanted).reshape(-1, wanted)
        squares = np.full(best.shape, np.inf, np.float32)
        # The nearest cells come first, and set a bound that few points in the others pass.
        done = 0
        while done < probes:
            leg = route[:, done : 4 * done + 1]
            hits = self._hits(self.points[queries], leg, squares[:, -1].copy(), wanted)
            held = (own.repeat(wanted), best.ravel(), squares.ravel())
            who, found, square = map(np.concatenate, zip(held, *hits, strict=True))
            # Floats that are not negative sort as their bits do, so one key orders both.
            order = np.argsort(who << 32 | square.clip(0).view(np.int32) & 0x7FFFFFFF)
            keep = order[np.searchsorted(who[order], own)[:, None] + np.arange(wanted)]
            best, squares = found[keep], square[keep]
            done += leg.shape[1]
        return best

    def _hits(
        self, queries: Floats, cells: Ints, bound: Floats, wanted: int
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """(query, point, squared distance) for the points in a query's cells within its bound."""
        visits = np.argsort(cells.astype(np.uint16), axis=None, kind="stable")
        visited, firsts = np.unique(cells.ravel()[visits], return_index=True)
        for cell, who in zip(visited, np.split(visits // cells.shape[1], firsts[1:]), strict=True):
            q = np.ones((len(who), self.lifted.shape[1]), np.float32)
            np.subtract(queries[who], self.centres[cell].astype(np.float32), out=q[:, :-1])
            own = np.einsum("ij,ij->i", q[:, :-1], q[:, :-1])
            limit = bound[who] - own
            for start in range(self.starts[cell], self.starts[cell + 1], _BLOCK_POINTS):
                scores = (
                    q @ self.lifted[start : min(start + _BLOCK_POINTS, self.starts[cell + 1])].T
                )
                if scores.shape[1] > wanted and (unbounded := np.isinf(limit)).any():
                    last = np.partition(scores[unbounded], wanted - 1, axis=1)[:, wanted - 1]
                    limit[unbounded] = np.nextafter(last, np.float32(np.inf))
                row, column = np.divmod(np.flatnonzero(scores < limit[:, None]), scores.shape[1])
                yield who[row], self.members[start + column], scores[row, column] + own[row]
