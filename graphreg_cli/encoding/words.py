"""Free text as counts of its words, and of their pieces."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphreg_cli.runtime.arrays import Ints, positions, texts

_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}ー]+|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+)"
_IDEOGRAPHS = re.compile("[\u3005-\u9fff\U00020000-\U0003ffff]+")
LONGEST_SPLIT = 1000
"""A longer word is data of some kind, and is not split into pieces."""


def _spaced(cells: pa.Array) -> pa.Array:
    """Words between spaces. Python's `\\w` would drop the vowel signs of Hindi and Thai."""
    cells = texts(normalize("NFKC", cell or "").lower() for cell in cells.to_pylist())
    cells = pc.replace_substring_regex(cells, _UNSPACED, r" \1 ")
    return pc.replace_substring_regex(cells, r"[^\pL\pM\pN_ ]+", " ")


def _words(spaced: str) -> list[str]:
    """With an empty one, since the vectoriser refuses a column without any."""
    return ["", *(spaced if spaced.isascii() else _IDEOGRAPHS.sub(_pairs, spaced)).split()]


def _pairs(run: re.Match[str]) -> str:
    """Chinese and Japanese have no spaces, and most of their words have two characters."""
    return " ".join(map("".join, pairwise(run[0]))) or run[0]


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

        runs_of_three = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)).build_analyzer()

        def pieces_of(word: str) -> list[str]:
            """They let "refund" meet "refunded" and "refnud". Codes must match whole."""
            if len(word) > LONGEST_SPLIT or re.search(r"[\d_]", word):
                return [f" {word} "]
            letters = normalize("NFD", word)  # a Korean syllable is two or three
            return [f" {word} ", *(word if _IDEOGRAPHS.match(word) else runs_of_three(letters))]

        counter = CountVectorizer(analyzer=_words, dtype=np.float32)
        counts = csr_array(counter.fit_transform(_spaced(cells).to_pylist()))
        names = counter.get_feature_names_out().tolist()
        counter = CountVectorizer(analyzer=pieces_of, dtype=np.float32)
        pieces = csr_array(counter.fit_transform(names))
        return cls(names[1:], counts[:, 1:], pieces[1:], counter.get_feature_names_out().tolist())

    def keeping(self, piece_names: list[str]) -> Self:
        """With these pieces alone, in this order. Some of them may be in no word."""
        columns = positions(texts(piece_names), among=texts(self.piece_names))
        pieces = csr_array(self.pieces[:, columns] * (columns >= 0))
        pieces.eliminate_zeros()
        return replace(self, pieces=pieces, piece_names=piece_names)

    def shared_out(self, rows: Ints, amounts: csr_array) -> csr_array:
        """For some texts: an amount for each piece, divided among the words that hold the piece."""
        counts = self.counts[rows]
        each = amounts * (counts @ self.pieces).power(-1)
        texts_of = np.repeat(np.arange(len(rows)), np.diff(counts.indptr))
        counts.data *= (self.pieces[counts.indices] * each[texts_of]).sum(axis=1)
        return counts
