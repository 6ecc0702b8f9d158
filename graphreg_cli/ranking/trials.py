"""What a ranking's channels are given: the seeds, and the seeds less each fold, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphreg_cli.auto.channel import has_real_edges
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime.arrays import Floats, Mask, ratio
from graphreg_cli.validation.folds import Fold

ROUNDING = 1e-5
"""Scores that vary by less than this share of their size are all the same."""
REACH = 4.0
"""Beyond so many deviations a score grows only as its logarithm, so no one outlier decides."""


class Trials:
    """Column 0 has all the seeds, and column i lacks fold i. They share every product."""

    def __init__(
        self, graph: PreparedGraph, seeds: Seeds, folds: Sequence[Fold], pool: Mask
    ) -> None:
        self.graph, self.backend, self.nodes = graph, graph.backend, seeds.nodes
        shares = np.tile(seeds.strengths[:, None], len(folds) + 1)
        for column, fold in enumerate(folds, 1):
            shares[fold.positions, column] = 0
        self.shares: Floats = ratio(1, shares.sum(axis=0)) * shares
        """A row a seed. Each column adds up to 1."""
        self.y = self.backend.scatter(self.nodes, self.shares.astype(graph.dtype))
        self.pool, self.results = pool, dict[Any, Any]()
        """The nodes that a seed must stand out from."""
        self._pool_shares = self.backend.put(pool[:, None] / max(1, pool.sum()))

    def mean_of_seeds(self, x: Block) -> Floats:
        """A column a trial."""
        return np.asarray(self.backend.gather(x, self.nodes).T @ self.shares)

    def standardised(self, x: Block) -> Block:
        """Each column in standard deviations above its mean, both taken over the pool."""

        def moments(rows: Floats, shares: Floats) -> Floats:
            weighted = rows * shares
            return np.array([np.einsum("ij->j", weighted), np.einsum("ij,ij->j", weighted, rows)])

        mean, square = self.backend.sum_rows(moments, x, self._pool_shares)
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        largest = np.abs(self.backend.gather(x, self.nodes)).max() + np.abs(mean)
        scale = ratio(1 / REACH, deviation * (deviation > ROUNDING * largest)).astype(
            self.graph.dtype
        )
        mean = mean.astype(x.dtype)
        return self.backend.map_rows(lambda rows: REACH * np.arcsinh((rows - mean) * scale), x)


@dataclass(frozen=True)
class Channel:
    """One way in which a node may be like the seeds."""

    name: str
    meaning: str
    scores: Callable[[Trials], Block]
    """A column a trial; or just one, if no seed affects it."""
    usual_weight: float
    """Its weight in the blend, until hidden seeds show otherwise."""
    applies_to: Callable[[Dataset], bool] = has_real_edges
    either_way: bool = False
    """Whether its weight may be negative."""
