"""The discrete geometry of both papers, written to be read. The solvers have faster code.

`w` is a SciPy sparse matrix with `w[u, v] ≥ 0` on the edge u → v and no loops. A node function is a
vector, and an edge function is a sparse matrix with entries where `w` has them. The undirected
operators need a symmetric `w`. The inverse root of a zero degree is 0.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, sparray

from graphreg_cli.runtime.arrays import Floats, inverse_root

__all__ = [
    "authority_smoothness",
    "boundary",
    "coboundary",
    "curvature",
    "hub_smoothness",
    "laplacian",
    "local_variation",
    "smoothness",
]


def boundary(w: sparray, f: Floats) -> csr_array:
    """df, the gradient: (df)(u, v) = √w(u, v) · (f(u)/√g(u) - f(v)/√g(v)).

    >>> pair = csr_array([[0, 4], [4, 0]])
    >>> boundary(pair, np.array([3, 1])).toarray()
    array([[ 0.,  2.],
           [-2.,  0.]])
    """
    edges = _undirected(w).tocoo()
    x = f * inverse_root(edges.sum(axis=1))
    change = np.sqrt(edges.data) * (x[edges.row] - x[edges.col])
    return csr_array((change, edges.coords), shape=edges.shape)


def coboundary(w: sparray, psi: sparray) -> Floats:
    """d*ψ, the divergence: the adjoint of `boundary`."""
    w = _undirected(w)
    flow = w.sqrt().multiply(psi)
    net: Floats = flow.sum(axis=1) - flow.sum(axis=0)
    return net * inverse_root(w.sum(axis=1))


def local_variation(w: sparray, f: Floats, epsilon: float = 0.0) -> Floats:
    """‖∇f‖ at each node: the length of df on its edges, with ε added under the root."""
    variation: Floats = np.sqrt(boundary(w, f).power(2).sum(axis=1) + epsilon)
    return variation


def smoothness(w: sparray, f: Floats, p: float, epsilon: float = 0.0) -> float:
    """S_p(f) = Σᵥ ‖∇f‖(v)^p / p."""
    return float(np.sum(local_variation(w, f, epsilon) ** p) / p)


def laplacian(w: sparray, f: Floats) -> Floats:
    """Δf = ½ d*df, which is half the gradient of S₂."""
    return coboundary(w, boundary(w, f)) / 2


def curvature(w: sparray, f: Floats, epsilon: float = 0.0) -> Floats:
    """κf = d*(df / ‖∇f‖), the gradient of S₁. A node with no variation adds nothing."""
    inverse = inverse_root(local_variation(w, f, epsilon) ** 2)
    return coboundary(w, diags_array(inverse) @ boundary(w, f))


def authority_smoothness(w: sparray, f: Floats) -> float:
    """Ω_A(f): how much f differs between nodes that the same hubs link to.

    A node with no in-links adds f(v)², so that Ω_A(f) = ⟨f, (I - TᵀT) f⟩ on the whole graph.
    """
    edges = coo_array(w, dtype=float)
    out_degrees, in_degrees = edges.sum(axis=1), edges.sum(axis=0)
    x = f * inverse_root(in_degrees)
    # The sum over all pairs of a hub's targets is their variance, which needs no pairs.
    means = (edges.tocsr() @ x) * inverse_root(out_degrees) ** 2
    spread = edges.data @ (x[edges.col] - means[edges.row]) ** 2
    return float(spread + np.sum(f[in_degrees == 0] ** 2))


def hub_smoothness(w: sparray, f: Floats) -> float:
    """Ω_H(f): how much f differs between nodes that link to the same authorities."""
    return authority_smoothness(w.T, f)


def _undirected(w: sparray) -> csr_array:
    w = csr_array(w, dtype=float)
    if w.shape[0] != w.shape[1] or abs(w - w.T).max() > 1e-12 * w.max():
        raise ValueError(
            "this operator needs a symmetric matrix; for a directed graph, pass w + w.T"
        )
    return w
