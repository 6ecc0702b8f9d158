"""Identical rows get one answer, though the graph links a few of them far more than the rest."""

import numpy as np

from graphreg_cli.fitting.problem import Problem


def stand_ins(problem: Problem) -> dict[int, int]:
    """The nodes that take another's scores: those of their least linked copy that is no seed."""
    if (points := problem.graph.points) is None:
        return {}
    rows = np.setdiff1d(np.flatnonzero(points >= 0), problem.seeds.nodes)
    rows = rows[np.lexsort((problem.backend.degrees("both")[rows], points[rows]))]
    chosen = rows[np.searchsorted(points[rows], points[rows])]
    return dict(np.c_[rows, chosen][rows != chosen].tolist())
