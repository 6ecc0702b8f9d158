"""Each piece that is written by hand, beside the library that could replace it.

    python benchmarks/libraries.py [PIECE ...]

Times are CPU time on one thread. A piece whose library is about as fast, and as good, should go.
"""

import argparse
import functools
import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from make_graph import COMMUNITY, draw_edges
from neighbours import TABLES
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial import KDTree
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from graphreg_cli.analysis.affinity import affinity, padded_to_enough_links
from graphreg_cli.backends import backend_for
from graphreg_cli.data.ids import number_columns
from graphreg_cli.neighbours.distances import Space
from graphreg_cli.report import layout as drawing
from graphreg_cli.runtime.threads import set_thread_count, unreported
from graphreg_cli.solvers.eigen import Eigenproblem

SAMPLE = Path(__file__).parent.parent / "sample_data"
GRAPH = [SAMPLE / "edges.tsv", "--labels", SAMPLE / "seeds.csv"]
K = 10
SCIPY_LBFGS = """
def minimise(loss, x, lowest, tol):
    from scipy.optimize import minimize
    bounds = [(low, None) for low in lowest]
    return minimize(loss, x, jac=True, bounds=bounds, options={"ftol": tol}).x
import graphreg_cli.solvers.quasi_newton as own; own.minimise = minimise
"""
SCIPY_COMPONENTS = """
def components_of(matrix):
    from scipy.sparse.csgraph import connected_components
    return connected_components(matrix, directed=False)[1]
import graphreg_cli.backends.scipy as own; own.components_of = components_of
"""


def timed(work, *arguments, **keywords):
    start = time.process_time()
    outcome = work(*arguments, **keywords)
    return time.process_time() - start, outcome


def show(what, ours, theirs, check):
    print(f"{what}: {theirs / ours:.2f}× the time ({theirs:.2f} s, {ours:.2f} s); {check}")


def classify(prelude, *options):
    """A whole process, so that imports count. Its time and its labels."""
    with tempfile.TemporaryDirectory() as folder:
        out, program = Path(folder, "out.csv"), "from graphreg_cli.cli.main import main; main()"
        command = [sys.executable, "-c", prelude + program, "classify", *options, "-o", out]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*command, "--quiet", "--threads", "1"], check=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return seconds, [line.split(",")[1] for line in out.read_text().splitlines()]


def swapped(what, prelude, *options):
    runs = [(classify("", *options), classify(prelude, *options)) for _ in range(7)]
    (ours, labels), (theirs, others) = map(min, zip(*runs, strict=True))
    show(what, ours, theirs, f"{np.mean(np.equal(labels, others)):.2%} of the labels agree")


def planted(nodes):
    ends = np.array(draw_edges(np.random.default_rng(0), nodes, 10 * nodes, 5), np.int32)
    weights = csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(nodes, nodes))
    return weights + weights.T


def recall(found, truth):
    return (found[:, :, None] == truth[:, None, :]).any(axis=1).mean()


def lbfgs():
    swapped("auto on the sample graph with SciPy's L-BFGS", SCIPY_LBFGS, *GRAPH)


def components():
    what = "smooth2 on the sample graph with SciPy's components"
    swapped(what, SCIPY_COMPONENTS, *GRAPH, "--method=smooth2")


def ids():
    numbers = draw_edges(np.random.default_rng(0), 1_000_000, 10_000_000, 10)
    integers = [pa.chunked_array([end]).cast(pa.string()) for end in numbers]
    pages = [pc.binary_join_element_wise("page/", end, ".html", "") for end in integers]
    for name, columns in (("integer", integers), ("text", pages)):
        number_columns([columns])  # compiles the kernels
        ours, (ids, _) = timed(number_columns, [columns])
        both = pa.chunked_array(columns[0].chunks + columns[1].chunks)
        theirs, encoded = timed(both.dictionary_encode)
        check = f"{len(encoded.chunks[-1].dictionary):,} and {len(ids):,} distinct ids"
        show(f"Arrow's dictionary encoding of {name} ids", ours, theirs, check)


def exact():
    points = TABLES["embedding"](np.random.default_rng(0), 20_000, 64)
    ours, nearest = timed(Space(points, 2).nearest, np.arange(len(points)), K)
    theirs, (_, found) = timed(NearestNeighbors(n_neighbors=K).fit(points).kneighbors)
    show("scikit-learn's exact search", ours, theirs, f"recall {recall(found, nearest.index):.3f}")
    what = "auto on the sample digits with only the import of scikit-learn's search"
    digits = ["--features", SAMPLE / "digits/features.csv", "--labels", SAMPLE / "digits/seeds.csv"]
    swapped(what, "import sklearn.neighbors\n", *digits)


def approximate():
    import faiss

    from graphreg_cli.neighbours.approximate import approximate_nearest

    size, sample = 60_000, np.arange(0, 60_000, 30)
    for name, make in TABLES.items():
        space = Space(make(np.random.default_rng(0), size, 64), 2)
        truth = space.nearest(sample, K).index
        with threadpool_limits(1):
            ours, (nearest, _) = timed(approximate_nearest, space, K, 0, unreported)
            points, aim = space.points.astype(np.float32), recall(nearest.index[sample], truth)
            index = faiss.index_factory(64, f"IVF{math.isqrt(size)},Flat")
            building = timed(index.train, points)[0] + timed(index.add, points)[0]
            while recall(index.search(points[sample], K + 1)[1], truth) < aim - 0.005:
                index.nprobe += 1 + index.nprobe // 8
            searching = timed(index.search, points[sample], K + 1)[0] * size / len(sample)
        show(f"faiss's inverted file on {name}", ours, building + searching, f"recall {aim:.2f}")


def layout():
    edges = drawing.backbone(planted(10 * COMMUNITY))
    classes = np.arange(edges.shape[0]) // COMMUNITY

    def gathered(points):
        return (classes[KDTree(points).query(points, 6)[1][:, 1:]] == classes[:, None]).mean()

    def by_scikit_learn():
        hops = shortest_path(edges.tocsr(), unweighted=True).clip(max=20)
        settings = {"perplexity": 10, "max_iter": 350, "angle": 0.8, "random_state": 0}
        return TSNE(metric="precomputed", init="random", **settings).fit_transform(hops)

    ours, points = timed(drawing.layout, edges, np.random.default_rng(0))
    theirs, others = timed(by_scikit_learn)
    check = f"{gathered(others):.0%} and {gathered(points):.0%} of near nodes share a community"
    show("scikit-learn's t-SNE", ours, theirs, check)
    with tempfile.TemporaryDirectory() as folder:
        what = "--report on the sample graph with only the import of scikit-learn's t-SNE"
        swapped(what, "import sklearn.manifold\n", *GRAPH, "--report", Path(folder, "page.html"))


def eigenvectors():
    size, count = 100_000, 5
    backend = backend_for(planted(size), directed=False)
    s = affinity(backend, None, padded_to_enough_links)
    start = np.random.default_rng(0).standard_normal((size, 2 * count + 4))
    problem = Eigenproblem(backend, s.apply, s.lowest, np.ones(size, bool))
    leading = functools.partial(problem.leading, count, start, 1e-3, 10_000)
    operator = LinearOperator(
        (size, size), lambda x: backend.get(s.apply(backend.put(x.reshape(-1, 1))))
    )
    leading()  # compiles the kernels, as the operator's trial product just did
    ours, spectrum = timed(leading)
    tol = 1e-3 * np.ptp(spectrum.values)
    theirs, (values, _) = timed(eigsh, operator, start.shape[1], which="LA", tol=tol)
    gap = np.abs(values[::-1] - spectrum.values)[:count].max()
    show("SciPy's eigsh", ours, theirs, f"the leading values differ by {gap:.0e}")


def main():
    pieces = {
        f.__name__: f for f in (lbfgs, components, ids, exact, approximate, layout, eigenvectors)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pieces", nargs="*", metavar="PIECE", help=", ".join(pieces))
    chosen = parser.parse_args().pieces or pieces
    set_thread_count(1)
    with threadpool_limits(1):
        for name in chosen:
            pieces[name]()


if __name__ == "__main__":
    main()
