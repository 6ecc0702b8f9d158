"""What a table should hold, and what the user has said about it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations


def folded(name: str) -> str:
    """A column's name without letter case or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", name[:200]).casefold())


@dataclass(frozen=True)
class TableOptions:
    role: str
    """What the table is for, as the summary calls it."""
    required: tuple[str, ...]
    """The roles of the columns that it cannot do without."""
    familiar: Mapping[str, Sequence[str]]
    """The folded names that people give a column of each role, the likeliest first."""
    never_data: Collection[str] = ()
    """Folded names of which one is enough to make a row a header."""
    unnamed_if_numbered: bool = False
    """Whether a frame whose columns are only numbered counts as having no header."""
    named: tuple[str | None, ...] = ()
    """The values of the column options. A name, unlike a number, implies a header."""
    header: bool | None = None
    delimiter: str | None = None
    likely_delimiter: str | None = None
    """Tried first, and dropped if it does not fit."""
    encoding: str | None = None
    format: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    signed: str | None = None
    """What to do with negative weights, which are otherwise refused."""
    prefix: str = ""
    """What starts the names of the options for this table, such as `labels-`."""

    @property
    def least_width(self) -> int:
        return len(self.required)

    @property
    def no_header_flag(self) -> str:
        return f"--no-{self.prefix}header"

    @property
    def lists_edges(self) -> bool:
        return self.role == "edges"

    def name_ends(self, source: str, target: str) -> bool:
        """Whether two names differ only in a familiar word, as `from_bank` and `to_bank` do."""
        one, other = words_of(source), words_of(target)
        unlike = [(a, b) for a, b in zip(one, other, strict=False) if a != b]
        if len(one) != len(other) or len(unlike) != 1:
            return False
        return unlike[0][0] in self.familiar["source"] and unlike[0][1] in self.familiar["target"]

    def name_any_ends(self, names: Sequence[str]) -> bool:
        return any(self.name_ends(*pair) for pair in permutations(names[:30], 2))

    def flag(self, name: str) -> str:
        return f"--{self.prefix}{name}"

    def familiar_column(
        self, header: Sequence[str], role: str, taken: Sequence[int | None] = ()
    ) -> int | None:
        names = [None if at in taken else folded(name) for at, name in enumerate(header)]
        return next((names.index(name) for name in self.familiar[role] if name in names), None)
