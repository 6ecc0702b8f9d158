"""Several blends, averaged by how well each predicts seeds that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.blend import Blend, fit_blend
from graphreg_cli.auto.channels import Rows
from graphreg_cli.auto.held_out import HeldOut
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.auto.rowwise import softmax
from graphreg_cli.runtime.arrays import Floats, Mask

HEAD_START = 2.0
"""The favourite's lead before any seed is judged, in log-likelihood: odds of about 7 to 1."""
SLIPS = 1e-3
"""The chance that a given label is simply wrong. It keeps one slip from sinking a blend."""
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Committee:
    blends: tuple[Blend, ...]
    credence: Floats
    """Each blend's part in the average. They sum to 1."""

    def probabilities(self, rows: Rows) -> Floats:
        votes = [blend.probabilities(rows) for blend in self.blends]
        average: Floats = np.einsum("h,hij->ij", self.credence, votes)
        return average


def convene(
    starts: Sequence[Blend], favourite: Hypothesis, held: HeldOut
) -> tuple[Committee, Floats]:
    """The committee, and probabilities for the held-out seeds that owe nothing to their labels.

    Each group's come from blends that were both fitted and weighed on the other groups, so their
    accuracy is not flattered by the choice.
    """
    groups = [held.groups == group for group in np.unique(held.groups)]

    def fitted(start: Blend, kept: Mask) -> Blend:
        return fit_blend(start, held.rows.take(kept), held.classes[kept], held.importance[kept])

    votes = np.empty((len(starts), *held.rows.values.shape[1:]))
    for number, start in enumerate(starts):
        for group in groups:
            votes[number, group] = fitted(start, ~group).probabilities(held.rows.take(group))
    merit = held.importance * np.log(votes[:, np.arange(len(held.classes)), held.classes] + SLIPS)
    lead = HEAD_START * np.array([start.hypothesis is favourite for start in starts])

    def credence(kept: Mask) -> Floats:
        shares = softmax((lead + merit[:, kept].sum(axis=1))[None])[0]
        shares[shares < NEGLIGIBLE] = 0
        return np.asarray(shares / shares.sum())

    unseen = np.empty(votes.shape[1:])
    for group in groups:
        unseen[group] = np.einsum("h,hij->ij", credence(~group), votes[:, group])
    everyone = np.ones(len(held.classes), bool)
    shares = credence(everyone)
    blends = tuple(fitted(starts[number], everyone) for number in np.flatnonzero(shares).tolist())
    return Committee(blends, shares[shares > 0]), unseen
