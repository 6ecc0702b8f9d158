"""The tasks that turn shards into partitions.

Each depends on its arguments alone and changes none, so Dask can repeat whichever it loses. A node
belongs to the partition that its kind and the hash of its id name, and is numbered after all nodes
of earlier ones. A partition holds the edges that leave its nodes.
"""

from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphreg_cli.data.build import assemble_rows
from graphreg_cli.data.ids import number_columns
from graphreg_cli.data.numbering import id_buckets
from graphreg_cli.data.relations import OWN, Links, number_together, signed_parts
from graphreg_cli.distributed.files import CollectingJournal, Stamp, require_unchanged, stamp_of
from graphreg_cli.distributed.rows import grouped
from graphreg_cli.io.readers.spans import Place, Plan, cut, read_span
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import open_file
from graphreg_cli.io.tables.parts import Span
from graphreg_cli.options.inputs import Duplicates
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow
from graphreg_cli.runtime.journal import Notice
from graphreg_cli.runtime.memory import return_spare_memory


class CutShard(NamedTuple):
    spans: list[Span]
    reading: Reading
    stamp: Stamp


class Edges(NamedTuple):
    sources: Ints
    targets: Ints
    weights: Floats | None

    def reversed(self) -> "Edges":
        return Edges(self.targets, self.sources, self.weights)

    def take(self, rows: Ints) -> "Edges":
        weights = None if self.weights is None else self.weights[rows]
        return Edges(self.sources[rows], self.targets[rows], weights)


class Key(NamedTuple):
    """It stands for a relation, and sorts as one machine orders them."""

    place: Place
    opposed: bool
    name: str


class Findings(NamedTuple):
    """What the client learns from one `parse` task."""

    notices: list[Notice]
    directed: set[tuple[Key, bool]]
    rows: Counter[str]
    """How many rows were read from each file."""
    skipped: Counter[str]
    empty_via: Counter[Key]
    ends: list[tuple[tuple[Place, int], pa.Array]]
    """A sample of the ids in each column. It has all or none of those that differ only in case."""


Parsed = tuple[list[tuple[Key, Edges, bool]], Findings]
"""Each list of edges comes with whether it is directed. Its ends are positions among the task's
ids, which are grouped by partition."""


def cut_shard(plan: Plan, path: str) -> CutShard:
    with open_file(path) as source:
        stamp = stamp_of(path)
        return CutShard([*cut(plan.parts, source)], source.identify(plan.reading), stamp)


def parse(
    plan: Plan,
    spans: list[Span],
    stamps: dict[str, Stamp],
    kinds: list[str],
    count: int,
    thinning: int,
) -> list[Any]:
    """The distinct ids that these spans have for each partition, and then a `Parsed`.

    Each of the `kinds` has `count` partitions. One id in `thinning` is sampled.
    """
    journal, found = CollectingJournal(), list[tuple[Place, Links]]()
    rows, skipped = Counter[str](), Counter[str]()
    require_unchanged(stamps)
    for span in spans:
        relations, read, lost = read_span(plan, span, journal)
        found += relations.items()
        rows[span.path] += read
        skipped[span.path] += lost
        del relations
    numbered, counts = number_together([links for _, links in found])
    ids = numbered[0].ids if numbered else texts([])
    found = [(at, replace(links, edges=numbered.pop(0), lone=None)) for at, links in found]

    counts[OWN] = len(ids) - sum(counts.values())
    kind = np.repeat([*map(kinds.index, counts)], [*counts.values()])
    groups = grouped(count * kind + id_buckets(ids, count), count * len(kinds))
    place = np.empty(len(ids), np.int32)
    place[np.concatenate(groups)] = np.arange(len(place))
    is_sampled = id_buckets(pc.utf8_lower(ids), thinning) == 0
    lists, empty, ends = [], Counter[Key](), []
    for at, links in found:
        for end, nodes in enumerate((links.edges.sources, links.edges.targets)):
            ends.append(((at, end), ids.take(to_arrow(np.unique(nodes[is_sampled[nodes]])))))
        for name, edges, opposed in signed_parts(links, plan.reader.inputs):
            own = Edges(place[edges.sources], place[edges.targets], edges.weights)
            lists.append((key := Key(at, opposed, name), own, edges.directed))
            if links.has_via and not opposed:
                empty[key] += links.empty
    directed = {(key, directed) for key, _, directed in lists}
    by_partition = [ids.take(to_arrow(group)) for group in groups]
    return_spare_memory()
    return [*by_partition, (lists, Findings(journal.notices, directed, rows, skipped, empty, ends))]


def number(*seen: pa.Array) -> list[Any]:
    """Number one partition's ids. Gives the numbers for each `parse` task, and then the ids."""
    ids, numbers = number_columns([[part] for part in seen])
    return [*(part.copy() for part in numbers), ids]


def route(
    firsts: list[int], reverse: bool, directed: dict[Key, bool], parsed: Parsed, *numbers: Ints
) -> list[list[tuple[Key, Edges]]]:
    """For each partition, the edges that leave it.

    `numbers` has the task's ids as each partition numbered them, and `firsts` those partitions'
    first nodes.
    """
    node = np.concatenate([own + first for own, first in zip(numbers, firsts, strict=True)])
    partition = np.repeat(np.arange(len(numbers), dtype=np.uint16), [*map(len, numbers)])
    routed: list[list[tuple[Key, Edges]]] = [[] for _ in numbers]
    for key, edges, one_way in parsed[0]:
        ways = [edges, edges.reversed()]
        for way in [ways[reverse]] if one_way and directed[key] else ways:
            whole = Edges(node[way.sources], node[way.targets], way.weights)
            for own, rows in zip(
                routed, grouped(partition[way.sources], len(numbers)), strict=True
            ):
                own.append((key, whole.take(rows)))
    return routed


def merge(
    key: Key, nodes: range, size: int, duplicates: Duplicates | None, *routed: list[Any]
) -> tuple[csr_array, dict[str, int]]:
    """One relation's rows in one partition, from the edges that each `route` task sent to it."""
    parts = [edges for own, edges in chain(*routed) if own == key]
    return assembled(nodes, size, duplicates, parts)


def assembled(
    nodes: range, size: int, duplicates: Duplicates | None, parts: list[Edges]
) -> tuple[csr_array, dict[str, int]]:
    """Those rows, and the counts of cleaned edges."""
    sources, targets, given = zip(*parts, strict=True)
    weights = None
    if any(own is not None for own in given):
        weights = np.concatenate([np.ones(len(s)) if w is None else w for s, _, w in parts])
    ends = np.concatenate(sources), np.concatenate(targets)
    return assemble_rows(nodes, size, *ends, weights, True, duplicates)
