"""Rank the given labels by how strongly the other seeds contradict them."""

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.audit import cross_check
from graphreg_cli.analysis.order import alphabetical
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.model.prediction import describe_method
from graphreg_cli.options.jobs import AuditOptions
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal

STATUSES = ("contradicted", "supported", "unjudged")
DIGITS = 4


def audit(loaded: Loaded, options: AuditOptions, journal: Journal) -> TableAnswer:
    """A row for each given label, or for the `n` most suspect."""
    with journal.stage("solve"):
        problem = Problem.in_process(loaded.dataset, loaded.target, journal)
        graph, seeds = problem.graph, problem.seeds
        support = cross_check(problem, options.answering_all)
    if not support.judged.any():
        journal.warn(
            "nothing-judged",
            "no label could be checked: that takes two seeds of a class, and seeds that reach"
            " each other",
        )

    ids, suspicion = graph.ids.take(to_arrow(seeds.nodes)), support.suspicion.round(DIGITS)
    status = np.select([support.contradicted, support.judged], [0, 1], 2)
    order = np.lexsort((seeds.classes, alphabetical(ids), -suspicion, status))[: options.n]
    names = texts([*seeds.names, ""])
    likelier = np.where(support.contradicted, support.rival, len(seeds.names))
    columns = {
        "node": ids,
        "label": names.take(to_arrow(seeds.classes)),
        "likelier": names.take(to_arrow(likelier)),
        "suspicion": to_arrow(suspicion),
        "status": texts(STATUSES).take(to_arrow(status)),
    }
    counts = dict(zip(STATUSES, np.bincount(status, minlength=3).tolist(), strict=True))
    sections = {
        "method": describe_method(problem, options, support.settings),
        "audit": {"labels": len(seeds), "folds": support.folds, **counts},
    }
    recap = "Labels: " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
    return TableAnswer(pa.table(columns).take(to_arrow(order)), recap, sections)
