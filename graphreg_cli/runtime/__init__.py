"""What every layer needs of the process: threads, memory, compiled kernels and the journal."""

COMPILED_FROM_EDGES = 500_000
"""Below this, NumPy, SciPy and Arrow have finished by the time numba has loaded."""
