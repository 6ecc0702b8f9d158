"""Back ends do the arithmetic."""

from scipy.sparse import csr_array

from graphreg_cli.backends.plain import PlainBackend
from graphreg_cli.backends.protocol import Backend

COMPILED_FROM_EDGES = 500_000
"""Below this, SciPy has finished by the time numba has loaded."""


def backend_for(weights: csr_array, directed: bool) -> Backend:
    return PlainBackend(weights, directed)
