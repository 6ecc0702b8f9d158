"""The similarity matrix S of `smooth2` or of `directed`, regularised for clustering.

With the plain S, the best cluster is often a dangling chain, or a pair joined by one heavy edge,
since hardly anything leaves it. Raising a node's degree acts like adding links that lead nowhere.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphreg_cli.backends.protocol import Backend, Links, Operator
from graphreg_cli.methods import directed
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root

FEWEST_LINKS = 5
HEAVY = 4
"""An edge is heavy if it weighs this many times as much as a typical node's heaviest edge."""


@dataclass(frozen=True)
class Affinity:
    apply: Operator
    lowest: float
    """A lower bound on the eigenvalues."""
    degrees: Floats
    """The degrees before they were raised. S ignores a node whose degree is 0."""
    groups: Ints
    """Each node's connected component under S."""
    entries: Callable[[], csr_array] | None = None
    """Builds S as a matrix. It is given only if that matrix is as sparse as the graph."""


Raising = Callable[[Floats, csr_array], Floats]
"""A function from a matrix's row sums, and the matrix, to the raised degrees."""


def affinity(backend: Backend, gamma: float | None, raised: Raising) -> Affinity:
    """If `gamma` is None, the edges' directions are ignored."""

    def scale(links: Links) -> Floats:
        return inverse_root(raised(backend.degrees(links), backend.rows(links)))

    if gamma is None:
        both = scale("both")
        return Affinity(
            backend.operator("both", both, both),
            -1,
            backend.degrees("both"),
            backend.components(),
            lambda: diags_array(both) @ backend.rows("both") @ diags_array(both),
        )
    s = directed.similarity(backend, gamma, scale("out"), scale("in"))
    degrees = gamma * backend.degrees("in") + (1 - gamma) * backend.degrees("out")
    return Affinity(s, 0, degrees, directed.groups(backend, gamma))


def padded_to_enough_links(degrees: Floats, rows: csr_array) -> Floats:
    """Raise the degree of a node with few links, and of one whose degree is one heavy edge."""
    links = np.diff(rows.indptr)
    enough = max(FEWEST_LINKS, 2 / 3 * float(np.median(links[links > 0])))
    heaviest = np.ravel(rows.max(axis=1).toarray())
    heaviest[heaviest < HEAVY * np.median(heaviest[links > 0])] = 0
    padded = degrees * np.maximum(1, enough / np.maximum(links, 1))
    return np.asarray(np.maximum(padded, 2 * heaviest))


def plus_mean_degree(degrees: Floats, rows: csr_array) -> Floats:
    """Add the mean degree to every degree.

    This also keeps dangling cliques from being clusters, but in a graph of nearest neighbours it
    draws the eigenvectors into the densest spots.
    """
    return np.asarray(degrees + degrees[degrees > 0].mean())
