"""The page's tables, as plain values for the template."""

from dataclasses import dataclass
from heapq import nlargest
from itertools import combinations, permutations
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.model.classification import Classification, Counts
from graphreg_cli.model.verdict import Status
from graphreg_cli.report.legend import Legend, Mark
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.validation.intervals import wilson
from graphreg_cli.validation.quality import Predictions, by_class

LISTED_CLASSES = 1000
LISTED_NODES = 15
LISTED_PAIRS = 5


@dataclass
class Matrix:
    """Counts by pairs of classes. The last row and column are for nodes with no label."""

    marks: list[Mark]
    counts: Ints

    @classmethod
    def of(cls, rows: Ints, columns: Ints, legend: Legend) -> Self:
        """Count how often each pair of labels occurs."""
        size = len(legend.marks)
        slot = legend.slot.astype(np.int16)
        counts = np.bincount(slot[rows] * size + slot[columns], minlength=size**2)
        return cls(legend.marks, counts.reshape(size, size))

    @property
    def columns(self) -> list[Mark]:
        return self.marks if self.counts[:, -1].any() else self.marks[:-1]

    @property
    def rows(self) -> list[tuple[Mark, list[int]]]:
        kept = self.marks if self.counts[-1].any() else self.marks[:-1]
        return list(zip(kept, self.counts[:, : len(self.columns)].tolist(), strict=False))

    def largest_pairs(self, ordered: bool) -> list[tuple[Mark, Mark, int]]:
        """The largest counts between two different classes. Unless `ordered`, a pair comes once."""
        classes = [at for at, mark in enumerate(self.marks) if mark.is_class]
        pairs = [
            (self.marks[row], self.marks[column], self.counts[row, column])
            for row, column in (permutations if ordered else combinations)(classes, 2)
            if self.counts[row, column]
        ]
        return nlargest(LISTED_PAIRS, pairs, key=lambda pair: pair[2])


def class_links(w: csr_array, labels: Ints, legend: Legend) -> tuple[Matrix, float | None]:
    """The edges by their ends' classes, and the share of labelled edges whose ends agree."""
    labels = labels.astype(np.int16)  # Narrow integers save memory, as each edge gets two.
    tails = np.repeat(labels, np.diff(w.indptr))
    heads = labels[w.indices]
    agree = (tails == heads)[(tails >= 0) & (heads >= 0)]
    return Matrix.of(tails, heads, legend), agree.mean() if len(agree) else None


def confusion(found: Predictions, legend: Legend) -> Matrix:
    """The confusion matrix, where each node has one class."""
    given = np.full(len(found.answered), -1)
    given[found.answered] = found.chosen.indices
    return Matrix.of(found.truth.indices, given, legend)


def class_rows(
    names: tuple[str, ...], legend: Legend, counts: Counts, found: Predictions | None
) -> list[dict[str, Any]]:
    hits = tested = np.zeros(len(names), int)
    if found:
        hits = found.hits
        tested = found.truth.sum(axis=0)
    measures = by_class(found, names) if found else {}
    return [
        {
            "name": names[c],
            "mark": legend.mark(c),
            "nodes": counts.by_class.get(names[c], 0),
            "seeds": counts.seeds_by_class.get(names[c], 0),
            "hits": hits[c],
            "tested": tested[c],
            "measures": measures.get(names[c]),
        }
        for c in legend.order[:LISTED_CLASSES]
    ]


def often_missed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The classes whose recall is clearly below one half, which a good total can hide."""
    return [
        r for r in rows if r["tested"] and wilson(r["hits"] / r["tested"], r["tested"])[1] < 0.5
    ]


def least_certain(result: Classification, legend: Legend) -> list[dict[str, Any]]:
    """The nodes with the lowest confidence, among those that were reached and are not seeds."""
    verdict, scores, names = result.verdict, result.fit.scores, result.problem.seeds.names
    asked = np.flatnonzero(~np.isin(verdict.status, [Status.seed, Status.unreachable, Status.via]))
    confidence = verdict.confidence.values
    rows = []
    for node in asked[np.argsort(confidence[asked], kind="stable")[:LISTED_NODES]]:
        given = result.classes_of(node).tolist()
        # A node with no label is shown with both of its leading classes.
        leaders = np.argsort(-scores[node], kind="stable")[: max(len(given) + 1, 2)]
        rivals = [c for c in leaders if c not in given and (result.fit.signed or scores[node, c])]
        rows.append(
            {
                "id": result.problem.graph.ids[node].as_py(),
                "status": Status(verdict.status[node]).name,
                "confidence": confidence[node],
                "given": [(legend.mark(c), names[c]) for c in given],
                "rivals": [(legend.mark(c), names[c]) for c in rivals],
            }
        )
    return rows
