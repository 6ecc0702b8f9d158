"""Back ends do the arithmetic."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from graphreg_cli.backends.protocol import Backend

COMPILED_FROM_EDGES = 500_000
"""Below this, SciPy has finished by the time numba has loaded."""


def load_compiler() -> None:
    """Do the half second of loading that the first compiled kernel would otherwise wait for."""
    import numpy as np

    from graphreg_cli.backends.compiled import CompiledArithmetic

    CompiledArithmetic().dots(np.ones((1, 1)), np.ones((1, 1)))


def backend_for(weights: "csr_array", directed: bool) -> "Backend":
    if (weights.nnz if directed else weights.nnz // 2) < COMPILED_FROM_EDGES:
        from graphreg_cli.backends.plain import PlainBackend

        return PlainBackend(weights, directed)
    from graphreg_cli.backends.compiled import CompiledBackend

    return CompiledBackend(weights, directed)
