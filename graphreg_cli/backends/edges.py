"""Arithmetic on the edges of a symmetric graph, for problems whose weights depend on the answer.

A node vector has an entry a node. An edge vector has one for each stored W[v, u], in W's order.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints


class Edges(Protocol):
    weights: csr_array
    order: Ints | slice
    """The graph's nodes as they are numbered here: `y[order]` is a node vector."""

    def differences(self, x: Floats) -> Floats:
        """The edge vector W[v, u] · (x[v] - x[u])."""

    def conductances(self, c: Floats) -> Floats:
        """The edge vector W[v, u] · (c[v] + c[u])."""

    def inner(self, dx: Floats, y: Floats) -> Floats:
        """Σᵤ dx[v, u] · (y[v] - y[u]). With dx the differences of x, ⟨∇x, ∇y⟩ at each node."""

    def divergence(self, dx: Floats, c: Floats) -> Floats:
        """Σᵤ dx[v, u] · (c[v] + c[u]). With dx as above, the gradient of ½ Σᵥ c[v] ‖∇x‖²(v)."""

    def hessian(self, conductance: Floats, dx: Floats, k: Floats) -> Callable[[Floats], Floats]:
        """y ↦ inner(conductance, y) + divergence(dx, k · inner(dx, y)), for use many times."""


def rescaled(w: csr_array) -> csr_array:
    """Weights around 1 keep every product in range, and the degrees cancel the factor."""
    middle = np.sqrt(w.data.min()) * np.sqrt(w.data.max()) if w.nnz else 1
    return csr_array((w.data / middle, w.indices, w.indptr), w.shape)


def as_matrix(edges: Edges, values: Floats) -> csr_array:
    """An edge vector in W's place. Nothing is copied."""
    w = edges.weights
    return csr_array((values, w.indices, w.indptr), w.shape)


class ScipyEdges:
    def __init__(self, weights: csr_array, order: Ints | slice = slice(None)) -> None:
        self.weights, self.order = weights, order
        self._counts = np.diff(weights.indptr)
        self._linked = np.flatnonzero(self._counts)

    def differences(self, x: Floats) -> Floats:
        dx: Floats = self.weights.data * self._ends(np.subtract, x)
        return dx

    def conductances(self, c: Floats) -> Floats:
        conductance: Floats = self.weights.data * self._ends(np.add, c)
        return conductance

    def inner(self, dx: Floats, y: Floats) -> Floats:
        return self._by_node(dx * self._ends(np.subtract, y))

    def divergence(self, dx: Floats, c: Floats) -> Floats:
        return self._by_node(dx * self._ends(np.add, c))

    def hessian(self, conductance: Floats, dx: Floats, k: Floats) -> Callable[[Floats], Floats]:
        m, d = as_matrix(self, conductance), as_matrix(self, dx)
        m_sums, d_sums = self._by_node(conductance), self._by_node(dx)

        def apply(y: Floats) -> Floats:
            along = k * (d_sums * y - d @ y)
            product: Floats = m_sums * y - m @ y + d_sums * along + d @ along
            return product

        return apply

    def _ends(self, join: np.ufunc, x: Floats) -> Floats:
        joined: Floats = join(x.repeat(self._counts), x.take(self.weights.indices))
        return joined

    def _by_node(self, values: Floats) -> Floats:
        sums = np.zeros(len(self._counts))
        sums[self._linked] = np.add.reduceat(values, self.weights.indptr[self._linked])
        return sums
