"""A back end holds one graph, and does all arithmetic on it."""

from functools import singledispatch

from scipy.sparse import csr_array

from graphreg_cli.backends.protocol import Backend
from graphreg_cli.backends.scipy import ScipyBackend
from graphreg_cli.runtime import sizes


def is_large(edges: int, classes: int = 1) -> bool:
    """Whether a product takes long enough to repay loading compiled kernels."""
    return edges * max(1, classes / 10) >= sizes.COMPILED_FROM_EDGES


@singledispatch
def backend_for(weights: csr_array, directed: bool, classes: int = 1) -> Backend:
    """A cluster registers its own kind of matrix."""
    if not is_large(weights.nnz if directed else weights.nnz // 2, classes):
        return ScipyBackend(weights, directed)
    from graphreg_cli.backends.numba.backend import NumbaBackend

    return NumbaBackend(weights, directed)
