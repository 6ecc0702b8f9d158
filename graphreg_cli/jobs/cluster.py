"""Divide a graph into groups, without labels."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.cluster import Goal, partition
from graphreg_cli.data.graph import Graph
from graphreg_cli.errors import UsageError
from graphreg_cli.jobs.findings import Findings
from graphreg_cli.jobs.options import Options, Question
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal


def posed(k: int, options: Options) -> tuple[Question, Goal]:
    """What to read and what to find. Clustering shares the parameters of `directed`."""
    question = Question({**options, "method": "directed"}, labelled=False)
    chosen = question.recipe.parameters
    if k < 1:
        raise UsageError(f"-k must be at least 1, not {k}")
    if chosen.gamma == "auto":
        raise UsageError("there are no labels to choose --gamma by; give a number from 0 to 1")
    tol, max_iter = chosen.tol or Goal.tol, chosen.max_iter or Goal.max_iter
    return question, Goal(k, chosen.gamma, tol, max_iter, chosen.random_seed)


def cluster(graph: Graph, goal: Goal, journal: Journal) -> Findings:
    if goal.gamma is not None and not graph.directed:
        journal.warn(
            "undirected-input",
            "the graph is undirected, where --gamma skips every other node of a path; leave it out",
        )
    with journal.stage("solve"):
        found = partition(graph, goal, journal.progress)
    unlinked, *sizes = np.bincount(found.clusters + 1).tolist()
    if found.strays:
        journal.warn(
            "tiny-components",
            f"{found.strays:,} nodes lie in components too small for a cluster of their own, and"
            " were put in cluster 0, the largest, though nothing links them to it",
        )
    if len(sizes) < goal.k:
        message = f"only {len(sizes):,} of the {goal.k:,} clusters can be told apart"
        journal.warn("fewer-clusters", message)

    names = texts(["", *map(str, range(len(sizes)))])
    table = pa.table({"node": graph.ids, "cluster": names.take(to_arrow(found.clusters + 1))})
    sections = {
        "graph": graph.as_summary(),
        "method": {"name": "undirected" if goal.gamma is None else "directed", **asdict(goal)},
        "solver": found.convergence.as_summary(),
        "counts": {"by_cluster": sizes, "in_tiny_components": found.strays, "unlinked": unlinked},
    }
    return Findings(table, sections)
