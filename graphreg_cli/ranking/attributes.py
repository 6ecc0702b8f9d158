"""The channels that judge a node by its row in the table."""

import numpy as np

from graphreg_cli.auto.channel import has_real_edges
from graphreg_cli.auto.rowwise import NOISE, row_sums
from graphreg_cli.auto.views import by_node, features, own, rows_of_nodes, smoothed, table_of
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.encoding.table import encoded
from graphreg_cli.ranking.discriminant import discriminant
from graphreg_cli.ranking.trials import Channel, Trials
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.folds import lots

MOST_LANDMARKS = 400
"""Rows are compared with only so many seeds, so that cost is linear in the seeds."""
SHARPNESS = 8.0
"""Likeness falls by e to this power over the usual distance between two rows."""


def _alike(trials: Trials) -> Block:
    """How densely seeds lie around a row, which need not rise or fall with any one column."""
    graph, backend = trials.graph, trials.backend
    x = features(graph, own).block
    chosen = np.argsort(lots(graph.dataset.graph, trials.nodes, 0))[:MOST_LANDMARKS]
    landmarks, shares = backend.gather(x, trials.nodes[chosen]).astype(float), trials.shares[chosen]
    rate = SHARPNESS / (2 * backend.dots(x, x).sum() / backend.size + NOISE)

    def density(rows: Floats) -> Floats:
        squared = row_sums(rows * rows) - 2 * rows @ landmarks.T + row_sums(landmarks**2).T
        likeness = (1 + rate * np.maximum(squared, 0) / 4) ** -4
        return np.asarray(np.log(likeness @ shares + 1e-30), graph.dtype)

    return backend.map_rows(density, x)


def _words(trials: Trials) -> Block:
    """Components would lose a rare word or category that the seeds share."""
    sparse, rows = table_of(trials.graph).sparse, rows_of_nodes(trials.graph)[trials.nodes]
    shares = trials.shares[rows >= 0]
    usual = sparse.sum(axis=0, dtype=float)[:, None] / sparse.shape[0] * shares.sum(axis=0)
    excess = sparse[rows[rows >= 0]].T @ shares - usual
    return by_node(trials.graph, (sparse @ excess).astype(trials.graph.dtype))


def _has_sparse(dataset: Dataset) -> bool:
    return bool(dataset.attributes and encoded(dataset.attributes).sparse.shape[1])


def _has_features(dataset: Dataset) -> bool:
    return _has_sparse(dataset) or bool(
        dataset.attributes and encoded(dataset.attributes).plain.size
    )


ATTRIBUTES = (
    Channel(
        "columns",
        "its own attributes",
        lambda trials: discriminant(trials, features(trials.graph, own).block),
        0.8,
        _has_features,
    ),
    Channel(
        "alike", "the seeds whose attributes are most like its own", _alike, 0.45, _has_features
    ),
    Channel(
        "words", "the words and categories that it shares with seeds", _words, 0.4, _has_sparse
    ),
    Channel(
        "smoothed",
        "the attributes of the nodes around it",
        lambda trials: discriminant(trials, features(trials.graph, smoothed).block),
        0.5,
        lambda dataset: _has_features(dataset) and has_real_edges(dataset),
    ),
)
