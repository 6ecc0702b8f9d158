"""Divide a graph into groups, without labels."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.cluster import partition
from graphreg_cli.errors import UsageError
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.options.jobs import ClusterOptions
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.diffusion import MAX_ITER


def cluster(loaded: Loaded, options: ClusterOptions, journal: Journal) -> TableAnswer:
    graph = loaded.dataset.without_opposed.graph
    if options.gamma is not None and not graph.directed:
        journal.warn(
            "undirected-input",
            "the graph is undirected, where --gamma skips every other node of a path; leave it out",
        )
    with journal.stage("solve"):
        found = partition(graph, options, journal.progress)
    codes = found.clusters[graph.via :] + 1
    unlinked, *sizes = np.bincount(codes).tolist()
    if not sizes:
        raise UsageError("no node that gets a row has an edge, so there is nothing to cluster by")
    if found.strays:
        journal.warn(
            "tiny-components",
            f"{found.strays:,} nodes lie in components too small for a cluster of their own, and"
            " were put in cluster 0, the largest, though nothing links them to it",
        )
    if len(sizes) < options.k:
        message = f"only {len(sizes):,} of the {options.k:,} clusters can be told apart"
        journal.warn("fewer-clusters", message)

    names = texts(["", *map(str, range(len(sizes)))])
    table = pa.table({"node": graph.row_ids, "cluster": names.take(to_arrow(codes))})
    form = "undirected" if options.gamma is None else "directed"
    sections = {
        "method": {"name": form, **asdict(options), "max_iter": options.max_iter or MAX_ITER},
        "solver": found.convergence,
        "counts": {"by_cluster": sizes, "in_tiny_components": found.strays, "unlinked": unlinked},
    }
    recap = f"{len(sizes):,} clusters, of {sizes[-1]:,} to {sizes[0]:,} nodes"
    return TableAnswer(table, recap, sections)
