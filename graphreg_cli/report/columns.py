"""Which of the table's columns counted, over a sample of the nodes."""

import numpy as np

from graphreg_cli.analysis.columns import ColumnLead, by_column, listed
from graphreg_cli.analysis.reasons import Reasons
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.model.engine import Answer, explained
from graphreg_cli.runtime.arrays import Ints, places_in_groups
from graphreg_cli.validation.hashing import id_hashes

MOST_NODES = 2000
LISTED_TERMS = 5


def to_explain(fit: Fit) -> Ints:
    """Some predicted nodes. The classes take turns, so that a rare one has its share."""
    problem, attributes = fit.problem, fit.problem.dataset.attributes
    if not (attributes and fit.blend):
        return np.empty(0, int)
    nodes = np.setdiff1d(attributes.nodes[fit.reached[attributes.nodes]], problem.seeds.nodes)
    nodes = nodes[np.lexsort((id_hashes(problem.graph, nodes, 0), fit.leaders.winner[nodes]))]
    turns = places_in_groups(fit.leaders.winner[nodes])
    return nodes[np.argsort(turns, kind="stable")[:MOST_NODES]]


def counted(answer: Answer, nodes: Ints) -> list[ColumnLead]:
    """Those that did most to put each node's class ahead of the next. Every class counts alike."""
    if not len(nodes):
        return []
    reasons = Reasons(explained(answer, nodes))
    sizes = np.bincount((signs := reasons.signs(nodes)).argmax(axis=1))
    weights = len(nodes) / np.count_nonzero(sizes) / sizes[signs.argmax(axis=1), None]
    columns = by_column(reasons.effects(nodes, weights * signs).columns, LISTED_TERMS)
    return listed([column for column in columns if column.lead > 0])
