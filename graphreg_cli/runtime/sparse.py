"""Operations on a graph's matrix, whose rows may be far: see `runtime.far`.

A far matrix has SciPy's `@`, `T`, `data`, `tocoo().coords` and indexing by rows.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.far import Far, by_rows


def row_lengths(w: csr_array) -> Ints:
    lengths: Ints = by_rows(lambda own: np.diff(own.indptr), w)
    return lengths


def column_lengths(w: csr_array) -> Ints:
    if isinstance(w, csr_array):
        return np.bincount(w.indices, minlength=w.shape[1])
    return row_lengths(w.T)


def with_entries(w: csr_array, values: Floats, kept: Mask | None = None) -> csr_array:
    """With these values in place of its own, and perhaps only some of them."""

    def changed(w: csr_array, values: Floats, kept: Mask | None) -> csr_array:
        if kept is None:
            return csr_array((values, w.indices, w.indptr), w.shape)
        gone = np.flatnonzero(~kept).searchsorted(w.indptr).astype(w.indptr.dtype)
        return csr_array((values[kept], w.indices[kept], w.indptr - gone), w.shape)

    return by_rows(changed, w, values, kept)


def compacted(w: csr_array) -> tuple[Ints, csr_array]:
    """The columns that have an entry, and the matrix of those alone."""
    used, columns = np.unique(w.indices, return_inverse=True)
    return used, csr_array((w.data, columns, w.indptr), (w.shape[0], len(used)))


def times(w: csr_array, x: Floats) -> Any:
    """w @ x. If only x is far, no more of its rows are fetched than are needed."""
    if isinstance(x, Far) and not isinstance(w, Far):
        used, w = compacted(w)
        x = x[used]
    return w @ x
