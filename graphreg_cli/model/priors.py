"""Adjusting scores until the classes' shares of the labels match known ones."""

from dataclasses import replace

import numpy as np

from graphreg_cli.fitting.fit import ChannelPart, Fit
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.estimate import estimate_accuracy

SWEEPS = 100


def match_shares(fit: Fit, shares: Floats) -> Fit:
    """Scale each class's scores (shift them, if signed) so that it wins its share of the nodes.

    The shares are those of all labelled nodes, seeds included. Of all labellings with these shares,
    the result has the largest sum of log-scores (of scores, if signed).
    """
    free, wanted = still_wanted(fit, shares)
    if fit.leaders.tied[free].all():  # nothing tells these nodes apart
        return fit
    with np.errstate(divide="ignore"):
        utility = fit.scores[free] if fit.signed else np.log(fit.scores[free])
    offsets = _offsets(utility, np.round(wanted * free.sum() / wanted.sum()).astype(int))
    held_out = fit.held_out
    held_out = held_out and replace(
        held_out, scores=with_offsets(held_out.scores, offsets, fit.signed)
    )
    estimate = fit.estimate and estimate_accuracy(
        fit.problem.seeds, held_out, wanted / wanted.sum()
    )
    return apply_offsets(replace(fit, offsets=offsets, held_out=held_out, estimate=estimate))


def apply_offsets(fit: Fit) -> Fit:
    """Apply the fit's offsets, if it has any."""
    if fit.offsets is None:
        return fit
    scores = with_offsets(fit.scores, fit.offsets, fit.signed)
    scores[~fit.reached] = fit.scores[~fit.reached]
    channels = with_priors_part(fit.channels, fit.offsets)
    return replace(fit, scores=scores, leaders=Leaders.of(scores), channels=channels)


def with_priors_part(parts: tuple[ChannelPart, ...], offsets: Floats) -> tuple[ChannelPart, ...]:
    if not parts:
        return parts
    logits = np.broadcast_to(offsets, parts[0].logits.shape)
    return *parts, ChannelPart("priors", "the classes' shares that --priors asks for", logits)


def still_wanted(fit: Fit, shares: Floats) -> tuple[Mask, Floats]:
    """The nodes that can change class, and how many of them each class should get."""
    free = fit.reached.copy()
    seeds = fit.problem.seeds
    free[seeds.nodes] = free[fit.undecided] = free[: fit.problem.graph.via] = False
    return free, np.maximum(shares * (free.sum() + len(seeds)) - seeds.counts, 0)


def with_offsets(scores: Floats, offsets: Floats, signed: bool) -> Floats:
    if signed:
        return scores + offsets
    moved: Floats = scores * np.exp(offsets - offsets.max())
    # Each row keeps its sum, so that probabilities stay probabilities.
    total = moved.sum(axis=1)
    moved[total > 0] *= (scores.sum(axis=1)[total > 0] / total[total > 0])[:, None]
    return moved


def _offsets(utility: Floats, wanted: Ints) -> Floats:
    """Coordinate descent on the dual of the transport problem: one exact threshold at a time."""
    utility = np.asfortranarray(utility)
    offsets = np.zeros(len(wanted))
    for _ in range(SWEEPS):
        leaders = Leaders.of(utility + offsets)
        won = np.bincount(leaders.winner, minlength=len(wanted))
        if np.abs(won - wanted).max() <= max(1, len(utility) // 2000):
            break
        # Within a sweep, the classes not yet moved compete as they stood, and the rest as they are.
        ahead = np.maximum.accumulate((utility + offsets)[:, ::-1], axis=1)[:, ::-1]
        behind = np.full(len(utility), -np.inf)
        for c, count in enumerate(wanted):
            rival = np.maximum(behind, ahead[:, c + 1]) if c + 1 < len(wanted) else behind
            offsets[c] = _threshold(utility[:, c], rival, count, offsets[c])
            np.maximum(behind, utility[:, c] + offsets[c], out=behind)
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
