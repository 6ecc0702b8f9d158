"""From shards to graphs whose edges stay on the workers. `shuffle` has the tasks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, compress, pairwise
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.ids import check_size
from graphreg_cli.data.relations import OWN
from graphreg_cli.data.spelling import doubt_case, doubt_twin_names
from graphreg_cli.distributed import shuffle
from graphreg_cli.distributed.files import errors_as_given, for_workers, pass_on
from graphreg_cli.distributed.rows import TaskRows
from graphreg_cli.distributed.session import Session
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.slips import check_count, check_signed
from graphreg_cli.io.readers.spans import Plan, plan_shards
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import reported_under
from graphreg_cli.io.tables.parts import Span, as_one
from graphreg_cli.runtime.arrays import positions
from graphreg_cli.runtime.journal import Journal, Notice

FEWEST_PARTITIONS = 12
"""Two, three, four or six workers share these evenly. The number of partitions depends on the input
alone, and therefore so do the order of the nodes and the rounding of every sum."""
MOST_LINES = 1 << 24
"""About this many lines of input at most go into one partition, or one task."""
LINES_COMPARED = 100_000
"""The ids of about this many lines show whether a column is in another letter case."""


@dataclass(frozen=True)
class PartitionedGraph(Graph):
    """Its ids and weights are `TaskRows`, until an attempt at a job hands them to the stores."""

    def with_isolated(self, ids: pa.Array | TaskRows) -> Self:
        """The new nodes form partitions of their own: one for each of their pieces."""
        if not len(ids):
            return self
        size, session = self.size + len(ids), self.ids.session
        if not isinstance(ids, TaskRows):
            ids = TaskRows(session, [session.submit(pc.cast, ids, pa.large_string())], [len(ids)])
        wider = self.weights.by_rows(
            lambda w: csr_array((w.data, w.indices, w.indptr), (w.shape[0], size))
        )
        empty = ids.by_rows(lambda own: csr_array((len(own), size)))
        return replace(self, ids=self.ids.followed_by(ids), weights=wider.followed_by(empty))


@errors_as_given()
def ingest(
    session: Session, readers: list[EdgeTable], clues: Clues, journal: Journal
) -> tuple[list[tuple[str, Graph]], list[Reading]]:
    submit, split = session.submit, session.split
    inputs, options = readers[0].inputs, readers[0].options

    # Cut the shards into spans, and plan the work.
    plans = [plan_shards(reader, clues, journal) for reader in readers]
    if inputs.related:
        options.check()
    files = [_cut(session, plan) for plan in plans]
    spans = [[span for shard in shards.values() for span in shard.spans] for shards in files]
    lines = sum(span.lines for span in chain(*spans))
    count = FEWEST_PARTITIONS * max(1, math.ceil(lines / MOST_LINES / FEWEST_PARTITIONS))
    journal.progress(0.1)

    # Parse the spans, and number the ids within each partition.
    seen, parsed, kinds = [], [], [*options.kinds.values(), OWN]
    thinning = min(1 + lines // LINES_COMPARED, 1 << 15)
    for plan, shards, own_spans in zip(plans, files, spans, strict=True):
        for batch in _batches(own_spans, min(MOST_LINES, lines // FEWEST_PARTITIONS)):
            stamps = {span.path: shards[span.path].stamp for span in batch}
            task = submit(partial(shuffle.parse, plan, batch, stamps, kinds, count, thinning))
            *own, edges = split(task, count * len(kinds) + 1)
            seen.append(own)
            parsed.append(edges)
    numbers = [
        split(submit(shuffle.number, *own, near=n), len(parsed) + 1)
        for n, own in enumerate(zip(*seen, strict=True))
    ]
    del seen, own, task  # The workers may now drop the ids as soon as they are numbered.
    findings = session.compute(itemgetter(1), parsed)
    pass_on(_notices(findings), journal)
    # A relation is directed if any of its edges is.
    directed = dict(sorted(pair for own in findings for pair in own.directed))
    for number, plan in enumerate(plans):
        if not (names := [key.name for key in directed if key.place[0] == number]):
            raise plan.parts.no_rows()
        doubt_twin_names(names, "relations", journal)
    check_count(len(directed))
    check_signed(inputs, any(plan.pairs[0].weight is not None for plan in plans))
    _doubt_case((end for own in findings for end in own.ends), thinning, journal)
    pieces = [own.pop() for own in numbers]
    lengths = session.compute(len, pieces)
    check_size(sum(lengths))
    ids = TaskRows(session, [*compress(pieces, lengths)], [*filter(None, lengths)])
    counts = dict(zip(kinds[:-1], np.reshape(lengths, (-1, count)).sum(1).tolist(), strict=False))
    journal.progress(0.6)

    # Send each edge to its partition, and build the matrices.
    bounds = [0, *accumulate(lengths)]
    route = partial(shuffle.route, bounds[:-1], inputs.reverse, directed)
    routed = [
        split(submit(route, *own), len(lengths)) for own in zip(parsed, *numbers, strict=True)
    ]
    merged = {
        key: [
            submit(
                partial(shuffle.merge, key, range(start, stop), len(ids), inputs.duplicates),
                *(own[n] for own in routed),
                near=n,
            )
            for n, (start, stop) in enumerate(pairwise(bounds))
            if stop > start
        ]
        for key in directed
    }
    del parsed, numbers, routed, edges

    def graph(key: shuffle.Key) -> Graph:
        with reported_under(plans[key.place[0]].parts.title):
            each = session.compute(itemgetter(1), merged[key])
        # Each row of an undirected graph went both ways, and was counted twice.
        cleaned = {why: sum(own[why] for own in each) // (2 - directed[key]) for why in each[0]}
        if empty := [own.empty_via[key] for own in findings if key in own.empty_via]:
            cleaned["empty_via"] = sum(empty)
        weights = TaskRows(session, merged[key], ids.lengths).by_rows(itemgetter(0))
        return PartitionedGraph(
            ids, weights, directed=directed[key], cleaned=cleaned, kinds=counts, opposed=key.opposed
        )

    readings = [_readings(*pair, findings) for pair in zip(plans, files, strict=True)]
    return [(key.name, graph(key)) for key in directed], [*chain(*readings)]


def _cut(session: Session, plan: Plan) -> dict[str, shuffle.CutShard]:
    paths = [*map(for_workers, plan.parts.paths)]
    return dict(zip(paths, session.compute(partial(shuffle.cut_shard, plan), paths), strict=True))


def _notices(findings: list[shuffle.Findings]) -> Iterator[Notice]:
    """A thousand shards may share one fault. The first stands for all, and counts their rows."""
    every = [notice for own in findings for notice in own.notices]
    skipped = f"({sum(own.skipped.total() for own in findings):,} of them)"
    for notice in {notice.code: notice for notice in every[::-1]}.values():
        yield replace(notice, message=re.sub(r"\([\d,]+ of them\)", skipped, notice.message))


def _doubt_case(ends: Iterable[tuple[Any, pa.Array]], thinning: int, journal: Journal) -> None:
    chunks = defaultdict(list)
    for column, ids in ends:
        chunks[column].append(ids)
    columns = [*map(pa.concat_arrays, chunks.values())]
    ids = pc.unique(pa.chunked_array(columns))
    doubt_case(ids, [positions(column, among=ids) for column in columns], journal, thinning)


def _readings(
    plan: Plan, shards: dict[str, shuffle.CutShard], findings: list[shuffle.Findings]
) -> list[Reading]:
    """As on one machine, the shards are listed apart only if the edges are one relation."""
    rows, skipped = Counter[str](), Counter[str]()
    for own in findings:
        rows.update(own.rows)
        skipped.update(own.skipped)
    each = [
        replace(shard.reading, path=given, rows=rows[path], skipped_rows=skipped[path] or None)
        for given, (path, shard) in zip(plan.parts.paths, shards.items(), strict=True)
    ]
    if plan.reader.inputs.related and (title := plan.parts.title) in plan.reader.inputs.parts:
        total, lost = (sum(counts[path] for path in shards) for counts in (rows, skipped))
        return [replace(as_one(title, each[-1], each), rows=total, skipped_rows=lost or None)]
    return each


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
