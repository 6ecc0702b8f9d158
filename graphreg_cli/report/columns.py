"""Which of the table's columns counted, over a sample of the nodes."""

import numpy as np

from graphreg_cli.analysis.columns import ColumnLead, by_column, listed
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.model.engine import explained
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.validation.hashing import id_hashes

FEWEST_NODES, MOST_NODES = 10, 50
LISTED_TERMS = 5


def to_explain(fit: Fit) -> Ints:
    """Some predicted nodes. The classes take turns, so that a rare one has its share."""
    problem, attributes = fit.problem, fit.problem.dataset.attributes
    if not (attributes and fit.blend):
        return np.empty(0, int)
    nodes = np.setdiff1d(attributes.nodes[fit.reached[attributes.nodes]], problem.seeds.nodes)
    size = problem.graph.entries + len(nodes) * len(attributes.columns)
    count = np.clip(sizes.EXPLAINED_UP_TO_ENTRIES // max(1, size), FEWEST_NODES, MOST_NODES)
    nodes = nodes[np.lexsort((id_hashes(problem.graph, nodes, 0), fit.leaders.winner[nodes]))]
    classes = fit.leaders.winner[nodes]
    place_in_class = np.arange(len(nodes)) - np.searchsorted(classes, classes)
    return nodes[np.argsort(place_in_class, kind="stable")[:count]]


def counted(fit: Fit, nodes: Ints) -> list[ColumnLead]:
    """Those that did most to put each node's best class ahead of its second."""
    if not len(nodes):
        return []
    places = np.argsort(np.argsort(-fit.scores[nodes], kind="stable"))
    factors = ((places == 0) * 1.0 - (places == 1)) / len(nodes)
    columns = by_column(explained(fit, nodes).columns, factors, LISTED_TERMS)
    return listed([column for column in columns if column.lead > 0])
