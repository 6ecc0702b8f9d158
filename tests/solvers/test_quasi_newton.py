"""Projected L-BFGS, against an exact solver for bounded least squares."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from graphreg_cli.solvers.quasi_newton import MAX_STEPS, minimise


def squares(a, b):
    return lambda x: (np.sum((a @ x - b) ** 2) / 2, a.T @ (a @ x - b))


@pytest.mark.parametrize("seed", range(30))
def test_the_bounded_minimum_is_found(seed):
    rng = np.random.default_rng(seed)
    a = (rng.normal(size=(40, 12)) + rng.normal(size=(40, 1))) * rng.uniform(0.3, 3, 12)
    b, lowest = 3 * rng.normal(size=40), np.where(rng.random(12) < 0.7, 0, -np.inf)
    exact = lsq_linear(a, b, (lowest, np.inf), method="bvls").x
    found = minimise(squares(a, b), rng.random(12), lowest, tol=1e-13)
    assert found == pytest.approx(exact, abs=1e-4)
    assert np.all(found >= lowest)


def test_it_stops_at_rounding_error():
    found = minimise(squares(np.diag([1, 3.0]), np.ones(2)), np.zeros(2), np.zeros(2), tol=0)
    assert found == pytest.approx([1, 1 / 3])


def test_a_start_at_the_minimum_is_kept():
    assert not minimise(squares(np.eye(2), -np.ones(2)), np.zeros(2), np.zeros(2), tol=1e-7).any()


def test_a_loss_that_falls_for_ever_is_given_up():
    def downhill(x):
        assert x[0] <= MAX_STEPS
        return -x[0], -np.ones(1)

    assert minimise(downhill, np.zeros(1), np.zeros(1), tol=0) == [MAX_STEPS]
