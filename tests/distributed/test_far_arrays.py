"""Arrays on three real workers, against NumPy."""

import os

import numpy as np
import pyarrow as pa
import pytest
from clusters import Cluster
from graphs import edge_text, random_graph
from scipy.sparse.csgraph import connected_components

from graphreg_cli.distributed.runner import DaskRunner
from graphreg_cli.distributed.session import connected
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import to_arrow
from graphreg_cli.runtime.far import Far, by_parts, by_rows, fetched, inner, order_of
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.sparse import times

GRAPH = random_graph(0, 200, 160)
SOME = np.array([90, 3, 41, 7])


@pytest.fixture(scope="module", params=["directly", "through the scheduler"])
def problem(request, folder_and_cluster):
    folder, cluster = folder_and_cluster
    (folder / "edges.tsv").write_text(edge_text(GRAPH))
    with connected(cluster.address) as session, pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphreg_cli.runtime.sizes.SHARED_FROM_ENTRIES", 0)
        session._direct = request.param == "directly"
        runner = DaskRunner(session, None)
        loaded = runner.load(Inputs(str(folder / "edges.tsv")), Journal())
        yield runner.problem(loaded.dataset, loaded.target, Journal())


@pytest.fixture(scope="module")
def folder_and_cluster(tmp_path_factory):
    with Cluster(folder := tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers(3)
        yield folder, cluster


@pytest.fixture
def both(problem):
    x = np.random.default_rng(0).normal(size=(problem.graph.size, 3)).round(1)
    return x, problem.backend.put(x)


def keys(x):
    return by_rows(lambda x: pa.table({str(n): to_arrow(c) for n, c in enumerate(x.T)}), x)


STAY = {
    "arithmetic": lambda x: np.log1p(x**2) * np.arange(3) - np.arange(len(x))[:, None],
    "choice": lambda x: np.where(x[:, 0] > 0, x.max(axis=1), np.full_like(x[:, 0], 2, int)),
    "columns": lambda x: np.column_stack([x[:, 2], x[:, :2].astype(np.float32)]),
    "mask": lambda x: x[x[:, 0] > 0, 1].cumsum(),
    "no rows": lambda x: x[x[:, 0] > 9],
    "slice": lambda x: np.hstack([x, x @ np.eye(3, 2)])[40:-7, 2:].clip(0),
    "sorted": lambda x: x[order_of(keys(x))],
    "sorted, few rows": lambda x: order_of(keys(x[x[:, 0] > 1.5])),
}
COME = {
    "rows": lambda x: np.r_[x[SOME, 1], x[5], x[-1], x[x[:, 0] > 0][SOME[1:], 2]],
    "sums": lambda x: [*x.sum(axis=0), *x.mean(axis=0), x.mean(), x.min(), np.median(x[:, 0])],
    "spread": lambda x: [x.std(), np.ptp(x), np.partition(x[:, 0], 9)[9], *inner(x[:, 0], x)],
    "few rows": lambda x: [x[x > 2].max(), x[x > 9].min(initial=4), (x > 9).any()],
    "counts": lambda x: np.r_[np.count_nonzero(x), *np.unique_counts(x[:, 0])],
    "places": lambda x: np.r_[np.flatnonzero(x[:, 0] > 1), np.bincount(x[:, 0] > 1, x[:, 1])],
    "parts": lambda x: by_parts(lambda number, rows: [number, len(rows), *rows[-1]], x, 25),
    "parts, here": lambda x: by_parts(lambda _, rows: [os.getpid(), *rows[0]], x, 25, here=True),
    "anything else": lambda x: np.quantile(np.vstack([x, x]), 0.3, axis=0),
}


@pytest.mark.parametrize("name", STAY | COME)
def test_they_act_as_numpy_does(both, name):
    expected, found = map((STAY | COME)[name], both)
    assert isinstance(found, Far) == (name in STAY)
    np.testing.assert_allclose(fetched(found), expected, atol=1e-12, strict=True)


def test_they_change_as_numpy_does(both):
    for x in both:
        x[SOME] = np.arange(12).reshape(4, 3)
        x[SOME[:3]] = [7, 8, 9]
        x[SOME[1:], 0] = [4, 5, 6]
        x[:0] = x[[]] = 1
        x[x[:, 1] < 0] = -x[x[:, 1] < 0]
        x[20:70] -= 1
        x[60:63] = np.eye(3)
        view = x[:, 2]
        np.maximum(view, 0, out=view)
        x[order_of(keys(x))[:9]] = 0
        x *= 2
    assert np.array_equal(fetched(both[1]), both[0])
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(both[1])[0] = 1


@pytest.mark.parametrize("links", ["out", "in", "both"])
def test_the_edges(problem, both, links):
    backend, (x, far) = problem.backend, both
    nodes = GRAPH.find(fetched(problem.graph.ids))
    w = GRAPH.weights.toarray()[np.ix_(nodes, nodes)]
    w = {"out": w, "in": w.T, "both": w + w.T}[links]
    product = backend.operator(links, far[:, 0], far[:, 1])(far, 2, plus=far)
    assert fetched(product) == pytest.approx(x + 2 * x[:, :1] * (w @ (x[:, 1:2] * x)))
    assert np.array_equal(backend.rows(links, SOME).toarray(), w[SOME])
    assert fetched(backend.degrees(links)) == pytest.approx(w.sum(axis=1))
    found, expected = fetched(backend.components()), connected_components(w, directed=False)[1]
    assert expected.max() > 2
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)


def test_the_matrix_acts_as_scipy_does(problem, both):
    (x, far), graph = both, problem.graph
    nodes = GRAPH.find(fetched(graph.ids))
    w = GRAPH.weights.toarray()[np.ix_(nodes, nodes)]
    assert fetched(graph.weights.T @ far) == pytest.approx(w.T @ x)
    assert times(graph.weights[SOME], far) == pytest.approx(w[SOME] @ x)
    w[SOME] = w[:, SOME] = 0
    assert np.array_equal(fetched(graph.without(SOME).weights).toarray(), w)
