"""A whole table as numbers. No seed affects them.

*Dense* features come from numbers, vectors and small sets of categories. *Sparse* ones come from
text and large sets of categories, and are also reduced to their principal components.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from graphreg_cli.data.attributes import Attributes, Column, ColumnType
from graphreg_cli.encoding.columns import Categories, ColumnEncoder, Text, fit_column
from graphreg_cli.encoding.components import Components
from graphreg_cli.encoding.words import Words
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, inverse_root
from graphreg_cli.runtime.caching import known, once
from graphreg_cli.runtime.far import by_pieces, by_rows, inner
from graphreg_cli.runtime.threads import in_parallel, row_ranges

CHANCE_DEVIATIONS, FAINTEST_CORRELATION = 4.5, 0.1
"""Two features are related if their correlation passes both."""
UNRELATED_WEIGHT = 0.2
"""In the distance between rows, a feature that is related to no other counts this much."""
ROWS_IN_CACHE = 4096
"""Columns are joined this many rows at a time, so that the rows being written stay in the cache."""
Parts = list[Floats | csr_array]
"""The features that each of some encoders gives."""


@dataclass(frozen=True)
class Span:
    """The features that come from one column. Dense ones are numbered before sparse ones."""

    column: int
    encoder: ColumnEncoder
    start: int
    stop: int


@dataclass(frozen=True)
class Encoder:
    columns: tuple[ColumnType, ...]
    spans: tuple[Span, ...]
    groups: Ints
    """A number for each dense feature. The categories of one column share a number."""
    related: Mask
    """Which groups vary with another. Those that show the class usually do, and noise does not."""
    components: Components

    @classmethod
    def fit(cls, attributes: Attributes) -> "Encoder":
        return encoded(attributes).encoder

    def transform(self, attributes: Attributes) -> "Encoded":
        def parts(rows: Attributes) -> Parts:
            return _parts(encoders, rows.select(self.columns))

        encoders = [(span.column, span.encoder) for span in self.spans]
        return Encoded(self, attributes, *_stacked(by_rows(parts, attributes)))

    @property
    def unreduced(self) -> int:
        """How many dense features stay out of the components: all, unless they are too many."""
        return _unreduced(len(self.groups))


@dataclass(frozen=True, eq=False)
class Encoded:
    """Some rows' features. They are far if the table is."""

    encoder: Encoder
    attributes: Attributes
    dense: Floats
    sparse: csr_array

    @cached_property
    def columns(self) -> Sequence[Column]:
        """In the order of the encoder's."""
        return self.attributes.select(self.encoder.columns).columns

    @cached_property
    def components(self) -> Floats:
        encoder = self.encoder
        return encoder.components.transform(self.dense[:, encoder.unreduced :], self.sparse)

    @cached_property
    def terms(self) -> list[Words | list[str] | None]:
        """What each span's features stand for: words, categories, or the column as a whole."""
        return [
            span.encoder.words(self.columns[span.column])
            if isinstance(span.encoder, Text)
            else getattr(span.encoder, "names", None)
            for span in self.encoder.spans
        ]

    def points(self, rows: Ints | slice = slice(None)) -> Floats:
        """A point for each row, which lies near the points of rows that are like it."""
        encoder, count = self.encoder, self.encoder.unreduced
        weights = np.where(encoder.related, 1, UNRELATED_WEIGHT)[encoder.groups[:count]]
        components = encoder.components.normalised(self.components[rows])
        return np.hstack([self.dense[rows, :count] * weights, components])


@once
def encoded(attributes: Attributes) -> Encoded:
    """Fit an encoder to a table, and transform that table."""
    fitted = attributes.examined(lambda table: _each(fit_column, table.columns, table))
    encoders = [(at, encoder) for at, own in enumerate(fitted) for encoder in own]
    parts = by_rows(partial(_parts, encoders), attributes)
    shapes = by_pieces(lambda own: [(issparse(x), x.shape[1]) for x in own], parts)[0]
    spans = []
    starts_group = list[bool]()
    start = 0
    for (is_sparse, width), (at, encoder) in sorted(
        zip(shapes, encoders, strict=True), key=lambda pair: pair[0][0]
    ):
        spans.append(Span(at, encoder, start, start := start + width))
        if not is_sparse:
            starts_group += [not (n and isinstance(encoder, Categories)) for n in range(width)]
    dense, sparse = _stacked(parts)
    groups = np.cumsum(starts_group, dtype=int) - 1
    count = _unreduced(dense.shape[1])
    components = Components.fit(dense[:, count:], sparse)
    if not start:  # A table with no feature gets one constant component, so no block is empty.
        components = Components(np.zeros((0, 1), "f"), np.zeros(1, "f"), 0.0)
    related = np.ones(groups.max(initial=-1) + 1, bool)
    if count:
        related = _related(dense, groups, components.transform(dense[:, count:], sparse)[:, :16])
    return Encoded(
        Encoder(attributes.types, (*spans,), groups, related, components), attributes, dense, sparse
    )


def encoded_by(attributes: Attributes, encoder: Encoder) -> Encoded:
    """By an encoder that may be the table's own, or a model's."""
    own = known(encoded, attributes)
    return own if own and own.encoder is encoder else encoder.transform(attributes)


def _unreduced(dense_features: int) -> int:
    return dense_features * (dense_features <= sizes.MOST_DENSE_FEATURES)


def _each(work: Callable[[Any], Any], items: Sequence[Any], table: Attributes) -> list[Any]:
    """Only NumPy's work goes to threads: two that import scikit-learn at once may fail."""
    is_numpy = all(isinstance(column.values, np.ndarray) for column in table.columns)
    return in_parallel(work, items) if is_numpy else [*map(work, items)]


def _parts(encoders: list[tuple[int, ColumnEncoder]], table: Attributes) -> Parts:
    return _each(lambda pair: pair[1].transform(table.columns[pair[0]]), encoders, table)


def _stacked(parts: Parts) -> tuple[Floats, csr_array]:
    """The dense features, and the sparse ones."""
    both = by_rows(_joined, parts)
    return by_rows(itemgetter(0), both), by_rows(itemgetter(1), both)


def _joined(parts: Parts) -> tuple[Floats, csr_array]:
    nothing = np.zeros((parts[0].shape[0], 0))
    narrow = [nothing, *(part for part in parts if not issparse(part))]
    dense = np.empty((len(nothing), sum(part.shape[1] for part in narrow)), np.float32)
    in_parallel(
        lambda rows: np.concatenate([part[rows] for part in narrow], 1, dense[rows]),
        row_ranges(len(dense), ROWS_IN_CACHE),
    )
    return dense, hstack([csr_array(nothing), *filter(issparse, parts)], "csr", np.float32)


def _related(dense: Floats, groups: Ints, components: Floats) -> Mask:
    products = inner(dense, dense), inner(dense, components)
    scale = inverse_root(np.r_[np.diag(products[0]), np.square(components).sum(axis=0)])
    correlations = np.abs(np.hstack(products)) * scale * scale[: len(groups), None]
    correlations[np.nonzero(groups == groups[:, None])] = 0
    least = max(FAINTEST_CORRELATION, CHANCE_DEVIATIONS / np.sqrt(len(dense)))
    return np.asarray(np.bincount(groups, correlations.max(axis=1) > least) > 0)
