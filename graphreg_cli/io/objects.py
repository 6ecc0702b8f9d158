"""A Python caller's ids and classes are any hashable objects. Jobs know them by their text."""

from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from graphreg_cli.errors import InputError
from graphreg_cli.io.text import SPACES
from graphreg_cli.io.typed import spelt
from graphreg_cli.runtime.arrays import texts


class Spelling:
    """One text for each object, and the way back. A missing value is spelt as an empty cell."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._texts: dict[Hashable, str] = {}
        self._objects: dict[str, Hashable] = {}
        self._own: dict[str, Hashable] = {}

    def branch(self) -> Self:
        """It shares all texts with this one, but of 1 and 1.0 gives back the one that it met."""
        twin = copy(self)
        twin._own = {}
        return twin

    @classmethod
    def of_all(cls, spellings: Iterable["Spelling"]) -> Self:
        """Only to `restore` from. Where two have the same text, the later one's object wins."""
        merged = cls("id")
        for spelling in spellings:
            merged._objects |= spelling._objects
        return merged

    def of(self, value: Any) -> str:
        """Objects that Python holds equal, such as 1 and 1.0, share a text."""
        try:
            known = self._texts.get(value)
        except TypeError:
            cause = f"the {self.kind} {value!r:.80} is not hashable"
            raise InputError(cause, "give text, a number or a tuple") from None
        if known is not None:
            self._own.setdefault(known, value)
            return known
        if text := as_text(value):
            if text in self._objects:
                both = f"{self._objects[text]!r:.80} and {value!r:.80}"
                raise InputError(f"{both} are one {self.kind} as text", "spell them one way")
            self._texts[value], self._objects[text], self._own[text] = text, value, value
        return text

    def of_each(self, values: Iterable[Any]) -> pa.Array:
        return encoded(map(self.of, values))

    def note(self, values: Iterable[Any]) -> None:
        for value in values.drop_duplicates().tolist() if isinstance(values, pd.Series) else values:
            self.of(value)

    def prefer(self, objects: dict[str, Hashable]) -> None:
        """Give back these objects for their texts."""
        self._own |= objects

    def restore(self, cells: Iterable[str | None]) -> list[Any]:
        """Text that came from a file stays text."""
        objects = self._objects | self._own
        return [objects.get(cell, cell) if cell else None for cell in cells]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip(SPACES)
    return "" if pd.api.types.is_scalar(value) and pd.isna(value) else spelt(value)


def encoded(cells: Iterable[str]) -> pa.Array:
    try:
        return texts(cells)
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!a:.80} is not valid text", "decode it again") from None
