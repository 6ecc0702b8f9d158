"""Arithmetic on the edges of a symmetric graph, for problems whose weights depend on the answer.

A node vector has an entry a node. An edge vector has one for each stored W[v, u], in W's order.
One thread sums each node's edges, so the thread count changes no bit.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.jit import kernel
from graphreg_cli.runtime.lanes import prefetch
from graphreg_cli.runtime.threads import in_parallel, thread_count

EDGES_A_THREAD = 100_000
"""With fewer, waking a thread costs more than it saves."""
AHEAD = 192
"""How many edges early a neighbour's value is asked for: about the time memory takes to answer."""


class Edges:
    def __init__(self, weights: csr_array, order: Ints | slice = slice(None)) -> None:
        """`y[order]` is a node vector, if y has the graph's own order."""
        # Weights around 1 keep every product in range, and the degrees cancel the factor.
        middle = np.sqrt(weights.data.min()) * np.sqrt(weights.data.max()) if weights.nnz else 1
        self.weights, self.order = weights, order
        self.weights = self.as_matrix(weights.data / middle)
        # Unsigned indices spare every access a test for a negative one.
        self._starts = weights.indptr.astype(np.uint64)
        self._ends = weights.indices.view(f"u{weights.indices.itemsize}")
        pieces = min(thread_count(), 1 + weights.nnz // EDGES_A_THREAD)
        cuts = np.searchsorted(weights.indptr, np.arange(pieces) * weights.nnz // pieces)
        self._pieces = list(pairwise([*cuts.tolist(), weights.shape[0]]))

    def as_matrix(self, values: Floats) -> csr_array:
        """An edge vector in W's place. Nothing is copied."""
        return csr_array((values, self.weights.indices, self.weights.indptr), self.weights.shape)

    def differences(self, x: Floats) -> Floats:
        """The edge vector W[v, u] · (x[v] - x[u])."""
        return self._run(_weigh, self.weights.data, x, -1.0, np.empty(self.weights.nnz))

    def conductances(self, c: Floats) -> Floats:
        """The edge vector W[v, u] · (c[v] + c[u])."""
        return self._run(_weigh, self.weights.data, c, 1.0, np.empty(self.weights.nnz))

    def inner(self, dx: Floats, y: Floats) -> Floats:
        """Σᵤ dx[v, u] · (y[v] - y[u]). With dx the differences of x, ⟨∇x, ∇y⟩ at each node."""
        return self._run(_collect, dx, y, -1.0, np.zeros(len(y)))

    def divergence(self, dx: Floats, c: Floats) -> Floats:
        """Σᵤ dx[v, u] · (c[v] + c[u]). With dx as above, the gradient of ½ Σᵥ c[v] ‖∇x‖²(v)."""
        return self._run(_collect, dx, c, 1.0, np.zeros(len(c)))

    def hessian(self, conductance: Floats, dx: Floats, k: Floats) -> Callable[[Floats], Floats]:
        """y ↦ inner(conductance, y) + divergence(dx, k · inner(dx, y)), for use many times."""
        along = np.empty_like(k)

        def apply(y: Floats) -> Floats:
            product = self._run(_two_inners, conductance, dx, y, k, along, np.empty_like(y))
            return self._run(_collect, dx, along, 1.0, product)

        return apply

    def _run(self, work: Callable[..., None], *arguments: Floats | float) -> Floats:
        """A kernel on every node. Its last argument is its output."""
        in_parallel(lambda rows: work(*rows, self._starts, self._ends, *arguments), self._pieces)
        return np.asarray(arguments[-1])


@kernel
def _across(ends: Ints, edge: int, x: Floats) -> Any:
    """x at the far end of an edge."""
    prefetch(x, ends[min(edge + np.uint64(AHEAD), np.uint64(len(ends) - 1))])
    return x[ends[edge]]


@kernel
def _weigh(
    first: int, last: int, starts: Ints, ends: Ints, w: Floats, x: Floats, sign: float, out: Floats
) -> None:
    for v in range(first, last):
        here = x[v]
        for edge in range(starts[v], starts[v + 1]):
            out[edge] = w[edge] * (here + sign * _across(ends, edge, x))


@kernel
def _collect(
    first: int, last: int, starts: Ints, ends: Ints, w: Floats, x: Floats, sign: float, out: Floats
) -> None:
    for v in range(first, last):
        here, total = x[v], 0.0
        for edge in range(starts[v], starts[v + 1]):
            total += w[edge] * (here + sign * _across(ends, edge, x))
        out[v] += total


@kernel
def _two_inners(
    first: int,
    last: int,
    starts: Ints,
    ends: Ints,
    conductance: Floats,
    dx: Floats,
    y: Floats,
    k: Floats,
    along: Floats,
    out: Floats,
) -> None:
    """Fetching y[u] is the cost, so one fetch serves two sums."""
    for v in range(first, last):
        here, flow, slope = y[v], 0.0, 0.0
        for edge in range(starts[v], starts[v + 1]):
            change = here - _across(ends, edge, y)
            flow += conductance[edge] * change
            slope += dx[edge] * change
        out[v], along[v] = flow, k[v] * slope
