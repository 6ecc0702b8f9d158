"""From scores to labels, statuses and confidence."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from graphreg_cli.fitting.fit import AccuracyEstimate, Bound, Fit
from graphreg_cli.runtime.arrays import Floats, Ints, ratio
from graphreg_cli.runtime.rowwise import row_sums, softmax
from graphreg_cli.runtime.sizes import CALIBRATED_FROM_SEEDS
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.estimate import shortage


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
class Confidence:
    values: Floats
    """One for each node, from 0 to 1."""
    meaning: str
    calibrated: bool = False


@dataclass(frozen=True)
class Verdict:
    labels: Ints
    """Each node's class, or -1."""
    status: Ints
    confidence: Confidence

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.status == status))


def decide(fit: Fit, min_confidence: float = 0.0) -> Verdict:
    leaders, seeds, via = fit.leaders, fit.problem.seeds, fit.problem.graph.via
    if fit.estimate and fit.offsets is None:
        confidence = _probability(fit, fit.estimate)
    else:
        confidence = _lead(fit) if fit.signed else _share(leaders)

    if fit.familiarity is not None:
        guess = np.minimum(confidence.values, 0 if fit.signed else 1 / len(seeds.names))
        confidence = replace(
            confidence, values=guess + fit.familiarity * (confidence.values - guess)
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


def strengths(fit: Fit, flag: str | None) -> Floats:
    """What a bound's threshold applies to. It is -inf at the nodes that cannot be given a label."""
    verdict = decide(fit)
    values = verdict.confidence.values
    eligible = verdict.status == Status.predicted
    if flag:
        values = fit.scores[:, fit.problem.seeds.names.index(flag)]
        eligible |= verdict.status == Status.tie
    # Single precision keeps rounding error from splitting equal nodes.
    return np.where(eligible, values, -np.inf).astype(np.float32)


def probable_strengths(scores: Floats, flag: str | None, names: tuple[str, ...]) -> Floats:
    """The same, from rows of probabilities."""
    return (scores[:, names.index(flag)] if flag else scores.max(axis=1)).astype(np.float32)


def bounded_labels(labels: Ints, strength: Floats, bound: Bound, names: tuple[str, ...]) -> Ints:
    passed = strength >= (np.inf if bound.threshold is None else bound.threshold)
    if not bound.flag:
        return np.where(passed, labels, -1)
    flagged = names.index(bound.flag)
    return np.select([passed, labels != flagged], [flagged, labels], -1)


def bounded(verdict: Verdict, fit: Fit, bound: Bound) -> Verdict:
    """Without the labels that the bound does not cover, and with its alerts."""
    seeds = fit.problem.seeds
    strength = strengths(fit, bound.flag)
    labels = bounded_labels(verdict.labels, strength, bound, seeds.names)
    labels[seeds.nodes] = seeds.classes
    changed = labels != verdict.labels
    status = verdict.status.copy()
    status[changed] = np.where(labels[changed] < 0, Status.uncertain, Status.predicted)
    # An alert's confidence is in its own class, and not in the likelier one.
    values = verdict.confidence.values.copy()
    overruled = changed & (labels >= 0) & (labels != fit.leaders.winner)
    values[overruled] = 0 if fit.signed else ratio(strength, fit.leaders.total)[overruled]
    return Verdict(labels, status, replace(verdict.confidence, values=values))


def _probability(fit: Fit, estimate: AccuracyEstimate) -> Confidence:
    seeds = fit.problem.seeds
    hidden = len(fit.held_out.seeds) if fit.held_out else 0
    meaning = "the best class's probability, not calibrated ({}), so use it only to rank nodes"
    if seeds.balanced:
        meaning = "the best class's probability, if all classes were equally common"
    elif hidden < CALIBRATED_FROM_SEEDS:
        meaning = meaning.format(
            f"{shortage(seeds, hidden)}: that takes {CALIBRATED_FROM_SEEDS} held out"
        )
    elif estimate.typical is False:
        meaning = meaning.format("the seeds are not typical of the other nodes")
    else:
        meaning = "the probability that the label is right, fitted on held-out seeds"
        return Confidence(fit.leaders.best, meaning, calibrated=True)
    return Confidence(fit.leaders.best, meaning)


def _share(leaders: Leaders) -> Confidence:
    share = ratio(leaders.best, leaders.total)
    return Confidence(share, "the best class's share of the node's scores")


def usual_lead(fit: Fit) -> float:
    """Signed scores have no natural unit, so the typical node's lead serves as one."""
    via = fit.problem.graph.via
    return float(np.median(fit.leaders.margin[via:][fit.reached[via:]]))


def _lead(fit: Fit) -> Confidence:
    lead = ratio(fit.leaders.margin, fit.leaders.margin + (fit.lead or usual_lead(fit)))
    meaning = "m / (m + the median m), where m is the best score's lead over the next"
    return Confidence(lead, meaning)


def distributions(fit: Fit) -> Floats:
    """Any method's scores as rows that sum to 1, and that peak at the node's label."""
    rows = fit.scores
    verdict = decide(fit)
    if fit.signed:  # the only unit of such scores is their usual spread
        rows = softmax(rows / (np.median(np.ptp(rows[fit.reached], axis=1)) or 1))
    rows = rows.clip(0)
    rows[rows.sum(axis=1) == 0] = 1
    # A seed keeps its label, and a distant node has one although its scores underflow.
    own = rows[np.arange(len(rows)), verdict.labels]
    outvoted = (verdict.labels >= 0) & ((rows >= own[:, None]).sum(axis=1) > 1)
    certain = outvoted | (verdict.status == Status.seed)
    rows[certain] = np.eye(rows.shape[1])[verdict.labels[certain]]
    return rows / row_sums(rows)
