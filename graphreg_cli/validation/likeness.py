"""Whether the seeds look like a random sample of the nodes, and so speak for the rest."""

from statistics import NormalDist

import numpy as np

from graphreg_cli.backends.protocol import Backend, Block
from graphreg_cli.fitting.fit import Profile
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import faint_log, reciprocal
from graphreg_cli.validation.intervals import effective_count
from graphreg_cli.validation.quality import count_above

FEWEST_COMPARED = 50
FALSE_ALARMS = 5e-4
"""How often a random sample may be called untypical."""
LARGE_GAP, CLEAR = 0.15, 3
TIE = 1e-4
"""Two values that agree so closely differ only by rounding."""
WEAKER_ELSEWHERE = (
    "the seeds tell much more about each other than about the other nodes; label a random sample"
)
SLIGHT = 0.25
"""In standard deviations. A smaller difference in links does no harm, however certain it is."""


def differences(seeds: Profile, others: Profile, weights: Floats) -> tuple[Ints, bool]:
    """Where the seeds differ from other nodes by more than chance allows.

    For each class: 1 if they look more like it, -1 if less, or else 0. Then, whether their links
    differ. Given the seeds in sight, a hidden seed of a random sample is just another node.
    """
    own, rest = (np.c_[faint_log(x.scores), x.degrees] for x in (seeds, others))
    shares = np.r_[weights / weights.sum() * len(own), np.ones(len(rest))]
    both = np.r_[own, rest]
    both -= np.average(both, axis=0, weights=shares)
    spread = np.sqrt(np.average(both**2, axis=0, weights=shares))
    gaps = (np.average(own, axis=0, weights=weights) - rest.mean(axis=0)) / np.maximum(spread, 1e-3)
    noise = np.sqrt(1 / effective_count(weights) + 1 / len(rest))
    least = noise * NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(gaps))
    by_class, by_links = np.split(gaps, [seeds.scores.shape[1]])
    signs = np.sign(by_class).astype(int) * (np.abs(by_class) > least)
    if len(signs) == 2:  # less like one class is more like the other
        signs = np.sign(signs - signs[::-1])
    return signs, bool(np.any(np.abs(by_links) > max(least, SLIGHT)))


def nearness(backend: Backend, seeds: Ints) -> Block:
    """How often a random walk of two steps from each node meets one of these seeds."""
    shares = reciprocal(backend.degrees("both"))
    step = backend.operator("both", shares, np.ones_like(shares))
    marks = backend.scatter(nodes := np.unique(seeds), np.ones((len(nodes), 1), backend.fast_dtype))
    return step(step(marks, plus=marks))


def are_huddled(seeds: Profile, others: Profile, weights: Floats) -> bool:
    """Whether hidden seeds are clearly nearer to the seeds in sight than the other nodes are.

    Seeds from a few regions test only those, however sure a method is elsewhere. The test is Mann
    and Whitney's.
    """
    own, rest = seeds.nearness[:, 0], others.nearness[:, 0]
    nearer = (count_above(own * (1 - TIE), rest) + count_above(own * (1 + TIE), rest)) / 2
    gap = 0.5 - np.average(nearer, weights=weights) / len(rest)
    error = np.sqrt((1 / effective_count(weights) + 1 / len(rest)) / 12)
    return bool(gap > max(LARGE_GAP, error * NormalDist().inv_cdf(1 - FALSE_ALARMS)))


def is_weaker_elsewhere(own: Floats, others: Floats, weights: Floats) -> bool:
    """Whether the evidence says much less about other nodes than about the hidden seeds.

    Both give each node's part in the estimate by the model's own account, such as the best class's
    probability. Seeds that lie in cliques, or are near copies, vouch for each other like that.
    """
    gap = np.average(own, weights=weights) - others.mean()
    error = np.sqrt(own.var() / effective_count(weights) + others.var() / len(others))
    return bool(gap > max(LARGE_GAP, CLEAR * error))
