"""The longest top of some tested labels that is proved to have few enough errors."""

import math

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints, Mask

DOUBT = 0.1
"""The chance, over draws of the seeds, that a bound which was proved does not hold."""


def fewest_tests(max_error: float) -> int:
    """With fewer, even a clean sweep could be luck."""
    return math.ceil(math.log(DOUBT) / math.log1p(-max_error))


def tops(strength: Floats) -> tuple[Ints, Ints]:
    """The order from the strongest down, and the length of each top that splits no tie."""
    order = np.argsort(-strength)
    return order, np.flatnonzero(strength[order] > np.r_[strength[order[1:]], -np.inf]) + 1


def proved_top(strength: Floats, wrong: Mask, max_error: float) -> Ints:
    """The positions of its labels, the weakest last. It is empty if no top is proved."""
    order, lengths = tops(strength)
    # A longer top would fail even if it held every right label.
    longest = min(len(wrong), int(np.sum(~wrong) / (1 - max_error)))
    lengths = lengths[lengths <= longest]
    passed = np.cumsum(wrong[order])[lengths - 1] < error_limits(longest, max_error)[lengths - 1]
    return order[: lengths[passed].max(initial=0)]


def error_limits(count: int, max_error: float) -> Ints:
    """For each top of 1 to `count` labels, the number of errors that it must stay below.

    If each label is wrong with the chance `max_error`, then the chance that any top at all stays
    below its limit is at most `DOUBT`. This is an exact sequential binomial test, with the alpha
    spending of Lan and DeMets. A walk that stops at its first failure spends all of `DOUBT` on the
    shortest top, and one unlucky error there leaves nothing labelled.
    """
    limits = np.zeros(count, int)
    too_few = fewest_tests(max_error) - 1
    if count <= too_few:
        return limits
    # Short tops get the most, as they alone can pass a strict bound.
    budgets = (1 - np.sqrt(too_few / np.arange(1, count + 1))).clip(0)
    budgets *= DOUBT / budgets[-1]
    # The chance of each number of errors, with no top passed so far.
    chances = np.eye(1, int(max_error * count) + 2)[0]
    spent = 0.0
    for at, budget in enumerate(budgets):
        chances = np.convolve(chances, [1 - max_error, max_error])[:-1]
        limit = limits[at] = np.searchsorted(np.cumsum(chances), budget - spent, "right")
        spent += chances[:limit].sum()
        chances[:limit] = 0
    return limits
