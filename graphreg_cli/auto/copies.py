"""Identical rows get one answer, though the graph links a few of them far more than the rest."""

import numpy as np

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Ints


def stand_ins(problem: Problem) -> Ints:
    """For each node, the one whose scores it takes: its least linked copy that is no seed."""
    chosen, points = np.arange(problem.graph.size), problem.graph.points
    if points is not None:
        rows = np.setdiff1d(np.flatnonzero(points >= 0), problem.seeds.nodes)
        rows = rows[np.lexsort((problem.backend.degrees("both")[rows], points[rows]))]
        chosen[rows] = rows[np.searchsorted(points[rows], points[rows])]
    return chosen
