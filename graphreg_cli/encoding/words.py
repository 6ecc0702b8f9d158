"""Free text as tf-idf weights of its words and their pieces."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats

MOST_FEATURES = 50_000


def _pieces(word: str) -> list[str]:
    """Runs of three letters let "refund" meet "refunded" and "refnud". Codes must match whole."""
    padded = f" {word} "
    return [padded, *(padded[at : at + 3] for at in range(len(word)) if word.isalpha())]


@dataclass(frozen=True)
class Words:
    names: list[str]
    counts: csr_array
    """Row × word."""
    pieces: csr_array
    """Word × feature."""

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        from sklearn.feature_extraction.text import CountVectorizer

        # Every text gets one empty word, since the vectoriser refuses a column without any.
        counter = CountVectorizer(token_pattern=r"\w+|\Z", dtype=np.float32)
        counts = csr_array(counter.fit_transform(text or "" for text in texts.to_pylist()))
        names = counter.get_feature_names_out().tolist()
        pieces = csr_array(CountVectorizer(analyzer=_pieces, dtype=np.float32).fit_transform(names))
        counts, pieces = counts[:, 1:], pieces[1:]
        rows_with = (counts @ pieces).sign().sum(axis=0)
        commonest = np.sort(np.argsort(-rows_with, kind="stable")[:MOST_FEATURES])
        return cls(names[1:], counts, pieces[:, commonest[rows_with[commonest] > 1]])

    def weights(self) -> csr_array:
        """Row × feature. A row has length 1, or is empty."""
        from sklearn.feature_extraction.text import TfidfTransformer

        counts = self.counts @ self.pieces
        if not counts.shape[1]:
            return counts
        return csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))

    def shares(self, rows: Floats) -> csr_array:
        """Word × feature: each word's share of a feature, in a weighted sum of the rows."""
        amounts = self.pieces * (rows @ self.counts)[:, None]
        return csr_array(amounts / np.maximum(amounts.sum(axis=0), 1e-30))
