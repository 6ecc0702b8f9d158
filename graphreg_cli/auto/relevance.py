"""Which columns have to do with the class, so that useless ones do not drown the others."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.rowwise import softmax

EFFECTS = np.array([1, 4, 16, 64, 256])[:, None]
"""The sizes of effect that are allowed for: Zellner's g."""
USEFUL_SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95])[:, None]
"""What share of the columns may be useful. The seeds weigh these too."""
SPREAD_ODDS, UNRELATED_ODDS = -1.0, -1.5
"""Log-odds, beforehand: that classes differ in spread and not in mean, and that a column is
useful although it is related to no other."""


def relevance(x: Floats, y: Floats, groups: Ints, related: Mask) -> Floats:
    """For each group of features: the chance that it is useful, times how strongly it counts."""
    each = np.logaddexp(_log_bayes_factors(x, y), _log_bayes_factors(np.abs(x), y) + SPREAD_ODDS)
    evidence = np.full(len(related), -np.inf)
    np.logaddexp.at(evidence, groups, each)
    evidence -= np.log(np.bincount(groups)) + np.logaddexp(0, SPREAD_ODDS)
    chance = np.zeros(len(evidence))
    for kind, odds in ((related, 0), (~related, UNRELATED_ODDS)):
        useful = np.log(USEFUL_SHARES) + evidence[kind] + odds
        either = np.logaddexp(useful, np.log1p(-USEFUL_SHARES))
        chance[kind] = softmax(either.sum(axis=1)[None])[0] @ np.exp(useful - either)
    strength = np.maximum(evidence, 0) + 2
    return np.asarray(chance * np.sqrt(strength / strength.max()))


def _log_bayes_factors(x: Floats, y: Floats) -> Floats:
    """For each feature, the evidence that its mean depends on the class: analysis of variance."""
    x, counts = x - x.mean(axis=0), y.sum(axis=0)
    between = (np.square(y.T @ x) / np.maximum(counts, 1)[:, None]).sum(axis=0)
    # The half keeps a feature that barely varies from looking decisive.
    unexplained = np.maximum(1 - between / (np.square(x).sum(axis=0, dtype=float) + 0.5), 0)
    free, classes = len(x) - 1, np.count_nonzero(counts) - 1
    logs = (free - classes) * np.log1p(EFFECTS) - free * np.log1p(EFFECTS * unexplained)
    return np.asarray(np.logaddexp.reduce(logs / 2, axis=0) - np.log(len(EFFECTS)))
