"""Numbers in any unit, brought to one scale."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats

ALIKE_SPREADS = 4
"""Columns share a unit if none varies more than this many times as much as the median one."""
MOST_MEASURED = 100_000
"""So many evenly spaced values give a column's mean and spread."""


def share_a_unit(points: Floats) -> bool:
    """As pixels and embeddings do, where a column that varies less should count for less."""
    with np.errstate(all="ignore"):
        spreads = points.std(axis=0)
        spreads = spreads[spreads > 0]
        return not len(spreads) or bool(spreads.max() <= ALIKE_SPREADS * np.median(spreads))


def squashed(values: Floats) -> Floats:
    """Standard scores whose tails grow only as a logarithm, and 0 for a missing value.

    Ranks would tame the tails too, but they close the gaps between clusters, at a cost of a point.
    """
    known = np.sort(values[~np.isnan(values)]).astype(float)  # sums must ignore the rows' order
    if not len(known) or known[0] == known[-1]:
        return np.zeros(len(values))
    if np.all((known == known[0]) | (known == known[-1])):  # a rare "yes" is no outlier
        share = np.mean(known == known[-1])
        return np.where(np.isnan(values), 0, 2 * ((values == known[-1]) - share))
    size = max(-known[0], known[-1])  # dividing by it keeps squares finite
    low, middle, high = known[(np.array([0.1, 0.5, 0.9]) * len(known)).astype(int)] / size
    width = max(0.8 * (high - low) or 2 * (known / size).std(), 1e-300)

    def tamed(x: Floats) -> Floats:
        return np.asarray(np.arcsinh((x / size - middle) / width))

    scores = tamed(known[:: 1 + len(known) // MOST_MEASURED])
    return np.asarray(
        np.nan_to_num((tamed(values) - scores.mean()) / (scores.std() or 1)).clip(-4, 4)
    )
