"""One blend: a multinomial logistic model on the channels, held near a hypothesis's weights."""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.arrays import Floats, Ints
from graphreg_cli.methods.auto.channels import CHANNELS, Rows
from graphreg_cli.methods.auto.hypotheses import Hypothesis
from graphreg_cli.methods.auto.rowwise import softmax

SCALE_LEEWAY = 0.5
"""All weights may also grow or shrink together by this share, which changes only confidence."""
STUBBORNNESS = 10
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
    from scipy.optimize import minimize  # slow to import, and one seed a class never needs it

    hypothesis, count = start.hypothesis, len(CHANNELS)
    precision = np.linalg.inv(
        hypothesis.leeway**2 * np.eye(count)
        + SCALE_LEEWAY**2 * np.outer(start.weights, start.weights)
    )
    shape = (rows.traits.shape[1] if hypothesis.trait_leeway else 0, rows.values.shape[2])
    given = np.arange(len(classes)), classes

    def blend_of(x: Floats) -> Blend:
        matrix = hypothesis.trait_leeway * x[count:].reshape(shape) if shape[0] else None
        return Blend(hypothesis, x[:count], matrix)

    def loss(x: Floats) -> tuple[float, Floats]:
        errors = blend_of(x).probabilities(rows)
        surprise = -importance @ np.log(np.maximum(errors[given], np.finfo(float).tiny))
        errors[given] -= 1
        errors *= importance[:, None]
        moved, entries = x[:count] - start.weights, x[count:]
        gradient = np.r_[precision @ moved + np.einsum("kij,ij->k", rows.values, errors), entries]
        gradient[count:] += hypothesis.trait_leeway * (rows.traits.T[: shape[0]] @ errors).ravel()
        return float(surprise + (moved @ precision @ moved + entries @ entries) / 2), gradient

    free = shape[0] * shape[1]
    least = STUBBORNNESS / (STUBBORNNESS + len(classes))
    bounds = [_bounds(name, hypothesis, least) for name in CHANNELS] + [(None, None)] * free
    x = np.r_[start.weights, np.zeros(free)]
    return blend_of(minimize(loss, x, jac=True, bounds=bounds, options={"ftol": 1e-7}).x)


def _bounds(
    channel: str, hypothesis: Hypothesis, least: float
) -> tuple[float | None, float | None]:
    """Evidence for a class never counts against it. Class sizes may, to undo the others' bias."""
    if channel not in hypothesis.weights:
        return 0, 0
    return (None if channel == "share" else least * hypothesis.weights[channel]), None
