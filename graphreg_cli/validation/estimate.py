"""How often a method is right, from the seeds that were hidden from it."""

from dataclasses import replace

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import shown
from graphreg_cli.fitting.fit import AccuracyEstimate, HeldOutScores, Profile
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.validation.folds import ENOUGH_HIDDEN, FEWEST_HIDDEN
from graphreg_cli.validation.intervals import effective_count, from_seeds
from graphreg_cli.validation.likeness import (
    FEWEST_COMPARED,
    WEAKER_ELSEWHERE,
    are_huddled,
    differences,
    is_weaker_elsewhere,
)
from graphreg_cli.validation.quality import auc

FEWEST_TO_ESTIMATE = 20
"""Below this, an interval spans most of the scale."""
CLEAR = 3
"""In standard errors. Two are too few, since hidden seeds that are linked vouch for each other."""


def shortage(seeds: Seeds, judged: int) -> str:
    """Why so few hidden seeds could be judged."""
    possible = min(seeds.subset(~seeds.alone).node_count, ENOUGH_HIDDEN)
    cut_off = possible > 2 * max(judged, FEWEST_HIDDEN)
    return "most seeds are copies, or have no path to another seed" if cut_off else "too few seeds"


def reweighted(classes: Ints, shares: Floats) -> tuple[Floats, float]:
    """Weights that give the tested classes these shares, and the share of the untested ones."""
    counts = np.bincount(classes, minlength=len(shares))
    # A class with no share keeps a trace, so that the weights have a sum.
    return np.maximum(shares, 1e-12)[classes] / counts[classes], float(shares[counts == 0].sum())


def estimate_accuracy(
    seeds: Seeds, held_out: HeldOutScores | None, shares: Floats | None = None
) -> AccuracyEstimate:
    """The share of held-out nodes whose best class is one of their own, with a 95% interval.

    If the classes' `shares` of the other nodes are known, each class counts by its share.
    """
    lone = float(seeds.alone.mean())
    hidden = seeds.subset(held_out.seeds).node_count if held_out else 0
    if held_out is None or hidden < FEWEST_TO_ESTIMATE or lone > 0.5:
        reason = (
            f"{shortage(seeds, hidden)}: an estimate needs {FEWEST_TO_ESTIMATE} that can be hidden"
            " and reached from the others, and most seeds to have another of their class"
        )
        return AccuracyEstimate(held_out=hidden, reason=reason)
    weights: Floats
    if shares is None:
        # A class's only seed is never hidden, but would be missed. It stands for unseeded classes.
        weights = np.ones(len(held_out.seeds))
        worth = hidden
        accuracy = (1 - lone) * held_out.hits(seeds) / hidden
    else:
        weights, untested = reweighted(seeds.classes[held_out.seeds], shares)
        worth = effective_count(weights)
        accuracy = max(0, 1 - untested) * float(np.average(held_out.right(seeds), weights=weights))
    estimate = AccuracyEstimate(accuracy, from_seeds(accuracy, worth), hidden)
    if not held_out.profiles or len(held_out.profiles[1].degrees) < FEWEST_COMPARED:
        return estimate
    return _compared(estimate, seeds, held_out.profiles, weights, shares is not None)


def sets_apart(seeds: Seeds, held_out: HeldOutScores, chosen: int) -> bool:
    """Whether a class's score is clearly higher at its own hidden seeds (Mann and Whitney)."""
    is_own = seeds.classes[held_out.seeds] == chosen
    area = auc(held_out.scores[:, chosen], is_own)
    pairs = is_own.sum() * (~is_own).sum()
    return bool(area and area - 0.5 > CLEAR * np.sqrt((len(is_own) + 1) / 12 / pairs))


def _compared(
    estimate: AccuracyEstimate,
    seeds: Seeds,
    profiles: tuple[Profile, ...],
    weights: Floats,
    has_priors: bool,
) -> AccuracyEstimate:
    """The estimate, and whether it holds for the other nodes."""
    signs, links_differ = differences(profiles[0], profiles[1], weights)
    own, others = (profile.scores.max(axis=1) for profile in profiles)
    look_alike = not (signs.any() or links_differ)
    # Too many seeds of an easy class would raise their confidence too, and --priors cures that.
    if (signs.max() <= 0 and is_weaker_elsewhere(own, others, weights)) or (
        look_alike and are_huddled(profiles[0], profiles[1], weights)
    ):
        return AccuracyEstimate(None, None, estimate.held_out, WEAKER_ELSEWHERE, typical=False)
    if look_alike:
        return replace(estimate, typical=True)
    present = np.flatnonzero(seeds.counts)
    more, fewer = (tuple(seeds.names[c] for c in present[signs == sign]) for sign in (1, -1))
    sign = "they differ in their numbers of links"
    if names := more or fewer:
        sign = (
            f"{'more' if more else 'fewer'} of them look like {' or '.join(map(shown, names[:3]))}"
        )
    remedy = "Give each class's share of all nodes with --priors"
    if has_priors:
        sign = f"even when weighted by --priors, {sign}"
        remedy = "Check the shares"
    advice = (
        f"The seeds are not typical of the other nodes: {sign}. So the accuracy on those nodes may"
        f" be far from that on the seeds. {remedy}, or label a random sample."
    )
    return replace(estimate, typical=False, overrepresented=more, advice=advice)
