"""Small seeded graphs for the tests of the geometry and of p-smoothness."""

import numpy as np
from graphs import classify, run_job
from scipy.sparse import csr_array

from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime.arrays import texts


def random_graph(seed, size=24, directed=False, density=0.2, decades=1.0):
    """Two components and an isolated last node; if directed, also a source and a sink."""
    rng = np.random.default_rng(seed)
    w = (rng.random((size, size)) < density) * 10 ** rng.uniform(-decades, decades, (size, size))
    part = np.arange(size) // (size * 3 // 4)
    w *= (part[:, None] == part) & ~np.eye(size, dtype=bool)
    w[-1] = w[:, -1] = w[:, 0] = w[1] = 0
    return csr_array(w if directed else np.triu(w + w.T) + np.triu(w + w.T).T)


def signs(size, positive, negative):
    y = np.zeros(size)
    y[positive], y[negative] = 1, -1
    return y


def fit(w, classes, method, directed=False, balance=False, **parameters):
    """A method's Fit. `classes` maps each seed to its class's number."""
    graph = Graph(texts(map(str, range(w.shape[0]))), w, directed=directed)
    names = tuple(map(str, range(max(classes.values()) + 1)))
    seeds = Seeds(np.array(list(classes)), np.array(list(classes.values())), names)
    return run_job(classify, graph, seeds, method=method, balance=balance, **parameters).fit
