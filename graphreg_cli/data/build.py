"""From rows of ids to a Graph. The rules for loops, repeats and zero weights live here."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import InputError
from graphreg_cli.options.inputs import Duplicates
from graphreg_cli.runtime import limits, sizes
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_parallel, row_ranges, thread_count

ROWS_PER_BATCH = 1 << 16


@dataclass(frozen=True)
class EdgeList:
    """Edges as a file gives them: one row each, loops and repeats included."""

    sources: pa.ChunkedArray
    """Ids as `string` or `large_string`, none null or empty."""
    targets: pa.ChunkedArray
    weights: Floats | None = None
    """Finite. They may be negative until a graph is built."""
    directed: bool = True


@dataclass(frozen=True)
class NumberedEdges:
    """Rows whose ends are positions in `ids`, which may hold nodes that have no edge."""

    ids: pa.Array
    sources: Ints
    targets: Ints
    weights: Floats | None
    directed: bool


def number_nodes(edges: EdgeList) -> NumberedEdges:
    """Number the ids in order of first appearance."""
    ids, (numbers,) = number_columns([[edges.sources, edges.targets]])
    check_size(len(ids))
    return NumberedEdges(ids, numbers[0::2], numbers[1::2], edges.weights, edges.directed)


def number_columns(tables: list[list[pa.ChunkedArray]]) -> tuple[pa.Array, list[Ints]]:
    """The distinct ids in all these tables, and the numbers of each one's cells, row by row."""
    batches = []
    for columns in tables:
        alike = [column.cast(columns[0].type) for column in columns]
        table = pa.table(alike, [""] * len(alike))
        batches += [batch.columns for batch in table.to_batches(ROWS_PER_BATCH) if len(batch)]
    ids, numbers = number_cells(batches or [[texts([])]])
    counts = [len(columns) * len(columns[0]) for columns in tables]
    return ids, np.split(numbers, np.cumsum(counts)[:-1]) if tables else []


def number_cells(batches: list[list[pa.Array]]) -> tuple[pa.Array, Ints]:
    """The distinct ids, and every cell's number, row by row through each batch of columns."""
    numbered = None
    if sum(len(batch[0]) for batch in batches) >= sizes.COMPILED_FROM_EDGES:
        from graphreg_cli.data.numbering import number_ids

        numbered = number_ids(batches)
    return numbered or _number_with_arrow(batches)


def check_size(nodes: int) -> None:
    if nodes > limits.NODES:
        raise InputError(f"the graph has more than {limits.NODES:,} nodes", "split it")


def _number_with_arrow(batches: list[list[pa.Array]]) -> tuple[pa.Array, Ints]:
    def row_by_row(batch: list[pa.Array]) -> pa.Array:
        cells = pa.concat_arrays([column.cast(pa.large_string()) for column in batch])
        return cells.take(to_arrow(np.arange(len(cells)).reshape(len(batch), -1).T.ravel()))

    encoded = pa.concat_arrays([*map(row_by_row, batches)]).dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def build_graph(
    edges: NumberedEdges, duplicates: Duplicates | None = None, reverse: bool = False
) -> Graph:
    """By default repeats add if weighted, and count once if not. `reverse` turns edges round."""
    ids, weights, directed = edges.ids, edges.weights, edges.directed
    sources, targets = (edges.targets, edges.sources) if reverse else (edges.sources, edges.targets)
    nodes = range(len(ids))
    matrix, cleaned = assemble_rows(
        nodes, len(ids), sources, targets, weights, directed, duplicates
    )
    return Graph(ids, matrix, directed=directed, cleaned=cleaned)


def assemble_rows(
    rows: range,
    size: int,
    sources: Ints,
    targets: Ints,
    weights: Floats | None,
    directed: bool,
    duplicates: Duplicates | None,
) -> tuple[csr_array, dict[str, int]]:
    """The rows of W in which all these edges lie, and how many edges were merged or dropped."""
    dropped = loops = sources == targets
    if weights is not None:
        dropped = loops | (weights == 0)
    if dropped.any():
        sources, targets = sources[~dropped], targets[~dropped]
        weights = None if weights is None else weights[~dropped]
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)

    pairs, weights = _sorted(_packed(sources, targets), weights)
    pairs, weights = _merged(pairs, weights, duplicates or ("once" if weights is None else "sum"))
    cleaned = {
        "self_loops": int(np.count_nonzero(loops)),
        "zero_weights": int(np.count_nonzero(dropped) - np.count_nonzero(loops)),
        "duplicates": len(sources) - len(pairs),
    }
    if not directed:
        both_ways = np.concatenate([pairs, _packed(*_unpacked(pairs)[::-1])])
        pairs, weights = _sorted(both_ways, None if weights is None else np.tile(weights, 2))
    return _matrix(rows, size, pairs, weights), cleaned


def _packed(sources: Ints, targets: Ints) -> Ints:
    """Each edge as one integer that sorts as the pair does. NumPy sorts those with vector code."""
    pairs = np.empty(len(sources), "<i8")
    high, low = _unpacked(pairs)
    high[:], low[:] = sources, targets
    return pairs


def _unpacked(pairs: Ints) -> tuple[Ints, Ints]:
    halves = pairs.view("<i4")
    return halves[1::2], halves[0::2]


def _sorted(pairs: Ints, weights: Floats | None) -> tuple[Ints, Floats | None]:
    if weights is None:
        _sort(pairs, thread_count())
        return pairs, None
    order = pairs.argsort()
    return pairs[order], weights[order]


def _sort(numbers: Ints, threads: int) -> None:
    """In place. Parting the lower half from the upper takes a sixth of the time of a sort."""
    if threads == 1 or len(numbers) <= ROWS_PER_BATCH:
        numbers.sort()
    else:
        numbers.partition(middle := len(numbers) // 2)
        in_parallel(lambda half: _sort(half, (threads + 1) // 2), np.split(numbers, [middle]))


def _merged(pairs: Ints, weights: Floats | None, rule: Duplicates) -> tuple[Ints, Floats | None]:
    is_first = np.ones(len(pairs), bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    if is_first.all():
        return pairs, None if rule == "once" else weights
    if rule == "once":
        return pairs[is_first], None
    first = np.flatnonzero(is_first)
    merge = {"max": np.maximum, "min": np.minimum}.get(rule, np.add)
    with np.errstate(over="ignore"):
        merged = merge.reduceat(np.ones(len(pairs)) if weights is None else weights, first)
    return pairs[first], merged / np.diff(first, append=len(pairs)) if rule == "mean" else merged


def _matrix(rows: range, size: int, pairs: Ints, weights: Floats | None) -> csr_array:
    if weights is None:
        weights = np.broadcast_to(1.0, len(pairs))  # takes no memory
    else:
        with np.errstate(over="ignore"):
            if not np.isfinite(4 * weights.sum()):
                raise InputError("the weights add up to infinity", "scale them down")
    index = np.int32 if len(pairs) <= np.iinfo(np.int32).max else np.int64
    firsts = np.arange(rows.start, rows.stop + 1) << 32
    pieces = [firsts[some] for some in row_ranges(len(firsts), ROWS_PER_BATCH)]
    starts = np.concatenate(in_parallel(pairs.searchsorted, pieces), dtype=index)
    return csr_array((weights, _unpacked(pairs)[1].astype(index), starts), (len(rows), size))
