"""What answering for fewer nodes, or flagging fewer, would do to the errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.intervals import effective_count, wilson
from graphreg_cli.validation.quality import Predictions
from graphreg_cli.validation.risk import tops

POINTS = 10


@dataclass(frozen=True)
class Cut:
    """The tested nodes that reach a threshold."""

    threshold: float
    nodes: int
    share: float
    precision: float
    interval: list[float]


@dataclass(frozen=True)
class TradeOffs:
    answered: list[Cut]
    """By confidence."""
    flag: str | None
    flagged: list[Cut]
    """By that class's score."""

    @classmethod
    def of(
        cls, found: Predictions, names: Sequence[str], flag: str | None, multi_label: bool
    ) -> Self:
        """With no `flag`, it is the second largest class, if that is rare or there are only two."""
        leaders = Leaders.of(found.scores)
        rows = np.arange(len(found.trial))
        # A label that a threshold withheld counts too, so that other thresholds can be judged.
        right = np.where(found.answered, found.right, found.truth[rows, leaders.winner] > 0)
        known = found.answered if multi_label else found.answered | ~leaders.tied
        lengths = np.linspace(0, known.sum(), POINTS + 1)[1:]
        answered = _cuts(np.where(known, found.confidence, -np.inf), right, found.worth, lengths)
        seeded = found.truth[:, : found.scores.shape[1]]
        if not flag and not multi_label and (len(names) == 2 or found.dominant is not None):
            flag = names[np.argsort(-(found.worth @ seeded), kind="stable")[1]]
        if not flag:
            return cls(answered, None, [])
        members = seeded[:, [column := names.index(flag)]].toarray()[:, 0] > 0
        lengths = np.geomspace(5, max(5, min(len(rows), 3 * members.sum())), POINTS)
        return cls(answered, flag, _cuts(found.scores[:, column], members, found.worth, lengths))


def _cuts(strength: Floats, right: Mask, worth: Floats, lengths: Floats) -> list[Cut]:
    """The shortest tops with at least these lengths. A strength of -inf is in none."""
    order, possible = tops(strength.astype(np.float32))  # rounding error must split no tie

    def cut(length: int) -> Cut:
        top = order[:length]
        precision = float(np.average(right[top], weights=worth[top]))
        interval = wilson(precision, effective_count(worth[top]))
        share = float(worth[top].sum() / worth.sum())
        return Cut(float(strength[top].min()), length, share, precision, interval)

    chosen = np.isin(np.arange(len(possible)), np.searchsorted(possible[:-1], lengths))
    return [*map(cut, possible[chosen].tolist())]
