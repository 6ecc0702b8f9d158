"""The leading eigenvectors of a symmetric operator S, by Chebyshev-filtered subspace iteration.

A block shares each pass over the edges, and finds as many copies of an eigenvalue as it has
columns. On 100,000 nodes, SciPy's `eigsh` takes 6 times as long and its `lobpcg` 25 times.
On a thin graph the leading eigenvalues crowd together, so there the filter is a polynomial in
the shifted inverse (σ - S)⁻¹, which draws them apart.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array, eye_array

from graphreg_cli.backends.protocol import Arithmetic, Operator
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.threads import Progress, unreported
from graphreg_cli.solvers.chebyshev import chebyshev
from graphreg_cli.solvers.convergence import ROUNDING, Convergence, fraction_done
from graphreg_cli.solvers.thin import SLOW, factorised, thin_order

LOG_GROWTH = math.acosh(1e4)
"""A filter amplifies no direction by more than 10⁴, so that float32 still holds the others."""
MAX_DEGREE = 2000
MIN_SPREAD = 1e-5
"""Eigenvalues that all lie closer together than this count as one."""
INVERSE_DEGREE = 5
"""On the shifted inverse, a filter of this degree amplifies by about that much."""


@dataclass(frozen=True)
class Spectrum:
    values: Floats
    """In descending order."""
    vectors: Floats
    """Orthonormal columns."""
    convergence: Convergence


@dataclass(frozen=True)
class Eigenproblem:
    on: Arithmetic
    operator: Operator
    lowest: float
    """Every eigenvalue lies between this and 1."""
    support: Mask
    """The rows to work in. The operator must not couple them to the others."""
    entries: Callable[[], csr_array] | None = None
    """Gives the operator as a matrix with no negative entry, if it has that form."""

    def leading(
        self, count: int, start: Floats, tol: float, max_iter: int, progress: Progress = unreported
    ) -> Spectrum:
        """Iterate until ‖S v - λ v‖ ≤ tol · spread for the first `count` vectors.

        `start` has a row for each node of the support. Its further columns speed the first ones
        up, and come back as rougher eigenvectors. The spread is that of all the columns' values.
        """
        basis, products, degree = start, 0, 0
        while True:
            values, vectors, residuals = self._rayleigh_ritz(basis)
            products += 1
            thin = self._thin if products > SLOW else None
            least = min(MIN_SPREAD, 10 * ROUNDING / tol) if thin else MIN_SPREAD
            spread = max(values[0] - values[-1], least)
            reached = float(residuals[:count].max() / spread)
            remaining = max_iter - products - 1
            progress(fraction_done(reached, tol))
            if reached <= tol or remaining <= 0:
                return Spectrum(values, vectors, Convergence("residual", reached, tol, products))
            if thin:
                degree = min(INVERSE_DEGREE, remaining)
                basis = _inverse_filtered(*thin, vectors[self.support], values, spread, degree)
            else:
                # The filter damps all below the cut. If S has low rank, the last values are already
                # at the bottom of the spectrum, so the cut is kept a little above that.
                cut = max(values[-1], self.lowest + 0.01 * (values[0] - self.lowest))
                # The top eigenvalue may be higher than it seems, so the degree at most doubles.
                hopeful = min(self._degree(cut, values[0] + residuals[0]), 2 * degree)
                degree = min(max(self._degree(cut, 1), hopeful), remaining)
                dtype = self.on.fast_dtype if tol * spread > 1e-5 else np.float64
                x = chebyshev(
                    self.on, self.operator, self.on.put(vectors, dtype), self.lowest, cut, degree
                )
                basis = self.on.get(x)[self.support]
            products += degree

    @cached_property
    def _thin(self) -> tuple[csr_array, Ints] | None:
        """If the graph is thin, the matrix on the support and the order to factorise it in."""
        if not self.entries:
            return None
        matrix = self.entries()[self.support][:, self.support]
        return None if (order := thin_order(matrix)) is None else (matrix, order)

    def _rayleigh_ritz(self, basis: Floats) -> tuple[Floats, Floats, Floats]:
        """The best eigenvalues and vectors in the span of the basis, and their residual norms."""
        q = np.zeros((len(self.support), basis.shape[1]))
        q[self.support] = qr(np.asfortranarray(basis, np.float64), mode="economic")[0]
        image = self.on.get(self.operator(self.on.put(q)))
        negated, rotation = np.linalg.eigh(-(q.T @ image))
        q, image = q @ rotation, image @ rotation
        image += negated * q
        return -negated, q, np.sqrt(np.einsum("ij,ij->j", image, image))

    def _degree(self, cut: float, top: float) -> int:
        """The degree of the filter that amplifies an eigenvalue at `top` as much as is allowed."""
        rate = math.acosh(max(1.0, 1 + 2 * (top - cut) / (cut - self.lowest)))
        return math.ceil(LOG_GROWTH / max(rate, LOG_GROWTH / MAX_DEGREE))


def _inverse_filtered(
    s: csr_array, order: Ints, x: Floats, values: Floats, gap: float, degree: int
) -> Floats:
    """p((σ - S)⁻¹) x, for a σ at least `gap` above every eigenvalue, estimated by `values`."""
    identity = eye_array(len(x))
    while True:
        # With no positive entry off its diagonal, a matrix is definite if its inverse keeps a
        # vector of ones positive. A singular one raises the error.
        with suppress(RuntimeError):
            if np.all(factorised((values[0] + gap) * identity - s, order)(np.ones(len(x))) > 0):
                break
        gap *= 4
    # The scale takes the eigenvalues below the last of `values` to between 0 and 2.
    shift = values[0] + 2 * gap
    before = 0 * x
    inverse = factorised((shift * identity - s) / (2 * (shift - values[-1])), order)
    for step in range(degree):
        before, x = x, (2 if step else 1) * (inverse(x) - x) - before
    return x
