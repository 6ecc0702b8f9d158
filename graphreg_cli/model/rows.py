"""The rows of a fitted table, from which a new row takes what a graph would have brought it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, issparse

from graphreg_cli.data.attributes import Attributes, ColumnType
from graphreg_cli.data.fences import Fences
from graphreg_cli.encoding.table import Encoder, encoded
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, evenly_by, ratio, to_arrow
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums

SHORTLIST = 4
"""The search finds this many times the neighbours that are wanted, so that it sees every tie."""
TIE = 1e-4
"""Distances that differ by less than this share of the farthest neighbour's are equal."""
GAPS_MEASURED, GAP_QUANTILES = 500, (0.75, 0.99)
FARTHEST = 1e15
"""A sparse table has no fences, so a new value is cut to this many times the largest fitted one."""


@dataclass(frozen=True)
class KnownRows:
    """The answer that the fit gave each row of its table, in the order of their `keys`."""

    keys: Ints
    """A hash of each row's id and cells."""
    scores: Floats
    reached: Mask
    undecided: Ints
    signed: bool
    numbered: bool
    """Whether the ids only counted the rows."""

    @classmethod
    def of(cls, fit: Fit, attributes: Attributes) -> Self:
        keys, order = np.unique(_keys(fit.problem.graph.ids, attributes), return_index=True)
        nodes = attributes.nodes[order]
        undecided = np.flatnonzero(np.isin(nodes, fit.undecided))
        return cls(
            keys, fit.scores[nodes], fit.reached[nodes], undecided, fit.signed, attributes.numbered
        )

    def find(self, ids: pa.Array, attributes: Attributes) -> Ints:
        """Each node's place here, or -1 if its row is new, has changed or is missing."""
        nearest = np.searchsorted(self.keys[:-1], keys := _keys(ids, attributes))
        places = np.full(len(ids), -1)
        places[attributes.nodes] = np.where(self.keys[nearest] == keys, nearest, -1)
        return places


@dataclass(frozen=True, eq=False)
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
    known: KnownRows

    @classmethod
    def of(cls, fit: Fit, values: Floats | None = None) -> Self:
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
        values = fit.graph_logits if fit.blend else fit.scores if values is None else values
        return cls(
            points[rows[first]],
            mean @ values,
            problem.dataset.similarity,
            encoded(attributes).encoder if is_encoded or fit.blend else None,
            is_encoded,
            None if is_encoded or issparse(points) else attributes.fences,
            attributes.types,
            KnownRows.of(fit, attributes),
        )

    def neighbours(self, new: Any) -> tuple[csr_array, Floats]:
        """Weights on each new point's nearest, by 1/distance, and how familiar the point is."""
        distances, nearest, count = self._nearest(new)
        last = distances[:, :count][:, -1:]
        same = distances <= TIE * last
        weights = np.where(same[:, :1], same, (distances <= (1 + TIE) * last) * ratio(1, distances))
        starts = np.arange(0, nearest.size + 1, nearest.shape[1])
        cells = (weights / row_sums(weights)).ravel(), nearest.ravel(), starts
        return csr_array(cells, (len(last), len(self.values))), self._familiarity(distances[:, 0])

    def _familiarity(self, gaps: Floats) -> Floats:
        """It is 1 for a usual gap, about 0.6 for a rare one, and then falls fast."""
        usual, rare = self._gaps
        # Where the fitted gaps have a long tail, only a gap far along it is a sign of anything.
        excess = (gaps - max(usual, rare / 1.5)).clip(0) / (max(rare - usual, usual / 10) or np.inf)
        return ratio(1, 1 + excess / 2 + excess.clip(max=1e6) ** 4 / 10)

    @cached_property
    def _gaps(self) -> Floats:
        """A usual and a rare distance from a fitted point to the nearest other."""
        sample = self.points[evenly_by(self.points.sum(axis=1), GAPS_MEASURED)]
        return np.quantile(self._nearest(sample)[0][:, :2].max(axis=1), GAP_QUANTILES)

    def _nearest(self, new: Any) -> tuple[Floats, Ints, int]:
        from sklearn.metrics import pairwise_distances
        from sklearn.neighbors import NearestNeighbors

        points, placed = _space(self)
        similarity = self.similarity
        count = int(Similarity.neighbors if similarity.neighbors == "all" else similarity.neighbors)
        listed = min(SHORTLIST * count, len(self.values))
        if new.shape[0] >= sizes.INDEXED_FROM_NEW_ROWS:
            search = NearestNeighbors(n_neighbors=listed, metric=similarity.metric).fit(points)
            distances, nearest = search.kneighbors(placed(new))
        else:
            distances = pairwise_distances(placed(new), points, similarity.metric)
            nearest = distances.argsort()[:, :listed]
            distances = np.take_along_axis(distances, nearest, 1)
        return distances, nearest, count


@once
def _space(rows: FittedRows) -> tuple[Any, Callable[[Any], Any]]:
    """The points as the metric takes them, and what places other rows among them."""
    similarity = rows.similarity
    unit = float(abs(rows.points).max()) or 1.0
    mean: Any = 0
    scale: Any = 1
    points = rows.points / unit  # squares must stay finite
    if not issparse(points) and (similarity.standardize or similarity.metric != "cosine"):
        # An offset would cost digits.
        points = points - (mean := points.mean(axis=0))
    if similarity.standardize:
        scale = ratio(1, np.sqrt((points * points).mean(axis=0) - points.mean(axis=0) ** 2))

    def placed(new: Any) -> Any:
        if issparse(new := new / unit):
            new.data = new.data.clip(-FARTHEST, FARTHEST)
        return (new - mean) * scale

    return points * scale, placed


def _keys(ids: pa.Array, attributes: Attributes) -> Ints:
    words = [ids.take(to_arrow(attributes.nodes)).to_pylist()]
    numbers = [0.0 * attributes.nodes]
    for column in attributes.columns:
        if issparse(values := column.values):
            numbers.append(values @ np.sqrt(2 + np.arange(values.shape[1])))
        elif isinstance(values, np.ndarray):
            numbers.append(values)
        else:
            words.append(values.to_pylist())
    rows = zip(zip(*words, strict=True), np.column_stack(numbers), strict=True)
    hashes = (blake2b(ascii(text).encode() + x.tobytes(), digest_size=8) for text, x in rows)
    return np.frombuffer(b"".join(each.digest() for each in hashes), "<i8")
