"""Measures of how well predictions match known labels. A blank prediction is a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.validation.intervals import Interval

LOPSIDED = 0.75
"""Where one class has this share, the others are rare, and accuracy says little about them."""


@dataclass(frozen=True)
class Predictions:
    """A row for each tested node. Matrices have a column a class, and 1 for each class given."""

    truth: csr_array
    chosen: csr_array
    confidence: Floats
    lead: Floats
    """The second class's score less the first's."""
    trial: Ints
    """Which fit each row came from. Scores of different fits need not share a scale."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            vstack([part.truth for part in parts], format="csr"),
            vstack([part.chosen for part in parts], format="csr"),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.lead for part in parts]),
            np.repeat(np.arange(len(parts)), [len(part.lead) for part in parts]),
        )

    @property
    def answered(self) -> Mask:
        return _filled_rows(self.chosen)

    @property
    def right(self) -> Mask:
        """With several classes a node, only the exact set is right."""
        return ~_filled_rows(self.truth != self.chosen)

    @property
    def hits(self) -> Ints:
        """By class."""
        return np.asarray((self.truth * self.chosen).sum(axis=0))

    @property
    def micro_f1(self) -> float:
        return float(2 * self.hits.sum() / (self.truth.nnz + self.chosen.nnz))


def _filled_rows(matrix: csr_array) -> Mask:
    filled: Mask = np.diff(matrix.indptr) > 0
    return filled


def membership(rows: Ints, classes: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int64), (rows, classes)), shape=shape)


def classes_by_node(seeds: Seeds) -> tuple[Ints, csr_array]:
    nodes, rows = np.unique(seeds.nodes, return_inverse=True)
    return nodes, membership(rows, seeds.classes, (len(nodes), len(seeds.names)))


@dataclass(frozen=True)
class ClassMeasures:
    precision: float | None
    recall: float | None
    f1: float
    support: int


@dataclass(frozen=True)
class CurvePoint:
    seeds: int
    accuracy: float


@dataclass(frozen=True)
class Measures:
    name: str
    accuracy: float
    interval: list[float]
    macro_f1: float
    micro_f1: float
    auc: float | None
    coverage: float
    per_class: dict[str, ClassMeasures]
    confusion: list[list[int]] | None
    learning_curve: Sequence[CurvePoint] = ()


def measure(
    method: str, found: Predictions, names: Sequence[str], multi_label: bool, interval: Interval
) -> Measures:
    hits, support, given = found.hits, found.truth.sum(axis=0), found.chosen.sum(axis=0)
    f1 = 2 * hits / np.maximum(support + given, 1)
    accuracy = float(found.right.mean())
    per_class = {
        name: ClassMeasures(
            float(hits[c] / given[c]) if given[c] else None,
            float(hits[c] / support[c]) if support[c] else None,
            float(f1[c]),
            int(support[c]),
        )
        for c, name in enumerate(names)
    }
    return Measures(
        method,
        accuracy,
        interval(accuracy, len(found.lead)),
        macro_f1=float(f1[support + given > 0].mean()),
        micro_f1=found.micro_f1,
        auc=_auc(found) if len(names) == 2 and not multi_label else None,
        coverage=float(found.answered.mean()),
        per_class=per_class,
        confusion=None if multi_label else _confusion(found),
    )


def _confusion(found: Predictions) -> list[list[int]]:
    """A row for each true class; a column for each predicted one, and a last for no label."""
    blank = found.truth.T @ (~found.answered).astype(np.int64)
    counts: list[list[int]] = np.c_[(found.truth.T @ found.chosen).toarray(), blank].tolist()
    return counts


def _auc(found: Predictions) -> float | None:
    """How often a node of the second class outscores one of the first, in the same trial."""
    positive = found.truth.indices == 1
    wins = pairs = 0
    for trial in np.unique(found.trial):
        own = found.trial == trial
        negatives, positives = np.sort(found.lead[own & ~positive]), found.lead[own & positive]
        wins += int(np.searchsorted(negatives, positives, "left").sum())
        wins += int(np.searchsorted(negatives, positives, "right").sum())
        pairs += 2 * len(negatives) * len(positives)
    return wins / pairs if pairs else None
