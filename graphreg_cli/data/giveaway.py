"""Find a column that holds the answer, such as one that was filled in after the label."""

import re
from collections import Counter
from functools import partial
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.marks import SEEDS_FOR_AN_OTHER
from graphreg_cli.data.target import Members, Target
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal

FEWEST_EXPECTED = 12
"""Chance must predict so many changes of class, or a column could show none by luck."""
MOST_CHANGES = 0.1
"""As a share of that. A column that is wrong for one seed in fifty shows about this many."""


def report_giveaways(dataset: Dataset, target: Target, journal: Journal) -> None:
    """Sort the seeds by each column, and count how often the class changes from one to the next."""
    if not (attributes := dataset.attributes) or target.multi_label or not target.seeds:
        return
    are_numbers = target.seeds.values is not None
    # Points often fall into clusters that one coordinate tells apart, and that is no fault.
    measured = are_numbers or not dataset.is_point_cloud
    gives = attributes.examined(partial(_giveaways, target, measured), dataset.graph.ids)
    found = [shown(column.name) for column in compress(attributes.types, gives)]
    if found and len(found) <= max(1, sum(c.kind != "vector" for c in attributes.types) // 2):
        label = "number" if are_numbers else "class"
        journal.warn(
            "giveaway-column",
            f"the {label} of nearly every seed can be read off {' and off '.join(found[:3])} alone;"
            f" if such a column is filled in only once the {label} is known, the result is not to"
            f" be trusted: add --ignore-column {found[0]}",
        )


def _giveaways(target: Target, measured: bool, attributes: Attributes, ids: pa.Array) -> list[bool]:
    id_order = Graph.unlinked(ids).id_order
    seeds = target.graded().seeds
    members = np.empty(0, int)
    if isinstance(target, Members):  # about as many other rows stand for a second class
        members = np.flatnonzero(np.isin(attributes.nodes, seeds.nodes))
        others = np.setdiff1d(attributes.nodes, seeds.nodes)
        others = others[id_order(others)]
        seeds = seeds.against(others[:: max(1, len(others) // len(seeds))])
    # Seeds with equal values come in a random order, which the order of the rows does not affect.
    order = np.random.default_rng(0).permutation(id_order(seeds.nodes))
    rows = attributes.rows_of(seeds.nodes[order])
    rows, classes = rows[rows >= 0], seeds.classes[order[rows >= 0]]
    return [
        c.kind != "vector"
        and (_gives_away(c, rows, classes, measured) or _has_own_word(c, members))
        for c in attributes.columns
    ]


def _has_own_word(column: Column, members: Ints) -> bool:
    """Whether nearly all of these rows have a word, such as `confirmed`, that the others lack."""
    if column.kind != "text" or len(members) < FEWEST_EXPECTED:
        return False
    cells = column.values.take(to_arrow(members)).drop_null().to_pylist()
    counts = Counter(word for cell in cells for word in {*re.findall(r"\w+", cell)})
    return any(
        pc.sum(pc.match_substring(column.values, word)).as_py()
        <= count * (1 + 1 / SEEDS_FOR_AN_OTHER)
        for word, count in counts.items()
        if count >= (1 - MOST_CHANGES) * len(members)
    )


def _gives_away(column: Column, rows: Ints, classes: Ints, measured: bool) -> bool:
    values: Floats
    if column.kind in ("category", "text"):
        cells = pc.fill_null(column.values.take(to_arrow(rows)), "")
        values = to_numpy(pc.rank(cells, tiebreaker="dense"))
        measured = False
    else:
        values = np.nan_to_num(column.values[rows], nan=np.inf)
    order = np.argsort(values, kind="stable")
    values = values[order]
    changes = np.diff(classes[order]) != 0
    shares = np.bincount(classes) / max(1, len(classes))

    def rare(count: int, pairs: int) -> bool:
        expected = pairs * (1 - shares @ shares)
        enough = 2 * pairs >= len(classes) and expected >= FEWEST_EXPECTED
        return bool(enough and count <= MOST_CHANGES * expected)

    equal = values[1:] == values[:-1]
    borders = np.count_nonzero(shares) - 1
    in_ranges = measured and rare(int(changes.sum()) - int(borders), len(changes) - int(borders))
    return in_ranges or rare(int(changes[equal].sum()), int(equal.sum()))
