"""The time to build a feature graph, beside scikit-learn's exact search in the same run.

    python benchmarks/neighbours.py [--points 200000] [--dimensions 64] [--threads N]

scikit-learn searches for a sample of the points, and its time is scaled up to all of them. The
recall is the share of those points' true neighbours that the graph links them to.
"""

import argparse
import time

import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import set_thread_count, thread_count


def clusters(rng, n, d):
    """A hundred Gaussian clusters."""
    return rng.normal(size=(n, d)) + rng.normal(size=(100, d))[rng.integers(100, size=n)]


def embedding(rng, n, d):
    """Sixteen hidden factors and some noise, as learned embeddings have."""
    return rng.normal(size=(n, 16)) @ rng.normal(size=(16, d)) + rng.normal(size=(n, d)) / 2


def noise(rng, n, d):
    """No structure at all: the worst case for any index."""
    return rng.normal(size=(n, d))


TABLES = {make.__name__: make for make in (clusters, embedding, noise)}


def measure(points, sample):
    n, k = len(points), Similarity.neighbors
    ids = texts(map(str, range(n)))
    start = time.perf_counter()
    graph, account = similarity_graph(ids, points, Similarity(), Journal())
    ours = time.perf_counter() - start

    with threadpool_limits(thread_count()):
        search = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(points)
        start = time.perf_counter()
        truth = search.kneighbors(points[sample], return_distance=False)[:, 1:]
        peer = (time.perf_counter() - start) * n / len(sample)
    recall = np.mean(graph.weights[sample.repeat(k), truth.ravel()] > 0)
    reported = "exact" if account["recall"] is None else f"{account['recall']:.3f}"
    return f"{ours:.1f} s | {peer:.0f} s | {peer / ours:.1f}× | {reported} | {recall:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=200_000)
    parser.add_argument("--dimensions", type=int, default=64)
    parser.add_argument("--queries", type=int, default=5_000, help="scikit-learn's sample")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    args = parser.parse_args()
    set_thread_count(args.threads)

    queries = min(args.queries, args.points)
    print(f"{args.points:,} × {args.dimensions} points, {thread_count()} threads\n")
    peer = f"scikit-learn, scaled from {queries:,} queries"
    print(f"| table | graphreg | {peer} | ratio | recall reported | recall of the graph |")
    print("|---" * 6 + "|")
    for name in args.tables:
        rng = np.random.default_rng(0)
        points = TABLES[name](rng, args.points, args.dimensions)
        sample = rng.permutation(args.points)[:queries]
        print(f"| {name} | {measure(points, sample)} |", flush=True)


if __name__ == "__main__":
    main()
