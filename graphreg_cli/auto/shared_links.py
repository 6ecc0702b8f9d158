"""The `links` channel: a ridge regression from each node's list of neighbours to its class."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from graphreg_cli.auto.structure import Structure
from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.data.graph import Seeds
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.cg import conjugate_gradients
from graphreg_cli.solvers.diffusion import inverse_root

RIDGE = 0.3
"""The penalty, as a share of a seed's mean likeness to itself."""


def shared_links(structure: Structure, seeds: Seeds) -> Floats:
    """The regression's prediction for every node.

    It has an intercept, so a node that shares no neighbour with a seed goes to the classes whose
    seeds have few links to share.
    """
    nodes, owner = np.unique(seeds.nodes, return_inverse=True)
    y = np.zeros((len(nodes), len(seeds.names)))
    y[owner, seeds.classes] = 1

    # Halfway between counting shared neighbours and taking their cosine.
    scale = np.sqrt(inverse_root(np.sum(list(structure.counts.values()), axis=0)))
    pattern, size = structure.pattern, structure.graph.size
    lists = [pattern[:, nodes].T if side == "in" else pattern[nodes] for side in structure.sides]
    rows = diags_array(scale[nodes]) @ hstack(lists, format="csr")
    neighbours = np.unique(rows.indices)
    coefficients = _regress(structure, rows[:, neighbours], y - y.mean(axis=0))

    predicted = np.zeros((size, len(seeds.names)), structure.dtype)
    for number, side in enumerate(structure.sides):
        on_side = neighbours // size == number
        votes = np.zeros_like(predicted)
        votes[neighbours[on_side] % size] = coefficients[on_side]
        predicted += structure.neighbour_sum(votes, side)
    predicted *= structure.column(scale)
    predicted += (y - predicted[nodes]).mean(axis=0).astype(predicted.dtype)
    return predicted


def _regress(structure: Structure, rows: csr_array, y: Floats) -> Floats:
    """Solved in the dual, which has one unknown a seed. Centring stands for the intercept."""
    penalty = RIDGE * float(np.square(rows.data).sum()) / len(y) or 1.0

    def system(x: Floats, out: Floats | None = None) -> Floats:
        product = rows @ (rows.T @ (x - x.mean(axis=0)))
        return np.asarray(product - product.mean(axis=0) + penalty * x)

    dual = conjugate_gradients(NumpyArithmetic(), system, y, structure.tol, structure.max_iter)
    structure.record(dual.convergence)
    return np.asarray(rows.T @ dual.x)
