"""The rows of a fitted table, from which a new row takes what a graph would have brought it."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from graphreg_cli.data.attributes import ColumnType
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.fences import Fences
from graphreg_cli.data.target import Members
from graphreg_cli.encoding.table import Encoder, encoded
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.model.verdict import distributions
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats, ratio
from graphreg_cli.runtime.rowwise import row_sums

SHORTLIST = 4
"""The search finds this many times the neighbours that are wanted, so that it sees every tie."""
TIE = 1e-4
"""Distances that differ by less than this share of the farthest neighbour's are equal."""
FARTHEST = 1e15
"""A sparse table has no fences, so a new value is cut to this many times the largest fitted one."""


@dataclass(frozen=True)
class FittedRows:
    """Each array has a row for each distinct row of the table that a seed reached."""

    points: Floats | csr_array
    """The rows as the graph's points: the encoder's if `is_encoded`, or else the table's own."""
    values: Floats
    """What they give to a new row near them: a blend's `graph_logits`, or else their scores."""
    similarity: Similarity
    encoder: Encoder | None
    is_encoded: bool
    fences: Fences | None
    columns: tuple[ColumnType, ...]
    is_sparse: bool
    """Whether the table was one sparse matrix."""
    checksum: str

    @classmethod
    def of(cls, fit: Fit) -> Self:
        problem, attributes = fit.problem, fit.problem.dataset.attributes
        assert attributes and problem.dataset.similarity and problem.graph.points is not None
        is_encoded = problem.choice.rescaled or not attributes.is_numeric
        points = encoded(attributes).points() if is_encoded else attributes.points()
        rows = np.flatnonzero(fit.reached[attributes.nodes])
        nodes = attributes.nodes[rows]
        _, first, point = np.unique(
            problem.graph.points[nodes], return_index=True, return_inverse=True
        )
        # A seed's logits are swayed by its own label, so they count only if every copy is a seed.
        shares = np.where(np.isin(nodes, problem.seeds.nodes) & bool(fit.blend), 1e-9, 1)
        mean = csr_array(
            (shares / np.bincount(point, shares)[point], (point, nodes)),
            (len(first), len(fit.scores)),
        )
        if (values := fit.graph_logits) is None:
            values = fit.scores if isinstance(problem.target, Members) else distributions(fit)
        return cls(
            points[rows[first]],
            mean @ values,
            problem.dataset.similarity,
            encoded(attributes).encoder if is_encoded or fit.blend else None,
            is_encoded,
            None if is_encoded or issparse(points) else attributes.fences,
            tuple(column.type for column in attributes.columns),
            issparse(attributes.columns[0].values),
            _checksum(problem.dataset),
        )

    def is_fitted_on(self, dataset: Dataset) -> bool:
        """Whether this is the very table that was fitted."""
        return _checksum(dataset) == self.checksum

    def neighbours(self, new: Any) -> csr_array:
        """Weights on each new point's nearest, by 1/distance."""
        from sklearn.neighbors import NearestNeighbors

        points, similarity = self.points, self.similarity
        unit = float(abs(points).max()) or 1.0  # squares must stay finite
        points, new = points / unit, new / unit
        if issparse(points):
            new.data = new.data.clip(-FARTHEST, FARTHEST)
        elif similarity.standardize or similarity.metric != "cosine":  # offsets would cost digits
            points, new = points - (mean := points.mean(axis=0)), new - mean
        if similarity.standardize:
            scale = ratio(1, np.sqrt((points * points).mean(axis=0) - points.mean(axis=0) ** 2))
            points, new = points * scale, new * scale
        count = int(Similarity.neighbors if similarity.neighbors == "all" else similarity.neighbors)
        listed = min(SHORTLIST * count, len(self.values))
        search = NearestNeighbors(n_neighbors=listed, metric=similarity.metric).fit(points)
        distances, nearest = search.kneighbors(new)
        last = distances[:, :count][:, -1:]
        same = distances <= TIE * last
        weights = np.where(same[:, :1], same, ratio(distances <= (1 + TIE) * last, distances))
        cells = (
            (weights / row_sums(weights)).ravel(),
            nearest.ravel(),
            listed * np.arange(len(last) + 1),
        )
        return csr_array(cells, (len(last), len(self.values)))


def _checksum(dataset: Dataset) -> str:
    digest = blake2b(repr(dataset.graph.ids.to_pylist()).encode())
    for column in dataset.attributes.columns if dataset.attributes else ():
        values = column.values
        if column.kind in ("category", "text"):
            digest.update(repr(values.to_pylist()).encode())
        else:
            digest.update((values.data if issparse(values) else values).tobytes())
    return digest.hexdigest()
