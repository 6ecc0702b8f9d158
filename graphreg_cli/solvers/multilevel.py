"""Rough solves with a Laplacian whose conductances span many orders of magnitude.

A diagonal preconditioner cannot see that a tightly knit cluster moves as one, held only by its weak
outer edges. So the additive multilevel preconditioner here has a term for each such cluster, at
every scale. The clusters come from aggregation along the strongest edges.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array, hstack

from graphreg_cli.backends.protocol import Arithmetic
from graphreg_cli.backends.scipy import components_of
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.cg import System, iterates


def solve_multilevel(
    on: Arithmetic,
    system: System,
    diagonal: Floats,
    clusters: Sequence[csr_array],
    b: Floats,
    tol: float,
    max_iter: int,
) -> tuple[Floats, int]:
    """A solution to about `tol`, at an acute angle to b, and the number of products that it took.

    `diagonal` is roughly that of the system. Each column may have `nested_clusters` of its own.
    It overwrites b.
    """
    transposed = [members.T for members in clusters]

    def precondition(r: Floats) -> Floats:
        z = r / diagonal
        for column, members in enumerate(clusters):
            z[:, column] += members @ (transposed[column] @ r[:, column])
        return z

    steps = [*islice(iterates(on, system, b, tol, precondition), max_iter)]
    return steps[-1][0], len(steps)


def nested_clusters(conductance: csr_array, mass: Floats) -> csr_array:
    """A column for each cluster: the indicator of its nodes, scaled to unit energy.

    The energy of x is ½ Σ conductance[u, v] · (x[u] - x[v])² + Σ mass[v] · x[v]².
    """
    members = eye_array(len(mass), format="csr")
    levels = list[csr_array]()
    while conductance.nnz or not levels:
        parent = _aggregates(conductance)
        merge = csr_array((np.ones(len(parent)), parent, np.arange(len(parent) + 1)))
        members, mass = members @ merge, mass @ merge
        conductance = merge.T.tocsr() @ conductance @ merge
        conductance -= diags_array(conductance.diagonal())  # Keep only the edges between clusters.
        is_new = np.bincount(parent) > 1
        levels.append(members @ diags_array(is_new / np.sqrt(conductance.sum(axis=1) + mass)))
    return hstack(levels, format="csr")


def _aggregates(conductance: csr_array) -> Ints:
    """Each node's group, when every node joins the neighbour that it is most strongly tied to."""
    counts = np.diff(conductance.indptr)
    linked = np.flatnonzero(counts)
    # If ties were always broken the same way, a whole path would become a single group.
    strength = conductance.data * np.random.default_rng(0).uniform(1, 1.5, conductance.nnz)
    strongest = np.maximum.reduceat(strength, conductance.indptr[linked]).repeat(counts[linked])
    chosen = np.flatnonzero(strength == strongest)
    nodes = conductance.indptr.searchsorted(chosen, "right") - 1
    ties = np.ones(len(nodes)), (nodes, conductance.indices[chosen])
    return components_of(coo_array(ties, conductance.shape))
