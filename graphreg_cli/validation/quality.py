"""Measures of how well predictions match known labels. A blank prediction is a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.validation.intervals import Interval, wilson


@dataclass(frozen=True)
class Predictions:
    """A row for each tested node. Matrices have a column a class, and 1 for each class given."""

    truth: csr_array
    chosen: csr_array
    confidence: Floats
    lean: Floats
    """The second class's score less the first's."""
    trial: Ints
    """Which fit each row came from. Scores of different fits need not share a scale."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            vstack([part.truth for part in parts], format="csr"),
            vstack([part.chosen for part in parts], format="csr"),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.lean for part in parts]),
            np.repeat(np.arange(len(parts)), [len(part.lean) for part in parts]),
        )

    @property
    def answered(self) -> Mask:
        return _filled_rows(self.chosen)

    @property
    def right(self) -> Mask:
        """With several classes a node, only the exact set is right."""
        return ~_filled_rows(self.truth != self.chosen)


def _filled_rows(matrix: csr_array) -> Mask:
    filled: Mask = np.diff(matrix.indptr) > 0
    return filled


def membership(rows: Ints, classes: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int64), (rows, classes)), shape=shape)


def measure(
    found: Predictions, names: Sequence[str], multi_label: bool, interval: Interval = wilson
) -> dict[str, Any]:
    hits = (found.truth * found.chosen).sum(axis=0)
    support, given = found.truth.sum(axis=0), found.chosen.sum(axis=0)
    f1 = 2 * hits / np.maximum(support + given, 1)
    accuracy = float(found.right.mean())
    per_class = {
        name: {
            "precision": float(hits[c] / given[c]) if given[c] else None,
            "recall": float(hits[c] / support[c]) if support[c] else None,
            "f1": float(f1[c]),
            "support": int(support[c]),
        }
        for c, name in enumerate(names)
    }
    return {
        "accuracy": accuracy,
        "interval": interval(accuracy, len(found.lean)),
        "macro_f1": float(f1[support + given > 0].mean()),
        "micro_f1": float(2 * hits.sum() / (support + given).sum()),
        "auc": _auc(found) if len(names) == 2 and not multi_label else None,
        "coverage": float(found.answered.mean()),
        "per_class": per_class,
        "confusion": None if multi_label else _confusion(found),
    }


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
        negatives, positives = np.sort(found.lean[own & ~positive]), found.lean[own & positive]
        wins += int(np.searchsorted(negatives, positives, "left").sum())
        wins += int(np.searchsorted(negatives, positives, "right").sum())
        pairs += 2 * len(negatives) * len(positives)
    return wins / pairs if pairs else None
