"""Graphs to test on, and the papers' equations solved the slow, plain way."""

from dataclasses import replace
from decimal import Decimal, localcontext

import numpy as np
import scipy.sparse as sp

from graphreg_cli.backends.numba.backend import NumbaBackend
from graphreg_cli.backends.scipy import ScipyBackend
from graphreg_cli.data.build import NumberedEdges, build_graph
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import NO_SEEDS, Classes, LabelSets, Members, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.predict import predict
from graphreg_cli.model.engine import fit_method
from graphreg_cli.model.verdict import decide
from graphreg_cli.options.declaration import build
from graphreg_cli.options.jobs import ClassifyOptions, RankOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.folds import Fold

BACKENDS = [ScipyBackend, NumbaBackend]


def graph_of(sources, targets, weights=None, directed=True, size=None):
    sources, targets = np.asarray(sources), np.asarray(targets)
    size = size or max(sources.max(), targets.max()) + 1
    weights = None if weights is None else np.asarray(weights, float)
    ids = texts(f"n{v}" for v in range(size))
    return build_graph(NumberedEdges(ids, sources, targets, weights, directed))


def random_graph(seed, size=60, edges=200, weighted=True, directed=True):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=edges) if weighted else None
    return graph_of(*rng.integers(size, size=(2, edges)), weights, directed, size)


def planted_graph(seed, size=600, classes=3, degree=8, within=0.8):
    """Returns the graph and each node's class."""
    rng = np.random.default_rng(seed)
    sources, anywhere = rng.integers(size, size=(2, size * degree // 2))
    alike = (anywhere // classes * classes + sources % classes) % size
    targets = np.where(rng.random(len(sources)) < within, alike, anywhere)
    return graph_of(sources, targets, size=size), np.arange(size) % classes


def path(size):
    return graph_of(np.arange(size - 1), np.arange(1, size), directed=False)


def seeds_of(nodes, classes):
    names = tuple(f"c{c:04}" for c in range(max(classes) + 1))
    return Seeds(np.asarray(nodes), np.asarray(classes), names)


def loaded_of(graph, seeds=None, priors=None, multi_label=False, **_):
    kind = LabelSets if multi_label else Classes
    return Loaded(Dataset({"edges": graph}), kind(seeds or NO_SEEDS, priors))


def classify(loaded, options: ClassifyOptions, *more, **named):
    return predict(loaded, options, *more, **named)


def rank(loaded, options: RankOptions, *more):
    return predict(loaded, options, *more)


def problem_of(graph, seeds, backend=ScipyBackend, **known):
    loaded = loaded_of(graph, seeds, **known)
    return Problem(loaded.dataset, loaded.target, backend(graph.weights, graph.directed), Journal())


def members_of(graph, nodes, negatives=(), weights=None, backend=ScipyBackend):
    """The problem of ranking from these seeds."""
    seeds = replace(seeds_of(nodes, [0] * len(nodes)), weights=weights)
    target = Members(seeds, negatives=np.array(negatives, int))
    return replace(problem_of(graph, seeds, backend), target=target)


def fold_of(problem, hidden):
    """A fold that shows all the problem's seeds."""
    return Fold(problem, hidden, np.empty(0, int), np.empty(0, int))


def run_job(job, graph, seeds, journal=None, **keywords):
    """The keywords are the command's options."""
    options = build(job.__annotations__["options"], keywords)
    return job(loaded_of(graph, seeds, **keywords), options, journal or Journal())


def solved(graph, seeds, method, backend=ScipyBackend, needs_scores=True, **keywords):
    """Returns the Fit and the Verdict."""
    problem = replace(problem_of(graph, seeds, backend, **keywords), needs_scores=needs_scores)
    fit = fit_method(build(Recipe, keywords | {"method": method}), problem)
    return fit, decide(fit)


def edge_text(graph):
    w = sp.coo_array(graph.weights)
    return "".join(
        f"n{u}\tn{v}\t{x!r}\n" for u, v, x in zip(w.row, w.col, w.data.tolist(), strict=True)
    )


def label_text(seeds):
    rows = zip(seeds.nodes, seeds.classes, strict=True)
    return "node,label\n" + "".join(f"n{node},{seeds.names[c]}\n" for node, c in rows)


def dense_similarity(w, gamma=None, directed=True):
    """S of `directed`, or with no gamma that of `smooth2`. Works on floats and on Decimals."""

    def normalised(w):
        rows, columns = (
            np.array([1 / np.sqrt(d) if d else d for d in w.sum(axis)]) for axis in (1, 0)
        )
        return rows[:, None] * w * columns

    if gamma is None:
        return normalised(w + w.T if directed else w)
    t = normalised(w)
    return gamma * (t.T @ t) + (1 - gamma) * (t @ t.T)


def indicator(seeds, size):
    """The papers' Y."""
    y = np.zeros((size, len(seeds.names)))
    y[seeds.nodes, seeds.classes] = 1
    return y


def dense_scores(graph, seeds, alpha=0.9, gamma=None):
    s = dense_similarity(graph.weights.toarray(), gamma, graph.directed)
    return (1 - alpha) * np.linalg.solve(
        np.eye(graph.size) - alpha * s, indicator(seeds, graph.size)
    )


def exact_scores(graph, seeds, alpha, gamma=None):
    """Gauss-Jordan elimination in 60 digits, with no limit on the exponent to speak of."""
    exactly = np.vectorize(Decimal, otypes=[object])
    with localcontext(prec=60):
        gamma, alpha, n = gamma if gamma is None else Decimal(gamma), Decimal(alpha), graph.size
        s = dense_similarity(exactly(graph.weights.toarray()), gamma, graph.directed)
        rows = np.hstack([exactly(np.eye(n)) - alpha * s, exactly(indicator(seeds, n))])
        for v in range(n):
            rows[v] /= rows[v, v]
            for u in np.flatnonzero(rows[:, v]):
                if u != v:
                    rows[u] -= rows[u, v] * rows[v]
        return (1 - alpha) * rows[:, n:]
