"""Other libraries' graphs as numbered edges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array

from graphreg_cli.data.build import EdgeList, NumberedEdges, check_size
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, positions, texts, to_arrow

IF_SIGNED = (
    "add --signed size to drop the sign, --signed relation to keep such edges apart,"
    " or --unweighted"
)
"""The remedy for a negative weight."""


def numbered_ids(count: int, first: int = 0) -> pa.Array:
    return to_arrow(np.arange(first, first + count)).cast(pa.large_string())


def from_matrix(matrix: Any, ids: pa.Array, directed: bool | None = None) -> NumberedEdges:
    """Entry (u, v) is the edge u → v. Unless told, a symmetric matrix is an undirected graph."""
    entries = coo_array(matrix)
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
        shape = " × ".join(map(str, entries.shape))
        raise InputError(f"the matrix is {shape}, not square", "list its entries as an edge list")
    if entries.dtype.kind not in "biuf":
        raise InputError(f"the matrix holds {entries.dtype} values", "weights must be real")
    weights = entries.data.astype(np.float64)
    _check_weights(ids, entries.row, entries.col, weights)
    if directed is None:
        directed = bool((entries.tocsr() != entries.T.tocsr()).nnz)
    keep = slice(None) if directed else entries.row >= entries.col
    return numbered_edges(ids, entries.row[keep], entries.col[keep], weights[keep], directed)


def numbered_edges(
    ids: pa.Array, sources: Ints, targets: Ints, weights: Floats | None, directed: bool
) -> NumberedEdges:
    """Check the ids and weights of a graph that lists its own nodes."""
    check_size(len(ids))
    repeats = positions(ids, among=ids) != np.arange(len(ids))
    if repeats.any():
        name = shown(ids[int(repeats.argmax())].as_py())
        raise InputError(f"two nodes are both called {name}", "give each node its own id")
    if np.any(positions(ids, among=texts([""])) == 0):
        raise InputError("a node has an empty id", "give each node an id")
    if weights is not None:
        _check_weights(ids, sources, targets, weights)
    return NumberedEdges(ids, sources, targets, weights, directed)


def with_directions(edges: EdgeList, undirected: Mask) -> EdgeList:
    """Mark some edges undirected. Among directed ones, each of those runs both ways."""
    if not undirected.any() or undirected.all():
        return replace(edges, directed=not undirected.any())
    both = to_arrow(undirected)
    weights = edges.weights
    return replace(
        edges,
        sources=pa.chunked_array(edges.sources.chunks + edges.targets.filter(both).chunks),
        targets=pa.chunked_array(edges.targets.chunks + edges.sources.filter(both).chunks),
        weights=None if weights is None else np.r_[weights, weights[undirected]],
        directed=True,
    )


def check_signs(edges: NumberedEdges) -> None:
    if edges.weights is not None and (negative := edges.weights < 0).any():
        at = int(negative.argmax())
        cause = _weight_of(edges.ids, edges.sources[at], edges.targets[at])
        raise InputError(f"{cause} is negative ({edges.weights[at]:g})", IF_SIGNED)


def _check_weights(ids: pa.Array, sources: Ints, targets: Ints, weights: Floats) -> None:
    if (bad := ~np.isfinite(weights)).any():
        cause = _weight_of(ids, sources[bad.argmax()], targets[bad.argmax()])
        remedy = "weights are strengths: correct it, or add --unweighted"
        raise InputError(f"{cause} is not a finite number", remedy)


def _weight_of(ids: pa.Array, source: int, target: int) -> str:
    u, v = (shown(ids[int(end)].as_py()) for end in (source, target))
    return f"the weight of the edge from {u} to {v}"
