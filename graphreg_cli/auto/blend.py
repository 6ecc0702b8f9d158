"""One blend: a generalised linear model on the channels, held near a hypothesis's weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels import CHANNELS, TRAITS
from graphreg_cli.auto.channels.base_rate import SHARE
from graphreg_cli.auto.evidence import Evidence, Examples
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.data.target import Target
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.quasi_newton import minimise

SCALE_PRIOR_SD = 0.5
"""All weights may also grow or shrink together by this share, which changes only confidence."""
PRIOR_SEEDS = 10
"""A weight keeps at least the share of its default that this many seeds would have among the
examples. Otherwise a few unlucky seeds could silence every channel, and tie every class."""


@dataclass(frozen=True)
class Blend:
    hypothesis: Hypothesis
    weights: dict[str, float]
    """By channel. A weight is the same for every class."""
    matrices: dict[str, Floats] = field(default_factory=dict)
    """By trait. A matrix has a row for each of the trait's columns, and a column for each class."""

    @classmethod
    def assuming(cls, hypothesis: Hypothesis, channels: Sequence[Channel], balanced: bool) -> Self:
        """The hypothesis's own weights, for those of these channels that it uses."""
        weights = {
            c.name: c.default_weight or hypothesis.weights.get(c.name, hypothesis.others)
            for c in channels
            if c.default_weight or c.name in hypothesis.weights or hypothesis.others
        }
        return cls(
            hypothesis, weights | ({SHARE.name: 0.0} if balanced and SHARE in channels else {})
        )

    def part(self, name: str, evidence: Floats) -> Floats:
        """What one channel or trait adds to the logits."""
        if name in self.matrices:
            return evidence @ self.matrices[name].astype(evidence.dtype)
        return self.weights.get(name, 0.0) * evidence

    def logits(self, evidence: Evidence) -> Floats:
        names = *self.weights, *self.matrices
        return np.asarray(sum(self.part(name, evidence[name].astype(float)) for name in names))


def fit_blend(start: Blend, examples: Examples, target: Target) -> Blend:
    """The most probable blend, given the examples and a Gaussian prior around `start`."""
    hypothesis, evidence, importance = start.hypothesis, examples.evidence, examples.importance
    values = np.stack([evidence[name] for name in start.weights], dtype=float)
    default, count = np.array([*start.weights.values()]), len(values)
    precision = np.linalg.inv(
        hypothesis.prior_sd**2 * np.eye(count) + SCALE_PRIOR_SD**2 * np.outer(default, default)
    )
    used = {
        name: evidence[name] for name in TRAITS if name in evidence and hypothesis.trait_prior_sd
    }
    traits = hypothesis.trait_prior_sd * np.hstack([np.empty((len(importance), 0)), *used.values()])
    shape = traits.shape[1], values.shape[2]

    def loss(x: Floats) -> tuple[float, Floats]:
        moved, entries = x[:count] - default, x[count:]
        logits = np.einsum("k,kij->ij", x[:count], values) + traits @ entries.reshape(shape)
        losses, errors = target.loss(logits, examples.truth)
        errors *= importance[:, None]
        pull = np.concatenate([precision @ moved, entries])
        slope = np.concatenate([np.einsum("kij,ij->k", values, errors), (traits.T @ errors).flat])
        return float(
            importance @ losses + np.concatenate([moved, entries]) @ pull / 2
        ), slope + pull

    # Evidence for a class never counts against it.
    least = PRIOR_SEEDS / (PRIOR_SEEDS + len(importance))
    lowest = np.where([CHANNELS[name].signed for name in start.weights], -np.inf, least * default)
    entries = np.zeros(shape).ravel()
    x = minimise(loss, np.r_[default, entries], np.r_[lowest, entries - np.inf], tol=1e-7)
    weights = dict(zip(start.weights, x[:count].tolist(), strict=True))
    ends = np.cumsum([trait.shape[1] for trait in used.values()], dtype=int)
    matrices = np.split(hypothesis.trait_prior_sd * x[count:].reshape(shape), ends)
    return replace(start, weights=weights, matrices=dict(zip(used, matrices, strict=False)))
