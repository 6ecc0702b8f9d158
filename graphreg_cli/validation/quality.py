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
    scores: Floats
    """A column for each class that has a seed; none if the scores were not kept."""
    trial: Ints
    """Which fit each row came from. Scores of different fits need not share a scale."""
    weights: Floats | None = None
    """How many of the other nodes each row stands for, if not all for as many."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            vstack([part.truth for part in parts], format="csr"),
            vstack([part.chosen for part in parts], format="csr"),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.repeat(np.arange(len(parts)), [len(part.trial) for part in parts]),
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
    def worth(self) -> Floats:
        return np.ones(len(self.trial)) if self.weights is None else self.weights

    @property
    def dominant(self) -> int | None:
        """The class beside which all others are rare, if there is one."""
        sizes = self.truth.T @ self.worth
        return int(sizes.argmax()) if sizes.sum() > sizes.max() >= LOPSIDED * sizes.sum() else None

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
    average_precision: float | None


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
    accuracy = float(found.right.mean())
    per_class = by_class(found, names)
    in_use = [of.f1 for of in per_class.values() if of.support or of.precision is not None]
    return Measures(
        method,
        accuracy,
        interval(accuracy, len(found.trial)),
        macro_f1=float(np.mean(in_use)),
        micro_f1=found.micro_f1,
        auc=_auc(found) if len(names) == 2 and not multi_label else None,
        coverage=float(found.answered.mean()),
        per_class=per_class,
        confusion=None if multi_label else _confusion(found),
    )


def by_class(found: Predictions, names: Sequence[str]) -> dict[str, ClassMeasures]:
    worth = found.worth
    members = found.truth.tocsc()
    hits, present, given = (
        x.T @ worth for x in (found.truth * found.chosen, found.truth, found.chosen)
    )

    def of(c: int) -> ClassMeasures:
        rows = members.indices[slice(*members.indptr[c : c + 2])]
        ranked = len(rows) and c < found.scores.shape[1]
        return ClassMeasures(
            float(hits[c] / given[c]) if given[c] else None,
            float(hits[c] / present[c]) if len(rows) else None,
            float(2 * hits[c] / (present[c] + given[c] or 1)),
            len(rows),
            average_precision(found.scores[:, c], rows, worth) if ranked else None,
        )

    return {name: of(c) for c, name in enumerate(names)}


def average_precision(scores: Floats, members: Ints, worth: Floats) -> float:
    """The mean, over a class's members, of its share of the rows that score at least as high."""
    members = members[np.argsort(scores[members])]
    cuts = scores[members]

    def at_least(rows: Ints | slice) -> Floats:
        passed = np.bincount(np.searchsorted(cuts, scores[rows], "right"), worth[rows])
        return np.cumsum(passed[::-1], dtype=float)[::-1][1:]

    return float(np.average(at_least(members) / at_least(slice(None)), weights=worth[members]))


def _confusion(found: Predictions) -> list[list[int]]:
    """A row for each true class; a column for each predicted one, and a last for no label."""
    blank = found.truth.T @ (~found.answered).astype(np.int64)
    counts: list[list[int]] = np.c_[(found.truth.T @ found.chosen).toarray(), blank].tolist()
    return counts


def _auc(found: Predictions) -> float | None:
    """How often a node of the second class outscores one of the first, in the same trial."""
    positive = found.truth.indices == 1
    lead = np.diff(found.scores[:, :2]).sum(axis=1)
    if (common := found.dominant) is not None:
        # The common class's many seeds would drown the rare one's score in the difference.
        lead = -found.scores[:, 0] if common else found.scores[:, 1]
    wins = pairs = 0
    for trial in np.unique(found.trial):
        own = found.trial == trial
        negatives = lead[own & ~positive]
        positives = lead[own & positive]
        wins += count_above(negatives, positives).sum()
        pairs += len(negatives) * len(positives)
    return float(wins / pairs) if pairs else None


def auc(scores: Floats, wanted: Mask) -> float | None:
    """How often a wanted row outscores another. None if there are no such pairs."""
    pairs = int(wanted.sum()) * int((~wanted).sum())
    return float(count_above(scores[~wanted], scores[wanted]).sum() / pairs) if pairs else None


def count_above(values: Floats, rivals: Floats) -> Floats:
    """How many of the rivals exceed each value. A tie counts as half."""
    rivals = np.sort(rivals)
    below = np.searchsorted(rivals, values, "left") + np.searchsorted(rivals, values, "right")
    return np.asarray(len(rivals) - below / 2)
