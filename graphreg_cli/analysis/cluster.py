"""Spectral clustering (Zhou, Schölkopf and Hofmann, section 4).

The leading eigenvectors of S place each node on a sphere, and k-means divides the sphere.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from threadpoolctl import threadpool_limits

from graphreg_cli.analysis.affinity import (
    Affinity,
    affinity,
    padded_to_enough_links,
    plus_mean_degree,
)
from graphreg_cli.backends import backend_for
from graphreg_cli.backends.protocol import Backend
from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import UsageError
from graphreg_cli.options.jobs import ClusterOptions
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, to_numpy
from graphreg_cli.runtime.memory import require_memory
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import MAX_ITER
from graphreg_cli.solvers.eigen import Eigenproblem, Spectrum

TINY = 0.2
"""A component that is smaller than this share of an average cluster gets no cluster of its own."""
SHORTEST_ROW = 0.01
"""A row of the eigenvectors that is shorter than this share of the usual length is mostly noise."""
CLEAR_GAP = 0.3
"""A gap between eigenvalues is clear if it is this share of the range of those that were found."""
RESTARTS = 10
SAMPLE = 20_000
"""k-means is fitted on this many nodes, and on 100 more for each cluster."""


@dataclass
class Partition:
    clusters: Ints
    """Each node's cluster, numbered by falling size. It is -1 if it has no link or gets no row."""
    strays: int
    """The number of nodes in tiny components. They are put in the largest cluster."""
    convergence: Convergence


def partition(
    graph: Graph, options: ClusterOptions, progress: Callable[[float], None]
) -> Partition:
    if not graph.edges:
        raise UsageError("the graph has no edges, so there is nothing to cluster by")
    # Sorting the nodes by id gives the same matrix, and the same rounding, for any order of rows.
    order = to_numpy(pc.sort_indices(graph.ids)).astype(int)
    has_row = order >= graph.via
    w = graph.weights[order][:, order]
    w.sort_indices()
    clusters, convergence = _divide(w, backend_for(w, graph.directed), options, progress)
    clusters = _numbered_by_size(np.where(has_row, clusters, -1))
    strays = has_row & (clusters < 0) & _neighbours_of(w, np.ones(len(order)))
    clusters[strays] = 0
    return Partition(clusters[np.argsort(order)], int(strays.sum()), convergence)


def _divide(
    w: csr_array, backend: Backend, options: ClusterOptions, progress: Callable[[float], None]
) -> tuple[Ints, Convergence]:
    """Each node's cluster, or -1 if no path leads from the node to a cluster."""
    s = affinity(backend, options.gamma, padded_to_enough_links)
    groups = _without_tiny(_numbered_by_size(np.where(s.degrees > 0, s.groups, -1)), options)
    support = groups >= 0
    if groups.max() + 1 >= options.k:  # Whole components can be dealt out, and no link is cut.
        dealt = np.where(support, groups % options.k, -1)
        return _filled_in(w, dealt), Convergence("residual", 0, options.tol, 0)

    nodes = int(support.sum())
    width = min(2 * options.k + 4, nodes)
    require_memory(
        48 * backend.size * width,
        f"{width:,} eigenvectors of {backend.size:,} nodes",
        "ask for fewer clusters",
    )

    def attempt(s: Affinity) -> tuple[list[Ints], Floats, Convergence]:
        start = np.random.default_rng(options.random_seed).standard_normal((nodes, width))
        problem = Eigenproblem(backend, s.apply, s.lowest, support, s.entries)
        spectrum = problem.leading(
            options.k, start, options.tol, options.max_iter or MAX_ITER, progress
        )
        spectrum.convergence.require()
        embeddings = _embeddings(spectrum, options.k)
        candidates = [_filled_in(w, _k_means(rows, groups, options)) for rows in embeddings]
        return candidates, spectrum.values, spectrum.convergence

    # The number of threads changes the rounding. The limit holds only for libraries already loaded.
    import sklearn.cluster  # noqa: F401

    with threadpool_limits(1):
        candidates, values, convergence = attempt(s)
        # Without a clear gap after the k-th value, small tight groups may crowd out the real ones.
        if np.ptp(values[options.k - 1 : options.k + 1]) < CLEAR_GAP * np.ptp(values):
            more, _, later = attempt(affinity(backend, options.gamma, plus_mean_degree))
            candidates = candidates + more
            convergence = convergence.then(later)
        best = max(candidates, key=lambda clusters: _modularity(backend, s, clusters))
    return best, convergence


def _without_tiny(groups: Ints, options: ClusterOptions) -> Ints:
    """Set the tiny groups to -1. The groups must be numbered by falling size."""
    sizes = np.bincount(groups[groups >= 0])
    if options.k > sizes.sum():
        kind = "incoming " if options.gamma == 1 else "outgoing " if options.gamma == 0 else ""
        raise UsageError(
            f"-k {options.k} is more than the {sizes.sum():,} nodes with {kind}links;"
            " ask for fewer clusters"
        )
    kept = np.count_nonzero(sizes >= TINY * min(sizes[0], sizes.sum() / options.k))
    return groups if sizes[:kept].sum() < options.k else np.where(groups < kept, groups, -1)


def _embeddings(spectrum: Spectrum, k: int) -> list[Floats]:
    """Two sets of coordinates: the first k eigenvectors, and all of them weighted by eigenvalue.

    The first suits clear clusters of any shape. The second suits real networks, where the spectrum
    has no gap and some of the first k describe only a small tight group.
    """
    heights = spectrum.values - spectrum.values[-1]
    return [spectrum.vectors[:, :k], spectrum.vectors * np.sqrt(heights + 1e-9)]


def _k_means(rows: Floats, groups: Ints, options: ClusterOptions) -> Ints:
    """Cluster the rows by their directions. A row that is too short to have one gets -1."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    lengths = np.linalg.norm(rows, axis=1)
    placed: Mask = lengths > SHORTEST_ROW * np.sqrt(np.mean(lengths[groups >= 0] ** 2))
    # A component that is too loosely linked to have an eigenvector still becomes a cluster.
    unseen = np.setdiff1d(groups[groups >= 0], groups[placed])
    clusters = np.where(np.isin(groups, unseen), options.k + groups, -1)
    points = rows[placed] / lengths[placed, None]
    sample = np.random.default_rng(options.random_seed).permutation(len(points))
    k = min(options.k - len(unseen), len(points))
    model = KMeans(k, n_init=RESTARTS, random_state=options.random_seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(points[sample[: SAMPLE + 100 * k]])
    clusters[placed] = model.predict(points)
    return clusters


def _modularity(backend: Backend, s: Affinity, clusters: Ints) -> float:
    """The share of S that stays within clusters, less the share that would by chance."""
    members = (clusters[:, None] == np.arange(clusters.max() + 1)).astype(float)
    links = members.T @ backend.get(s.apply(backend.put(members)))
    links /= links.sum() or 1
    return float(np.trace(links) - np.square(links.sum(axis=0)).sum())


def _filled_in(w: csr_array, clusters: Ints) -> Ints:
    """Give each node that has no cluster that of the nearest node that has one, in place."""
    # The search needs only those nodes and their neighbours, which are seldom many.
    near = np.flatnonzero((clusters < 0) | _neighbours_of(w, clusters < 0))
    if len(placed := np.flatnonzero(clusters[near] >= 0)):
        *_, nearest = dijkstra(
            w[near][:, near],
            directed=False,
            indices=placed,
            return_predecessors=True,
            unweighted=True,
            min_only=True,
        )
        clusters[near[nearest >= 0]] = clusters[near[nearest[nearest >= 0]]]
    return clusters


def _neighbours_of(w: csr_array, chosen: Mask | Floats) -> Mask:
    """Which nodes have an edge to or from a chosen one."""
    return np.asarray(w @ chosen + chosen @ w > 0)


def _numbered_by_size(groups: Ints) -> Ints:
    """The groups renumbered from 0 by falling size, and then by first member. -1 stays -1."""
    real = groups >= 0
    _, first, which, sizes = np.unique_all(groups[real])
    numbered = np.full(len(groups), -1)
    numbered[real] = np.argsort(np.lexsort((first, -sizes)))[which]
    return numbered
