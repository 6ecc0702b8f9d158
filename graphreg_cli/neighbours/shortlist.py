"""Keep the lowest scores of many queries while blocks of scores stream past."""

import numpy as np

from graphreg_cli.runtime.arrays import Floats, Ints


class Shortlist:
    """Few scores beat a query's worst so far, so a block costs one comparison and no sort."""

    def __init__(self, fillers: Ints, length: int) -> None:
        """Up to 65,536 queries. Each one's filler stands in the places that no point takes."""
        self._length = length
        self._queries = np.arange(len(fillers))
        self._bound = np.full(len(fillers), np.inf)
        who = self._queries.repeat(length)
        self._entries: list[tuple[Ints, Ints, Floats]] = [(who, fillers[who], self._bound[who])]
        self._pending = 0

    def offer(self, who: Ints, points: Ints, scores: Floats, offset: Floats | float = 0.0) -> None:
        """Query `who[i]` scores `scores[i, j] + offset[i]` against `points[j]`."""
        passing = scores < (self._bound[who] - offset).astype(scores.dtype)[:, None]
        if np.count_nonzero(passing) > 8 * self._length * len(who):
            row = np.arange(len(who)).repeat(self._length)
            column = lowest(scores, self._length).ravel()
        else:
            row, column = np.divmod(np.flatnonzero(passing), len(points))
        score = scores[row, column] + np.broadcast_to(offset, len(who))[row]
        self._entries.append((who[row], points[column], score))
        self._pending += len(row)
        if self._pending >= self._length * len(self._queries):
            self.settle()

    def settle(self) -> tuple[Ints, Floats]:
        """Each query's best points so far, and the score of the last, which is the new bound."""
        who, points, scores = map(np.concatenate, zip(*self._entries, strict=True))
        order = np.argsort(scores)
        order = order[np.argsort(who.astype(np.uint16)[order], kind="stable")]  # a radix sort
        keep = np.searchsorted(who[order], self._queries)[:, None] + np.arange(self._length)
        keep = order[keep]
        self._entries = [(who[keep].ravel(), points[keep].ravel(), scores[keep].ravel())]
        self._bound, self._pending = scores[keep[:, -1]], 0
        return points[keep], self._bound


def lowest(scores: Floats, count: int) -> Ints:
    """The columns of each row's lowest scores, in no order."""
    return np.argpartition(scores, count - 1, axis=1)[:, :count].copy()
