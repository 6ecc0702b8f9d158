"""Which columns and words counted for a node: what each channel loses when one is taken away.

A number or a category is replaced by the table's mean, and a word is left out.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.channel import Channel, Model, SeededGraph
from graphreg_cli.auto.evidence import Evidence
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.rowwise import NOISE, centred
from graphreg_cli.auto.views import View, features, rows_of_nodes, table_of
from graphreg_cli.encoding.table import Encoded
from graphreg_cli.encoding.words import Words
from graphreg_cli.runtime.arrays import Floats, Ints


class Source(NamedTuple):
    column: str
    term: str | None
    """A word or a category."""
    of_neighbours: bool


Effects = list[dict[str, tuple[list[Source], Floats]]]
"""For each explained node and by channel: some sources, and a row of scores for each."""


def column_effects(
    seeded: SeededGraph, channels: Sequence[Channel], evidence: Evidence, nodes: Sequence[int]
) -> Effects:
    def effects(at: int, node: int) -> Iterator[tuple[str, tuple[list[Source], Floats]]]:
        taken = cache(partial(_taken, seeded.graph, node))  # several channels share a view
        for channel in channels:
            if channel.view and (model := channel.model(seeded)):
                scores = evidence[channel.name][at]
                sources, others, rows = taken(channel.view)
                losses = _losses(seeded.graph, channel.view, model, scores, others, rows)
                yield channel.name, (sources, losses)

    return [dict(effects(*numbered)) for numbered in enumerate(nodes)]


def _taken(graph: PreparedGraph, node: int, view: View) -> tuple[list[Source], Floats, csr_array]:
    """The sources in a node's view; each row's share of it; and each source's features."""
    table, others = table_of(graph), _shares_of_rows(graph, view, node)
    own = others * (np.arange(len(others)) == rows_of_nodes(graph)[node])
    found = [*_terms(table, own, False), *_terms(table, others - own, True)]
    # The first row takes nothing away.
    sources, places, amounts = zip((None, np.zeros(0, int), np.zeros(0)), *found, strict=True)
    cells = np.concatenate(amounts), np.concatenate(places), np.cumsum([0, *map(len, places)])
    shape = len(places), len(table.groups) + table.sparse.shape[1]
    return [*sources[1:]], others, csr_array(cells, shape, np.float32)


def _losses(
    graph: PreparedGraph, view: View, model: Model, scores: Floats, others: Floats, taken: csr_array
) -> Floats:
    table, seen = table_of(graph), features(graph, view)
    whole = np.r_[others @ table.plain[:, : seen.plain], others @ table.components.scores]
    reduced = taken[:, table.reduced_from :] @ table.components.directions
    rows = whole - np.hstack([taken[:, : seen.plain].toarray(), reduced])
    raw = model.predict(seen.finish(rows.astype(np.float32)))
    if model.sparse is not None:
        raw = (
            raw
            + others @ table.sparse @ model.sparse
            - taken[:, len(table.groups) :] @ model.sparse
        )
    raw = centred(raw)
    scale = np.linalg.norm(scores) / max(float(np.linalg.norm(raw[0])), NOISE**2)
    return np.asarray(scale * (raw[0] - raw[1:]))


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
    row = np.r_[shares @ table.plain, shares @ table.sparse]
    for span in table.spans:
        amounts, terms, start = row[span.features], span.terms, span.features.start
        if isinstance(terms, Words):
            split = csr_array(terms.shares(shares) * amounts)
            split.eliminate_zeros()
            for word in np.flatnonzero(np.diff(split.indptr)).tolist():
                own = slice(*split.indptr[word : word + 2])
                source = Source(span.column, terms.names[word], of_neighbours)
                yield source, start + split.indices[own], split.data[own]
        elif len(present := np.flatnonzero(amounts)):
            # A category is the node's, or one common around it.
            term = terms[int(amounts.argmax())] if terms and amounts.max() > 0 else None
            yield Source(span.column, term, of_neighbours), start + present, amounts[present]
