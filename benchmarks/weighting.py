"""The accuracy of `smooth2` on graphreg's feature graph, and on the usual one-sided weighting.

    python benchmarks/weighting.py

Both link 10 neighbours. The usual weight is exp(-4 d²/r²), with the radius of one end only.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn import datasets
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import label_nodes
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

DRAWS = 20
BUDGETS = {"1 seed a class": 1, "5 a class": 5, "10% seeds": None}


def tables():
    yield "digits", *datasets.load_digits(return_X_y=True)
    yield "iris", *datasets.load_iris(return_X_y=True)
    for name in ("wine", "breast_cancer"):
        table = getattr(datasets, f"load_{name}")()
        yield f"{name.replace('_', ' ')}, standardised", scale(table.data), table.target
    yield "two moons", *datasets.make_moons(1000, noise=0.15, random_state=0)
    spreads = range(5, 11)
    blobs = datasets.make_blobs(1500, 30, centers=len(spreads), cluster_std=spreads, random_state=0)
    yield "blobs of uneven spread", *blobs


def one_sided_graph(ids, points):
    w = kneighbors_graph(points, Similarity.neighbors, mode="distance")
    distance = w.data.reshape(len(points), -1)
    w.data = np.exp(-4 * (distance / distance.max(axis=1, keepdims=True)) ** 2).ravel()
    return Graph(ids, csr_array((w + w.T).sorted_indices()), directed=False)


def accuracy(graph, truth, per_class):
    classes = np.unique(truth)
    right = []
    for draw in range(DRAWS):
        order = np.random.default_rng(draw).permutation(len(truth))
        if per_class is None:
            nodes = order[: len(truth) // 10]
        else:
            nodes = np.concatenate([order[truth[order] == c][:per_class] for c in classes])
        seeds = Seeds(nodes, truth[nodes], tuple(map(str, classes)))
        labels = label_nodes(
            Recipe("smooth2"),
            Problem.in_process(Dataset({"edges": graph}), Classes(seeds), Journal()),
        ).verdict.labels
        right.append(np.delete(labels == truth, nodes).mean())
    return 100 * np.mean(right)


def main():
    print(f"| graphreg (one-sided) | {' | '.join(BUDGETS)} |\n" + "|---" * 4 + "|")
    for name, points, truth in tables():
        ids = texts(map(str, range(len(truth))))
        ours, _ = similarity_graph(ids, points, Similarity(), Journal())
        usual = one_sided_graph(ids, points)
        cells = [
            f"{accuracy(ours, truth, budget):.1f} ({accuracy(usual, truth, budget):.1f})"
            for budget in BUDGETS.values()
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
