"""Rank the given labels by how strongly the other seeds contradict them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.audit import hear
from graphreg_cli.analysis.order import alphabetical
from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.errors import UsageError
from graphreg_cli.jobs.classify import Recipe, pose
from graphreg_cli.jobs.findings import Findings
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal

STATUSES = ("contradicted", "supported", "unjudged")
DIGITS = 4


def audit(
    graph: Graph, seeds: Seeds, recipe: Recipe, journal: Journal, count: int | None = None
) -> Findings:
    """A row for each given label, or for the `count` most suspect."""
    if count is not None and count < 1:
        raise UsageError(f"-n must be at least 1, not {count}")
    with journal.stage("solve"):
        hearing = hear(
            pose(graph, seeds, journal),
            recipe.parameters,
            lambda trial, parameters: replace(recipe, parameters=parameters).fit(trial),
        )
    if not hearing.judged.any():
        journal.warn(
            "nothing-judged",
            "no label could be checked: that takes two seeds of a class, and seeds that reach"
            " each other",
        )

    ids, suspicion = graph.ids.take(to_arrow(seeds.nodes)), hearing.suspicion.round(DIGITS)
    status = np.select([hearing.contradicted, hearing.judged], [0, 1], 2)
    order = np.lexsort((seeds.classes, alphabetical(ids), -suspicion, status))[:count]
    names = texts([*seeds.names, ""])
    likelier = np.where(hearing.contradicted, hearing.rival, len(seeds.names))
    columns = {
        "node": ids,
        "label": names.take(to_arrow(seeds.classes)),
        "likelier": names.take(to_arrow(likelier)),
        "suspicion": to_arrow(suspicion),
        "status": texts(STATUSES).take(to_arrow(status)),
    }
    counts = dict(zip(STATUSES, np.bincount(status, minlength=3).tolist(), strict=True))
    sections = {
        "graph": graph.as_summary(),
        "method": recipe.as_summary(hearing.parameters),
        "audit": {"labels": len(seeds), "folds": hearing.folds, **counts},
    }
    return Findings(pa.table(columns).take(to_arrow(order)), sections)
