"""From rows of ids to a Graph. The rules for loops, repeats and zero weights live here."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.ids import ROWS_PER_BATCH
from graphreg_cli.errors import InputError
from graphreg_cli.options.inputs import Duplicates
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel, thread_count


@dataclass(frozen=True)
class EdgeList:
    """Edges as a file gives them: one row each, loops and repeats included."""

    sources: pa.ChunkedArray
    """Ids as `string` or `large_string`, none null or empty."""
    targets: pa.ChunkedArray
    weights: Floats | None = None
    """They are finite, but may be negative until a graph is built."""
    directed: bool = True


@dataclass(frozen=True)
class NumberedEdges:
    """Rows whose ends are positions in `ids`, which may hold nodes that have no edge."""

    ids: pa.Array
    sources: Ints
    targets: Ints
    weights: Floats | None
    directed: bool


def build_graph(
    edges: NumberedEdges, duplicates: Duplicates | None = None, reverse: bool = False
) -> Graph:
    """By default, repeated edges add up if they have weights, and count once if they do not."""
    size = len(edges.ids)
    ends = (edges.targets, edges.sources) if reverse else (edges.sources, edges.targets)
    w, cleaned = assemble_rows(range(size), size, *ends, edges.weights, edges.directed, duplicates)
    return Graph(edges.ids, w, directed=edges.directed, cleaned=cleaned)


@np.errstate(over="ignore")  # A sum that overflows is refused at the end.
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
    loops = sources == targets
    dropped = loops if weights is None else loops | (weights == 0)
    if dropped.any():
        sources, targets = sources[~dropped], targets[~dropped]
        weights = None if weights is None else weights[~dropped]
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)

    pairs, weights = _sorted(_packed(sources, targets), weights)
    pairs, weights = _merged(pairs, weights, duplicates or ("once" if weights is None else "sum"))
    cleaned = {
        "self_loops": (self_loops := int(np.count_nonzero(loops))),
        "zero_weights": len(loops) - len(sources) - self_loops,
        "duplicates": len(sources) - len(pairs),
    }
    if not directed:
        both_ways = np.concatenate([pairs, _packed(*_unpacked(pairs)[::-1])])
        pairs, weights = _sorted(both_ways, None if weights is None else np.tile(weights, 2))
    return _matrix(rows, size, pairs, weights), cleaned


def _packed(sources: Ints, targets: Ints) -> Ints:
    """Each edge as one integer that sorts as the pair does. NumPy sorts integers very fast."""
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
    """Sort in place, on several threads. A partition takes a sixth of the time of a sort."""
    if threads == 1 or len(numbers) <= ROWS_PER_BATCH:
        numbers.sort()
    else:
        numbers.partition(middle := len(numbers) // 2)
        in_parallel(lambda half: _sort(half, (threads + 1) // 2), np.split(numbers, [middle]))


def _merged(pairs: Ints, weights: Floats | None, rule: Duplicates) -> tuple[Ints, Floats | None]:
    """Merge the repeats among sorted edges."""
    is_first = np.ones(len(pairs), bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    if is_first.all():
        return pairs, None if rule == "once" else weights
    if rule == "once":
        return pairs[is_first], None
    first = np.flatnonzero(is_first)
    merge = {"max": np.maximum, "min": np.minimum}.get(rule, np.add)
    merged = merge.reduceat(np.ones(len(pairs)) if weights is None else weights, first)
    return pairs[first], merged / np.diff(first, append=len(pairs)) if rule == "mean" else merged


def _matrix(rows: range, size: int, pairs: Ints, weights: Floats | None) -> csr_array:
    if weights is None:
        weights = np.broadcast_to(1.0, len(pairs))  # This takes no memory.
    elif not np.isfinite(4 * weights.sum()):
        raise InputError("the weights add up to infinity", "scale them down")
    index = np.int32 if len(pairs) <= np.iinfo(np.int32).max else np.int64
    starts = pairs.searchsorted(np.arange(rows.start, rows.stop + 1) << 32).astype(index)
    return csr_array((weights, _unpacked(pairs)[1].astype(index), starts), (len(rows), size))
