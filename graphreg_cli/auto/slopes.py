"""How much each feature adds to a regressor's answer, for each unit that it is from the mean.

`signs` has a row for each row, and says which sum of the answer's columns is meant. A slope times
its feature is that feature's part, and the parts add up to the distance from an average row.
"""

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.auto.channels.alike import KernelRidge
from graphreg_cli.auto.channels.rules import Forest, walkers
from graphreg_cli.auto.channels.trees import TableTrees, for_each_class, shared_guesses
from graphreg_cli.auto.learning import Linear, Regressor
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums

DAMPING = 1e-4
"""A threshold near the mean would give a slope without bound."""


def slopes(regressor: Regressor, x: Floats, signs: Floats, rows: slice) -> Floats:
    """For some of the rows."""
    x, signs = x[rows], signs[rows]
    found = np.zeros_like(x)
    if isinstance(regressor, Forest):
        used = np.ascontiguousarray(x[:, regressor.features], np.float32)
        found[:, regressor.features] = slopes_of(_forest_parts(regressor, used, signs), used)
        return found
    if isinstance(regressor, TableTrees):
        used, booster = x[:, regressor.features], regressor.booster
        each = booster.contributions(np.c_[used, guesses := used @ regressor.guess])
        parts = np.einsum("ifc,ic->if", for_each_class(each, regressor.width), signs)
        own, of_guesses = np.hsplit(parts, [used.shape[1]])
        own += shared_guesses(of_guesses, guesses, used, regressor.guess)
        found[:, regressor.features] = slopes_of(own, used)
        return found
    assert isinstance(regressor, Linear | KernelRidge)
    projection, weights = regressor.projection, signs @ regressor.coefficients.T
    if isinstance(regressor, KernelRidge):  # the gradient halfway from the mean
        pulls = regressor.kernel(halfway := projection(x) / 2) * weights
        weights = 2 * regressor.rate * (pulls @ regressor.landmarks - row_sums(pulls) * halfway)
    found[:, projection.features] = weights * projection.weights
    return found


def slopes_of(parts: Floats, x: Floats) -> Floats:
    return np.asarray(parts * x / (x * x + DAMPING))


def _forest_parts(forest: Forest, x: Floats, signs: Floats) -> Floats:
    from scipy.special import exprel

    starts, sums = _paths(forest)
    leaves = np.column_stack([walker.apply(x) for walker in walkers(forest)]) + starts
    rows, classes = np.nonzero(signs)
    places = leaves[rows] * signs.shape[1] + classes[:, None]
    ends = np.arange(0, places.size + 1, len(starts))
    means = csr_array(
        (np.full(places.size, 1 / len(starts), "f"), places.ravel(), ends), (len(rows), len(sums))
    )
    parts = means @ sums
    factors = signs[rows, classes, None]
    if forest.shares is not None:
        # It gives the logarithm of its votes, so the parts are scaled to add up to that.
        usual = forest.smoothed(forest.shares)[classes, None]
        factors /= usual * exprel(np.log(np.maximum(1 + row_sums(parts) / usual, 0.01)))
    by_row = csr_array((np.ones(len(rows), "f"), (rows, np.arange(len(rows)))), (len(x), len(rows)))
    return np.asarray(by_row @ (factors * parts))


@once
def _paths(forest: Forest) -> tuple[Ints, Floats]:
    """Each tree's first node, and what the splits on each feature have added to the votes on the
    way to each node (Saabas's method). That has a row for each node and class."""
    starts = np.cumsum([0, *(len(tree.votes) for tree in forest.trees)])
    sums = np.zeros((starts[-1], forest.trees[0].votes.shape[1], len(forest.features)), np.float32)
    for tree, own in zip(forest.trees, np.split(sums, starts[1:-1]), strict=True):
        for parent in np.flatnonzero(tree.left_child >= 0):
            for child in tree.left_child[parent], tree.right_child[parent]:
                own[child] = own[parent]
                own[child, :, tree.feature[parent]] += tree.votes[child] - tree.votes[parent]
    return starts[:-1], sums.reshape(-1, len(forest.features))
