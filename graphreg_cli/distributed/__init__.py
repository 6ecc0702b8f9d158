"""A job on a Dask cluster. The workers hold the edges, and the client a few numbers a node."""
