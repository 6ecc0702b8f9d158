"""The back end for large graphs: compiled kernels on every thread."""
