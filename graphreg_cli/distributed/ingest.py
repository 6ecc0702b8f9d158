"""From shards to a graph whose edges stay on the workers. `shuffle` has the tasks."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, compress, pairwise
from pathlib import Path
from typing import Self

import pyarrow as pa
from distributed import Future

from graphreg_cli.data.build import check_size
from graphreg_cli.data.graph import Relation
from graphreg_cli.distributed import shuffle
from graphreg_cli.distributed.rows import DistributedIds
from graphreg_cli.distributed.session import Session
from graphreg_cli.io.readers.spans import plan_shards
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import reported_under
from graphreg_cli.io.tables.parts import Span
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

FEWEST_PARTITIONS = 12
"""Two, three, four or six workers share these evenly. The number of partitions depends on the input
alone, and therefore so do the order of the nodes and the rounding of every sum."""
MOST_LINES = 1 << 24
"""About this many lines of input at most go into one partition, or one task."""


@dataclass(frozen=True)
class PartitionedGraph(Relation):
    ids: DistributedIds
    partitions: list[Future]
    entry_count: int
    fits_float32: bool

    @property
    def entries(self) -> int:
        return self.entry_count

    def with_isolated(self, ids: pa.Array) -> Self:
        """The new nodes form a partition of their own."""
        if not len(ids):
            return self
        session, known = self.ids.session, self.ids
        piece = session.submit(ids.cast, pa.large_string())
        partition = session.submit(shuffle.without_edges, self.size, len(ids))
        every = DistributedIds(session, [*known.pieces, piece], [*known.lengths, len(ids)])
        return replace(self, ids=every, partitions=[*self.partitions, partition])


def ingest(
    session: Session, inputs: Inputs, seeds: pa.Array | None, journal: Journal
) -> tuple[Relation, list[Reading]]:
    submit, split = session.submit, session.split

    # Cut the shards into spans, and plan the work.
    plan = plan_shards(inputs, seeds, journal)
    paths = [*map(_absolute, plan.parts.paths)]
    shards = dict(zip(paths, session.compute(partial(shuffle.cut_shard, plan), paths), strict=True))
    spans = [span for path in paths for span in shards[path].spans]
    if not spans:
        raise plan.parts.no_rows()
    lines = sum(span.lines for span in spans)
    count = FEWEST_PARTITIONS * max(1, math.ceil(lines / MOST_LINES / FEWEST_PARTITIONS))
    journal.progress(0.1)

    # Parse the spans, and number the ids within each partition.
    seen, parsed = [], []
    for batch in _batches(spans, min(MOST_LINES, lines // FEWEST_PARTITIONS)):
        stamps = {span.path: shards[span.path].stamp for span in batch}
        *own, edges = split(submit(partial(shuffle.parse, plan, batch, stamps, count)), count + 1)
        seen.append(own)
        parsed.append(edges)
    numbers = [
        split(submit(shuffle.number, *own, near=n), len(parsed) + 1)
        for n, own in enumerate(zip(*seen, strict=True))
    ]
    del seen, own  # The workers may now drop the ids as soon as they are numbered.
    warnings, directions, rows = zip(*session.compute(lambda own: own[1:], parsed), strict=True)
    # A thousand shards may share one fault. The first stands for all.
    for notice in {n.code: n for own in warnings[::-1] for n in own[::-1]}.values():
        journal.add(notice)
    if set(directions) == {None}:
        raise plan.parts.no_rows()
    pieces = [own.pop() for own in numbers]
    lengths = session.compute(len, pieces)
    check_size(sum(lengths))
    ids = DistributedIds(session, [*compress(pieces, lengths)], [*filter(None, lengths)])
    journal.progress(0.6)

    # Send each edge to its partitions, and build their matrices.
    bounds = [0, *accumulate(lengths)]
    directed = not inputs.undirected and any(directions)
    route = partial(shuffle.route, bounds[:-1], inputs.reverse, directed)
    routed = [split(submit(route, *own), count) for own in zip(parsed, *numbers, strict=True)]
    partitions = [
        submit(
            partial(shuffle.merge, range(start, stop), len(ids), inputs.duplicates),
            *(own[n] for own in routed),
            near=n,
        )
        for n, (start, stop) in enumerate(pairwise(bounds))
        if stop > start
    ]
    del parsed, numbers, routed, edges
    with reported_under(inputs.main):
        entries, fits, counts = zip(*session.compute(shuffle.describe, partitions), strict=True)

    # Each row of an undirected graph went both ways, and was counted twice.
    cleaned = {why: sum(own[why] for own in counts) // (1 if directed else 2) for why in counts[0]}
    graph = PartitionedGraph(
        ids, partitions, sum(entries), all(fits), directed=directed, cleaned=cleaned
    )
    rows_by_path = sum(rows, Counter[str]())
    return graph, [
        replace(shards[path].reading, path=given, rows=rows_by_path[path])
        for given, path in zip(plan.parts.paths, paths, strict=True)
    ]


def _absolute(path: str) -> str:
    """A worker has a working folder of its own, so it needs absolute paths."""
    return str(Path(path).absolute())


def _batches(spans: list[Span], lines: int) -> list[list[Span]]:
    """The work of each parsing task: about this many lines, of one shard or of several."""
    batches: list[list[Span]] = []
    filled = lines + 1
    for span in spans:
        if filled > lines:
            batches.append([])
            filled = 0
        batch, filled = batches[-1], filled + span.lines
        if batch and batch[-1].path == span.path:
            batch[-1] = replace(batch[-1], stop=span.stop)
        else:
            batch.append(span)
    return batches
