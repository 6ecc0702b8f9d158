"""Which of the table's columns counted, over a sample of the nodes."""

import numpy as np

from graphreg_cli.analysis.columns import ColumnLead, by_column, listed
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Fit

FEWEST_NODES, MOST_NODES = 10, 50
BUDGET = 20_000_000
"""Each node costs some passes over the edges and the table, so a large job explains fewer."""
LISTED_TERMS = 5


def to_explain(dataset: Dataset, seeds: Seeds) -> tuple[int, ...]:
    """The nodes whose columns' parts a fit must keep for the page."""
    if not dataset.attributes or len(seeds.names) == 1:
        return ()
    nodes = np.setdiff1d(dataset.attributes.nodes, seeds.nodes)
    size = dataset.graph.entries + len(nodes) * len(dataset.attributes.columns)
    count = np.clip(BUDGET // max(1, size), FEWEST_NODES, MOST_NODES)
    return tuple(np.random.default_rng(0).permutation(nodes)[:count].tolist())


def counted(fit: Fit) -> list[ColumnLead]:
    """Those that did most to put each node's best class ahead of its second."""
    if not fit.columns:
        return []
    places = np.argsort(np.argsort(-fit.scores[[*fit.problem.explained]], kind="stable"))
    columns = by_column(
        fit.columns, ((places == 0) * 1.0 - (places == 1)) / len(places), LISTED_TERMS
    )
    return listed([column for column in columns if column.lead > 0])
