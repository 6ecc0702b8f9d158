"""How well `graphreg cluster` recovers known classes, beside scikit-learn's SpectralClustering.

    python benchmarks/clusters.py DATA_DIR [NAME ...] [--no-peer]

DATA_DIR has a folder for each data set, with labels.csv and either edges.tsv or features.csv.
Edges are directed unless the folder's SOURCE.txt says "Directed: no". K is the number of classes,
and the figure is the normalised mutual information over the labelled nodes of the graph.
A graph counts if like links to like: its classes have a modularity of at least 0.2.
"""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import SpectralClustering
from sklearn.metrics import normalized_mutual_info_score

from graphreg_cli.analysis.cluster import partition
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ClusterOptions
from graphreg_cli.runtime.journal import Journal

ASSORTATIVE = 0.2


def read(folder):
    """The graph, and each node's class or ''."""
    if (folder / "features.csv").exists():
        inputs = Inputs(features=str(folder / "features.csv"))
    else:
        undirected = "Directed: no" in (folder / "SOURCE.txt").read_text()
        inputs = Inputs(str(folder / "edges.tsv"), undirected=undirected)
    graph = load(inputs, Journal()).dataset.graph
    with (folder / "labels.csv").open() as file:
        labels = dict(csv.reader(file))
    return graph, np.array([labels.get(node, "") for node in graph.ids.to_pylist()])


def modularity(w, truth):
    members = (truth[:, None] == np.unique(truth[truth != ""])).astype(float)
    links = members.T @ (w @ members)
    links /= links.sum()
    return np.trace(links) - np.square(links.sum(axis=0)).sum()


def peer(w, k):
    w.indices, w.indptr = w.indices.astype(np.int32), w.indptr.astype(np.int32)
    with warnings.catch_warnings(action="ignore"):
        return SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict(w)


def peer_on_largest_component(w, k):
    """The other nodes join the largest cluster, as they do in graphreg."""
    component = connected_components(w)[1]
    inside = component == np.bincount(component).argmax()
    found = peer(w[inside][:, inside], k)
    clusters = np.full(len(inside), np.bincount(found).argmax())
    clusters[inside] = found
    return clusters


def measure(graph, w, truth, with_peer):
    k, known = len(set(truth) - {""}), truth != ""
    found = {
        "default" if gamma is None else f"`--gamma {gamma}`": (
            partition(graph, ClusterOptions(k=k, gamma=gamma), Journal().progress).clusters
        )
        for gamma in (None, 0.5, 1, 0)
    }
    if with_peer:
        found["scikit-learn"] = peer(w, k)
        found["the same, largest component"] = peer_on_largest_component(w, k)
    return k, {s: normalized_mutual_info_score(truth[known], c[known]) for s, c in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    rows = []
    for name in options.names or sorted(p.parent.name for p in options.data.glob("*/labels.csv")):
        graph, truth = read(options.data / name)
        w = csr_matrix(graph.weights + graph.weights.T)
        if modularity(w, truth) < ASSORTATIVE:
            continue
        k, scores = measure(graph, w, truth, not options.no_peer)
        if not rows:
            print(f"| data | K | {' | '.join(scores)} |\n" + "|---" * (2 + len(scores)) + "|")
        rows.append([*scores.values()])
        print(f"| {name} | {k} | {' | '.join(f'{x:.3f}' for x in rows[-1])} |", flush=True)
    print(f"| mean | | {' | '.join(f'{x:.3f}' for x in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    main()
