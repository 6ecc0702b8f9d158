"""One blend: a multinomial logistic model on the channels, held near a hypothesis's weights."""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.channels import CHANNELS, Rows
from graphreg_cli.auto.hypotheses import Hypothesis
from graphreg_cli.auto.rowwise import softmax
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.quasi_newton import minimise

SCALE_LEEWAY = 0.5
"""All weights may also grow or shrink together by this share, which changes only confidence."""
PRIOR_SEEDS = 10
"""A default weight keeps at least the share that so many seeds would have among the held-out ones.
Otherwise a few unlucky seeds could silence every channel, and tie every class."""


@dataclass(frozen=True)
class Blend:
    hypothesis: Hypothesis
    weights: Floats
    """One for each of `CHANNELS`, the same for every class."""
    matrix: Floats | None = None
    """Trait × class."""

    def logits(self, rows: Rows) -> Floats:
        logits: Floats = np.einsum("k,kij->ij", self.weights, rows.values)
        return logits if self.matrix is None else logits + rows.traits @ self.matrix

    def probabilities(self, rows: Rows) -> Floats:
        return softmax(self.logits(rows))


def default_blend(hypothesis: Hypothesis, balanced: bool) -> Blend:
    weights = hypothesis.weights | ({"share": 0.0} if balanced else {})
    return Blend(hypothesis, np.array([weights.get(name, 0.0) for name in CHANNELS]))


def fit_blend(start: Blend, rows: Rows, classes: Ints, importance: Floats) -> Blend:
    """The most probable blend, given these rows' classes and a Gaussian prior around `start`."""
    hypothesis = start.hypothesis
    used = np.array([name in hypothesis.weights for name in CHANNELS])
    values, default, count = rows.values[used], start.weights[used], int(used.sum())
    precision = np.linalg.inv(
        hypothesis.leeway**2 * np.eye(count) + SCALE_LEEWAY**2 * np.outer(default, default)
    )
    traits = hypothesis.trait_leeway * rows.traits[:, : None if hypothesis.trait_leeway else 0]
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

    # Evidence for a class never counts against it. Class sizes may, to undo the others' bias.
    least = PRIOR_SEEDS / (PRIOR_SEEDS + len(classes))
    lowest = np.where([name == "share" for name in CHANNELS], -np.inf, least * start.weights)
    entries = np.zeros(shape).ravel()
    x = minimise(loss, np.r_[default, entries], np.r_[lowest[used], entries - np.inf], tol=1e-7)
    weights = np.zeros(len(CHANNELS))
    weights[used] = x[:count]
    matrix = hypothesis.trait_leeway * x[count:].reshape(shape) if len(entries) else None
    return Blend(hypothesis, weights, matrix)
