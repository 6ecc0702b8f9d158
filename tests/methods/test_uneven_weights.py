"""Poisson learning on weights that span many powers of ten, against elimination in 90 digits."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from graphs import classify, graph_of, indicator, run_job, seeds_of

from graphreg_cli.errors import NotConvergedError
from graphreg_cli.model.verdict import Status
from graphreg_cli.runtime.journal import Journal

SIZE = 20


def exact_poisson(graph, seeds):
    exactly = np.vectorize(Decimal, otypes=[object])
    with localcontext(prec=90):
        w, y = exactly(graph.weights.toarray()), exactly(indicator(seeds, SIZE))
        degrees = w.sum(axis=1)
        b = y - y.sum(axis=1)[:, None] * y.sum(axis=0) / len(seeds)
        rows = np.hstack([np.diag(degrees) - w, b])
        rows[0, 0] += 1  # As b sums to 0, this only fixes u[0] at 0.
        for v in range(SIZE):
            rows[v] /= rows[v, v]
            others = np.setdiff1d(np.flatnonzero(rows[:, v]), v)
            rows[others] -= rows[others, v, None] * rows[v]
        u = rows[:, SIZE:]
        return (u - degrees @ u / degrees.sum()).astype(float)


def outcomes(shape, weights):
    """For each of 20 graphs that is solved: whether it warned; its clear, right and wrong nodes."""
    rng, children = np.random.default_rng(0), np.arange(1, SIZE)
    for number in range(20):
        ends = np.array([children, children - 1 if shape == "path" else rng.integers(children)])
        if shape == "loops":
            ends = np.hstack([ends, rng.integers(SIZE, size=(2, 6))])
        graph = graph_of(*ends, weights(rng, ends.shape[1]), directed=False)
        classes = range(2 + number % 2)
        seeds = seeds_of(np.sort(rng.choice(SIZE, len(classes), replace=False)), classes)
        journal = Journal()
        try:
            result = run_job(classify, graph, seeds, journal, method="poisson", max_iter=500)
        except NotConvergedError:
            continue
        u, verdict = exact_poisson(graph, seeds), result.verdict
        second, best = np.sort(u)[:, -2:].T
        clear = (best - second > 1e-8 * np.abs(best)) & (verdict.status != Status.seed)
        given, agrees = verdict.status == Status.predicted, verdict.labels == u.argmax(axis=1)
        warned = "uneven-weights" in [notice.code for notice in journal.warnings]
        yield warned, clear.sum(), (clear & agrees).sum(), (given & ~agrees).sum()


def spread(powers):
    return lambda rng, count: 10.0 ** rng.uniform(-powers, powers, count)


def two_sizes(rng, count):
    return rng.choice([1e-6, 1e6], count, p=[0.15, 0.85])


@pytest.mark.parametrize("weights", [spread(3), spread(6), two_sizes], ids=["1e3", "1e6", "two"])
@pytest.mark.parametrize("shape", ["path", "tree", "loops"])
def test_no_label_is_wrong_and_nearly_all_are_given(shape, weights):
    warned, clear, right, wrong = np.array([*outcomes(shape, weights)]).T
    assert len(warned) == 20 and warned.sum() <= 4
    assert not wrong.any()
    assert right.sum() >= 0.95 * clear.sum()


def test_past_the_reach_of_float64_it_warns_and_still_gives_no_wrong_label():
    warned, clear, right, wrong = np.array([*outcomes("tree", spread(12))]).T
    assert len(warned) >= 15 and warned.any()
    assert not wrong.any()
    assert right.sum() > 0.9 * clear.sum()
