"""The tasks that turn shards into partitions.

Each depends on its arguments alone and changes none, so Dask can repeat whichever it loses. A node
belongs to the partition that its id hashes to, and is numbered after all nodes of earlier ones. A
partition holds the edges that leave its nodes, and again those that enter them.
"""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphreg_cli.backends.numba.adjacency import Adjacency
from graphreg_cli.data.build import assemble_rows, number_columns, number_nodes
from graphreg_cli.data.numbering import id_buckets
from graphreg_cli.distributed.partitions import Partition
from graphreg_cli.distributed.rows import grouped
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.spans import Plan, cut, joined, read_span
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import open_file
from graphreg_cli.io.tables.parts import Span
from graphreg_cli.options.inputs import Duplicates
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow
from graphreg_cli.runtime.journal import Journal, Notice
from graphreg_cli.runtime.memory import return_spare_memory

FLOAT32_RANGE = 1e12
"""Weights within this factor of 1 leave float32 room for the scores that they multiply."""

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

    def reversed(self) -> "Edges":
        return Edges(self.targets, self.sources, self.weights)


class Parsed(NamedTuple):
    """What one `parse` task found. The client fetches all but the edges."""

    edges: Edges
    """Their ends are positions among the task's ids, which are grouped by partition."""
    warnings: list[Notice]
    directed: bool | None
    """None if there are no edges."""
    rows: Counter[str]
    """How many rows were read from each file."""


def cut_shard(plan: Plan, path: str) -> CutShard:
    with open_file(path) as source:
        stamp = _stamp(path)
        return CutShard([*cut(plan.parts, source)], source.identify(plan.reading), stamp)


def parse(
    plan: Plan, spans: list[Span], stamps: dict[str, SizeAndTime], partitions: int
) -> list[Any]:
    """The distinct ids that these spans have for each partition, and then a `Parsed`."""
    journal, lists, rows = Journal(), [], Counter[str]()
    for span in spans:
        if _stamp(span.path) != stamps[span.path]:
            raise InputError(
                "it changed during the run", "run again when it is complete", span.path
            )
        found, count = read_span(plan, span, journal)
        lists += found
        rows[span.path] += count
    numbered = number_nodes(joined(lists))
    directed = numbered.directed if lists else None
    del lists, found

    groups = grouped(id_buckets(numbered.ids, partitions), partitions)
    place = np.empty(len(numbered.ids), np.int32)
    place[np.concatenate(groups)] = np.arange(len(place))
    ids = [numbered.ids.take(to_arrow(group)) for group in groups]
    edges = Edges(place[numbered.sources], place[numbered.targets], numbered.weights)
    del numbered
    return_spare_memory()
    return [*ids, Parsed(edges, journal.warnings, directed, rows)]


def number(*seen: pa.Array) -> list[Any]:
    """Number one partition's ids. Gives the numbers for each `parse` task, and then the ids."""
    ids, numbers = number_columns([[part] for part in seen])
    return [*(part.copy() for part in numbers), ids]


def route(
    firsts: list[int], reverse: bool, directed: bool, parsed: Parsed, *numbers: Ints
) -> list[tuple[Edges, ...]]:
    """For each partition, the edges that leave it and, if directed, those that enter it, reversed.

    `numbers` has the task's ids as each partition numbered them, and `firsts` those partitions'
    first nodes.
    """
    node = np.concatenate([own + first for own, first in zip(numbers, firsts, strict=True)])
    partition = np.repeat(np.arange(len(numbers), dtype=np.uint16), [*map(len, numbers)])
    edges = parsed.edges.reversed() if reverse else parsed.edges
    if not (directed and parsed.directed):
        edges = _stacked([edges, edges.reversed()])

    def by_source(rows: Edges) -> list[Edges]:
        sources, targets, weights = rows
        return [
            Edges(node[sources[own]], node[targets[own]], None if weights is None else weights[own])
            for own in grouped(partition[sources], len(numbers))
        ]

    return list(zip(*map(by_source, [edges, edges.reversed()][: 1 + directed]), strict=True))


def merge(
    nodes: range, size: int, duplicates: Duplicates | None, *routed: tuple[Edges, ...]
) -> Partition:
    """Build one partition from the edges that each `route` task sent to it."""
    matrices, counts = [], []
    for parts in zip(*routed, strict=True):
        edges = _stacked([part for part in parts if len(part.sources)] or [parts[0]])
        matrix, cleaned = assemble_rows(nodes, size, *edges, True, duplicates)
        matrices.append(Adjacency.of(matrix))
        counts.append(cleaned)
    return Partition(nodes.start, tuple(matrices), counts[0])


def without_edges(first: int, count: int) -> Partition:
    return Partition(first, (Adjacency.blank(np.zeros(count, int), weighted=False),), {})


def describe(partition: Partition) -> tuple[int, bool, dict[str, int]]:
    """Its number of entries, whether its weights suit float32, and its counts of cleaned rows."""
    w = partition.matrices[0]
    fits = w.values is None or np.all((w.values >= 1 / FLOAT32_RANGE) & (w.values <= FLOAT32_RANGE))
    return len(w.neighbours), bool(fits), partition.cleaned


def _stacked(parts: list[Edges]) -> Edges:
    sources, targets, weights = zip(*parts, strict=True)
    stacked = None if weights[0] is None else np.concatenate(weights)
    return Edges(np.concatenate(sources), np.concatenate(targets), stacked)


def _stamp(path: str) -> SizeAndTime:
    found = Path(path).stat()
    return found.st_size, found.st_mtime_ns
