"""The leading eigenvectors of a symmetric operator, by Chebyshev-filtered subspace iteration.

A block shares every pass over the edges, and holds as many copies of an eigenvalue as columns.
On 100,000 nodes, SciPy's `eigsh` takes 6 times as long and its `lobpcg` 25 times.
On a thin graph the leading eigenvalues crowd together, and (σ - S)⁻¹ draws them apart.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array, eye_array

from graphreg_cli.backends.arrays import NumpyArithmetic
from graphreg_cli.backends.protocol import Arithmetic, Block, Operator
from graphreg_cli.backends.scipy import function_operator
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.convergence import ROUNDING, Convergence
from graphreg_cli.solvers.thin import SLOW, inverse, thin_order

_GROWTH = 1e4
"""The most that one filter may favour a direction, so that float32 still holds the others."""
_HIGHEST_DEGREE = 2000
_LEAST_SPREAD = 1e-5
"""Eigenvalues that all lie closer than this count as one."""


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
    """The operator as a matrix with no negative entry, if it can be had."""

    def leading(
        self,
        count: int,
        start: Floats,
        tol: float,
        max_iter: int,
        progress: Callable[[float], None] = lambda done: None,
    ) -> Spectrum:
        """Iterate until ‖S v - λ v‖ ≤ tol · spread for the first `count` vectors.

        `start` has a row for each node of the support. Its further columns speed the first ones
        up, and come back as rougher eigenvectors. The spread is that of all the columns' values.
        """
        basis, products, degree = start, 0, 0
        while True:
            values, vectors, residuals = self._ritz(basis)
            products += 1
            thin = self._thin if products > SLOW else None
            least = min(_LEAST_SPREAD, 10 * ROUNDING / tol) if thin else _LEAST_SPREAD
            spread = max(values[0] - values[-1], least)
            left = float(residuals[:count].max() / spread)
            progress(max(0.0, math.log(left + tol) / math.log(min(tol, 0.5))))
            if left <= tol or products + 1 >= max_iter:
                return Spectrum(values, vectors, Convergence("residual", left, tol, products))
            if thin:
                shifted, cut = _shifted_inverse(*thin, values, spread)
                degree = min(shifted._degree(cut, 1), max_iter - products - 1)
                basis = shifted._filtered(vectors[self.support], cut, degree)
                products += degree
                continue
            # An operator of low rank has its last values at the very bottom.
            cut = max(values[-1], self.lowest + 0.01 * (values[0] - self.lowest))
            # The top may be higher than it seems, so the degree that it allows is reached slowly.
            hopeful = min(self._degree(cut, values[0] + residuals[0]), 2 * degree)
            degree = min(max(self._degree(cut, 1), hopeful), max_iter - products - 1)
            dtype = self.on.fast_dtype if tol * spread > 1e-5 else np.float64
            basis = self._filtered(self.on.put(vectors, dtype), cut, degree)
            products += degree

    @cached_property
    def _thin(self) -> tuple[csr_array, Ints] | None:
        """The matrix on the support, and the order to factorise it in."""
        if not self.entries:
            return None
        matrix = self.entries()[self.support][:, self.support]
        return None if (order := thin_order(matrix)) is None else (matrix, order)

    def _ritz(self, basis: Floats) -> tuple[Floats, Floats, Floats]:
        """The best eigenpairs within the span of the basis, and their residuals' norms."""
        q = np.zeros((len(self.support), basis.shape[1]))
        q[self.support] = qr(np.asfortranarray(basis, np.float64), mode="economic")[0]
        image = self.on.get(self.operator(self.on.put(q)))
        values, rotation = np.linalg.eigh(-(q.T @ image))
        q, image = q @ rotation, image @ rotation
        image += values * q
        return -values, q, np.sqrt(np.einsum("ij,ij->j", image, image))

    def _degree(self, cut: float, top: float) -> int:
        """That of the filter which favours an eigenvalue at `top` by the most that is allowed."""
        rate = math.acosh(max(1.0, 1 + 2 * (top - cut) / (cut - self.lowest)))
        return math.ceil(math.acosh(_GROWTH) / max(rate, math.acosh(_GROWTH) / _HIGHEST_DEGREE))

    def _filtered(self, x: Block, cut: float, degree: int) -> Floats:
        """p(S) x, for the polynomial that stays within ±1 up to the cut and then rises fastest."""
        centre, radius = (cut + self.lowest) / 2, (cut - self.lowest) / 2
        before = self.on.zeros(x)
        for step in range(degree):
            gain = (2 if step else 1) / radius
            self.on.combine(-gain * centre, x, -1, before)
            before, x = x, self.operator(x, gain, plus=before, out=before)
        return self.on.get(x)[self.support]


def _shifted_inverse(
    s: csr_array, order: Ints, values: Floats, spread: float
) -> tuple[Eigenproblem, float]:
    """gap · (σ - S)⁻¹, for a σ at least a gap above S's eigenvalues; and the last value's image."""
    gap, identity = spread, eye_array(s.shape[0])
    while not _is_definite((values[0] + gap) * identity - s, order):
        gap *= 4
    shift = values[0] + 2 * gap
    operator = function_operator(inverse((shift * identity - s) / gap, order))
    shifted = Eigenproblem(NumpyArithmetic(), operator, 0, np.ones(s.shape[0], bool))
    return shifted, gap / (shift - values[-1])


def _is_definite(matrix: csr_array, order: Ints) -> bool:
    """With no positive entry off the diagonal, it is if its inverse keeps ones positive."""
    with suppress(RuntimeError):  # it is singular
        return bool(np.all(inverse(matrix, order)(np.ones(matrix.shape[0])) > 0))
    return False
