"""One blend: a multinomial logistic model on the channels, held near a hypothesis's weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.evidence import Evidence, Examples
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.auto.rowwise import softmax
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.quasi_newton import minimise

SCALE_LEEWAY = 0.5
"""All weights may also grow or shrink together by this share, which changes only confidence."""
PRIOR_SEEDS = 10
"""A default weight keeps at least the share that so many seeds would have among the held-out ones.
Otherwise a few unlucky seeds could silence every channel, and tie every class."""


@dataclass(frozen=True)
class Blend:
    hypothesis: Hypothesis
    channels: tuple[Channel, ...]
    weights: dict[str, float]
    """By channel, and the same for every class."""
    matrices: dict[str, Floats] = field(default_factory=dict)
    """By trait: a row for each of its columns, and a column a class."""

    @classmethod
    def assuming(cls, hypothesis: Hypothesis, channels: Sequence[Channel], balanced: bool) -> Self:
        listed = hypothesis.weights | {c.name: c.usual_weight for c in channels if c.usual_weight}
        used = tuple(c for c in channels if c.name in listed or hypothesis.others)
        weights = {c.name: listed.get(c.name, hypothesis.others) for c in used}
        return cls(
            hypothesis, used, weights | {c.name: 0.0 for c in used if balanced and c.is_base_rate}
        )

    def logits(self, evidence: Evidence) -> Floats:
        parts = (weight * evidence[name].astype(float) for name, weight in self.weights.items())
        return sum(parts, self.by_rules(evidence))

    def by_rules(self, evidence: Evidence) -> Floats:
        return np.asarray(sum(evidence[name] @ matrix for name, matrix in self.matrices.items()))

    def probabilities(self, evidence: Evidence) -> Floats:
        return softmax(self.logits(evidence))


def fit_blend(start: Blend, examples: Examples) -> Blend:
    """The most probable blend, given these seeds' classes and a Gaussian prior around `start`."""
    hypothesis, rows, importance = start.hypothesis, examples.evidence, examples.importance
    values, default = rows.stacked([*start.weights]), np.array([*start.weights.values()])
    count, classes = len(default), examples.classes
    precision = np.linalg.inv(
        hypothesis.leeway**2 * np.eye(count) + SCALE_LEEWAY**2 * np.outer(default, default)
    )
    ruled = rows.traits if hypothesis.trait_leeway else {}
    traits = hypothesis.trait_leeway * np.hstack([np.empty((len(classes), 0)), *ruled.values()])
    shape = traits.shape[1], values.shape[2]
    given = np.arange(len(classes)), classes

    def loss(x: Floats) -> tuple[float, Floats]:
        moved, entries = x[:count] - default, x[count:]
        logits = np.einsum("k,kij->ij", x[:count], values) + traits @ entries.reshape(shape)
        errors = softmax(logits)
        surprise = -importance @ np.log(np.maximum(errors[given], np.finfo(float).tiny))
        errors[given] -= 1
        errors *= importance[:, None]
        pull = np.concatenate([precision @ moved, entries])
        slope = np.concatenate([np.einsum("kij,ij->k", values, errors), (traits.T @ errors).flat])
        return float(surprise + np.concatenate([moved, entries]) @ pull / 2), slope + pull

    # Evidence for a class never counts against it.
    least = PRIOR_SEEDS / (PRIOR_SEEDS + len(classes))
    lowest = np.where([c.is_base_rate for c in start.channels], -np.inf, least * default)
    entries = np.zeros(shape).ravel()
    x = minimise(loss, np.r_[default, entries], np.r_[lowest, entries - np.inf], tol=1e-7)
    weights = dict(zip(start.weights, x[:count].tolist(), strict=True))
    ends = np.cumsum([trait.shape[1] for trait in ruled.values()], dtype=int)
    matrices = np.split(hypothesis.trait_leeway * x[count:].reshape(shape), ends)
    return replace(start, weights=weights, matrices=dict(zip(ruled, matrices, strict=False)))
