"""A whole table as numbers. No seed affects it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.encoding.columns import Terms, encode
from graphreg_cli.encoding.components import Components
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, inverse_root
from graphreg_cli.runtime.threads import in_parallel

MOST_PLAIN = 256
"""More plain features than this are also reduced to components."""
CHANCE_DEVIATIONS, FAINTEST_CORRELATION = 4.5, 0.1
"""Two features are related if their correlation passes both."""
UNRELATED_WEIGHT = 0.2


@dataclass(frozen=True)
class Span:
    """The features that come from one column. Plain ones are numbered before sparse ones."""

    column: str
    terms: Terms
    features: slice


@dataclass(frozen=True)
class Encoded:
    plain: Floats
    """Numbers, vectors and small sets of categories."""
    sparse: csr_array
    """Text, and large sets of categories."""
    groups: Ints
    """Numbers the plain features. The categories of one column share a number."""
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, attributes: Attributes) -> Self:
        # Only NumPy's work goes to threads: two that import scikit-learn at once may fail.
        plain = all(isinstance(column.values, np.ndarray) for column in attributes.columns)
        each = (in_parallel if plain else map)(encode, attributes.columns)
        size, parts = len(attributes.nodes), [*chain(*each)]
        dense = [part for part in parts if not issparse(part.features)]
        sparse = [part for part in parts if issparse(part.features)]
        ends = np.cumsum([0, *(part.features.shape[1] for part in dense + sparse)]).tolist()
        starts_group = [
            part.terms is None or not at for part in dense for at in range(part.features.shape[1])
        ]
        return cls(
            np.hstack([np.zeros((size, 0)), *(part.features for part in dense)], dtype=np.float32),
            hstack([csr_array((size, 0)), *(part.features for part in sparse)], "csr", np.float32),
            np.cumsum(starts_group, dtype=int) - 1,
            tuple(
                Span(part.column, part.terms, slice(*span))
                for part, span in zip(dense + sparse, pairwise(ends), strict=True)
            ),
        )

    @property
    def reduced_from(self) -> int:
        """The first of the features that are too many to use one by one."""
        return 0 if len(self.groups) > MOST_PLAIN else len(self.groups)

    @cached_property
    def components(self) -> Components:
        return Components.of(self.plain[:, self.reduced_from :], self.sparse)

    @cached_property
    def related(self) -> Mask:
        """Which groups vary with another. Those that show the class usually do; noise does not."""
        if not self.reduced_from:
            return np.ones(self.groups.max(initial=-1) + 1, bool)
        leading = self.components.scores[:, :16]
        products = self.plain.T @ self.plain, self.plain.T @ leading
        scale = inverse_root(np.r_[np.diag(products[0]), np.square(leading).sum(axis=0)])
        sizes = np.abs(np.hstack(products)) * scale * scale[: len(self.groups), None]
        sizes[np.nonzero(self.groups == self.groups[:, None])] = 0
        least = max(FAINTEST_CORRELATION, CHANCE_DEVIATIONS / np.sqrt(len(self.plain)))
        return np.asarray(np.bincount(self.groups, sizes.max(axis=1) > least) > 0)

    def points(self) -> Floats:
        """A row for each of the table's, near to those that are like it."""
        weights = np.where(self.related, 1, UNRELATED_WEIGHT)[self.groups[: self.reduced_from]]
        plain = self.plain[:, : self.reduced_from] * weights
        points = np.hstack([plain, self.components.levelled(self.components.scores)])
        return points if points.size else np.zeros((len(points), 1))


_encodings: WeakKeyDictionary[Attributes, Encoded] = WeakKeyDictionary()


def encoded(attributes: Attributes) -> Encoded:
    """Made once, however many fits use it."""
    if attributes not in _encodings:
        _encodings[attributes] = Encoded.of(attributes)
    return _encodings[attributes]
