"""An encoder for each kind of column. Its `transform` gives a row of features for each cell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array, issparse

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.fences import Fences
from graphreg_cli.encoding.numbers import Scaler, share_a_unit
from graphreg_cli.encoding.words import Words
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Mask, positions, texts, to_arrow, to_numpy
from graphreg_cli.runtime.caching import once

WIDE_VARIANCE = 4.0
"""A text or a vector weighs as much as this many numbers."""
MOST_PIECES = 50_000


@dataclass(frozen=True)
class Numbers:
    """For numbers, dates, booleans and dense vectors."""

    scalers: tuple[Scaler, ...]
    """One for each entry of a vector, or one for all of them."""
    fences: Fences

    @classmethod
    def fit(cls, column: Column) -> Self:
        fences = column.fences
        table = _table(column)
        if table.shape[1] > 1:
            known = fences.filled(table[~column.missing])
            if len(known) and share_a_unit(known):
                return cls((Scaler.fit_together(known),), fences)
        return cls((*map(Scaler.fit, fences.masked(table).T),), fences)

    def known(self, column: Column) -> Floats:
        """The column's numbers, with NaN for those that are missing or far from the rest."""
        return self.fences.masked(_table(column))

    def gaps(self, column: Column) -> Mask:
        return np.asarray(np.isnan(self.known(column)).any(axis=1))

    def transform(self, column: Column) -> Floats:
        parts = np.hsplit(self.known(column), len(self.scalers))
        scores = np.hstack([*map(Scaler.transform, self.scalers, parts)])
        return np.asarray(scores * min(1, WIDE_VARIANCE / scores.shape[1]) ** 0.5, np.float32)


@dataclass(frozen=True)
class Gaps:
    """That a cell is empty, or holds a code such as -9999, often says something."""

    numbers: Numbers
    share: float

    def transform(self, column: Column) -> Floats:
        return (self.numbers.gaps(column) - self.share)[:, None]


@dataclass(frozen=True)
class Directions:
    """For sparse vectors, which are compared by their angle."""

    def transform(self, column: Column) -> csr_array:
        return _unit_rows(column.values) * WIDE_VARIANCE**0.5


@dataclass(frozen=True)
class Categories:
    """An empty cell is a category too. One that a single row has says nothing of other rows."""

    names: list[str]
    shares: Floats

    @classmethod
    def fit(cls, column: Column) -> Self:
        cells = pc.fill_null(column.values, "")
        names = pc.unique(cells).sort()
        counts = np.bincount(to_numpy(pc.index_in(cells, names)))
        return cls(names.filter(to_arrow(counts > 1)).to_pylist(), counts[counts > 1] / len(cells))

    def transform(self, column: Column) -> Floats | csr_array:
        codes = positions(pc.fill_null(column.values, ""), among=texts(self.names))
        if (width := len(self.names)) <= sizes.MOST_DENSE_CATEGORIES:
            features = (codes[:, None] == np.arange(width)) - self.shares
        else:
            rows = np.flatnonzero(codes >= 0)
            features = csr_array(
                (np.ones(len(rows), "f"), (rows, codes[rows])), (len(codes), width)
            )
        # With √2, two equally common categories weigh as much as a number.
        return features * 2**0.5


@dataclass(frozen=True)
class Text:
    """Tf-idf weights of the pieces of words that at least two texts have."""

    pieces: list[str]
    rarities: Floats
    """Each piece's inverse document frequency."""

    @classmethod
    def fit(cls, column: Column) -> Self:
        words = _words(column)
        texts_with = (words.counts @ words.pieces).sign().sum(axis=0)
        kept = np.sort(np.argsort(-texts_with, kind="stable")[:MOST_PIECES])
        kept = kept[texts_with[kept] > 1]
        rarities = 1 + np.log((1 + len(column.values)) / (1 + texts_with[kept]))
        return cls([words.piece_names[at] for at in kept], rarities)

    def words(self, column: Column) -> Words:
        return _words(column).keeping(self.pieces)

    def transform(self, column: Column) -> csr_array:
        words = self.words(column)
        weights = words.counts @ words.pieces
        weights.sort_indices()  # so that a row's sums do not depend on the other rows' words
        weights.data = (1 + np.log(weights.data)) * self.rarities[weights.indices]
        return _unit_rows(weights) * WIDE_VARIANCE**0.5


ColumnEncoder = Numbers | Gaps | Directions | Categories | Text


def fit_column(column: Column) -> list[ColumnEncoder]:
    if column.kind == "category":
        return [Categories.fit(column)]
    if column.kind == "text":
        return [Text.fit(column)]
    if issparse(column.values):
        return [Directions()]
    share = float((numbers := Numbers.fit(column)).gaps(column).mean())
    return [numbers, Gaps(numbers, share)] if share else [numbers]


def _table(column: Column) -> Floats:
    return np.asarray(column.values.reshape(len(column.values), -1))


@once
def _words(column: Column) -> Words:
    return Words.of(column.values)


def _unit_rows(rows: csr_array) -> csr_array:
    from sklearn.preprocessing import normalize

    return csr_array(normalize(rows)) if rows.nnz else rows
