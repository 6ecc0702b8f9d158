"""The papers' identities and theorems, on seeded random graphs."""

import doctest

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, csr_matrix
from smoothness_cases import fit, random_graph, signs

from graphreg_cli import geometry

SIZE = 24
SEEDS = {2: 0, 3: 0, 20: 0, 5: 1, 7: 1}
Y = signs(SIZE, [2, 3, 20], [5, 7])


@pytest.fixture(params=range(4))
def seed(request):
    return request.param


@pytest.fixture
def w(seed):
    return random_graph(seed)


@pytest.fixture
def links(seed):
    return random_graph(seed, directed=True)


@pytest.fixture
def f(seed):
    return np.random.default_rng(seed).normal(size=SIZE)


def inverse_root(degrees):
    return np.where(degrees > 0, degrees, np.inf) ** -0.5


def gradient(functional, f, h=1e-6):
    return np.array([functional(f + d) - functional(f - d) for d in h * np.eye(len(f))]) / (2 * h)


def transitions(links):
    w = links.toarray()
    return inverse_root(w.sum(axis=1))[:, None] * w * inverse_root(w.sum(axis=0))


def test_the_examples_in_the_module():
    outcome = doctest.testmod(geometry)
    assert outcome.attempted and not outcome.failed


def test_a_path_by_hand():
    path = csr_matrix([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    f = np.array([3, 0, -4])
    assert_allclose(geometry.local_variation(path, f), [3, 5, 4])
    assert geometry.smoothness(path, f, 1) == pytest.approx(12)
    assert_allclose(geometry.laplacian(path, f), [3, 1 / np.sqrt(2), -4])
    assert_allclose(geometry.curvature(path, f), [1 + 3 / 5, 1 / 5 / np.sqrt(2), -1 - 4 / 5])


def test_the_boundary_is_skew_symmetric(w, f):
    df = geometry.boundary(w, f).toarray()
    assert df.any()
    assert_allclose(df, -df.T)


def test_the_coboundary_is_the_adjoint(w, f, seed):
    psi = w.copy()
    psi.data = np.random.default_rng(seed).normal(size=w.nnz)
    on_edges = geometry.boundary(w, f).multiply(psi).sum()
    assert on_edges == pytest.approx(f @ geometry.coboundary(w, psi))


def test_the_laplacian_is_the_normalised_one(w, f):
    g = w.sum(axis=1)
    scale = inverse_root(g)
    assert_allclose(geometry.laplacian(w, f), (g > 0) * f - scale * (w @ (scale * f)), atol=1e-12)


def test_2_smoothness_is_the_laplacians_quadratic_form(w, f):
    assert geometry.smoothness(w, f, 2) == pytest.approx(f @ geometry.laplacian(w, f))


def test_the_gradient_of_2_smoothness_is_twice_the_laplacian(w, f):
    """Eq. 2.13 leaves out the 2."""
    slope = gradient(lambda f: geometry.smoothness(w, f, 2), f)
    assert_allclose(slope, 2 * geometry.laplacian(w, f), atol=1e-7)


@pytest.mark.parametrize("epsilon", [0, 0.1])
def test_the_gradient_of_1_smoothness_is_the_curvature(w, f, epsilon):
    slope = gradient(lambda f: geometry.smoothness(w, f, 1, epsilon), f)
    assert_allclose(slope, geometry.curvature(w, f, epsilon), atol=1e-6)


def test_the_curvature_takes_the_variation_at_both_ends(w, f):
    """Eq. 2.17 prints u twice."""
    scale, inverse = inverse_root(w.sum(axis=1)), 1 / geometry.local_variation(w, f, 0.1)
    terms = w.toarray() * np.add.outer(inverse, inverse) * np.subtract.outer(scale * f, scale * f)
    assert_allclose(geometry.curvature(w, f, 0.1), scale * terms.sum(axis=1), atol=1e-12)


def test_the_root_of_the_degrees_is_flat(w):
    assert_allclose(geometry.local_variation(w, np.sqrt(w.sum(axis=1))), 0, atol=1e-14)


@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_smoothness_is_homogeneous_in_f_and_blind_to_the_weights_unit(w, f, p):
    expected = 2**p * geometry.smoothness(w, f, p)
    assert geometry.smoothness(1e9 * w, -2 * f, p) == pytest.approx(expected)


def test_a_directed_graph_is_refused_by_the_undirected_operators(links, f):
    with pytest.raises(ValueError, match=r"w \+ w\.T"):
        geometry.laplacian(links, f)


def test_authority_smoothness_is_the_sum_over_co_linked_pairs(links, f):
    w = links.toarray()
    in_degrees = w.sum(axis=0)
    f = f * (in_degrees > 0)
    co_linkage = np.einsum("hu,hv,h->uv", w, w, inverse_root(w.sum(axis=1)) ** 2)
    x = f * inverse_root(in_degrees)
    expected = np.sum(co_linkage * np.subtract.outer(x, x) ** 2) / 2
    assert geometry.authority_smoothness(links, f) == pytest.approx(expected)


def test_propositions_1_to_3(links, f):
    """They hold on the whole graph only with f² counted at non-authorities and non-hubs."""
    t = transitions(links)
    assert geometry.authority_smoothness(links, f) == pytest.approx(f @ (f - t.T @ t @ f))
    assert geometry.hub_smoothness(links, f) == pytest.approx(f @ (f - t @ t.T @ f))


def test_a_hub_with_many_links_needs_no_pairs():
    size = 200_001
    star = csr_array(
        (np.ones(size - 1), (np.zeros(size - 1, int), np.arange(1, size))), (size,) * 2
    )
    f = np.r_[0, np.resize([1.0, -1.0], size - 1)]
    assert geometry.authority_smoothness(star, f) == pytest.approx(size - 1)


def test_theorem_1_holds_for_smooth2(w):
    scores = fit(w, SEEDS, "smooth2", mu=0.3, tol=1e-12).scores
    f = scores[:, 0] - scores[:, 1]
    linked = w.sum(axis=1) > 0  # at an isolated node, smooth2's I - S is 1 and Δ is 0
    assert_allclose((geometry.laplacian(w, f) + 0.3 * (f - Y))[linked], 0, atol=1e-10)


@pytest.mark.parametrize("mu", [1, 10])
def test_theorem_2_holds_for_smooth1(w, mu):
    f = fit(w, SEEDS, "smooth1", mu=mu, epsilon=1e-4, tol=1e-14).scores[:, 0]
    assert_allclose(geometry.curvature(w, f, 1e-4) + mu * (f - Y), 0, atol=1e-4)


@pytest.mark.parametrize("gamma", [0, 0.3, 1])
def test_theorem_4_holds_for_directed(links, gamma):
    """With ½Ω in eq. 14, which prints Ω."""
    scores = fit(links, SEEDS, "directed", True, mu=0.3, gamma=gamma, tol=1e-12).scores

    def cost(f):
        authority, hub = geometry.authority_smoothness(links, f), geometry.hub_smoothness(links, f)
        return (gamma * authority + (1 - gamma) * hub) / 2 + 0.3 / 2 * np.sum((f - Y) ** 2)

    assert_allclose(gradient(cost, scores[:, 0] - scores[:, 1]), 0, atol=1e-8)
