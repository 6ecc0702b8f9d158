"""From shards to a graph whose edges stay on the workers. `shuffle` has the tasks."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, compress, pairwise
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
from distributed import Future

from graphreg_cli.data.build import check_size
from graphreg_cli.data.graph import Relation
from graphreg_cli.distributed import shuffle
from graphreg_cli.distributed.rows import FarIds
from graphreg_cli.distributed.session import Session
from graphreg_cli.distributed.stripes import Facts, describe, without_edges
from graphreg_cli.io.readers.spans import FirstShard, first_shard, no_edges, warn_once
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import reported_under
from graphreg_cli.io.tables.parts import Span
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

FEWEST_STRIPES = 12
"""Two, three, four or six workers share these evenly. Their number depends on the input alone,
and so then do the order of the nodes and the rounding of every sum."""
ROWS_PER_STRIPE = 1 << 24
ROWS_PER_TASK = 1 << 24


@dataclass(frozen=True)
class StripedGraph(Relation):
    """Its ids are on the workers too, with a piece for each stripe."""

    ids: FarIds
    stripes: list[Future]
    stripe_entries: list[int]
    extremes: tuple[float, float]

    @property
    def entries(self) -> int:
        return sum(self.stripe_entries)

    def with_isolated(self, ids: pa.Array) -> Self:
        """They form a stripe of their own."""
        if not len(ids):
            return self
        session, known = self.ids.session, self.ids
        piece = session.submit(partial(pc.cast, ids, pa.large_string()))
        stripe = session.submit(partial(without_edges, self.size, len(ids)))
        every = FarIds(session, [*known.pieces, piece], [*known.lengths, len(ids)])
        return replace(self, ids=every, stripes=[*self.stripes, stripe])


def ingest(session: Session, inputs: Inputs, journal: Journal) -> tuple[Relation, list[Reading]]:
    pattern = first_shard(inputs, journal)
    pattern = replace(pattern, model=replace(pattern.model, path=_absolute(pattern.model.path)))
    paths = [*map(_absolute, inputs.edge_files)]
    shards = session.gather([session.submit(partial(shuffle.cut_shard, pattern, p)) for p in paths])
    stamps = {path: shard.stamp for path, shard in zip(paths, shards, strict=True)}
    spans = [span for shard in shards for span in shard.spans]
    if not spans:
        raise no_edges(inputs)
    lines = sum(span.lines for span in spans)
    batches = _batches(spans, min(ROWS_PER_TASK, lines // FEWEST_STRIPES))
    count = FEWEST_STRIPES * max(1, math.ceil(lines / ROWS_PER_STRIPE / FEWEST_STRIPES))
    journal.progress(0.1)

    parsed = [_parse(session, pattern, batch, stamps, count) for batch in batches]
    tables = [
        session.split(
            session.submit(shuffle.number, *(items[n] for items in parsed), on=_home(session, n)),
            len(batches) + 1,
        )
        for n in range(count)
    ]
    parsed = [items[count:] for items in parsed]  # lets the workers drop the ids once numbered
    reports = session.gather([report for _, report in parsed])
    warn_once([notice for report in reports for notice in report.warnings], journal)
    if all(report.directed is None for report in reports):
        raise no_edges(inputs)
    pieces = [table.pop() for table in tables]
    lengths = session.gather([session.submit(len, piece) for piece in pieces])
    check_size(sum(lengths))
    ids = FarIds(session, [*compress(pieces, lengths)], [*filter(None, lengths)])
    journal.progress(0.6)

    bounds = [0, *accumulate(lengths)]
    directed = not inputs.undirected and any(report.directed for report in reports)
    routed = []
    for n, ((edges, _), report) in enumerate(zip(parsed, reports, strict=True)):
        both_ways = not (directed and report.directed)
        task = partial(shuffle.route, bounds[:-1], inputs.reverse, both_ways, directed)
        routed.append(session.split(session.submit(task, edges, *(t[n] for t in tables)), count))
    stripes = [
        session.submit(
            partial(shuffle.merge, range(first, last), bounds[-1], inputs.duplicates),
            *(items[n] for items in routed),
            on=_home(session, n),
        )
        for n, (first, last) in enumerate(pairwise(bounds))
        if last > first
    ]
    del parsed, tables, routed, edges
    with reported_under(inputs.main):
        facts = session.gather([session.submit(describe, stripe) for stripe in stripes])

    rows: Counter[str] = Counter()
    for batch, report in zip(batches, reports, strict=True):
        for span, found in zip(batch, report.rows, strict=True):
            rows[span.path] += found
    readings = [
        replace(shard.reading, path=given, rows=rows[path])
        for shard, given, path in zip(shards, inputs.edge_files, paths, strict=True)
    ]
    return _graph(ids, directed, stripes, facts), readings


def _absolute(path: str) -> str:
    """A worker has a working folder of its own."""
    return str(Path(path).absolute())


def _batches(spans: list[Span], lines: int) -> list[list[Span]]:
    """The work of one task each: about so many lines, of one shard or of several."""
    batches: list[list[Span]] = []
    held = lines + 1
    for span in spans:
        if held > lines:
            batches.append([])
            held = 0
        batch, held = batches[-1], held + span.lines
        if batch and batch[-1].path == span.path:
            batch[-1] = replace(batch[-1], stop=span.stop)
        else:
            batch.append(span)
    return batches


def _parse(
    session: Session, pattern: FirstShard, batch: list[Span], stamps: dict[str, Any], stripes: int
) -> list[Future]:
    own = {span.path: stamps[span.path] for span in batch}
    task = partial(shuffle.parse, pattern, batch, own, stripes)
    return session.split(session.submit(task), stripes + 2)


def _home(session: Session, stripe: int) -> str:
    return session.workers[stripe % len(session.workers)]


def _graph(ids: FarIds, directed: bool, stripes: list[Future], facts: list[Facts]) -> StripedGraph:
    # Each row of an undirected graph went both ways, and was counted twice.
    cleaned = {
        reason: sum(fact.cleaned[reason] for fact in facts) // (1 if directed else 2)
        for reason in facts[0].cleaned
    }
    lows, highs = zip(*(fact.extremes for fact in facts), strict=True)
    entries, extremes = [fact.entries for fact in facts], (min(lows), max(highs))
    return StripedGraph(ids, stripes, entries, extremes, directed=directed, cleaned=cleaned)
