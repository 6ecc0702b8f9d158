"""Several blends, averaged by how well each predicts seeds that it was not fitted on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphreg_cli.auto.blend import Blend, fit_blend
from graphreg_cli.auto.ceilings import capped, fit_ceilings
from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels import CHANNELS, TRAITS
from graphreg_cli.auto.evidence import Evidence, Examples, rows_of
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.data.target import Classes, Target
from graphreg_cli.data.values import Values
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.runtime.rowwise import softmax

HEAD_START = 2.0
"""The favourite's lead before any seed is judged, in log-likelihood: odds of about 7 to 1."""
WRONG_LABELS = 1e-3
"""The chance that a given label is simply wrong. It keeps one such from sinking a blend."""
NEGLIGIBLE = 0.01
"""A blend with a smaller share of the average is dropped."""
PRUNING_TOLERANCE = 0.002
"""What leaving channels out may add to the loss, as a share of the loss of a blind guess."""


@dataclass(frozen=True)
class BlendAverage:
    blends: tuple[Blend, ...]
    shares: tuple[float, ...] = (1.0,)
    """Each blend's part in the average. They sum to 1."""
    ceilings: Floats | None = None
    lift: float = 0.0
    """For numbers: what is added to every logit, to make the estimates right on average."""

    @property
    def channels(self) -> list[Channel]:
        """The channels and traits that it uses."""
        used = {name for blend in self.blends for name in (*blend.weights, *blend.matrices)}
        return [channel for name, channel in (CHANNELS | TRAITS).items() if name in used]

    def mean(self, each: Sequence[Floats]) -> Floats:
        """The average of something that each blend gives."""
        return np.asarray(np.einsum("h,hij->ij", self.shares, each))

    def scores(self, evidence: Evidence, target: Target) -> Floats:
        return self.combined([blend.logits(evidence) for blend in self.blends], target.scores)

    def combined(self, logits: Sequence[Floats], link: Callable[[Floats], Floats]) -> Floats:
        """The scores, from each blend's logits."""
        scores = self.mean([link(x.astype(float) + self.lift) for x in logits])
        return scores if self.ceilings is None else capped(scores, self.ceilings)

    def weight(self, name: str) -> float:
        """A channel's mean weight."""
        return float(np.dot(self.shares, [blend.weights.get(name, 0.0) for blend in self.blends]))


def average_blends(
    starts: Sequence[Blend], favourite: Hypothesis, examples: Examples, target: Target
) -> tuple[BlendAverage, Floats]:
    """The average, and scores for the examples that owe nothing to their own labels.

    Each group's come from blends that were both fitted and weighed on the other groups, so their
    accuracy is not flattered by the choice.
    """
    groups = [examples.groups == group for group in np.unique(examples.groups)]
    logits = np.empty((len(starts), len(examples.truth), len(target.seeds.names)))
    for group in groups:
        rest, judged = examples.take(~group), rows_of(examples.evidence, group)
        logits[:, group] = [fit_blend(start, rest, target).logits(judged) for start in starts]
    log_likelihoods = np.array([_log_likelihoods(own, examples, target) for own in logits])
    lead = HEAD_START * np.array([start.hypothesis is favourite for start in starts])

    def shares_by(kept: Mask) -> Floats:
        shares = softmax((lead + log_likelihoods[:, kept].sum(axis=1))[None])[0]
        shares[shares < NEGLIGIBLE] = 0
        return np.asarray(shares / shares.sum())

    unseen = np.empty(logits.shape[1:])
    for group in groups:
        votes = [*map(target.scores, logits[:, group])]
        unseen[group] = np.einsum("h,hij->ij", shares_by(~group), votes)
    shares = shares_by(np.ones(len(unseen), bool))
    blends = tuple(
        fit_blend(starts[at], examples, target) for at in np.flatnonzero(shares).tolist()
    )
    return BlendAverage(blends, (*shares[shares > 0].tolist(),)), unseen


def calibrated(
    average: BlendAverage, unseen: Floats, examples: Examples, target: Target, is_dated: bool
) -> tuple[BlendAverage, Floats]:
    """Numbers get a lift. Probabilities get ceilings, if they are to be called calibrated."""
    if isinstance(target, Values):
        lift = target.warp.lift(unseen, target.numbers[examples.seeds])
        if is_dated:  # What the tested dates' level was off by says nothing of the next ones'.
            lift -= float(np.mean(examples.truth - target.logits(unseen[:, 0])))
        return replace(average, lift=lift), target.scores(target.logits(unseen) + lift)
    is_plain = type(target) is Classes and target.priors is None and not target.seeds.balanced
    if not is_plain or len(unseen) < sizes.CALIBRATED_FROM_SEEDS or unseen.shape[1] < 2:
        return average, unseen
    ceilings = fit_ceilings(unseen, examples.truth)
    return replace(average, ceilings=ceilings), capped(unseen, ceilings)


def _log_likelihoods(logits: Floats, examples: Examples, target: Target) -> Floats:
    """Each example's weighted log-likelihood, allowing for a wrong label."""
    losses, _ = target.loss(logits, examples.truth)
    return examples.importance * np.log(np.exp(-losses) + WRONG_LABELS)


def pruned(average: BlendAverage, examples: Examples, target: Target) -> BlendAverage:
    """The leading blend, without each family of channels that the examples can do without."""
    blend = average.blends[int(np.argmax(average.shares))]

    def log_likelihood(logits: Floats) -> float:
        return float(_log_likelihoods(logits, examples, target).sum())

    blind = log_likelihood(np.tile(target.base_rates(), (len(examples.truth), 1)))
    least = log_likelihood(blend.logits(examples.evidence)) + PRUNING_TOLERANCE * blind
    families = defaultdict[str, float](float)
    for name, weight in blend.weights.items():
        if (channel := CHANNELS[name]).family and not channel.view:  # attributes reach more nodes
            families[channel.family] += weight
    for family in sorted(families, key=families.__getitem__)[:-1]:
        rest = [
            c
            for c in map(CHANNELS.__getitem__, blend.weights)
            if c.family != family or c.default_weight
        ]
        start = Blend.assuming(blend.hypothesis, rest, target.seeds.balanced)
        if (
            log_likelihood(
                (smaller := fit_blend(start, examples, target)).logits(examples.evidence)
            )
            >= least
        ):
            blend = smaller
    return replace(average, blends=(blend,), shares=(1.0,))
