"""A table of features, brought to a form that its units and the order of its rows do not affect."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, issparse

from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import Floats, Ints, to_numpy

Points: TypeAlias = Floats | csr_array

_FARTHEST = 1e100
"""Outliers are drawn in to this many typical lengths, so that their squares stay finite."""


@dataclass(frozen=True)
class Cloud:
    """The distinct points of a table, in an order that depends on their values alone."""

    points: Points
    """Near the origin and of moderate size. Under the cosine metric, of length 1."""
    of_row: Ints
    """Each row's point; -1 for a row of zeros under the cosine metric, which has no direction."""
    unit: float
    """The length in the table that is 1 here."""


def cloud_of(table: Points, similarity: Similarity) -> Cloud:
    points = _working_copy(table)
    if similarity.standardize:
        points = _standardized(points)
    placed = np.ones(points.shape[0], bool)
    if similarity.metric == "cosine":
        placed = _largest(points, axis=1) > 0
        points = _directions(points[placed])
    points = _centred(points)
    of_row = np.full(len(placed), -1)
    _, first, of_row[placed] = np.unique(_ranks(points), return_index=True, return_inverse=True)
    points, unit = _rescaled(points[first])
    return Cloud(points, of_row, unit)


def squared_lengths(points: Points) -> Floats:
    if issparse(points):
        return np.asarray((points * points).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", points, points))


def _working_copy(table: Points) -> Points:
    if isinstance(table, np.ndarray):
        return np.array(table, np.float64, order="C")
    table = csr_array(table, dtype=np.float64, copy=True)
    table.sum_duplicates()
    # Hashed features leave most of millions of columns empty.
    used, columns = np.unique(table.indices, return_inverse=True)
    shape = (table.shape[0], max(len(used), 1))
    return csr_array((table.data, columns, table.indptr), shape=shape)


def _ranks(points: Points) -> Ints:
    """Equal for equal rows. Big-endian bytes sort as magnitudes do, whatever the unit."""
    if isinstance(points, np.ndarray):
        cells = (points + 0.0).astype(">f8", order="C")  # adding 0 turns -0 into 0
        starts = np.arange(len(points) + 1) * points.shape[1]
    else:
        points.eliminate_zeros()
        points.sort_indices()
        cells = np.column_stack([points.indices, points.data]).astype(">f8", order="C")
        starts = 2 * points.indptr.astype(np.int64)
    buffers = [None, pa.py_buffer(8 * starts), pa.py_buffer(cells.ravel().view(np.uint8))]
    rows = pa.Array.from_buffers(pa.large_binary(), points.shape[0], buffers)
    return to_numpy(pc.rank(rows, tiebreaker="dense"))


def _standardized(points: Points) -> Points:
    """Columns of variance 1, and of mean 0 unless that would fill a sparse table."""
    points = _divided(points, _power_of_two(_largest(points, axis=0)), axis=0)
    # Sums are taken in sorted order, as their rounding must not depend on the order of the rows.
    order = np.argsort(_ranks(points))
    shifted = _centred(points)
    ordered = shifted[order]
    mean = ordered.mean(axis=0)
    deviation = np.sqrt(np.maximum((ordered * ordered).mean(axis=0) - mean**2, 0))
    return _divided(points if issparse(points) else shifted - mean, deviation, axis=0)


def _directions(points: Points) -> Points:
    # Rounding lets the multiples of one vector be seen as the same point.
    points = _divided(points, _largest(points, axis=1), axis=1)
    _cells(points)[...] = _cells(points).round(12)
    return _divided(points, np.sqrt(squared_lengths(points)), axis=1)


def _centred(points: Points) -> Points:
    """Without the offsets that would swamp distances found from inner products."""
    if not points.shape[0]:
        return points
    if isinstance(points, np.ndarray):
        middle = len(points) // 2
        with np.errstate(over="ignore"):
            return points - np.partition(points, middle, axis=0)[middle]
    # Only a column without zeros can move and leave the table as sparse as it was.
    offset = np.clip(0, points.min(axis=0).toarray(), points.max(axis=0).toarray()).ravel()
    points = points.copy()
    points.data -= offset[points.indices]
    return points


def _rescaled(points: Points) -> tuple[Points, float]:
    sizes = _largest(points, axis=1)
    sizes = np.sort(sizes[(sizes > 0) & np.isfinite(sizes)])
    unit = _power_of_two(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 1.0
    cells = _cells(points)
    with np.errstate(over="ignore"):
        cells /= unit
    cells.clip(-_FARTHEST, _FARTHEST, out=cells)
    return points, float(unit)


def _power_of_two(sizes: Floats) -> Floats:
    """The one just below each size. Division by it is exact."""
    return np.asarray(np.ldexp(0.5, np.frexp(sizes)[1]))


def _cells(points: Points) -> Floats:
    return points if isinstance(points, np.ndarray) else points.data


def _largest(points: Points, axis: int) -> Floats:
    if isinstance(points, np.ndarray):
        return np.asarray(np.abs(points).max(axis=axis, initial=0))
    return np.ravel(abs(points).max(axis=axis).toarray())


def _divided(points: Points, by: Floats, axis: int) -> Points:
    """Each column (axis 0) or row (axis 1) over its own divisor, unless that is 0."""
    by = np.where(by > 0, by, 1)
    if isinstance(points, np.ndarray):
        return points / np.expand_dims(by, axis)
    by = by.repeat(np.diff(points.indptr)) if axis else by[points.indices]
    return csr_array((points.data / by, points.indices, points.indptr), points.shape, copy=True)
