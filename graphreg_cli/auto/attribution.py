"""Which columns and words counted for a node: what each channel loses when one is taken away.

A number or a category is replaced by the table's mean, and a word is left out. Boosted trees
give their Shapley values instead.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.trees import TREES, feature_effects
from graphreg_cli.auto.learning import sparse_scores
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.views import View, centring, rows_of_nodes, table_of
from graphreg_cli.encoding.table import Encoded
from graphreg_cli.encoding.words import Words
from graphreg_cli.fitting.fit import ColumnPart
from graphreg_cli.runtime.arrays import Floats, Ints

MOST_SOURCES = 200


class Source(NamedTuple):
    column: str
    term: str | None
    """A word or a category."""
    of_neighbours: bool


def column_parts(average: BlendAverage, seeded: SeededGraph, nodes: Ints) -> Iterator[ColumnPart]:
    """The columns and words that count most for each of these nodes, over all channels."""
    parts = defaultdict[Source, Floats](lambda: np.zeros((len(nodes), seeded.y.shape[1])))
    in_trees = [*_tree_effects(seeded, nodes)] if len(nodes) and average.weight(TREES.name) else []
    for at, node in enumerate(nodes.tolist()):
        totals = _effects(average, seeded, node)
        for source, effects in in_trees:
            totals[source] = totals.get(source, 0) + average.weight(TREES.name) * effects[at]
        for source in sorted(totals, key=lambda s: -np.abs(totals[s]).max())[:MOST_SOURCES]:
            parts[source][at] = totals[source]
    return (ColumnPart(*source, logits) for source, logits in parts.items() if logits.any())


def _tree_effects(seeded: SeededGraph, nodes: Ints) -> Iterator[tuple[Source, Floats]]:
    """A component may mix several columns, so only dense features are traced back."""
    table = table_of(seeded.graph)
    for feature, of_neighbours, effects in feature_effects(seeded, nodes):
        if feature < table.dense.shape[1]:
            span = next(span for span in table.encoder.spans if feature < span.stop)
            yield Source(table.columns[span.column].name, None, of_neighbours), effects


def _effects(average: BlendAverage, seeded: SeededGraph, node: int) -> dict[Source, Floats]:
    graph, totals = seeded.graph, dict[Source, Floats]()
    for view in filter(None, dict.fromkeys(channel.view for channel in average.channels)):
        table, centre = table_of(graph), centring(graph, view)
        shares = _shares_of_rows(graph, view, node)
        sources, removed = _sources(table, shares, rows_of_nodes(graph)[node])
        whole = np.r_[shares @ table.dense[:, : centre.dense], shares @ table.components]
        reduced = removed[:, table.encoder.unreduced :] @ table.encoder.components.directions
        rows = centre(
            (whole - np.hstack([removed[:, : centre.dense].toarray(), reduced])).astype("f")
        )
        for name in (channel.name for channel in average.channels if channel.view is view):
            if fitted := seeded.statistics[name]:
                sparse = sparse_scores(fitted.regressor, shares @ table.sparse)
                sparse = sparse - sparse_scores(
                    fitted.regressor, removed[:, table.dense.shape[1] :]
                )
                scores = average.weight(name) * fitted.scores(type(seeded.target), rows, sparse)
                for source, without in zip(sources, scores[1:], strict=True):
                    totals[source] = totals.get(source, 0) + scores[0] - without
    return totals


def _sources(table: Encoded, shares: Floats, row: int) -> tuple[list[Source], csr_array]:
    """The sources in a weighted sum of rows, and each one's features after a row of zeros."""
    own = shares * (np.arange(len(shares)) == row)
    found = [*_terms(table, own, False), *_terms(table, shares - own, True)]
    sources, places, amounts = zip((None, np.zeros(0, int), np.zeros(0)), *found, strict=True)
    cells = np.concatenate(amounts), np.concatenate(places), np.cumsum([0, *map(len, places)])
    shape = len(places), table.dense.shape[1] + table.sparse.shape[1]
    return [*sources[1:]], csr_array(cells, shape, np.float32)


def _shares_of_rows(graph: PreparedGraph, view: View, node: int) -> Floats:
    """How much each of the table's rows has in the node's view.

    A random walk is reversible, so the view of the node's own indicator gives them all at once.
    """
    backend, degrees = graph.backend, graph.degrees("both")
    mark = backend.scatter(np.array([node]), np.ones((1, 1), np.float32))
    shares = backend.get(view(graph, mark))[:, 0]
    assert graph.dataset.attributes
    shares = shares * degrees / degrees[node] if degrees[node] else shares
    return np.asarray(shares[graph.dataset.attributes.nodes], np.float32)


def _terms(
    table: Encoded, shares: Floats, of_neighbours: bool
) -> Iterator[tuple[Source, Ints, Floats]]:
    """Splits a weighted sum of the table's rows into each source's features and their amounts."""
    if not shares.any():
        return
    row = np.r_[shares @ table.dense, shares @ table.sparse]
    for span, terms in zip(table.encoder.spans, table.terms, strict=True):
        amounts, start = row[span.start : span.stop], span.start
        column = table.columns[span.column].name
        if isinstance(terms, Words):
            split = csr_array(terms.shares(shares) * amounts)
            split.eliminate_zeros()
            for word in np.flatnonzero(np.diff(split.indptr)).tolist():
                own = slice(*split.indptr[word : word + 2])
                source = Source(column, terms.names[word], of_neighbours)
                yield source, start + split.indices[own], split.data[own]
        elif len(present := np.flatnonzero(amounts)):
            # A category is the node's, or one common around it.
            term = terms[int(amounts.argmax())] if terms and amounts.max() > 0 else None
            yield Source(column, term, of_neighbours), start + present, amounts[present]
