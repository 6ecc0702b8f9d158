"""Several blends, averaged by how well each predicts seeds that it was not fitted on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.blend import Blend, fit_blend
from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels import TRAITS
from graphreg_cli.auto.channels.share import SHARE
from graphreg_cli.auto.evidence import Evidence, Examples
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.auto.rowwise import softmax
from graphreg_cli.runtime.arrays import Floats, Mask

HEAD_START = 2.0
"""The favourite's lead before any seed is judged, in log-likelihood: odds of about 7 to 1."""
WRONG_LABELS = 1e-3
"""The chance that a given label is simply wrong. It keeps one such from sinking a blend."""
NEGLIGIBLE = 0.01
AFFORDABLE = 0.002
"""What leaving channels out may add to the loss, as a share of the loss of a blind guess."""


@dataclass(frozen=True)
class BlendAverage:
    blends: tuple[Blend, ...]
    shares: Floats
    """Each blend's part in the average. They sum to 1."""

    @property
    def channels(self) -> list[Channel]:
        """Those that it uses, and the traits."""
        traits = (t for t in TRAITS if any(t.name in blend.matrices for blend in self.blends))
        return [*dict.fromkeys(c for blend in self.blends for c in blend.channels), *traits]

    def probabilities(self, evidence: Evidence) -> Floats:
        votes = [blend.probabilities(evidence) for blend in self.blends]
        average: Floats = np.einsum("h,hij->ij", self.shares, votes)
        return average

    def weight(self, name: str) -> float:
        """A channel's mean weight."""
        return float(self.shares @ [blend.weights.get(name, 0.0) for blend in self.blends])


def average_blends(
    starts: Sequence[Blend], favourite: Hypothesis, held: Examples
) -> tuple[BlendAverage, Floats]:
    """The average, and probabilities for the held-out seeds that owe nothing to their labels.

    Each group's come from blends that were both fitted and weighed on the other groups, so their
    accuracy is not flattered by the choice.
    """
    groups = [held.groups == group for group in np.unique(held.groups)]

    votes = np.empty((len(starts), *held.evidence[SHARE.name].shape))
    for number, start in enumerate(starts):
        for group in groups:
            votes[number, group] = fit_blend(start, held.take(~group)).probabilities(
                held.evidence.take(group)
            )
    merit = held.importance * np.log(
        votes[:, np.arange(len(held.classes)), held.classes] + WRONG_LABELS
    )
    lead = HEAD_START * np.array([start.hypothesis is favourite for start in starts])

    def shares_of(kept: Mask) -> Floats:
        shares = softmax((lead + merit[:, kept].sum(axis=1))[None])[0]
        shares[shares < NEGLIGIBLE] = 0
        return np.asarray(shares / shares.sum())

    unseen = np.empty(votes.shape[1:])
    for group in groups:
        unseen[group] = np.einsum("h,hij->ij", shares_of(~group), votes[:, group])
    shares = shares_of(np.ones(len(held.classes), bool))
    blends = tuple(fit_blend(starts[number], held) for number in np.flatnonzero(shares).tolist())
    return BlendAverage(blends, shares[shares > 0]), unseen


def leanest(average: BlendAverage, held: Examples, balanced: bool) -> BlendAverage:
    """The leading blend, without each family of channels that the held-out seeds can do without."""
    blend = average.blends[int(average.shares.argmax())]
    given = np.arange(len(held.classes)), held.classes

    def loss(right: Floats) -> float:
        return float(-held.importance @ np.log(right + WRONG_LABELS))

    blind = np.bincount(held.classes, held.importance)[held.classes] / held.importance.sum()
    most = loss(blend.probabilities(held.evidence)[given]) + AFFORDABLE * loss(blind)
    families = defaultdict[str, float](float)
    for channel in blend.channels:
        if channel.follows_edges and not channel.is_base_rate:  # the others reach further nodes
            families[channel.family] += blend.weights[channel.name]
    for family in sorted(families, key=families.__getitem__)[:-1]:
        rest = [c for c in blend.channels if c.family != family or c.is_base_rate]
        lean = fit_blend(Blend.assuming(blend.hypothesis, rest, balanced), held)
        if loss(lean.probabilities(held.evidence)[given]) <= most:
            blend = lean
    return BlendAverage((blend,), np.ones(1))
