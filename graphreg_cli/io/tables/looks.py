"""What the first cells of a column look like: the evidence for the part that it plays."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

from graphreg_cli.io.tables.numbers import is_date, is_number
from graphreg_cli.io.tables.table import Table

_DATES = ((1900, 2100), (19000101, 21001231), (3e8, 4e9), (3e11, 4e12), (3e14, 4e15), (3e17, 4e18))
"""Years, YYYYMMDD, and Unix time from seconds to nanoseconds."""


def may_be_dates(low: float, high: float) -> bool:
    return any(first <= low and high <= last for first, last in _DATES)


def overlap(one: Set[Any], other: Set[Any]) -> float:
    """The share of all their values that both hold."""
    return len(one & other) / max(len(one | other), 1)


def shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


@dataclass(frozen=True)
class Looks:
    name: str
    cells: list[str]
    """Those that are not empty."""

    @classmethod
    def of(cls, table: Table, at: int) -> "Looks":
        return cls(table.names[at], [row[at] for row in table.sample if row[at]])

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells)

    @cached_property
    def shape(self) -> str:
        """The commonest: `u0` for u1, u2 and u17."""
        return next((form for form, _ in Counter(map(shape, self.cells)).most_common(1)), "")

    @cached_property
    def numeric(self) -> bool:
        return bool(self.cells) and all(map(is_number, self.cells))

    @cached_property
    def integers(self) -> list[int]:
        """Empty unless every cell is one."""
        whole = all(re.fullmatch(r"-?\d{1,30}", cell) for cell in self.cells)
        return [*map(int, self.cells)] if whole else []

    @cached_property
    def fractional(self) -> bool:
        return self.numeric and any(re.search(r"[.,]\d*[1-9]", cell) for cell in self.cells)

    @cached_property
    def distinct(self) -> bool:
        return len(self.values) == len(self.cells) > 2

    @cached_property
    def counts_rows(self) -> bool:
        """As 1, 2, 3 and T08, T09, T10 do."""
        found = [re.fullmatch(r"(\D*)(\d{1,30})", cell) for cell in self.cells]
        steps = (
            a and b and a[1] == b[1] and int(b[2]) - int(a[2]) == 1 for a, b in pairwise(found)
        )
        return len(found) > 2 and all(steps)

    @cached_property
    def few(self) -> bool:
        return len(self.values) <= min(3, len(self.cells) // 2)

    @cached_property
    def grouped(self) -> bool:
        """Sorted by this column, a table may show few of its many values at the top."""
        return len([*groupby(self.cells)]) == len(self.values)

    @cached_property
    def dated(self) -> bool:
        """Dates or times for certain. A bare number may be an id, unless the name says not."""
        if self.may_be_dated:
            return bool(re.search("time|date|year", self.name.lower()))
        return bool(self.cells) and all(map(is_date, self.cells))

    @cached_property
    def may_be_dated(self) -> bool:
        return bool(numbers := self.integers) and may_be_dates(min(numbers), max(numbers))
