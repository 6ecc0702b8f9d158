"""The channels' weights: logistic regression of hidden seeds against the unlisted nodes."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.solvers.quasi_newton import minimise

STIFFNESS = 10.0
"""How firmly the weights are held to the usual ones. A few seeds would overfit without it."""
FREE_SCALE = 0.9
"""The share of that which is waived for scaling all weights alike, as that changes no order."""
OTHERS_PER_SEED = 10.0
"""What the unlisted nodes weigh in all. The more, the more the top of the ranking matters."""
FEWEST_OTHERS = 30
"""Fewer unlisted nodes do not show what is usual."""
TOL = 1e-11


def fit_weights(
    hidden: Floats, strengths: Floats, others: Floats, usual: Floats, either_way: Mask
) -> Floats:
    """`hidden` and `others` have a row a node and a column a channel. Strengths average 1."""
    if not len(hidden) or len(others) < FEWEST_OTHERS:
        return usual
    x = np.vstack([hidden, others], dtype=float)
    is_seed = np.arange(len(x)) < len(hidden)
    counts = np.r_[strengths, np.full(len(others), OTHERS_PER_SEED * strengths.sum() / len(others))]
    x = np.asfortranarray(np.c_[x, np.ones(len(x))] * np.where(is_seed, -1, 1)[:, None])
    along = np.outer(usual, usual) / (usual @ usual)
    pull = np.pad(STIFFNESS * (np.eye(len(usual)) - FREE_SCALE * along), (0, 1))

    def loss(weights: Floats) -> tuple[float, Floats]:
        wrong, moved = x @ weights, weights - np.r_[usual, 0]
        losses = np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong)))
        gradient = (counts * np.exp(wrong - losses)) @ x + pull @ moved
        return float(counts @ losses + moved @ pull @ moved / 2), gradient

    start = np.r_[usual / 3, -np.log(OTHERS_PER_SEED) - 1]
    return minimise(loss, start, np.r_[np.where(either_way, -np.inf, 0), -np.inf], TOL)[:-1]


def with_one_more(weights: Floats, hidden: Floats, strengths: Floats, others: Floats) -> Floats:
    """The weights as they are, and one for the last column: 0, unless it clearly adds to them."""
    length = float(np.linalg.norm(weights)) or 1.0
    seeds, rest = (np.c_[x[:, :-1] @ weights / length, x[:, -1]] for x in (hidden, others))
    blend, added = fit_weights(seeds, strengths, rest, np.array([length, 0]), np.zeros(2, bool))
    doubt = 1 / np.sqrt(STIFFNESS + len(hidden))
    return np.asarray(np.r_[weights, max(0, added - doubt) * length / max(blend, length / 2)])
