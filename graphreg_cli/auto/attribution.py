"""What each column and word adds to some nodes' logits, beside those of an average row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.field import LINEAR, linear_slopes
from graphreg_cli.auto.channels.trees import TREES, feature_effects
from graphreg_cli.auto.learning import sparse_scores
from graphreg_cli.auto.prepared import Statistics
from graphreg_cli.auto.slopes import slopes, slopes_of
from graphreg_cli.auto.views import (
    ALPHA,
    Centring,
    View,
    around,
    centring,
    features,
    own,
    rows_of_nodes,
    smoothed,
    table_of,
)  # fmt: skip
from graphreg_cli.data.attributes import Column
from graphreg_cli.data.target import Target
from graphreg_cli.encoding.table import Encoded
from graphreg_cli.encoding.words import Words
from graphreg_cli.fitting.fit import ColumnPart, Effects
from graphreg_cli.runtime.arrays import Floats, Ints, ratio
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.threads import in_parallel, row_ranges

ROWS_AT_ONCE = 2048


@dataclass
class Attribution:
    """For some rows of a table. -1 stands for a node that has no row."""

    average: BlendAverage
    statistics: Statistics
    target: Target
    table: Encoded
    rows: Ints
    signs: Floats
    _linear: list[tuple[Floats, Floats]] = field(default_factory=list)
    """Pairs whose product is a slope for each row and each sparse feature."""

    def slopes(self, view: View, x: Floats) -> Floats:
        """Through all the channels of one view, whose features are `x`."""
        total, target, sparse = np.zeros_like(x), self.target, self.table.sparse[self.rows]
        signs, pieces = self.signs.astype(x.dtype), [*row_ranges(len(x), ROWS_AT_ONCE)]
        for name in (channel.name for channel in self.average.channels if channel.view is view):
            if not (fitted := self.statistics[name]):
                continue
            regressor = fitted.regressor
            found = np.vstack(in_parallel(partial(slopes, regressor, x, signs), pieces))
            # The target may squash strong evidence, and then every part shrinks alike.
            start = regressor(np.zeros_like(x[:1])).astype(float)
            lead = row_sums(found * x) + row_sums(sparse_scores(regressor, sparse) * signs)
            end = start + signs * ratio(lead, row_sums(signs**2))
            before, after = (
                target.standardised(target.contrasts(y), fitted.scale) for y in (start, end)
            )
            gain = ratio(np.abs(row_sums((after - before) * signs)), np.abs(lead))
            total += (gain := (self.average.weight(name) * gain).astype(x.dtype)) * found
            if (coefficients := getattr(regressor, "sparse", None)) is not None:
                self._linear.append((gain * signs, coefficients))
        return total

    def own_parts(self, centre: Centring, x: Floats, slopes: Floats) -> Iterator[ColumnPart]:
        """A component's slope is passed back to the features that it is made of."""
        table, count, has_row = self.table, centre.dense, (self.rows >= 0)[:, None]
        lengths = np.linalg.norm(table.components[self.rows] - centre.mean[count:], axis=1)
        through = slopes[:, count:] * ratio(centre.components.length, lengths).astype("f")[:, None]
        reduced = table.encoder.unreduced
        of_dense, of_sparse = np.split(centre.components.directions, [count - reduced])
        dense = slopes[:, :count] * x[:, :count]
        dense[:, reduced:] += through @ of_dense.T * x[:, reduced:count]
        sparse = csr_array(table.sparse[self.rows] * has_row)
        left, right = map(np.hstack, zip((through, of_sparse), *self._linear, strict=True))
        for row, (start, stop) in enumerate(pairwise(sparse.indptr.tolist()) if sparse.nnz else ()):
            sparse.data[start:stop] *= right[sparse.indices[start:stop]] @ left[row]
        # The components are measured from their mean, which a row's features make up for by size.
        squares = table.sparse[self.rows].power(2)
        mean = centre.components.mean + centre.mean[count:]
        sparse -= squares * (has_row * ratio(through @ mean, squares.sum(axis=1))[:, None])
        yield from self.dense_parts(dense * has_row, x, False)
        for span, terms in zip(table.encoder.spans, table.terms, strict=True):
            if span.start >= count and span.stop > span.start:
                leads = by_term = sparse[:, span.start - count : span.stop - count]
                if isinstance(terms, Words):
                    by_term, terms = terms.shared_out(self.rows, leads), terms.names
                column = table.columns[span.column]
                yield ColumnPart(column, False, leads.sum(axis=1), terms or (), by_term)

    def dense_parts(self, leads: Floats, x: Floats, of_neighbours: bool) -> Iterator[ColumnPart]:
        """A category is the node's own, or the one that counts most of those common around it."""
        spans = (s for s in self.table.encoder.spans if s.start < s.stop <= leads.shape[1])
        for at, group in groupby(spans, attrgetter("column")):
            own_spans = [*group]
            first, within = own_spans[0], slice(own_spans[0].start, own_spans[-1].stop)
            total, by_term = leads[:, within].sum(axis=1), None
            if names := getattr(first.encoder, "names", ()):
                counted = np.where(x[:, within] > 0, leads[:, within] * total[:, None], -np.inf)
                cells = total * (x[:, within].max(axis=1) > 0), counted.argmax(axis=1)
                by_term = csr_array((*cells, np.arange(len(x) + 1)), (len(x), len(names)))
            yield ColumnPart(self.table.columns[at], of_neighbours, total, names, by_term)


def effects_of_rows(
    average: BlendAverage, statistics: Statistics, target: Target, table: Encoded,
    centre: Centring, x: Floats, rows: Ints, signs: Floats,
) -> Effects:  # fmt: skip
    """For rows that are in no graph. `x` has the features of all the table's rows."""
    attribution, x = Attribution(average, statistics, target, table, rows, signs), x[rows]
    return Effects([*attribution.own_parts(centre, x, attribution.slopes(own, x))])


def effects_in_graph(
    average: BlendAverage, seeded: SeededGraph, nodes: Ints, signs: Floats
) -> Effects:
    graph, table, centre = seeded.graph, table_of(seeded.graph), centring(seeded.graph, own)
    rows, count = rows_of_nodes(graph)[nodes], table.encoder.unreduced
    attribution = Attribution(average, seeded.statistics, seeded.target, table, rows, signs)
    x = graph.backend.gather(features(graph, own), nodes)
    own_slopes = attribution.slopes(own, x)
    by_seeds: Floats | float = 0.0
    shared = np.r_[:count, centre.dense : x.shape[1]]  # the features that every view has
    others, usual = np.zeros_like(x), x[:, :count]
    # A table's neighbours follow from a row's own cells, so those get the credit.
    alone = (graph.total_links[nodes, None] == 0) | (is_table := not graph.dataset.has_edges)
    # This much of each view is the node's own row.
    kept: dict[View, Any] = {smoothed: np.where(alone, 1, 1 - ALPHA), around: np.array(is_table)}
    used_views = {channel.view for channel in average.channels}
    for view in (view for view in kept if view in used_views):
        z = graph.backend.gather(features(graph, view), nodes)
        found, usual = attribution.slopes(view, z), z[:, :count]
        of_own = found * kept[view] * centring(graph, view).scale * (rows >= 0)[:, None]
        own_slopes[:, shared] += of_own
        others[:, shared] += found * z - of_own * x[:, shared]
    for view, slope in linear_slopes(seeded) if (weight := average.weight(LINEAR.name)) else ():
        if view is own:
            own_slopes += weight * signs * slope
        else:
            others[:, shared] += (
                weight * signs * slope * graph.backend.gather(features(graph, view), nodes)
            )
    if (weight := average.weight(TREES.name)) and seeded.statistics["guesser"]:
        used, of_own, of_means, by_seeds = feature_effects(seeded, nodes, weight * signs)
        own_slopes[:, used] += slopes_of(of_own, x[:, used])
        others[:, used] += of_means
    parts = [*attribution.own_parts(centre, x, own_slopes)]
    if (others := others * ~alone).any():
        parts += attribution.dense_parts(others[:, :count], usual, True)
        # A component may mix several columns, and these are not told apart among the neighbours.
        spans = (span for span in table.encoder.spans if span.stop > max(count, span.start))
        if names := [*dict.fromkeys(table.columns[span.column].name for span in spans)]:
            mixed = Column(" and ".join(names) if len(names) < 4 else "the table", "vector", None)
            parts.append(ColumnPart(mixed, True, others[:, count:].sum(axis=1)))
    return Effects(parts, by_seeds)
