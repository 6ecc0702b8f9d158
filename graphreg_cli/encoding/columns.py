"""The features that each kind of column gives."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array, issparse

from graphreg_cli.data.attributes import Column
from graphreg_cli.encoding.numbers import share_a_unit, squashed
from graphreg_cli.encoding.words import Words
from graphreg_cli.runtime.arrays import Floats, to_numpy

WIDE_VARIANCE = 4.0
"""A text or a vector weighs as much as this many numbers."""
MOST_PLAIN_CATEGORIES = 32
"""A column with more is kept sparse."""

Terms = list[str] | Words | None
"""What the features stand for: categories, words, or the column as a whole."""


@dataclass(frozen=True)
class Part:
    column: str
    features: Floats | csr_array
    """A row for each of the table's. Dense features are centred."""
    terms: Terms = None


def encode(column: Column) -> list[Part]:
    if column.kind == "category":
        return [_categories(column)]
    if column.kind == "text":
        words = Words.of(column.values)
        return [Part(column.name, words.weights() * WIDE_VARIANCE**0.5, words)]
    if issparse(column.values):
        from sklearn.preprocessing import normalize

        return [Part(column.name, csr_array(normalize(column.values)) * WIDE_VARIANCE**0.5)]
    parts, empty = [Part(column.name, _numbers(column))], column.missing
    if empty.any():  # that a cell is empty often says something
        parts.append(Part(column.name, (empty - empty.mean())[:, None]))
    return parts


def _numbers(column: Column) -> Floats:
    table, known = column.values.reshape(len(column.values), -1), ~column.missing
    if table.shape[1] > 1 and known.any() and share_a_unit(table[known]):
        table = table / (np.abs(table[known]).max() or 1)
        scores = np.nan_to_num(table - table[known].mean(axis=0), copy=False)
        scores /= scores.std() or 1
    else:
        scores = np.column_stack([squashed(entry) for entry in table.T])
    return np.asarray(scores * min(1, WIDE_VARIANCE / table.shape[1]) ** 0.5, np.float32)


def _categories(column: Column) -> Part:
    """An empty cell is a category too. One that a single row has says nothing of other rows."""
    from sklearn.preprocessing import OneHotEncoder

    cells = pc.fill_null(column.values, "")
    names = pc.unique(cells).sort()
    codes = to_numpy(pc.index_in(cells, names))
    repeated = np.flatnonzero(np.bincount(codes) > 1)
    features = csr_array(OneHotEncoder(dtype=np.float32).fit_transform(codes[:, None]))[:, repeated]
    if len(repeated) <= MOST_PLAIN_CATEGORIES:
        features = features.toarray() - features.sum(axis=0) / len(codes)
    # With √2, two equally common categories weigh as much as a number.
    return Part(column.name, features * 2**0.5, names.take(repeated).to_pylist())
