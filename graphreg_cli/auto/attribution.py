"""Which columns and words counted for a node: what each channel loses when one is taken away.

A number or a category is replaced by the table's mean, and a word is left out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from graphreg_cli.auto.channel import Channel, Model, SeededGraph
from graphreg_cli.auto.evidence import Evidence
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.rowwise import NOISE, centred
from graphreg_cli.auto.views import View, features, rows_of_nodes, table_of
from graphreg_cli.encoding.table import Encoded
from graphreg_cli.encoding.words import Words
from graphreg_cli.runtime.arrays import Floats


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
    def effects(node: int) -> Iterator[tuple[str, tuple[list[Source], Floats]]]:
        for channel in channels:
            if channel.view and (model := channel.model(seeded)):
                scores = seeded.backend.gather(evidence[channel.name], np.array([node]))[0]
                yield channel.name, _losses(seeded.graph, channel.view, model, node, scores)

    return [dict(effects(node)) for node in nodes]


def _losses(
    graph: PreparedGraph, view: View, model: Model, node: int, scores: Floats
) -> tuple[list[Source], Floats]:
    table, seen = table_of(graph), features(graph, view)
    others = _shares_of_rows(graph, view, node)
    own = others * (np.arange(len(others)) == rows_of_nodes(graph)[node])
    found = [*_terms(table, own, False), *_terms(table, others - own, True)]
    # The first row takes nothing away.
    width = len(table.groups) + table.sparse.shape[1]
    taken = vstack([csr_array((1, width)), *(amounts for _, amounts in found)], "csr")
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
    return [source for sources, _ in found for source in sources], scale * (raw[0] - raw[1:])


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
) -> Iterator[tuple[list[Source], csr_array]]:
    """Splits a weighted sum of the table's rows into a row of features for each source."""
    if not shares.any():
        return
    row = np.r_[shares @ table.plain, shares @ table.sparse]
    for span in table.spans:
        amounts, terms = row[span.features], span.terms
        names: Sequence[str | None] = [None]
        split = csr_array(amounts[None])
        if isinstance(terms, Words):
            names, split = terms.names, csr_array(terms.shares(shares) * amounts)
        elif terms and amounts.max() > 0:  # a category: the node's, or one common around it
            names = [terms[int(amounts.argmax())]]
        split.eliminate_zeros()
        present = np.flatnonzero(np.diff(split.indptr))
        split = split[present]
        placed = split.data, split.indices + span.features.start, split.indptr
        sources = [Source(span.column, names[at], of_neighbours) for at in present.tolist()]
        yield sources, csr_array(placed, (len(present), len(row)))
