"""The page's tables, as plain values for the template."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.labelling.classification import Classification, Counts
from graphreg_cli.labelling.verdict import Status
from graphreg_cli.report.legend import Legend, Mark
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.validation.intervals import wilson
from graphreg_cli.validation.quality import Predictions, by_class

LISTED_CLASSES = 1000
LISTED_NODES = 15
LISTED_PAIRS = 5


@dataclass(frozen=True)
class Matrix:
    """Counts by pairs of classes. The last row and column are those of no label."""

    marks: list[Mark]
    counts: Ints

    @property
    def columns(self) -> list[Mark]:
        return self.marks if self.counts[:, -1].any() else self.marks[:-1]

    @property
    def rows(self) -> list[tuple[Mark, list[int]]]:
        kept = self.marks if self.counts[-1].any() else self.marks[:-1]
        return list(zip(kept, self.counts[:, : len(self.columns)].tolist(), strict=False))

    @property
    def _named(self) -> Ints:
        named = sum(mark.is_class for mark in self.marks)
        return self.counts[:named, :named]

    def largest_pairs(self, ordered: bool) -> list[tuple[Mark, Mark, int]]:
        """Of two different classes. A symmetric matrix names each pair once."""
        apart = np.triu(self._named, 1) + ordered * np.tril(self._named, -1)
        largest = np.argsort(-apart, axis=None, kind="stable")[:LISTED_PAIRS]
        pairs = zip(*np.unravel_index(largest, apart.shape), strict=True)
        return [(self.marks[r], self.marks[c], int(apart[r, c])) for r, c in pairs if apart[r, c]]


def class_links(w: csr_array, labels: Ints, legend: Legend) -> tuple[Matrix, float | None]:
    """The edges by their ends' classes, and the share of those with two labels where they agree."""
    labels = labels.astype(np.int16)
    tails, heads = np.repeat(labels, np.diff(w.indptr)), labels[w.indices]
    labelled = np.count_nonzero((tails >= 0) & (heads >= 0))
    alike = np.count_nonzero((tails == heads) & (tails >= 0))
    slot = legend.slot.astype(np.int16)
    matrix = Matrix(legend.marks, legend.tally(slot[tails], slot[heads]))
    return matrix, alike / labelled if labelled else None


def confusion(found: Predictions, legend: Legend) -> Matrix:
    """For one class a node."""
    given = np.full(len(found.answered), -1)
    given[found.answered] = found.chosen.indices
    return Matrix(legend.marks, legend.tally(legend.slot[found.truth.indices], legend.slot[given]))


def class_rows(
    names: tuple[str, ...], legend: Legend, counts: Counts, found: Predictions | None
) -> list[dict[str, Any]]:
    hits = tested = np.zeros(len(names), int)
    if found:
        hits, tested = found.hits, found.truth.sum(axis=0)
    measures = by_class(found, names) if found else {}
    return [
        {
            "name": names[c],
            "mark": legend.mark(c),
            "nodes": counts.by_class.get(names[c], 0),
            "seeds": counts.seeds_by_class.get(names[c], 0),
            "hits": int(hits[c]),
            "tested": int(tested[c]),
            "measures": measures.get(names[c]),
        }
        for c in legend.order[:LISTED_CLASSES]
    ]


def often_missed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The classes that are probably missed more often than found, which a good total can hide."""
    return [
        r for r in rows if r["tested"] and wilson(r["hits"] / r["tested"], r["tested"])[1] < 0.5
    ]


def least_certain(result: Classification, legend: Legend) -> list[dict[str, Any]]:
    """Among the nodes that were reached and are not seeds."""
    verdict, scores, names = result.verdict, result.fit.scores, result.problem.seeds.names
    asked = np.flatnonzero(~np.isin(verdict.status, [Status.seed, Status.unreachable, Status.via]))
    confidence = verdict.confidence.values
    rows = []
    for node in asked[np.argsort(confidence[asked], kind="stable")[:LISTED_NODES]]:
        given = result.classes_of(node).tolist()
        # Without a label, both of the classes in contention are of interest.
        leaders = np.argsort(-scores[node], kind="stable")[: max(len(given) + 1, 2)]
        rivals = [c for c in leaders if c not in given and (result.fit.signed or scores[node, c])]
        rows.append(
            {
                "id": result.problem.graph.ids[int(node)].as_py(),
                "status": Status(verdict.status[node]).name,
                "confidence": float(confidence[node]),
                "given": [(legend.mark(c), names[c]) for c in given],
                "rivals": [(legend.mark(c), names[c]) for c in rivals],
            }
        )
    return rows
