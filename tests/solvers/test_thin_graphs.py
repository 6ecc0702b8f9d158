"""Long, thin graphs take few products, and get the answers of dense algebra."""

import numpy as np
import pytest
from graphs import BACKENDS, classify, graph_of, indicator, path, run_job, seeds_of
from scipy.sparse import diags_array
from scipy.sparse.linalg import splu

from graphreg_cli.analysis.affinity import affinity, padded_to_enough_links
from graphreg_cli.analysis.cluster import partition
from graphreg_cli.model.verdict import Status
from graphreg_cli.options.jobs import ClusterOptions
from graphreg_cli.solvers import laplacian, thin
from graphreg_cli.solvers.eigen import Eigenproblem

SIZE = 1200
LATER = np.arange(1, SIZE)
RNG = np.random.default_rng(0)
HEAD = RNG.integers(60, size=(2, 200))
SHAPES = {
    "ring": (np.arange(SIZE), np.r_[LATER, 0]),
    "strip": (np.r_[LATER - 1, LATER[1:] - 2], np.r_[LATER, LATER[1:]]),
    "tree": (np.maximum(LATER - RNG.integers(1, 5, SIZE - 1), 0), LATER),
    "broom": (np.minimum(LATER - 1, 700), LATER),
    "lollipop": (np.r_[LATER - 1, HEAD[0]], np.r_[LATER, HEAD[1]]),
}


def shuffled(shape, weighted=True):
    rng, (sources, targets) = np.random.default_rng(1), SHAPES[shape]
    names, weights = rng.permutation(SIZE), rng.lognormal(size=len(sources))
    return graph_of(names[sources], names[targets], weights if weighted else None, directed=False)


def poisson_is_exact(graph):
    """Returns the number of products."""
    seeds = seeds_of([3, 400, 800, 1100], [0, 1, 2, 0])
    found = run_job(classify, graph, seeds, method="poisson").fit
    w, y = graph.weights.toarray(), indicator(seeds, SIZE)
    degrees, b = w.sum(axis=1), y - np.outer(y.sum(axis=1), y.sum(axis=0)) / len(seeds)
    exact = np.linalg.solve(np.diag(degrees) - w + np.outer(degrees, degrees) / degrees.sum(), b)
    np.testing.assert_allclose(found.scores, exact, atol=1e-5 * np.abs(exact).max())
    assert not len(found.undecided)
    return found.convergence.iterations


@pytest.mark.parametrize("shape", SHAPES)
def test_poisson_stops_iterating(shape):
    assert thin.SLOW < poisson_is_exact(shuffled(shape)) < thin.SLOW + 10


def test_poisson_goes_on_iterating_where_the_graph_is_not_thin(monkeypatch):
    monkeypatch.setattr(laplacian, "thin_order", lambda w: None)
    assert poisson_is_exact(shuffled("strip")) > 2 * thin.SLOW


def test_poisson_ties_only_the_middle_of_a_long_path():
    result = run_job(classify, path(20_001), seeds_of([0, 20_000], [0, 1]), method="poisson")
    labels = np.delete(result.verdict.labels, 10_000)
    assert np.array_equal(labels, np.repeat([0, 1], 10_000))
    assert result.verdict.status[10_000] != Status.predicted


@pytest.mark.parametrize("make", BACKENDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_leading_eigenvalues_are_those_of_the_dense_matrix(shape, make, monkeypatch):
    monkeypatch.setattr("graphreg_cli.solvers.eigen.SLOW", 1)
    backend = make(shuffled(shape, weighted=False).weights, False)
    s, support = affinity(backend, None, padded_to_enough_links), np.ones(SIZE, bool)
    start = np.random.default_rng(0).standard_normal((SIZE, 10))
    found = Eigenproblem(backend, s.apply, -1, support, s.entries).leading(3, start, 1e-7, 2000)
    assert found.convergence.converged
    exact = np.linalg.eigvalsh(backend.get(s.apply(backend.put(np.eye(SIZE)))))
    np.testing.assert_allclose(found.values[:3], exact[:-4:-1], atol=1e-12)


def test_a_long_path_is_cut_into_stretches():
    found = partition(path(20_000), ClusterOptions(k=3, max_iter=600), lambda done: None).clusters
    assert np.count_nonzero(np.diff(found)) == 2 and np.bincount(found).min() > 5000


@pytest.mark.parametrize("chords", [0, 10, 40, 100, 1000])
def test_an_order_is_given_only_if_its_factor_is_sparse(chords):
    rng = np.random.default_rng(chords)
    ends = np.hstack([[rng.integers(LATER), LATER], rng.integers(SIZE, size=(2, chords))])
    w = graph_of(*ends, directed=False).weights
    order = thin.thin_order(w)
    assert (order is None) == (chords >= 100)
    if order is not None:
        matrix = (diags_array(w.sum(axis=1) + 1) - w)[order][:, order].tocsc()
        factor = splu(matrix, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True}).L
        assert factor.nnz <= SIZE * (2 + chords)
