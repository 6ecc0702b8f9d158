"""Back ends do the arithmetic."""

from scipy.sparse import csr_array

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.runtime import COMPILED_FROM_EDGES


def backend_for(weights: csr_array, directed: bool) -> Backend:
    if (weights.nnz if directed else weights.nnz // 2) < COMPILED_FROM_EDGES:
        from graphreg_cli.backends.scipy import ScipyBackend

        return ScipyBackend(weights, directed)
    from graphreg_cli.backends.numba.backend import NumbaBackend

    return NumbaBackend(weights, directed)
