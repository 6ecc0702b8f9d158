"""A job on a Dask cluster. The workers hold the edges and every node's rows; the client steers."""
