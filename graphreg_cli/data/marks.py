"""Leave out the columns that mark the seeds, such as a note that is written when one is labelled.

Hidden seeds would be told by such a column, and no other node can be.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.target import Target
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Ints, Mask, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal

CODE = "seeds-only-column"
FEWEST_SEEDS, FEWEST_OTHERS = 5, 20
ODDS_RATIO = 50
"""A class seldom makes a filled cell so much likelier."""
MOST_OTHERS_FILLED = 1 / 3
"""A column that more of the other rows have is worth keeping for them."""
SEEDS_FOR_AN_OTHER = 20
"""A value is the seeds' own if so many of them have it for each other row that does."""


def without_marks(attributes: Attributes, target: Target, journal: Journal) -> Attributes:
    """The same object if there are none."""
    if CODE in journal.allowed:
        return attributes
    signs = attributes.examined(partial(_marks, target))
    for column, sign in zip(attributes.types, signs, strict=True):
        if sign:
            remedy = f"if it is not written when a node is labelled, --allow {CODE} keeps it"
            journal.hint(f"{shown(column.name)} was left out: {sign}; {remedy}")
    return attributes.keeping([not sign for sign in signs]) if any(signs) else attributes


def _marks(target: Target, attributes: Attributes) -> list[str | None]:
    is_seed = np.isin(attributes.nodes, target.seeds.nodes)
    is_other = ~is_seed & ~np.isin(attributes.nodes, target.negatives)
    if is_seed.sum() < FEWEST_SEEDS or is_other.sum() < FEWEST_OTHERS:
        return [None for _ in attributes.columns]
    sample: list[Ints] = [np.flatnonzero(rows)[: is_seed.sum()] for rows in (is_seed, is_other)]
    return [_mark(column, is_seed, is_other, sample) for column in attributes.columns]


def _mark(column: Column, is_seed: Mask, is_other: Mask, sample: list[Ints]) -> str | None:
    """`sample` has the rows of the seeds, and as many of the others."""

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
    if column.kind == "vector":
        return None
    cells = to_arrow(column.values) if isinstance(column.values, np.ndarray) else column.values
    if _are_distinct(*(cells.take(to_arrow(rows)) for rows in sample)):
        return None
    codes = to_numpy(pc.dictionary_encode(cells, "encode").indices)
    own, theirs = (
        np.bincount(codes[rows], minlength=codes.max() + 1) for rows in (is_seed, is_other)
    )
    if sets_apart(((own >= FEWEST_SEEDS) & (own >= SEEDS_FOR_AN_OTHER * theirs))[codes], 0.5):
        return "most seeds have a value in it that hardly any other row has"
    # A default, such as 0 or false, may stand where nothing was written.
    unusual = codes != theirs.argmax()
    if unusual[is_seed].sum() >= SEEDS_FOR_AN_OTHER * unusual[is_other].sum() and sets_apart(
        unusual, 0.1
    ):
        return "it varies among the seeds, and hardly at all among the other rows"
    return None


def _are_distinct(own: pa.Array, theirs: pa.Array) -> bool:
    """A quick proof that no value marks the seeds, which spares counting a million measurements."""
    counts = to_numpy(pc.value_counts(own).field("counts"))
    repeated = counts[counts >= FEWEST_SEEDS].sum()
    varied = len(pc.unique(theirs)) - 1
    return bool(2 * repeated < len(own) and SEEDS_FOR_AN_OTHER * varied > len(own))
