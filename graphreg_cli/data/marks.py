"""Leave out the columns that mark the seeds, such as a note that is written when one is labelled.

Hidden seeds would be told by such a column, and no other node can be.
"""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.target import Target
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Mask, positions, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal

FEWEST_SEEDS, FEWEST_OTHERS = 5, 20
ODDS_RATIO = 50
"""A class seldom makes a filled cell so much likelier."""
MOST_OTHERS_FILLED = 1 / 3
"""A column that more of the other rows have is worth keeping for them."""
SEEDS_FOR_AN_OTHER = 20
"""A value is the seeds' own if so many of them have it for each other row that does."""


def without_marks(attributes: Attributes, target: Target, journal: Journal) -> Attributes:
    """The same object if there are none."""
    is_seed = np.isin(attributes.nodes, target.seeds.nodes)
    is_other = ~is_seed & ~np.isin(attributes.nodes, target.negatives)
    if is_seed.sum() < FEWEST_SEEDS or is_other.sum() < FEWEST_OTHERS:
        return attributes
    kept = []
    for column in attributes.columns:
        if sign := _mark(column, is_seed, is_other):
            journal.advise("seeds-only-column", f"{shown(column.name)} was left out: {sign}.")
        else:
            kept.append(column)
    return (
        attributes
        if len(kept) == len(attributes.columns)
        else replace(attributes, columns=(*kept,))
    )


def _mark(column: Column, is_seed: Mask, is_other: Mask) -> str | None:
    def sets_apart(cells: Mask, least_share: float) -> bool:
        own, theirs = (np.bincount(cells[rows], minlength=2) + 0.5 for rows in (is_seed, is_other))
        is_common = own[1] >= max(FEWEST_SEEDS, least_share * own.sum())
        is_lacking = theirs[1] < MOST_OTHERS_FILLED * theirs.sum()
        return bool(
            is_common and is_lacking and own[1] / own[0] > ODDS_RATIO * theirs[1] / theirs[0]
        )

    if (missing := column.missing).any():
        for state, cells, least_share in ("filled in", ~missing, 0.1), ("empty", missing, 0.9):
            if sets_apart(cells, least_share):
                shares = (
                    f"{cells[is_seed].mean():.0%} of the seeds and {cells[is_other].mean():.0%}"
                )
                return f"it is {state} for {shares} of the other rows"
    if column.kind != "vector" and sets_apart(_seeds_own(column, is_seed, is_other), 0.5):
        return "most seeds have a value in it that hardly any other row has"
    return None


def _seeds_own(column: Column, is_seed: Mask, is_other: Mask) -> Mask:
    """The cells with a value that several seeds share, and hardly any other row."""
    cells = to_arrow(column.values) if isinstance(column.values, np.ndarray) else column.values
    values, counts = pc.value_counts(cells.filter(to_arrow(is_seed))).flatten()
    counts = to_numpy(counts)
    shared = counts >= FEWEST_SEEDS
    if not shared.any():
        return is_seed & False
    codes = positions(cells, among=values.filter(to_arrow(shared))) + 1
    theirs = np.bincount(codes[is_other], minlength=shared.sum() + 1)
    return np.asarray((np.r_[-1, counts[shared]] >= SEEDS_FOR_AN_OTHER * theirs)[codes])
