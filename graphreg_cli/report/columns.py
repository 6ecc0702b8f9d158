"""Which of the table's columns counted, over a sample of the nodes."""

import numpy as np

from graphreg_cli.analysis.columns import ColumnLead, by_column, listed
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.labelling.classification import Classification

FEWEST_NODES, MOST_NODES = 10, 50
BUDGET = 20_000_000
"""Each node costs some passes over the edges and the table, so a large job explains fewer."""
LISTED_TERMS = 5


def to_explain(dataset: Dataset, seeds: Seeds) -> tuple[int, ...]:
    """The nodes whose columns' parts a fit must keep for the page."""
    if not dataset.attributes:
        return ()
    nodes = np.setdiff1d(dataset.attributes.nodes, seeds.nodes)
    size = dataset.graph.entries + len(nodes) * len(dataset.attributes.columns)
    count = np.clip(BUDGET // max(1, size), FEWEST_NODES, MOST_NODES)
    return tuple(np.random.default_rng(0).permutation(nodes)[:count].tolist())


def counted(result: Classification) -> list[ColumnLead]:
    """Those that did most to put each node's best class ahead of its second."""
    if not result.fit.columns or not result.problem.explained:
        return []
    scores = result.fit.scores[[*result.problem.explained]]
    best, second = np.argsort(-scores, kind="stable")[:, :2].T.tolist()
    columns = by_column(result.fit.columns, [*range(len(best))], best, second, LISTED_TERMS)
    return listed([column for column in columns if column.lead > 0])
