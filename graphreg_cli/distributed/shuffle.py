"""The tasks that turn shards into stripes. Each depends on its arguments alone, and changes none,
so Dask can repeat whichever it loses.

A node belongs to the stripe that its id hashes to, and is numbered after all nodes of earlier
stripes. A stripe holds the edges that leave its nodes, and again those that enter them.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.data.build import assemble_rows, number_columns, number_nodes
from graphreg_cli.data.numbering import id_buckets
from graphreg_cli.distributed.rows import grouped
from graphreg_cli.distributed.stripes import Stripe
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.spans import FirstShard, cut, joined, read_span
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import open_file
from graphreg_cli.io.tables.parts import Span
from graphreg_cli.options.inputs import Duplicates
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow
from graphreg_cli.runtime.journal import Journal, Notice
from graphreg_cli.runtime.memory import return_spare_memory

SizeAndTime = tuple[int, int]
"""A file's size and time of last change, which show whether it has changed."""


class CutShard(NamedTuple):
    spans: list[Span]
    reading: Reading
    stamp: SizeAndTime


class Edges(NamedTuple):
    sources: Ints
    targets: Ints
    weights: Floats | None

    def turned(self) -> "Edges":
        return Edges(self.targets, self.sources, self.weights)


class ParseReport(NamedTuple):
    """What one `parse` task found in its spans."""

    rows: list[int]
    """In each span."""
    directed: bool | None
    """None if it has no edges."""
    warnings: list[Notice]


def cut_shard(first: FirstShard, path: str) -> CutShard:
    with open_file(path) as source:
        stamp = _stamp(path)
        return CutShard(cut(first, source), source.identify(first.reading), stamp)


def parse(
    first: FirstShard, spans: list[Span], stamps: dict[str, SizeAndTime], stripes: int
) -> list[Any]:
    """For each stripe its distinct ids; the edges, as places among all those; and a report."""
    journal, lists, rows = Journal(), [], []
    for span in spans:
        with open_file(span.path) as source:
            if _stamp(span.path) != stamps[span.path]:
                raise InputError("it changed during the run", "run again when it is complete")
            found, count = read_span(first, source, span, journal)
        lists += found
        rows.append(count)
    numbered = number_nodes(joined(lists))
    report = ParseReport(rows, numbered.directed if lists else None, journal.warnings)
    del lists, found

    groups = grouped(id_buckets(numbered.ids, stripes), stripes)
    place = np.empty(len(numbered.ids), np.int32)
    place[np.concatenate(groups)] = np.arange(len(place))
    ids = [numbered.ids.take(to_arrow(group)) for group in groups]
    edges = Edges(place[numbered.sources], place[numbered.targets], numbered.weights)
    del numbered
    return_spare_memory()
    return [*ids, edges, report]


def number(*seen: pa.Array) -> list[Any]:
    """For each `parse` task, the places of its ids among one stripe's; then that stripe's ids."""
    ids, numbers = number_columns([[part] for part in seen])
    return [*(part.copy() for part in numbers), ids]


def route(
    firsts: list[int], reverse: bool, both_ways: bool, directed: bool, edges: Edges, *places: Ints
) -> list[tuple[Edges, ...]]:
    """For each stripe, the edges that leave it; and if directed, those that enter it, turned."""
    node = np.concatenate([place + first for place, first in zip(places, firsts, strict=True)])
    stripe = np.repeat(np.arange(len(places), dtype=np.uint16), [len(place) for place in places])
    if reverse:
        edges = edges.turned()
    if both_ways:
        edges = _stacked([edges, edges.turned()])

    def dealt(rows: Edges) -> list[Edges]:
        return [
            Edges(
                node[rows.sources[group]],
                node[rows.targets[group]],
                None if rows.weights is None else rows.weights[group],
            )
            for group in grouped(stripe[rows.sources], len(places))
        ]

    return list(zip(*map(dealt, [edges, edges.turned()][: 1 + directed]), strict=True))


def merge(
    nodes: range, size: int, duplicates: Duplicates | None, *routed: tuple[Edges, ...]
) -> Stripe:
    matrices, counts = [], []
    for parts in zip(*routed, strict=True):
        edges = _stacked([part for part in parts if len(part.sources)] or [parts[0]])
        matrix, cleaned = assemble_rows(nodes, size, *edges, True, duplicates)
        matrices.append(Adjacency.of(matrix))
        counts.append(cleaned)
    return Stripe(nodes.start, tuple(matrices), counts[0])


def _stacked(parts: list[Edges]) -> Edges:
    sources, targets, weights = zip(*parts, strict=True)
    stacked = None if weights[0] is None else np.concatenate(weights)
    return Edges(np.concatenate(sources), np.concatenate(targets), stacked)


def _stamp(path: str) -> SizeAndTime:
    found = Path(path).stat()
    return found.st_size, found.st_mtime_ns
