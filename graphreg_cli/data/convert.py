"""Turn matrices, and the graphs of files that list their own nodes, into checked edges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array

from graphreg_cli.data.build import EdgeList, NumberedEdges
from graphreg_cli.data.ids import check_size
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Mask, positions, texts, to_arrow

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
    if directed is None:
        directed = bool((entries.tocsr() != entries.T.tocsr()).nnz)
    keep = slice(None) if directed else entries.row >= entries.col
    weights = entries.data[keep].astype(np.float64)
    return checked(NumberedEdges(ids, entries.row[keep], entries.col[keep], weights, directed))


def checked(edges: NumberedEdges) -> NumberedEdges:
    """Refuse bad ids and weights in a graph that lists its own nodes."""
    ids = edges.ids
    check_size(len(ids))
    repeats = positions(ids, among=ids) != np.arange(len(ids))
    if repeats.any():
        name = shown(ids[int(repeats.argmax())].as_py())
        raise InputError(f"two nodes are both called {name}", "give each node its own id")
    if np.any(positions(ids, among=texts([""])) == 0):
        raise InputError("a node has an empty id", "give each node an id")
    if edges.weights is not None and (bad := ~np.isfinite(edges.weights)).any():
        remedy = "weights are strengths: correct it, or add --unweighted"
        raise InputError(f"{_first_weight(edges, bad)} is not a finite number", remedy)
    return edges


def with_directions(edges: EdgeList, undirected: Mask) -> EdgeList:
    """Mark some edges undirected. Among directed ones, each of those runs both ways."""
    if not undirected.any() or undirected.all():
        return replace(edges, directed=not undirected.any())
    both = to_arrow(undirected)
    weights = edges.weights
    return EdgeList(
        pa.chunked_array(edges.sources.chunks + edges.targets.filter(both).chunks),
        pa.chunked_array(edges.targets.chunks + edges.sources.filter(both).chunks),
        None if weights is None else np.r_[weights, weights[undirected]],
    )


def check_signs(edges: NumberedEdges) -> None:
    if edges.weights is not None and (negative := edges.weights < 0).any():
        cause = f"{_first_weight(edges, negative)} is negative ({edges.weights[negative][0]:g})"
        raise InputError(cause, IF_SIGNED)


def _first_weight(edges: NumberedEdges, among: Mask) -> str:
    u, v = (
        shown(edges.ids[int(ends[among][0])].as_py()) for ends in (edges.sources, edges.targets)
    )
    return f"the weight of the edge from {u} to {v}"
