"""What the table's columns, and their words and categories, say for one class against another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from graphreg_cli.errors import clipped
from graphreg_cli.fitting.fit import ColumnPart
from graphreg_cli.runtime.arrays import Floats

LISTED = 10
FAINTEST = 0.005
"""A smaller lead would print as 0.00."""


@dataclass(frozen=True)
class TermLead:
    term: str
    """A word or a category. Empty for an empty cell."""
    lead: float

    @property
    def title(self) -> str:
        return self.term or "(empty)"


@dataclass(frozen=True)
class ColumnLead:
    column: str
    of_neighbours: bool
    lead: float
    """What it adds to the log-odds, with its terms."""
    terms: list[TermLead]

    @property
    def title(self) -> str:
        return self.column + " of its neighbours" * self.of_neighbours

    @property
    def listed_terms(self) -> str:
        return ", ".join(f"{clipped(term.title, 40)} {term.lead:+.2f}" for term in self.terms)


def listed(columns: Sequence[ColumnLead]) -> list[ColumnLead]:
    """Those that a person is shown."""
    return [column for column in columns[:LISTED] if abs(column.lead) >= FAINTEST]


def by_column(parts: tuple[ColumnPart, ...], factors: Floats, top: int) -> list[ColumnLead]:
    """The sum of each column's logits times these factors; the largest first, with `top` terms."""
    groups = defaultdict[tuple[str, bool], dict[str | None, float]](dict)
    for part in parts:
        if lead := float((part.logits * factors).sum()):
            groups[part.column, part.of_neighbours][part.term] = lead
    columns = []
    for key, leads in groups.items():
        terms = [TermLead(term, lead) for term, lead in leads.items() if term is not None]
        terms.sort(key=lambda term: -abs(term.lead))
        columns.append(ColumnLead(*key, sum(leads.values()), terms[:top]))
    return sorted(columns, key=lambda column: -abs(column.lead))
