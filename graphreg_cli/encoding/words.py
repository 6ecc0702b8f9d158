"""Free text as counts of its words, and of their pieces."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Floats, positions, texts


def _pieces(word: str) -> list[str]:
    """Runs of three letters let "refund" meet "refunded" and "refnud". Codes must match whole."""
    padded = f" {word} "
    return [padded, *(padded[at : at + 3] for at in range(len(word)) if word.isalpha())]


@dataclass(frozen=True)
class Words:
    """The words of some texts."""

    names: list[str]
    counts: csr_array
    """A row for each text, and a column for each word."""
    pieces: csr_array
    """A row for each word, and a column for each piece."""
    piece_names: list[str]

    @classmethod
    def of(cls, cells: pa.Array) -> Self:
        from sklearn.feature_extraction.text import CountVectorizer

        # Every text gets one empty word, since the vectoriser refuses a column without any.
        counter = CountVectorizer(token_pattern=r"\w+|\Z", dtype=np.float32)
        counts = csr_array(counter.fit_transform(text or "" for text in cells.to_pylist()))
        names = counter.get_feature_names_out().tolist()
        counter = CountVectorizer(analyzer=_pieces, dtype=np.float32)
        pieces = csr_array(counter.fit_transform(names))
        return cls(names[1:], counts[:, 1:], pieces[1:], counter.get_feature_names_out().tolist())

    def keeping(self, piece_names: list[str]) -> Self:
        """With these pieces alone, in this order. Some of them may be in no word."""
        columns = positions(texts(piece_names), among=texts(self.piece_names))
        pieces = csr_array(self.pieces[:, columns] * (columns >= 0))
        pieces.eliminate_zeros()
        return replace(self, pieces=pieces, piece_names=piece_names)

    def shares(self, rows: Floats) -> csr_array:
        """Each word's share of each piece, in this weighted sum of the texts."""
        amounts = self.pieces * (rows @ self.counts)[:, None]
        return csr_array(amounts / np.maximum(amounts.sum(axis=0), 1e-30))
