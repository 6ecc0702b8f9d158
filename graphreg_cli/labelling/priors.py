"""Tilting scores until the classes' shares of the labels match known ones."""

from dataclasses import replace

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import AccuracyEstimate, Fit
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.leaders import Leaders

SWEEPS = 100


def match_shares(seeds: Seeds, fit: Fit, shares: Floats) -> Fit:
    """Scale each class's scores (shift them, if signed) so that it wins its share of the nodes.

    The shares are those of all labelled nodes, seeds included. Of all labellings with these shares,
    the result has the largest sum of log-scores (of scores, if signed).
    """
    free = fit.reached.copy()
    free[seeds.nodes] = free[fit.undecided] = False
    wanted = np.maximum(shares * (free.sum() + len(seeds)) - seeds.counts, 0)
    if fit.leaders.tied[free].all():  # nothing tells these nodes apart
        return fit
    with np.errstate(divide="ignore"):
        merit = fit.scores[free] if fit.signed else np.log(fit.scores[free])
    offsets = _offsets(merit, np.round(wanted * free.sum() / wanted.sum()).astype(int))

    if fit.signed:
        scores = fit.scores + offsets * fit.reached[:, None]
    else:
        scores = fit.scores * np.exp(offsets - offsets.max())
        # Each row keeps its sum, so that probabilities stay probabilities.
        total = scores.sum(axis=1)
        scores[total > 0] *= (fit.scores.sum(axis=1)[total > 0] / total[total > 0])[:, None]
    reason = "--priors changed the labels afterwards; graphreg evaluate --priors measures them"
    estimate = fit.estimate and AccuracyEstimate(reason=reason)
    tilted = replace(fit, scores=scores, leaders=Leaders.of(scores))
    return replace(tilted, confidence=None, held_out=None, estimate=estimate)


def _offsets(merit: Floats, wanted: Ints) -> Floats:
    """Coordinate descent on the dual of the transport problem: one exact threshold at a time."""
    merit = np.asfortranarray(merit)
    offsets = np.zeros(len(wanted))
    for _ in range(SWEEPS):
        leaders = Leaders.of(merit + offsets)
        won = np.bincount(leaders.winner, minlength=len(wanted))
        if np.abs(won - wanted).max() <= max(1, len(merit) // 2000):
            break
        # Within a sweep, the classes not yet moved compete as they stood, and the rest as they are.
        ahead = np.maximum.accumulate((merit + offsets)[:, ::-1], axis=1)[:, ::-1]
        behind = np.full(len(merit), -np.inf)
        for c, count in enumerate(wanted):
            rival = np.maximum(behind, ahead[:, c + 1]) if c + 1 < len(wanted) else behind
            offsets[c] = _threshold(merit[:, c], rival, count, offsets[c])
            np.maximum(behind, merit[:, c] + offsets[c], out=behind)
    return offsets


def _threshold(own: Floats, rival: Floats, count: int, otherwise: float) -> float:
    """The offset at which a class wins about `count` nodes, and ties none."""
    contested = np.isfinite(own) & np.isfinite(rival)
    count -= int(np.count_nonzero(np.isfinite(own) & ~contested))
    prices = np.sort(rival[contested] - own[contested])
    if not len(prices):
        return otherwise
    room = 1e-6 * np.abs(prices).max() or 1e-6
    prices = np.r_[prices[0] - 2 * room, prices, prices[-1] + 2 * room]
    # Nodes with equal scores change hands together, so only a real gap can hold the threshold.
    gaps = np.flatnonzero(np.diff(prices) >= room / 100)
    gap = gaps[np.abs(gaps - count).argmin()]
    return float(prices[gap] + prices[gap + 1]) / 2
