"""How much each feature adds to a regressor's answer, for each unit that it is from the mean.

`signs` has a row for each row, and says which sum of the answer's columns is meant. A slope times
its feature is that feature's part, and the parts add up to the distance from an average row.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import exprel

from graphreg_cli.auto.channels.alike import KernelRidge
from graphreg_cli.auto.channels.rules import Forest, Tree, walkers
from graphreg_cli.auto.channels.trees import TableTrees, for_each_class, shared_guesses
from graphreg_cli.auto.learning import Linear, Regressor
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import row_sums

DAMPING = 1e-4
"""A threshold near the mean would give a slope without bound."""


def slopes(regressor: Regressor, x: Floats, signs: Floats, rows: slice) -> Floats:
    """For some of the rows."""
    x, signs = x[rows], signs[rows]
    found = np.zeros_like(x)
    if isinstance(regressor, Forest):
        # The forest gives the logarithm of its votes, so this is the slope of that logarithm.
        weights = csr_array(
            signs / (exprel(regressor(x)) * (regressor.shares + 1e-3)), dtype=x.dtype
        )
        used = np.ascontiguousarray(x[:, regressor.features], np.float32)
        parts = sum(_at_leaves(*each, used, weights) for each in _paths(regressor))
        found[:, regressor.features] = slopes_of(np.divide(parts, len(regressor.trees)), used)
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


def _at_leaves(walker: Any, sums: Floats, x: Floats, weights: csr_array) -> Floats:
    first = np.repeat(walker.apply(x) * weights.shape[1], np.diff(weights.indptr))
    cells = weights.data, first + weights.indices, weights.indptr
    return np.asarray(csr_array(cells, (len(x), len(sums))) @ sums)


@once
def _paths(forest: Forest) -> list[tuple[Any, Floats]]:
    """What the splits on each feature have added to the votes, by node and class (Saabas)."""

    def sums(tree: Tree) -> Floats:
        found = np.zeros((*tree.votes.shape, width := len(forest.features)), np.float32)
        for parent in np.flatnonzero(tree.left_child >= 0):
            for child in tree.left_child[parent], tree.right_child[parent]:
                found[child] = found[parent]
                found[child, :, tree.feature[parent]] += tree.votes[child] - tree.votes[parent]
        return found.reshape(-1, width)

    return [*zip(walkers(forest), map(sums, forest.trees), strict=True)]
