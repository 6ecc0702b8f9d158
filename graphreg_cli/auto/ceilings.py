"""The highest probability that each class may be given.

A blend's odds grow without end as evidence mounts, but in real data some of the nodes that look
most like a class are not of it. Those are the nodes that users act on.
"""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import row_sums

PRIOR_SEEDS, CAUTION = 10, 0.5
"""Lest a lucky top decide, each is joined by so many seeds of the class's usual precision, and
loses so many standard errors."""
LOWEST = 0.6
"""A ceiling this high leaves every winner in the lead."""
BEND = 0.2
"""The bend starts below the ceiling, by this share of the distance from it to 1."""
TINY = 1e-30


def fit_ceilings(scores: Floats, truth: Ints) -> Floats:
    """For each class, the best precision in any top of its scores among these hidden seeds.

    There is none, which is 1, if some seeds scored above it and all of them were right.
    """
    is_own, won = np.eye(scores.shape[1])[np.array([truth, scores.argmax(axis=1)])]
    usual = ((is_own * won).sum(axis=0) + 0.5) / (won.sum(axis=0) + 1)
    hits = np.take_along_axis(is_own, np.argsort(-scores, axis=0), axis=0).cumsum(axis=0)
    tops = PRIOR_SEEDS + np.arange(1, len(truth) + 1)[:, None]
    precision = (hits + PRIOR_SEEDS * usual) / tops
    best = (precision - CAUTION * np.sqrt(precision * (1 - precision) / tops)).max(axis=0)
    above = scores > best
    return np.where(above.any(axis=0) & np.all(is_own >= above, axis=0), 1, best.clip(LOWEST))


def capped(scores: Floats, ceilings: Floats) -> Floats:
    """The scores keep their order. What a winner loses goes to the other classes."""
    width = BEND * (1 - ceilings) + TINY
    over = np.maximum(scores - (ceilings - width), 0) * (ceilings < 1)
    lost = over - over / (1 + over / width)
    others = (scores + TINY) * (over == 0)
    return np.asarray(scores - lost + others * (row_sums(lost) / row_sums(others)))
