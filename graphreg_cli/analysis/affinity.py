"""The S of `smooth2` or of `directed`, with some degrees raised.

Under the plain S, a dangling chain or a pair joined by one heavy edge is the best cluster there
is, since hardly anything leaves it. A raised degree acts as links that lead nowhere.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import sparray

from graphreg_cli.backends.protocol import Backend, Links, Operator
from graphreg_cli.data.graph import Graph
from graphreg_cli.methods.directed import hubs_and_authorities
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.solvers.diffusion import inverse_root

FEWEST_LINKS = 5
HEAVY = 4
"""A heavy edge weighs this many times the usual node's heaviest."""


@dataclass(frozen=True)
class Affinity:
    apply: Operator
    lowest: float
    """A lower bound on the eigenvalues."""
    degrees: Floats
    """Before they were raised. S ignores a node whose degree is 0."""
    groups: Ints
    """S couples no two nodes with different numbers."""


Raising = Callable[[Floats, sparray], Floats]
"""From a matrix's row sums, and the matrix, to the degrees to divide by."""


def affinity(graph: Graph, backend: Backend, gamma: float | None, raised: Raising) -> Affinity:
    """With no gamma, the undirected form."""
    w = graph.weights
    if gamma is None:
        degrees = backend.degrees("both")
        scale = inverse_root(raised(degrees, w + w.T if graph.directed else w))
        return Affinity(backend.operator("both", scale, scale), -1, degrees, backend.components())
    leaving, entering = backend.degrees("out"), backend.degrees("in")
    hub, authority = inverse_root(raised(leaving, w)), inverse_root(raised(entering, w.T))
    t, t_adjoint = backend.operator("out", hub, authority), backend.operator("in", authority, hub)
    shares: dict[Links, float] = {"out": gamma, "in": 1 - gamma}
    groups = backend.siblings(*(links for links, share in shares.items() if share > 0))
    degrees = gamma * entering + (1 - gamma) * leaving
    return Affinity(hubs_and_authorities(t, t_adjoint, gamma), 0, degrees, groups)


def gently(degrees: Floats, rows: sparray) -> Floats:
    """As if each node had enough links of its mean weight, and no heavy one outweighed the rest."""
    rows = rows.tocsr()
    links = np.diff(rows.indptr)
    enough = max(FEWEST_LINKS, 2 / 3 * float(np.median(links[links > 0])))
    heaviest = np.ravel(rows.max(axis=1).toarray())
    heaviest[heaviest < HEAVY * np.median(heaviest[links > 0])] = 0
    padded = degrees * np.maximum(1, enough / np.maximum(links, 1))
    return np.asarray(np.maximum(padded, 2 * heaviest))


def firmly(degrees: Floats, rows: sparray) -> Floats:
    """With the mean degree added to each.

    This tames dangling cliques too, but in a graph of nearest neighbours it draws the eigenvectors
    into the densest spots.
    """
    return np.asarray(degrees + degrees[degrees > 0].mean())
