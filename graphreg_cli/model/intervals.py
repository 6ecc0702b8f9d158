"""Intervals by split conformal prediction, on errors that are divided by a predicted spread."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphreg_cli.data.values import Values
from graphreg_cli.encoding.table import Encoder, encoded, encoded_by
from graphreg_cli.fitting.fit import Fit, HeldOutScores, Spread
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.rowwise import inverse_scale, reciprocal
from graphreg_cli.solvers.quasi_newton import minimise
from graphreg_cli.validation.hashing import id_hashes

PRIOR_SD = 0.1
"""Of the logarithm of what one standard deviation of a clue multiplies the spread by."""
NEARNESS_PRIOR, STEPS = -0.1, 4
"""Until the seeds say otherwise, the spread is smaller where seeds lie within so many links."""
MOST_COLUMNS, MOST_DEVIATIONS = 32, 3


def fit_spread(fit: Fit, held_out: HeldOutScores) -> Spread:
    """The logarithm of the spread is linear in the clues, and the errors are Laplace's."""
    target = _target(fit)
    attributes = fit.problem.dataset.attributes
    estimates = target.logits(held_out.scores[:, 0])
    nodes = target.seeds.nodes[held_out.seeds]
    errors = target.logits(target.numbers[held_out.seeds]) - estimates
    sizes = np.abs(errors - (shift := float(errors.mean()))) + 1e-9
    encoder = encoded(attributes).encoder if attributes else None
    x = np.column_stack([*_clues(fit, encoder, nodes, estimates)])
    mean = x.mean(axis=0)
    scale = inverse_scale(x.var(axis=0))
    x = _standardised(x, mean, scale)
    prior = np.zeros(x.shape[1])
    prior[-1] = NEARNESS_PRIOR * fit.problem.dataset.has_edges

    def fitted(kept: Ints) -> Floats:
        rows = x[kept]
        relative = sizes[kept] / sizes[kept].mean()

        def loss(b: Floats) -> tuple[float, Floats]:
            """Errors are taken relative to their best common factor."""
            ratios = relative * np.exp(-(logs := rows @ b))
            pull = (b - prior) / PRIOR_SD**2
            value = len(rows) * np.log(ratios.mean()) + logs.sum() + (b - prior) @ pull / 2
            return float(value), (1 - ratios / ratios.mean()) @ rows + pull

        return minimise(loss, prior, prior - np.inf, tol=1e-7)

    # Each error is measured against a spread that was fitted without it.
    scaled = sizes.copy()
    for group in np.unique(held_out.groups):
        if (rest := np.flatnonzero(~(own := held_out.groups == group))).size:
            scaled[own] /= np.exp(x[own] @ fitted(rest))
    return Spread(encoder, mean, scale, fitted(np.arange(len(x))), shift, np.sort(scaled))


def intervals(fit: Fit, coverage: float) -> tuple[Floats, Floats]:
    """For every node. If the held-out errors are too few, Student's t on the seeds gives them."""
    target = _target(fit)
    spread = fit.spread
    values = fit.scores[:, 0]
    centres = by_rows(target.warp.scores, values)
    if spread and (quantile := spread.quantile(coverage)) is not None:
        clues = _clues(fit, spread.encoder, slice(None), centres)
        each = zip(clues, spread.mean, spread.scale, spread.coefficients, strict=True)
        logs = sum(_standardised(x, mean, scale) * weight for x, mean, scale, weight in each)
        centres = centres + spread.shift
        half = quantile * np.exp(logs)
    else:
        from scipy.special import stdtrit

        # The warp's scores have a deviation of 1 among the seeds.
        free = target.warp.count - 1
        half = stdtrit(free, (1 + coverage) / 2) * np.sqrt((free + 2) / free)
    if fit.familiarity is not None:  # a strange row may be anywhere that a seed is
        ends = target.logits(target.warp.origin + np.array([0, target.warp.span]))
        half = half + (1 - fit.familiarity) * np.ptp(ends) / 2
    low, high = (by_rows(target.warp.values, ends) for ends in (centres - half, centres + half))
    return np.minimum(low, values), np.maximum(high, values)


def _target(fit: Fit) -> Values:
    assert isinstance(fit.problem.target, Values)
    return fit.problem.target


def _standardised(x: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.clip((x - mean) * scale, -MOST_DEVIATIONS, MOST_DEVIATIONS)


def _clues(
    fit: Fit, encoder: Encoder | None, nodes: Ints | slice, estimates: Floats
) -> Iterator[Any]:
    """What may tell how large an error is, a column at a time. How near the seeds are is last."""
    dataset = fit.problem.dataset
    yield from (estimates, estimates**2)
    if encoder and (attributes := dataset.attributes):
        rows = attributes.rows_by_node(dataset.graph.size)[nodes]
        yield (has_row := rows >= 0)
        dense = encoded_by(attributes, encoder).dense
        for at in range(min(dense.shape[1], MOST_COLUMNS)):
            yield from (x := dense[:, at][rows.clip(0)] * has_row, np.abs(x))
    if dataset.has_edges:
        yield np.log1p(fit.problem.backend.degrees("both", weighted=False)[nodes])
        weight, first, second = _seeds_nearby(fit, nodes)
        disagreement = (second - 2 * estimates * first + estimates**2 * weight) * reciprocal(weight)
        yield from (np.sqrt(disagreement.clip(0)), np.log(weight + 1e-4))


def _seeds_nearby(fit: Fit, nodes: Ints | slice) -> list[Floats]:
    """The weight of the seeds near each node, and their sums of scores and of squares.

    They are taken in two halves, so that a seed can be given the half that it is not in.
    """
    backend = fit.problem.backend
    target = _target(fit)
    seeds = target.seeds.nodes
    halves = id_hashes(fit.problem.graph, target.seeds.nodes, 2) % 2
    powers = target.entries(target.seeds)[:, None] ** np.arange(3)
    given = np.hstack([powers * (halves == half)[:, None] for half in (1, 0)], dtype=np.float32)
    shares = reciprocal(backend.degrees("both"))
    average = backend.operator("both", shares, np.ones_like(shares))
    x = start = backend.scatter(seeds, given)
    for _ in range(STEPS):
        x = average(x, plus=start)
    in_sight = backend.blank(6, dtype=np.float32) + 0.5
    in_sight[seeds] = np.eye(2)[halves].repeat(3, axis=1)
    sums = backend.get(x)[nodes] * in_sight[nodes]
    return [sums[:, power] + sums[:, 3 + power] for power in range(3)]
