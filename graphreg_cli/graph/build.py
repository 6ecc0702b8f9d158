"""From rows of ids to a Graph. The rules for loops, repeats and zero weights live here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.arrays import Floats, Ints, to_numpy
from graphreg_cli.errors import InputError
from graphreg_cli.graph.types import Graph

Duplicates = Literal["sum", "max", "min", "mean", "once"]


@dataclass(frozen=True)
class EdgeList:
    """Edges as a file gives them: one row each, loops and repeats included."""

    sources: pa.ChunkedArray
    """Ids as `string` or `large_string`, none null or empty."""
    targets: pa.ChunkedArray
    weights: Floats | None = None
    """Finite and not negative."""
    directed: bool = True
    declared: pa.Array | None = None
    """Nodes that a graph file lists before its edges, linked or not."""


def build_graph(
    edges: EdgeList, duplicates: Duplicates | None = None, reverse: bool = False
) -> Graph:
    """Number the nodes and assemble W. `reverse` turns the edges but keeps the nodes' order."""
    ids, sources, targets = _number_nodes(edges)
    if reverse:
        sources, targets = targets, sources
    return assemble(ids, sources, targets, edges.weights, edges.directed, duplicates)


def _number_nodes(edges: EdgeList) -> tuple[pa.Array, Ints, Ints]:
    from graphreg_cli.arrays import texts, to_arrow

    declared = texts([]) if edges.declared is None else edges.declared
    rows = len(edges.sources)
    columns = [*edges.sources.chunks, *edges.targets.chunks, declared]
    ends = pa.concat_arrays([column.cast(pa.large_string()) for column in columns])
    by_row = np.arange(2 * rows).reshape(2, rows).T.ravel()
    order = np.r_[np.arange(2 * rows, len(ends)), by_row]
    encoded = ends.take(to_arrow(order)).dictionary_encode()
    codes = to_numpy(encoded.indices)[len(declared) :]
    return encoded.dictionary, codes[0::2], codes[1::2]


def assemble(
    ids: pa.Array,
    sources: Ints,
    targets: Ints,
    weights: Floats | None,
    directed: bool,
    duplicates: Duplicates | None = None,
) -> Graph:
    """A Graph from numbered edges. By default repeats add if weighted, and count once if not."""
    size = len(ids)
    rule = duplicates or ("once" if weights is None else "sum")
    weights = np.ones(len(sources)) if weights is None else weights
    loops = sources == targets
    zeros = (weights == 0) & ~loops
    keep = ~(loops | zeros)
    sources, targets, weights = sources[keep], targets[keep], weights[keep]
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    pairs = sources.astype(np.int64) * size + targets
    order = np.lexsort((weights, pairs))
    distinct, first, repeats = np.unique(pairs[order], return_index=True, return_counts=True)
    merge = {"max": np.maximum, "min": np.minimum}.get(rule, np.add)
    merged = merge.reduceat(weights[order], first) if len(first) else weights
    if rule == "mean":
        merged = merged / repeats
    if rule == "once":
        merged = np.ones(len(first))
    if not np.isfinite(merged).all():
        raise InputError("repeated weights add up to infinity", "scale the weights down")
    w = csr_array((merged, np.divmod(distinct, size)), shape=(size, size))
    cleaned = {
        "self_loops": int(loops.sum()),
        "zero_weights": int(zeros.sum()),
        "duplicates": len(pairs) - len(distinct),
    }
    return Graph(ids, w if directed else (w + w.T).tocsr(), directed, cleaned)
