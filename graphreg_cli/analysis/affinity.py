"""The S of `smooth2` or of `directed`, with some degrees raised.

Under the plain S, a dangling chain or a pair joined by one heavy edge is the best cluster there
is, since hardly anything leaves it. A raised degree acts as links that lead nowhere.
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
    entries: Callable[[], csr_array] | None = None
    """S as a matrix, if that is as sparse as the graph."""


Raising = Callable[[Floats, csr_array], Floats]
"""From a matrix's row sums, and the matrix, to the degrees to divide by."""


def affinity(backend: Backend, gamma: float | None, raised: Raising) -> Affinity:
    """With no gamma, the undirected form."""

    def scale(links: Links) -> Floats:
        return inverse_root(raised(backend.degrees(links), backend.rows(links)))

    if gamma is None:
        both = scale("both")
        s = backend.operator("both", both, both)

        def entries() -> csr_array:
            return diags_array(both) @ backend.rows("both") @ diags_array(both)

        return Affinity(s, -1, backend.degrees("both"), backend.components(), entries)
    s = directed.similarity(backend, gamma, scale("out"), scale("in"))
    degrees = gamma * backend.degrees("in") + (1 - gamma) * backend.degrees("out")
    return Affinity(s, 0, degrees, directed.groups(backend, gamma))


def padded_to_enough_links(degrees: Floats, rows: csr_array) -> Floats:
    """As if each node had enough links of its mean weight, and no heavy one outweighed the rest."""
    links = np.diff(rows.indptr)
    enough = max(FEWEST_LINKS, 2 / 3 * float(np.median(links[links > 0])))
    heaviest = np.ravel(rows.max(axis=1).toarray())
    heaviest[heaviest < HEAVY * np.median(heaviest[links > 0])] = 0
    padded = degrees * np.maximum(1, enough / np.maximum(links, 1))
    return np.asarray(np.maximum(padded, 2 * heaviest))


def plus_mean_degree(degrees: Floats, rows: csr_array) -> Floats:
    """With the mean degree added to each.

    This tames dangling cliques too, but in a graph of nearest neighbours it draws the eigenvectors
    into the densest spots.
    """
    return np.asarray(degrees + degrees[degrees > 0].mean())
