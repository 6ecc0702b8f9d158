"""From scores to labels, statuses and confidence."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import Confidence, Fit
from graphreg_cli.runtime.arrays import Ints, Mask, ratio
from graphreg_cli.solvers.leaders import Leaders


class Status(IntEnum):
    seed = 0
    predicted = 1
    unreachable = 2
    tie = 3
    uncertain = 4
    via = 5
    """A node of another kind. It has no label, and no result shows or counts it."""


SHOWN = tuple(status for status in Status if status != Status.via)


@dataclass(frozen=True)
class Verdict:
    labels: Ints
    """Each node's class, or -1."""
    status: Ints
    confidence: Confidence

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.status == status))


def decide(fit: Fit, seeds: Seeds, min_confidence: float = 0.0, via: int = 0) -> Verdict:
    """The first `via` nodes are of other kinds."""
    leaders = fit.leaders
    confidence = fit.confidence or (
        _lead(leaders, fit.reached, via) if fit.signed else _share(leaders)
    )

    # Later lines override earlier ones.
    status = np.full_like(fit.reached, Status.predicted, np.int8)
    status[confidence.values < min_confidence] = Status.uncertain
    status[leaders.tied] = Status.tie
    status[fit.undecided] = Status.uncertain
    status[~fit.reached] = Status.unreachable
    status[seeds.nodes] = Status.seed
    status[:via] = Status.via

    labels = np.where(status == Status.predicted, leaders.winner, -1)
    labels[seeds.nodes] = seeds.classes
    values = np.where(fit.reached, confidence.values, 0.0)
    values[fit.undecided] = 0
    values[seeds.nodes] = 1
    return Verdict(labels, status, Confidence(values, confidence.meaning, confidence.calibrated))


def _share(leaders: Leaders) -> Confidence:
    share = ratio(leaders.best, leaders.total)
    return Confidence(share, "the best class's share of the node's scores", calibrated=False)


def _lead(leaders: Leaders, reached: Mask, via: int) -> Confidence:
    """Signed scores have no natural unit, so the typical node's lead serves as one."""
    lead = ratio(leaders.margin, leaders.margin + np.median(leaders.margin[via:][reached[via:]]))
    meaning = "m / (m + the median m), where m is the best score's lead over the next"
    return Confidence(lead, meaning, calibrated=False)
